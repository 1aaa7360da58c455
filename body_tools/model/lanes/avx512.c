/* Eight poses at a time. It is called only on a CPU that has AVX-512. */
#ifdef __x86_64__
#define LANE_COUNT 8
#define LANE_TARGET __attribute__((target("avx512f")))
#define EVALUATOR evaluate_avx512
#include "body_tools/model/tree_lanes.h"
#endif
