/* Rigid transforms. A LanePose holds one for each lane, and with one lane it is a Pose. */
#pragma once

#include "vector.h"

/* The top three rows of a 4x4 transform, so a pointer to a C-ordered 4x4 array is a pointer to a Pose. */
typedef struct { double m[3][4]; } Pose;

#if LANE_COUNT == 1
typedef Pose LanePose;
#else
typedef struct { Real m[3][4]; } LanePose;
#endif

LANE_FUNCTION Pose identity_pose(void) { return (Pose){{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}}}; }

/* Columns 0, 1 and 2 are the X, Y and Z axes. */
LANE_FUNCTION LaneVector column_of(const LanePose *pose, int column) {
    return (LaneVector){pose->m[0][column], pose->m[1][column], pose->m[2][column]};
}

LANE_FUNCTION void set_column(LanePose *pose, int column, LaneVector a) {
    pose->m[0][column] = a.x;
    pose->m[1][column] = a.y;
    pose->m[2][column] = a.z;
}

LANE_FUNCTION LaneVector origin_of(const LanePose *pose) { return column_of(pose, 3); }

LANE_FUNCTION LaneVector rotate(const LanePose *T_a_b, Vector direction_b) {
    LaneVector b = vector_in_every_lane(direction_b);
    return (LaneVector){
        dot(vector_at(T_a_b->m[0]), b), dot(vector_at(T_a_b->m[1]), b), dot(vector_at(T_a_b->m[2]), b)};
}

LANE_FUNCTION LaneVector transform_point(const LanePose *T_a_b, Vector p_b) {
    return plus(rotate(T_a_b, p_b), origin_of(T_a_b));
}

LANE_FUNCTION LaneVector rotate_back(const LanePose *T_a_b, LaneVector direction_a) {
    return (LaneVector){
        dot(column_of(T_a_b, 0), direction_a),
        dot(column_of(T_a_b, 1), direction_a),
        dot(column_of(T_a_b, 2), direction_a)};
}

LANE_FUNCTION LaneVector to_local(const LanePose *T_a_b, LaneVector p_a) {
    return rotate_back(T_a_b, minus(p_a, origin_of(T_a_b)));
}

/* The result may be either input. */
LANE_FUNCTION void compose(const LanePose *T_a_b, const Pose *T_b_c, LanePose *T_a_c) {
    LanePose result;
    for (int row = 0; row < 3; row++) {
        const Real *a = T_a_b->m[row];
        for (int column = 0; column < 4; column++)
            result.m[row][column] =
                a[0] * T_b_c->m[0][column] + a[1] * T_b_c->m[1][column] + a[2] * T_b_c->m[2][column];
        result.m[row][3] += a[3];
    }
    *T_a_c = result;
}

/* The result may be the input. */
LANE_FUNCTION void invert(const LanePose *T_a_b, LanePose *T_b_a) {
    LanePose result;
    for (int row = 0; row < 3; row++) {
        store_vector(column_of(T_a_b, row), result.m[row]);
        result.m[row][3] = -dot(column_of(T_a_b, row), origin_of(T_a_b));
    }
    *T_b_a = result;
}
