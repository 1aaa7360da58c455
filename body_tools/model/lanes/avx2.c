/* Four poses at a time. It is called only on a CPU that has AVX2. */
#ifdef __x86_64__
#define LANE_COUNT 4
#define LANE_TARGET __attribute__((target("avx2")))
#define EVALUATOR evaluate_avx2
#include "body_tools/model/tree_lanes.h"
#endif
