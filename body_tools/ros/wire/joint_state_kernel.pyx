"""Decodes and checks raw sensor_msgs/JointState messages, and keeps each joint's latest value."""

from libc.math cimport isfinite
from libc.stdint cimport int64_t, uint32_t
from libc.stdlib cimport llabs
from libc.string cimport memcmp

from body_tools._native.arrays cimport allocate, doubles_of, int64s_of
from body_tools.ros.wire.cdr cimport (
    Reader, open_message, read_count, read_double, read_stamp, read_string, take,
)
from body_tools.ros.wire.stamp_order cimport (
    SMALLEST_JUMP, History, Verdict, judge_stamp, note_time, predates_jump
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
    OUT_OF_ORDER = 128
    FROZEN_STAMP = 256


cdef enum:
    UNKNOWN = -1
    IMMOVABLE = -2


cdef class MeasuredJoints:
    def __cinit__(self, joint_names, immovable_names=(), bint wary=False):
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
        self.histories = <History*>allocate(self.owners, count, sizeof(History))
        self.wary = wary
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
        self.message_count, self.clock = earlier.message_count, earlier.clock
        for slot, text in enumerate(self.joint_names):
            name = text.encode()
            source = earlier.find(name, len(name))
            if source >= 0:
                self.position[slot] = earlier.position[source]
                self.stamp[slot] = earlier.stamp[source]
                self.arrival[slot] = earlier.arrival[source]
                self.serial[slot] = earlier.serial[source]
                self.histories[slot] = earlier.histories[source]

    def set_clock(self, int64_t now):
        note_time(&self.clock, now)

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
            if now == 0:
                # Until /clock is heard, nothing would ever grow old.
                age = self.stamp[slot]
            if age > max_age or predates_jump(&self.histories[slot], &self.clock):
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

    cdef int take_position(
        self, int slot, double value, int64_t stamp, int64_t arrival, bint is_stamped
    ) noexcept:
        """Keep the position unless the joint has a newer one, and return the Problem flags."""
        cdef History* history = &self.histories[slot]
        cdef int64_t silence = arrival - self.arrival[slot]
        cdef Verdict verdict = Verdict.NEWER
        if is_stamped:
            verdict = judge_stamp(history, &self.clock, self.stamp[slot], stamp, silence, self.wary)
        if verdict == Verdict.OLDER:
            return OUT_OF_ORDER
        if verdict == Verdict.OF_OLD_TIMELINE:
            return FROM_BEFORE_JUMP
        self.position[slot], self.stamp[slot], self.serial[slot] = value, stamp, self.message_count
        if verdict == Verdict.REPEATED:
            # The joint goes on ageing from when this stamp first came.
            return FROZEN_STAMP if silence > SMALLEST_JUMP else 0
        self.arrival[slot], history.clock_time = arrival, self.clock.now
        history.clock_jumps = self.clock.jumps
        return 0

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
        cdef bint is_stamped = stamp != 0
        if not is_stamped:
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
            else:
                problems |= self.take_position(slot, value, stamp, arrival, is_stamped)
        return problems


cdef inline uint32_t hash_text(const char* text, uint32_t length) noexcept nogil:
    """FNV-1a."""
    cdef uint32_t index, value = 2166136261U
    for index in range(length):
        value = (value ^ <unsigned char>text[index]) * 16777619U
    return value
