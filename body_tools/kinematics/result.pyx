"""The result of one IK request. What few callers read is worked out only when they do."""

cimport cython
cimport numpy as cnp

from body_tools.geometry.rigid cimport Pose
from body_tools.kinematics.problem cimport SOLVED

from body_tools.geometry.transforms import IDENTITY
from body_tools.kinematics.reasons import Reason, describe

cnp.import_array()

cdef tuple REASONS = tuple(Reason)


@cython.final
@cython.auto_pickle(True)
cdef class IKResult:
    """An answer, or else the best pose found. It is true if `success` is.

    `q` holds every joint, and goes with `T_world_root`. `position_error` and `orientation_error` are the
    largest over the targets and bases, on the axes that count. `restarted` says that `q` is not from the
    seed's own branch.
    """

    @property
    def success(self):
        return self.outcome.ending == SOLVED

    @property
    def reason(self):
        return REASONS[self.outcome.ending]

    @property
    def message(self):
        return describe(self, self.names[1][self.outcome.worst_task])

    @property
    def T_world_root(self):
        if self.root_matrix is None:
            matrix = IDENTITY.copy()
            (<Pose*>cnp.PyArray_DATA(matrix))[0] = self.outcome.T_world_root
            self.root_matrix = matrix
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
        return tuple([name for name, moved in zip(self.names[0], self.moved) if moved])

    @property
    def iterations(self):
        return self.outcome.iterations

    def __bool__(self):
        return self.success

    def __repr__(self):
        return f"<IKResult: {self.message}>"


def amend(IKResult result not None, reason, iterations, restarted, colliding_pair=None):
    result.outcome.ending = REASONS.index(reason)
    result.outcome.iterations, result.outcome.restarted = iterations, restarted
    result.colliding_pair = colliding_pair
    return result
