/* The one form of a joint, and its forward kinematics. FK, IK, collision queries and TF all use it. */
#pragma once

#include "pose.h"
#include "rotation.h"

/* A ball joint takes four values, a quaternion. Only geometry/chains has them, and rotates them itself. */
typedef enum { FIXED, REVOLUTE, PRISMATIC, BALL } JointKind;

/* A fixed transform, and then a motion by `multiplier * q[slot] + offset` about or along `axis`. */
typedef struct {
    Pose T_parent_joint;
    Vector axis;
    double multiplier, offset;
    JointKind kind;
    int slot;   /* a mimic joint has its leader's */
    int parent; /* the index of the pose that it hangs from */
    /* Most joints of real robots take these shortcuts, which `set_joint_geometry` finds. */
    int principal_axis; /* 0, 1 or 2 if the axis is along X, Y or Z, and otherwise -1 */
    int is_rotated;     /* whether T_parent_joint has a rotation */
} Joint;

static inline void set_joint_geometry(Joint *joint, const Pose *T_parent_joint, Vector axis) {
    const double along[3] = {axis.x, axis.y, axis.z};
    joint->T_parent_joint = *T_parent_joint;
    joint->axis = axis;
    joint->principal_axis = -1;
    joint->is_rotated = 0;
    for (int i = 0; i < 3; i++) {
        if (fabs(along[i]) == 1 && along[(i + 1) % 3] == 0 && along[(i + 2) % 3] == 0) joint->principal_axis = i;
        for (int j = 0; j < 3; j++) joint->is_rotated |= T_parent_joint->m[i][j] != (i == j);
    }
}

static inline double joint_value(const Joint *joint, const double *q) {
    return joint->kind == FIXED ? 0 : joint->multiplier * q[joint->slot] + joint->offset;
}

LANE_FUNCTION void rotate_columns(LanePose *pose, int first, int second, Real sine, Real cosine) {
    for (int row = 0; row < 3; row++) {
        Real a = pose->m[row][first], b = pose->m[row][second];
        pose->m[row][first] = cosine * a + sine * b;
        pose->m[row][second] = cosine * b - sine * a;
    }
}

/* Finds the pose of the frame that the joint moves. The result may be the parent's pose. */
LANE_FUNCTION void place_joint(
    const Joint *joint, Real value, const LanePose *T_world_parent, LanePose *T_world_child
) {
    const Pose *rest = &joint->T_parent_joint;
    LanePose pose;
    if (joint->is_rotated) {
        compose(T_world_parent, rest, &pose);
    } else {
        pose = *T_world_parent;
        set_column(&pose, 3, transform_point(&pose, (Vector){rest->m[0][3], rest->m[1][3], rest->m[2][3]}));
    }
    if (joint->kind == REVOLUTE) {
        Real sine, cosine;
        sine_cosine(value, &sine, &cosine);
        if (joint->principal_axis == 2) {
            rotate_columns(&pose, 0, 1, sine * joint->axis.z, cosine);
        } else if (joint->principal_axis == 1) {
            rotate_columns(&pose, 2, 0, sine * joint->axis.y, cosine);
        } else if (joint->principal_axis == 0) {
            rotate_columns(&pose, 1, 2, sine * joint->axis.x, cosine);
        } else {
            /* Multiplying by a rotation from the right rotates each row the other way. */
            LaneVector axis = vector_in_every_lane(joint->axis);
            for (int row = 0; row < 3; row++)
                store_vector(rotate_by_sine_cosine(axis, -sine, cosine, vector_at(pose.m[row])), pose.m[row]);
        }
    } else if (joint->kind == PRISMATIC) {
        set_column(&pose, 3, plus_scaled(origin_of(&pose), rotate(&pose, joint->axis), value));
    }
    *T_world_child = pose;
}

/* The linear velocity of a point, and the angular velocity, along the world's axes. */
typedef struct { LaneVector linear, angular; } Twist;

/* One column of a Jacobian: how a point that the joint carries moves when the joint's value grows at rate 1. */
LANE_FUNCTION Twist joint_twist(const Joint *joint, const LanePose *T_world_child, LaneVector p_world) {
    LaneVector axis = rotate(T_world_child, joint->axis), zero = vector_in_every_lane((Vector){0, 0, 0});
    if (joint->kind == PRISMATIC) return (Twist){axis, zero};
    return (Twist){cross(axis, minus(p_world, origin_of(T_world_child))), axis};
}
