"""Checks the arguments of a step, before anything changes."""

cimport cython
from libc.math cimport isfinite
from libc.string cimport memcpy, memset

from body_tools._native.arguments cimport check_poses, read_pose
from body_tools._native.arrays cimport (
    allocate, as_doubles, dimensions_of, doubles_of, first_non_finite, is_plain_array, shape_of,
)
from body_tools._native.pose cimport identity_pose, set_column
from body_tools._native.vector cimport Vector

from body_tools.errors import InputError
from body_tools.kinematics.ik.targets import as_matrices
from body_tools.kinematics.reasons import IKError, Reason, as_ik_error

# In seconds. Outside these, a step's velocities and accelerations would be lost in rounding.
cdef double SHORTEST_DT = 1e-6
cdef double LONGEST_DT = 1e6


@cython.final
cdef class Request:
    def __cinit__(self, position_only):
        self.position_only, self.link_count, self.owners = tuple(position_only), len(position_only), []
        self.goals = <Pose*>allocate(self.owners, self.link_count + 1, sizeof(Pose))
        self.is_active = <char*>allocate(self.owners, self.link_count + 1, 1)

    def read(self, targets, dt, center_of_mass):
        try:
            self.dt = dt
        except (TypeError, OverflowError):
            raise IKError(f"dt must be a number of seconds, not {dt!r}") from None
        if not SHORTEST_DT <= self.dt <= LONGEST_DT:
            reason = Reason.INVALID_ARGUMENT if isfinite(self.dt) else Reason.NON_FINITE
            raise IKError(f"dt must be above 0, from {SHORTEST_DT:g} to {LONGEST_DT:g} s, not {dt!r}", reason)
        try:
            self.read_targets(targets)
        except InputError as error:
            raise as_ik_error(error) from None
        self.read_center(center_of_mass)

    def has_target(self, int index):
        return 0 <= index < self.link_count and self.is_active[index] != 0

    cdef int read_targets(self, targets) except -1:
        cdef int index, count = self.link_count
        if targets is None:
            memset(self.is_active, False, count)
        elif isinstance(targets, (list, tuple)) and len(targets) == count and not starts_with_number(targets):
            for index in range(count):
                self.read_target(targets[index], index)
        elif count == 1 and not (is_plain_array(targets) and len(targets.shape) and len(targets) == 1):
            self.read_target(targets, 0)
        else:
            if not has_shape(targets, 3, count):
                targets = as_matrices(targets, self.position_only, False)
            check_poses(doubles_of(targets), 16, count, "the target")
            for index in range(count):
                memcpy(&self.goals[index], doubles_of(targets) + 16 * index, sizeof(Pose))
            memset(self.is_active, True, count)
        return 0

    cdef int read_target(self, target, int index) except -1:
        self.is_active[index] = target is not None
        if target is None:
            return 0
        if not (has_shape(target, 2, 4) or isinstance(target, (list, tuple)) and len(target) == 7):
            target = as_matrices(target, self.position_only[index:index + 1], False)[0]
        return read_pose(target, "the target", &self.goals[index])

    cdef int read_center(self, center_of_mass) except -1:
        self.is_active[self.link_count] = center_of_mass is not None
        if center_of_mass is None:
            return 0
        try:
            point = as_doubles(center_of_mass)
        except (TypeError, ValueError, OverflowError):
            point = None
        if point is None or dimensions_of(point) != 1 or not 2 <= shape_of(point)[0] <= 3:
            raise IKError(f"center_of_mass must be (x, y) or (x, y, z) in metres, not {center_of_mass!r}")
        cdef const double* values = doubles_of(point)
        if first_non_finite(values, shape_of(point)[0]) >= 0:
            raise IKError("center_of_mass holds a non-finite number", Reason.NON_FINITE)
        cdef Pose* goal = &self.goals[self.link_count]
        self.has_height, goal[0] = shape_of(point)[0] == 3, identity_pose()
        set_column(goal, 3, Vector(values[0], values[1], values[2] if self.has_height else 0))
        return 0


cdef inline bint starts_with_number(values) except -1:
    return len(values) > 0 and isinstance(values[0], (float, int))


cdef inline bint has_shape(values, int dimensions, int count) noexcept:
    """Return whether it is a plain array of `count` rows that ends in a 4x4 matrix."""
    if not (is_plain_array(values) and dimensions_of(values) == dimensions):
        return False
    cdef const Py_ssize_t* shape = shape_of(values)
    return shape[0] == count and shape[dimensions - 2] == shape[dimensions - 1] == 4
