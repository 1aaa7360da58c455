/* One pose at a time. */
#define EVALUATOR evaluate_scalar
#include "body_tools/model/tree_lanes.h"
