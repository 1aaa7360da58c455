/* FK, the centre of mass and their Jacobians, with one pose in each lane.
 *
 * This is the one source of them all. Each file in lanes/ sets a width, and includes it to define EVALUATOR.
 */
#include <string.h>

#include "tree_query.h"

/* The poses that go through the lanes together. Spare lanes repeat the last pose, and are not written out. */
typedef struct {
    const double *q[LANE_COUNT];
    double *results;
    int count;
} Block;

LANE_FUNCTION const Joint *joint_at(const TreeQuery *query, int index) {
    return &query->joints[query->chain ? query->chain[index] : index];
}

LANE_FUNCTION void place_link(const TreeQuery *query, const Block *block, LanePose *poses, int index) {
    const Joint *joint = joint_at(query, index);
    Real value = in_every_lane(0);
    if (joint->kind != FIXED) {
        for (int lane = 0; lane < LANE_COUNT; lane++) LANE(value, lane) = block->q[lane][joint->slot];
        value = joint->multiplier * value + joint->offset;
    }
    place_joint(joint, value, &poses[query->chain ? index - 1 : joint->parent], &poses[index]);
}

/* Writes a pose as the 4x4 matrix number `index` of each lane's result. */
LANE_FUNCTION void write_matrix(const TreeQuery *query, const Block *block, const LanePose *pose, int index) {
    for (int lane = 0; lane < block->count; lane++) {
        double *restrict out = block->results + lane * query->result_size + 16 * index;
        /* Fetching the next block's memory now lets the wait for it overlap with the arithmetic. */
        for (int line = 0; line < 2 && LANE_COUNT > 1; line++)
            __builtin_prefetch(out + LANE_COUNT * query->result_size + 8 * line, 1, 2);
        for (int row = 0; row < 3; row++)
            for (int column = 0; column < 4; column++) out[4 * row + column] = LANE(pose->m[row][column], lane);
        out[12] = out[13] = out[14] = 0;
        out[15] = 1;
    }
}

LANE_FUNCTION void write_numbers(const Block *block, const Real *numbers, ptrdiff_t count) {
    double *restrict out = block->results;
    for (int lane = 0; lane < block->count; lane++)
        for (ptrdiff_t index = 0; index < count; index++) *out++ = LANE(numbers[index], lane);
}

/* Adds to three rows of a matrix with `columns` columns, from `top` down. */
LANE_FUNCTION void add_to_column(Real *top, ptrdiff_t columns, LaneVector a, double factor) {
    top[0] += factor * a.x;
    top[columns] += factor * a.y;
    top[2 * columns] += factor * a.z;
}

/* Clears a Jacobian of 3 or 6 rows, and fills a floating root's columns for a point at `lever` from it. */
LANE_FUNCTION void start_jacobian(const TreeQuery *query, int rows, LaneVector lever, Real *jacobian) {
    ptrdiff_t columns = query->root_columns + query->joint_count;
    memset(jacobian, 0, query->result_size * sizeof(Real));
    if (!query->root_columns) return;
    for (int row = 0; row < rows; row++) jacobian[row * columns + row] = in_every_lane(1);
    for (int i = 0; i < 3; i++) {
        LaneVector axis = vector_in_every_lane((Vector){i == 0, i == 1, i == 2});
        add_to_column(jacobian + 3 + i, columns, cross(axis, lever), 1);
    }
}

LANE_FUNCTION void find_frame_jacobian(const TreeQuery *query, const LanePose *poses, Real *jacobian) {
    ptrdiff_t columns = query->root_columns + query->joint_count;
    const double(*T)[4] = query->T_link_frame.m;
    LaneVector point = transform_point(&poses[query->link_count - 1], (Vector){T[0][3], T[1][3], T[2][3]});
    start_jacobian(query, 6, minus(point, origin_of(poses)), jacobian);
    for (int index = 1; index < query->link_count; index++) {
        const Joint *joint = joint_at(query, index);
        if (joint->kind == FIXED) continue;
        Twist twist = joint_twist(joint, &poses[index], point);
        Real *column = jacobian + query->root_columns + joint->slot;
        add_to_column(column, columns, twist.linear, joint->multiplier);
        add_to_column(column + 3 * columns, columns, twist.angular, joint->multiplier);
    }
}

