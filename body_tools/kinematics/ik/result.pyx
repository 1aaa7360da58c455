"""The result of one IK request. What few callers read is worked out only when they do."""

cimport cython

from body_tools._native.arguments cimport matrix_of

from body_tools.kinematics.reasons import Reason, describe

cdef dict REASONS = {
    SOLVED: Reason.SOLVED,
    OUT_OF_REACH: Reason.OUT_OF_REACH,
    NO_MOVABLE_JOINT: Reason.NO_MOVABLE_JOINT,
    NOT_ON_SEED_BRANCH: Reason.NOT_ON_SEED_BRANCH,
    MAX_JOINT_STEP: Reason.MAX_JOINT_STEP,
    ITERATION_LIMIT: Reason.ITERATION_LIMIT,
    TIME_LIMIT: Reason.TIME_LIMIT,
    UNSUITABLE_CHAIN: Reason.UNSUITABLE_CHAIN,
    COLLISION: Reason.COLLISION,
    SEED_OUTSIDE_LIMITS: Reason.SEED_OUTSIDE_LIMITS,
    CONFLICTING_LIMITS: Reason.CONFLICTING_LIMITS,
    LOOP_OPEN: Reason.LOOP_OPEN,
}
cdef dict ENDINGS = {reason: ending for ending, reason in REASONS.items()}


@cython.final
@cython.auto_pickle(True)
cdef class IKResult:
    """The answer to one IK request, or else the best pose that was found. It is true if `success` is.

    Attributes:
        success: Whether every target and base, and the centre of mass if it has a goal, is within the
            tolerances by forward kinematics of `q`, with every joint within its limits and every loop that
            was moved closed.
        reason: Why the request ended as it did.
        message: The reason in words, with the link that is farthest off.
        q: Every joint's value, of shape (joints,).
        T_world_root: The root's 4x4 pose that goes with `q`.
        position_error: The largest over the targets, the bases and the centre of mass, in metres, on the
            axes that count.
        orientation_error: The same for rotations, in radians.
        restarted: Whether `q` comes from a restart, and so may be far from the seed.
        largest_joint_step: The most that any joint differs from the seed, in radians or metres.
        moved_joints: The names of the joints that differ from the seed.
        iterations: The number of iterations over all restarts.
        colliding_pair: Two links that collide in `q` if the reason is a collision, and otherwise None.
    """

    @property
    def success(self):
        return self.outcome.ending == SOLVED

    @property
    def reason(self):
        return REASONS[self.outcome.ending]

    @property
    def message(self):
        return describe(self, self.names, self.outcome) + (self.remark or "")

    @property
    def T_world_root(self):
        if self.root_matrix is None:
            self.root_matrix = matrix_of(&self.outcome.T_world_root)
        return self.root_matrix

    @property
    def position_error(self):
        return self.outcome.position_error

    @property
    def orientation_error(self):
        return self.outcome.orientation_error

    @property
    def restarted(self):
        return self.outcome.restarted

    @property
    def largest_joint_step(self):
        return self.outcome.largest_joint_step

    @property
    def moved_joints(self):
        return tuple([name for name, moved in zip(self.names.joints, self.moved) if moved])

    @property
    def iterations(self):
        return self.outcome.iterations

    def __bool__(self):
        return self.success

    def __repr__(self):
        return f"<IKResult: {self.message}>"


def amend(IKResult result not None, reason, iterations, restarted, colliding_pair=None, remark=None):
    result.outcome.ending = ENDINGS[reason]
    result.outcome.iterations, result.outcome.restarted = iterations, restarted
    result.colliding_pair, result.remark = colliding_pair, remark
    return result
