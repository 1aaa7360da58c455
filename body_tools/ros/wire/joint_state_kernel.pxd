from libc.stdint cimport int64_t, uint32_t

from body_tools.ros.wire.stamp_order cimport Clock, History


ctypedef struct NameEntry:
    const char* text
    uint32_t length
    int slot


cdef class MeasuredJoints:
    cdef NameEntry* table
    cdef uint32_t table_mask
    cdef list encoded_names, owners
    cdef History* histories
    cdef Clock clock
    cdef bint wary
    cdef double* position
    cdef int64_t* stamp
    cdef int64_t* arrival
    cdef int64_t* serial  # of the message that last measured the joint; 0 for none
    cdef int64_t message_stamp
    cdef readonly int64_t message_count
    cdef readonly tuple joint_names
    cdef readonly object positions, stamps, arrivals, serials

    cdef int find(self, const char* text, uint32_t length) noexcept
    cdef int take_position(
        self, int slot, double value, int64_t stamp, int64_t arrival, bint is_stamped
    ) noexcept
    cpdef int update(self, bytes message, int64_t arrival, int64_t stamp_if_zero) except -1