LANE_FUNCTION LaneVector mass_moment(const LinkMass *mass, const LanePose *T_world_link) {
    return scaled(transform_point(T_world_link, mass->center), in_every_lane(mass->share));
}

LANE_FUNCTION LaneVector find_center_of_mass(const TreeQuery *query, const LanePose *poses) {
    LaneVector center = mass_moment(query->masses, poses);
    for (int link = 1; link < query->link_count; link++)
        center = plus(center, mass_moment(&query->masses[link], &poses[link]));
    return center;
}

/* A joint moves all that it carries as one rigid body, so one pass from the leaves up finds every column. */
LANE_FUNCTION void find_com_jacobian(
    const TreeQuery *query, const LanePose *poses, LaneVector *subtree_moments, Real *jacobian
) {
    ptrdiff_t columns = query->root_columns + query->joint_count;
    for (int link = 0; link < query->link_count; link++)
        subtree_moments[link] = mass_moment(&query->masses[link], &poses[link]);
    for (int link = query->link_count - 1; link > 0; link--) {
        LaneVector *parent = &subtree_moments[query->joints[link].parent];
        *parent = plus(*parent, subtree_moments[link]);
    }
    start_jacobian(query, 3, minus(subtree_moments[0], origin_of(poses)), jacobian);
    for (int link = 1; link < query->link_count; link++) {
        const Joint *joint = &query->joints[link];
        if (joint->kind == FIXED) continue;
        /* Working in moments needs no division by the subtree's mass, which may be zero. */
        Real share = in_every_lane(query->masses[link].subtree_share);
        LaneVector axis = rotate(&poses[link], joint->axis);
        LaneVector momentum = joint->kind == PRISMATIC
            ? scaled(axis, share)
            : cross(axis, minus(subtree_moments[link], scaled(origin_of(&poses[link]), share)));
        add_to_column(jacobian + query->root_columns + joint->slot, columns, momentum, joint->multiplier);
    }
}

LANE_FUNCTION void answer_block(const TreeQuery *query, const Block *block, LanePose *poses) {
    Real *spare = (Real *)(poses + query->link_count), center[3];
    /* With one lane a Jacobian is built in place. */
    Real *numbers = LANE_COUNT == 1 ? (Real *)block->results : spare;
    LanePose frame;
    for (int index = 0; index < query->link_count; index++) {
        if (index) place_link(query, block, poses, index);
        if (query->quantity == LINK_POSES) write_matrix(query, block, &poses[index], index);
    }
    switch (query->quantity) {
    case LINK_POSES:
        return;
    case FRAME_POSE:
        compose(&poses[query->link_count - 1], &query->T_link_frame, &frame);
        write_matrix(query, block, &frame, 0);
        return;
    case CENTER_OF_MASS:
        store_vector(find_center_of_mass(query, poses), center);
        write_numbers(block, center, 3);
        return;
    case FRAME_JACOBIAN:
        find_frame_jacobian(query, poses, numbers);
        break;
    case COM_JACOBIAN:
        find_com_jacobian(query, poses, (LaneVector *)(spare + query->result_size), numbers);
        break;
    }
    if (LANE_COUNT > 1) write_numbers(block, numbers, query->result_size);
}

LANE_TARGET void EVALUATOR(
    const TreeQuery *query, const double *q, const Pose *roots, ptrdiff_t root_stride, ptrdiff_t count,
    double *results, void *workspace
) {
    LanePose *poses = workspace;
    for (ptrdiff_t first = 0; first < count; first += LANE_COUNT) {
        Block block;
        block.results = results + first * query->result_size;
        block.count = count - first < LANE_COUNT ? count - first : LANE_COUNT;
        for (int lane = 0; lane < LANE_COUNT; lane++) {
            ptrdiff_t index = lane < block.count ? first + lane : count - 1;
            block.q[lane] = q + index * query->joint_count;
            if (first && !root_stride) continue;
            for (int row = 0; row < 3; row++)
                for (int column = 0; column < 4; column++)
                    LANE(poses[0].m[row][column], lane) = roots[index * root_stride].m[row][column];
        }
        answer_block(query, &block, poses);
    }
}
