"""Decodes and checks raw sensor_msgs/JointState messages, and keeps each joint's latest value."""

from libc.math cimport isfinite
from libc.stdint cimport int64_t, uint32_t
from libc.stdlib cimport llabs
from libc.string cimport memcmp
from posix.time cimport CLOCK_MONOTONIC, clock_gettime, timespec

from body_tools._native.arrays cimport allocate, doubles_of, int64s_of
from body_tools.ros.wire.cdr cimport (
    Reader, open_message, read_count, read_double, read_stamp, read_string, take,
)

import numpy as np


cpdef enum Problem:
    MALFORMED = 1
    NO_POSITIONS = 2
    UNEQUAL_LENGTHS = 4
    ZERO_STAMP = 8
    UNKNOWN_NAMES = 16
    NON_FINITE = 32
    FROM_BEFORE_JUMP = 64


cdef enum:
    UNKNOWN = -1
    IMMOVABLE = -2

# A stamp this far behind the last is a jump of the clock, not messages out of order.
cdef int64_t SMALLEST_JUMP = 500_000_000
# How long after a jump a message from before it may still turn up.
cdef int64_t LONGEST_DELAY = 2_000_000_000


cdef class MeasuredJoints:
    def __cinit__(self, joint_names, immovable_names=()):
        cdef bytes name
        cdef uint32_t at
        count = len(joint_names)
        self.joint_names = tuple(joint_names)
        slots = {text: IMMOVABLE for text in immovable_names}
        slots.update({text: slot for slot, text in enumerate(joint_names)})
        self.encoded_names = [text.encode() for text in slots]
        self.table_mask = (4 << len(slots).bit_length()) - 1
        self.owners = []
        self.table = <NameEntry*>allocate(self.owners, self.table_mask + 1, sizeof(NameEntry))
        self.jumps = <TimeJump*>allocate(self.owners, count, sizeof(TimeJump))
        for name, slot in zip(self.encoded_names, slots.values()):
            at = hash_text(name, len(name)) & self.table_mask
            while self.table[at].text != NULL:
                at = (at + 1) & self.table_mask
            self.table[at] = NameEntry(name, len(name), slot)
        self.positions = np.zeros(count)
        self.stamps, self.arrivals, self.serials = np.zeros((3, count), np.int64)
        self.position, self.stamp = doubles_of(self.positions), int64s_of(self.stamps)
        self.arrival, self.serial = int64s_of(self.arrivals), int64s_of(self.serials)

    def adopt(self, MeasuredJoints earlier not None):
        cdef int slot, source
        cdef bytes name
        self.message_count = earlier.message_count
        for slot, text in enumerate(self.joint_names):
            name = text.encode()
            source = earlier.find(name, len(name))
            if source >= 0:
                self.position[slot] = earlier.position[source]
                self.stamp[slot] = earlier.stamp[source]
                self.arrival[slot] = earlier.arrival[source]
                self.serial[slot] = earlier.serial[source]

    def fill(self, q, skipped, int64_t now, int64_t max_age):
        cdef int slot
        cdef int64_t age, oldest = now
        cdef double* values = doubles_of(q)
        if q.shape != self.positions.shape or not q.flags.writeable:
            raise ValueError("q is another body's, or is read-only")
        unmeasured, stale = [], []
        for slot in range(len(self.joint_names)):
            if slot in skipped:
                continue
            if self.serial[slot] == 0:
                unmeasured.append(self.joint_names[slot])
                continue
            values[slot] = self.position[slot]
            # A driver that repeats an old stamp is as stale as one that has stopped.
            age = max(llabs(now - self.arrival[slot]), now - self.stamp[slot])
            if age > max_age:
                stale.append(self.joint_names[slot])
            else:
                oldest = min(oldest, now - age)
        return unmeasured, stale, oldest

    cdef int find(self, const char* text, uint32_t length) noexcept:
        cdef uint32_t at = hash_text(text, length) & self.table_mask
        while self.table[at].text != NULL:
            if self.table[at].length == length and memcmp(self.table[at].text, text, length) == 0:
                return self.table[at].slot
            at = (at + 1) & self.table_mask
        return UNKNOWN

    cdef bint is_from_before_jump(self, int slot, int64_t stamp) noexcept:
        """A late message would leave a stamp from the future in every listener's buffer.

        Two in a row mean that the clock never jumped, and that it was the old stamp that came late.
        """
        cdef TimeJump* jump = &self.jumps[slot]
        if stamp < self.stamp[slot] - SMALLEST_JUMP:
            jump[0] = TimeJump(self.stamp[slot], steady_time(), False)
            return False
        jump.dropped_last = (
            not jump.dropped_last
            and stamp > self.stamp[slot] + SMALLEST_JUMP
            and jump.stamp_before - SMALLEST_JUMP < stamp < jump.stamp_before + LONGEST_DELAY
            and jump.stamp_before != 0
            and steady_time() - jump.noticed_at < LONGEST_DELAY
        )
        return jump.dropped_last

    cpdef int update(self, bytes message, int64_t arrival, int64_t stamp_if_zero) except -1:
        cdef Reader names, values, end
        cdef uint32_t length, name_count, value_count, _
        cdef const char* text
        cdef int slot, problems = 0
        cdef double value
        if message is None:
            raise TypeError("the message must be bytes")
        self.message_count += 1
        names = open_message(message, len(message))
        cdef int64_t stamp = read_stamp(&names)
        read_string(&names, &length)
        name_count = read_count(&names)
        values = names
        for _ in range(name_count):
            read_string(&values, &length)
            if values.failed:
                break
        value_count = read_count(&values)
        end = values
        if value_count:
            take(&end, 8 * <size_t>value_count, 8)
        if end.failed or stamp < 0:
            return MALFORMED
        if value_count != name_count:
            return UNEQUAL_LENGTHS if value_count else NO_POSITIONS
        if stamp == 0:
            problems = ZERO_STAMP
            stamp = stamp_if_zero
        self.message_stamp = stamp
        for _ in range(name_count):
            text = read_string(&names, &length)
            value = read_double(&values)
            slot = self.find(text, length)
            if slot < 0:
                problems |= UNKNOWN_NAMES if slot == UNKNOWN else 0
            elif not isfinite(value):
                problems |= NON_FINITE
            elif self.is_from_before_jump(slot, stamp):
                problems |= FROM_BEFORE_JUMP
            else:
                self.position[slot] = value
                self.stamp[slot] = stamp
                self.arrival[slot] = arrival
                self.serial[slot] = self.message_count
        return problems


cdef inline uint32_t hash_text(const char* text, uint32_t length) noexcept nogil:
    """FNV-1a."""
    cdef uint32_t index, value = 2166136261U
    for index in range(length):
        value = (value ^ <unsigned char>text[index]) * 16777619U
    return value


cdef inline int64_t steady_time() noexcept nogil:
    cdef timespec now
    clock_gettime(CLOCK_MONOTONIC, &now)
    return <int64_t>now.tv_sec * 1000000000 + now.tv_nsec
