# Kernels reach numpy arrays through these functions. A typed memoryview would do as well, but it adds
# 20,000 lines of C to each module that has one, and doubles the time of the build.

from libc.stdint cimport int64_t, uint8_t


# Each returns the memory of a C-ordered array of its type, and raises TypeError for anything else.
cdef double* doubles_of(object array) except NULL
cdef float* floats_of(object array) except NULL
cdef int* ints_of(object array) except NULL
cdef int64_t* int64s_of(object array) except NULL
cdef uint8_t* bytes_of(object array) except NULL

cdef bint is_plain_array(object values) noexcept
cdef object as_doubles(object values)
cdef object new_doubles(int dimensions, const Py_ssize_t* shape)
cdef int dimensions_of(object array) noexcept
cdef const Py_ssize_t* shape_of(object array) noexcept
cdef void* allocate(list owners, Py_ssize_t count, size_t size) except NULL
cdef Py_ssize_t first_non_finite(const double* values, Py_ssize_t count) noexcept nogil
