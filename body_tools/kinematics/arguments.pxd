# Checks a caller's arguments, quickly when they are as they should be.

cimport numpy as cnp
from libc.math cimport INFINITY, fabs, isfinite

from body_tools.kinematics.problem cimport Limits
from body_tools.scene.ik.vectors cimport cross, dot


cdef inline int refuse(str message, str reason) except -1:
    from body_tools.kinematics.reasons import IKError, Reason
    raise IKError(message, Reason(reason)) from None


cdef inline bint is_rigid(const double* T) noexcept nogil:
    cdef double normal[3]
    cdef double flaw = fabs(T[12]) + fabs(T[13]) + fabs(T[14]) + fabs(T[15] - 1)
    cdef int i, j
    for i in range(3):
        for j in range(i + 1):
            flaw = max(flaw, fabs(dot(T + 4 * i, T + 4 * j) - (i == j)))
    cross(T, T + 4, normal)
    return flaw < 1e-6 and dot(normal, T + 8) > 0


cdef inline int check_matrices(cnp.ndarray matrices, str what) except -1:
    """`matrices` holds 4x4 floats in C order."""
    cdef const double* T = <const double*>cnp.PyArray_DATA(matrices)
    cdef Py_ssize_t index, i, count = cnp.PyArray_SIZE(matrices) // 16
    cdef bint finite
    for index in range(count):
        finite = True
        for i in range(16):
            finite &= isfinite(T[16 * index + i]) != 0
        if not (finite and is_rigid(T + 16 * index)):
            what += f" (pose {index})" if count > 1 else ""
            if not finite:
                refuse(f"{what} holds a non-finite number", "non_finite")
            refuse(f"{what} is not a rigid transform (a rotation and a translation)", "invalid_argument")
    return 0


cdef inline double read_number(object value, str name, bint is_tolerance) except -1:
    """A limit may be None or infinite, for none, or 0. A tolerance may not."""
    cdef double number = -1
    if value is None and not is_tolerance:
        return INFINITY
    try:
        number = value
    except (TypeError, OverflowError):
        pass
    if number != number or (is_tolerance and number == INFINITY):
        refuse(f"{name} is not finite", "non_finite")
    if number < 0 or (is_tolerance and number == 0):
        wanted = "above 0" if is_tolerance else "from 0 up"
        refuse(f"{name} must be a number {wanted}, not {value!r}", "invalid_argument")
    return number


cdef inline long long read_count(object value, str name) except -1:
    cdef double number = min(read_number(value, name, False), 1e18)
    if number != <long long>number:
        refuse(f"{name} must be a whole number, not {value!r}", "invalid_argument")
    return <long long>number


cdef inline int read_limits(Limits* limits, object values) except -1:
    position, orientation, max_iterations, time_limit, max_restarts, max_joint_step = values
    limits.position_tolerance = read_number(position, "position_tolerance", True)
    limits.orientation_tolerance = read_number(orientation, "orientation_tolerance", True)
    limits.max_iterations = read_count(max_iterations, "max_iterations")
    limits.time_limit = read_number(time_limit, "time_limit", False)
    limits.max_restarts = read_count(max_restarts, "max_restarts")
    limits.max_joint_step = read_number(max_joint_step, "max_joint_step", False)
    if limits.max_restarts > 1000000:
        refuse(f"max_restarts must be from 0 to 1000000, not {max_restarts!r}", "invalid_argument")
    return 0
