from libc.stdint cimport int64_t, uint32_t


ctypedef struct NameEntry:
    const char* text
    uint32_t length
    int slot


# What a joint remembers of the last time that its stamps jumped back.
ctypedef struct TimeJump:
    int64_t stamp_before
    int64_t noticed_at  # by the steady clock
    bint dropped_last


cdef class MeasuredJoints:
    cdef NameEntry* table
    cdef uint32_t table_mask
    cdef list encoded_names, owners
    cdef TimeJump* jumps
    cdef double* position
    cdef int64_t* stamp
    cdef int64_t* arrival
    cdef int64_t* serial  # of the message that last measured the joint; 0 for none
    cdef int64_t message_stamp
    cdef readonly int64_t message_count
    cdef readonly tuple joint_names
    cdef readonly object positions, stamps, arrivals, serials

    cdef int find(self, const char* text, uint32_t length) noexcept
    cdef bint is_from_before_jump(self, int slot, int64_t stamp) noexcept
    cpdef int update(self, bytes message, int64_t arrival, int64_t stamp_if_zero) except -1
