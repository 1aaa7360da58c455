# Decides whether a joint's new measurement replaces its last one, a part of joint_state_kernel.pyx.
# An earlier stamp is either a late message or a jump of the driver's clock. Times are in nanoseconds.

from libc.stdint cimport int64_t
from libc.stdlib cimport llabs
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec


cdef enum:
    # Time that goes back by less than this has not jumped: the messages are out of order.
    SMALLEST_JUMP = 500_000_000
    # How long after a jump a message from before it may still turn up.
    LONGEST_DELAY = 2_000_000_000


cdef enum Verdict:
    NEWER
    REPEATED
    OLDER
    OF_OLD_TIMELINE


# The node's ROS time, which is 0 while it is unknown, and its last jump back.
ctypedef struct Clock:
    int64_t now
    int64_t jumped_from
    int64_t jumped_by
    int jumps


# What one joint remembers besides its last stamp.
ctypedef struct History:
    int64_t clock_time  # the node's time when the last stamp first came
    int clock_jumps  # and how often that clock had jumped back by then
    int64_t jumped_from  # the last stamp before the stamps jumped back, or 0
    int64_t jumped_at  # by the steady clock
    bint may_drop
    int64_t wary_until  # by the steady clock
    int64_t first_refused  # the first much older stamp since the last new one, or 0


cdef inline void note_time(Clock* clock, int64_t now) noexcept nogil:
    if now < clock.now - SMALLEST_JUMP:
        clock.jumped_from, clock.jumped_by = clock.now, clock.now - now
        clock.jumps += 1
    clock.now = now


cdef inline bint predates_jump(const History* history, const Clock* clock) noexcept nogil:
    """Return whether the node's clock has jumped back since the joint was measured."""
    return history.clock_jumps != clock.jumps


cdef inline Verdict judge_stamp(
    History* history, const Clock* clock, int64_t last, int64_t stamp, int64_t silence, bint wary
) noexcept nogil:
    """Judge `stamp` against the joint's `last` one, which first came `silence` ago."""
    cdef Verdict verdict = NEWER
    if is_of_old_timeline(clock, stamp):
        return OF_OLD_TIMELINE
    if predates_jump(history, clock) and not (stamp == last and is_ahead(clock, stamp)):
        history.jumped_from = 0
    elif stamp == last:
        return NEWER if is_paused(history, clock, stamp) else REPEATED
    elif stamp > last + SMALLEST_JUMP:
        verdict = judge_leap_ahead(history, clock, stamp)
    elif stamp < last - SMALLEST_JUMP:
        verdict = judge_leap_back(history, clock, last, stamp, silence, wary)
    elif stamp < last:
        return OLDER
    else:
        # Stamps that the clock bears out are no stragglers, so they are dropped once at most.
        history.may_drop |= not agrees(clock, history.jumped_from)
    if verdict == NEWER:
        history.first_refused = 0
    return verdict


cdef inline bint is_paused(const History* history, const Clock* clock, int64_t stamp) noexcept nogil:
    """Return whether the clock stands still at this stamp, as in a paused simulation that repeats it."""
    return agrees(clock, stamp) and history.clock_time in (0, clock.now)


cdef inline bint is_of_old_timeline(const Clock* clock, int64_t stamp) noexcept nogil:
    """Return whether the stamp is nearer to where the node's clock would be had it not jumped back."""
    return (
        clock.jumps != 0
        and stamp - clock.now > max(<int64_t>SMALLEST_JUMP, clock.jumped_by // 2)
        and stamp < clock.jumped_from + LONGEST_DELAY
    )


cdef inline Verdict judge_leap_ahead(History* history, const Clock* clock, int64_t stamp) noexcept nogil:
    """Drop a late message from before the stamps jumped back: it would leave the future in TF's buffers.

    Two in a row mean that time never jumped, and that it was the old stamp that came late.
    """
    if stamp == history.jumped_from and is_ahead(clock, stamp):
        # A frozen driver beside a live one would otherwise bring this stamp as news again and again.
        return OF_OLD_TIMELINE
    if (
        history.jumped_from != 0
        and history.jumped_from - SMALLEST_JUMP < stamp < history.jumped_from + LONGEST_DELAY
        and steady_time() - history.jumped_at < LONGEST_DELAY
    ):
        if history.may_drop:
            history.may_drop = False
            return OF_OLD_TIMELINE
        history.wary_until = steady_time() + LONGEST_DELAY
    return NEWER


cdef inline Verdict judge_leap_back(
    History* history, const Clock* clock, int64_t last, int64_t stamp, int64_t silence, bint wary
) noexcept nogil:
    """Take a much older stamp for a jump of the driver's clock, unless there is reason to be wary.

    If there is, the node's clock must bear it out, or the old stamps must go on after the newer have stopped.
    """
    cdef int64_t steady = steady_time()
    if (wary or steady < history.wary_until) and not (agrees(clock, stamp) and is_ahead(clock, last)):
        if history.first_refused == 0 or stamp < history.first_refused:
            history.first_refused = stamp
        if stamp == history.first_refused or silence <= SMALLEST_JUMP:
            history.wary_until = steady + LONGEST_DELAY
            return OLDER
    history.jumped_from, history.jumped_at, history.may_drop = last, steady, True
    return NEWER


cdef inline bint agrees(const Clock* clock, int64_t stamp) noexcept nogil:
    return clock.now != 0 and llabs(stamp - clock.now) <= SMALLEST_JUMP


cdef inline bint is_ahead(const Clock* clock, int64_t stamp) noexcept nogil:
    return clock.now != 0 and stamp - clock.now > SMALLEST_JUMP


cdef inline int64_t steady_time() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return <int64_t>now.tv_sec * 1000000000 + now.tv_nsec
