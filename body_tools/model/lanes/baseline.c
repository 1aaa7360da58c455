/* Two poses at a time, with what every CPU of the architecture has: SSE2 on x86-64, and NEON on Arm. */
#define LANE_COUNT 2
#define EVALUATOR evaluate_baseline
#include "body_tools/model/tree_lanes.h"
