# How far each variable may go in one step.
#
# With acceleration limits the robot must always be able to stop in time. Slowing every joint in proportion
# keeps it on its path, and so keeps the bases in place. That takes `stop_time`, and each gap, to a joint
# limit or an obstacle, is closed no faster than such a stop allows.

from libc.math cimport INFINITY, fabs

from body_tools._native.vector cimport clamp


# What can hold a step back. KINDS in steps.py has their names, in this order.
cdef enum Kind:
    POSITION_LIMIT
    VELOCITY_LIMIT
    ACCELERATION_LIMIT
    COLLISION
    BALANCE
    REACH
    OWN_LIMIT
    KIND_COUNT


# A row of the array that `variable_table` makes, in radians or metres and seconds.
ctypedef struct Variable:
    double lower
    double upper
    double slowest  # the least velocity, which is negative
    double fastest
    double acceleration
    double rest


ctypedef struct Pace:
    double dt
    double stop_time
    double gain  # the share of a target's error that this step may close
    double approach  # the same for the gap to a limit
    double* coasting  # the step that keeps the present velocity
    double* braking  # the step that slows down


ctypedef struct Interval:
    double low
    double high
    Kind kinds[2]  # what sets each end


cdef inline void set_pace(
    Pace* pace, const Variable* variables, const double* velocity, int size, double dt
) noexcept nogil:
    cdef bint is_limited = False
    cdef int i
    pace.dt, pace.stop_time = dt, 0
    for i in range(size):
        is_limited |= variables[i].acceleration < INFINITY
        # A fifth of the acceleration is left for following a curved path.
        pace.stop_time = max(pace.stop_time, fabs(velocity[i]) / (0.8 * variables[i].acceleration))
    pace.gain = dt / (dt + 0.7 * (pace.stop_time + dt)) if is_limited else 1
    # A limit is met within about 40 ms, and not at once. Half leaves room for a gap's curvature.
    pace.approach = min(pace.gain, dt / 0.04, 0.5)
    for i in range(size):
        pace.coasting[i] = velocity[i] * dt
        pace.braking[i] = pace.coasting[i] * (1 - dt / pace.stop_time) if pace.stop_time > dt else 0


cdef inline void narrow(Interval* interval, double low, double high, Kind kind) noexcept nogil:
    if low > interval.low:
        interval.low, interval.kinds[0] = low, kind
    if high < interval.high:
        interval.high, interval.kinds[1] = high, kind


cdef inline void confine(Interval* interval, double low, double high, Kind kind) noexcept nogil:
    """Narrow the interval, and where it lies outside these ends, let them win."""
    narrow(interval, low, high, kind)
    interval.low, interval.high = clamp(interval.low, low, high), clamp(interval.high, low, high)


cdef inline Interval allowed_step(
    const Pace* pace, const Variable* variable, int index, double value, double radius, bint must_brake
) noexcept nogil:
    """Return the steps that a variable may take, within `radius` of the braking step.

    A joint that is outside its limits may go no farther out.
    """
    cdef double dt = pace.dt, braking = pace.braking[index], most = 0
    cdef double below = min(variable.lower - value, 0.0), above = max(variable.upper - value, 0.0)
    cdef Interval interval
    interval.low, interval.high = variable.slowest * dt, variable.fastest * dt
    interval.kinds[0] = interval.kinds[1] = VELOCITY_LIMIT
    narrow(&interval, pace.approach * below, pace.approach * above, POSITION_LIMIT)
    if must_brake:
        if pace.stop_time > dt:
            most = 0.8 * variable.acceleration * (pace.stop_time - dt) * dt
        narrow(&interval, -most, most, ACCELERATION_LIMIT)
        interval.low, interval.high = min(interval.low, braking), max(interval.high, braking)
    cdef double low = min(braking - radius, interval.high), high = max(braking + radius, interval.low)
    narrow(&interval, low, high, VELOCITY_LIMIT)
    most = variable.acceleration * dt * dt
    confine(&interval, pace.coasting[index] - most, pace.coasting[index] + most, ACCELERATION_LIMIT)
    confine(&interval, below, above, POSITION_LIMIT)
    return interval
