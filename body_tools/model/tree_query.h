/* What tree_kernel.pyx asks of tree_lanes.h, which is compiled once for each instruction set. */
#pragma once

#include <stddef.h>

#include "body_tools/_native/joint.h"

/* Masses are shares of the whole body's. */
typedef struct {
    Vector center;
    double share;
    double subtree_share; /* of the link and all that it carries */
} LinkMass;

typedef enum { LINK_POSES, FRAME_POSE, FRAME_JACOBIAN, CENTER_OF_MASS, COM_JACOBIAN } Quantity;

typedef struct {
    Quantity quantity;
    const Joint *joints; /* one for each link; a parent comes before its children */
    const LinkMass *masses;
    int joint_count;
    /* The number of links to place. For a frame, `chain` lists them from the root down; else it is NULL. */
    int link_count;
    const int *chain;
    Pose T_link_frame;
    int root_columns;      /* of a Jacobian: 6 with a floating root, and otherwise 0 */
    ptrdiff_t result_size; /* in doubles, for one pose */
} TreeQuery;

/* The widest lanes are this many doubles, and working memory must be aligned to them. */
#define MOST_LANES 8

/* The working memory that a query needs, in doubles for each lane. */
static inline size_t workspace_size(const TreeQuery *query) {
    size_t poses = 12 * (size_t)query->link_count;
    if (query->quantity == FRAME_JACOBIAN) return poses + query->result_size;
    if (query->quantity == COM_JACOBIAN) return poses + query->result_size + 3 * (size_t)query->link_count;
    return poses;
}

/* Answers the query for `count` poses. Pose i has the root `roots[i * root_stride]`. */
typedef void TreeEvaluator(
    const TreeQuery *query, const double *q, const Pose *roots, ptrdiff_t root_stride, ptrdiff_t count,
    double *results, void *workspace);

TreeEvaluator evaluate_scalar, evaluate_baseline, evaluate_avx2, evaluate_avx512;

#if defined(__x86_64__)
#define BASELINE_NAME "sse2"
#elif defined(__aarch64__)
#define BASELINE_NAME "neon"
#else
#define BASELINE_NAME "generic"
#endif

/* These give NULL where the CPU lacks the instructions. */
#if defined(__x86_64__)
#define avx2_evaluator() (__builtin_cpu_supports("avx2") ? evaluate_avx2 : NULL)
#define avx512_evaluator() (__builtin_cpu_supports("avx512f") ? evaluate_avx512 : NULL)
#else
#define avx2_evaluator() NULL
#define avx512_evaluator() NULL
#endif
