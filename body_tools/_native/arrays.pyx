"""Gives the other kernels the memory of numpy arrays. It is the only one that is compiled against numpy."""

cimport numpy as cnp
from libc.math cimport isfinite
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

import numpy as np

cnp.import_array()


cdef double* doubles_of(object array) except NULL:
    return <double*>memory_of(array, cnp.NPY_FLOAT64)


cdef float* floats_of(object array) except NULL:
    return <float*>memory_of(array, cnp.NPY_FLOAT32)


cdef int* ints_of(object array) except NULL:
    return <int*>memory_of(array, cnp.NPY_INT)


cdef int64_t* int64s_of(object array) except NULL:
    return <int64_t*>memory_of(array, cnp.NPY_INT64)


cdef uint8_t* bytes_of(object array) except NULL:
    return <uint8_t*>memory_of(array, cnp.NPY_UINT8)


cdef inline void* memory_of(object array, int number_type) except NULL:
    if not has_plain_memory(array, number_type):
        raise TypeError(f"the kernel needs a C-ordered array of {cnp.PyArray_DescrFromType(number_type)}")
    return cnp.PyArray_DATA(<cnp.ndarray>array)


cdef inline bint has_plain_memory(object array, int number_type) noexcept:
    if not (cnp.PyArray_Check(array) and cnp.PyArray_ISCARRAY_RO(<cnp.ndarray>array)):
        return False
    cdef int actual = cnp.PyArray_TYPE(<cnp.ndarray>array)
    return actual == number_type or cnp.PyArray_EquivTypenums(actual, number_type)


cdef bint is_plain_array(object values) noexcept:
    """Return whether `doubles_of` takes this object."""
    return has_plain_memory(values, cnp.NPY_FLOAT64)


cdef object as_doubles(object values):
    """Return `values` itself if it is a C-ordered array of doubles, and otherwise a copy that is."""
    if cnp.PyArray_CheckExact(values) and is_plain_array(values):
        return values
    return np.array(values, np.float64, order="C")


cdef object new_doubles(int dimensions, const Py_ssize_t* shape):
    """Return an array whose values are not yet set."""
    return cnp.PyArray_SimpleNew(dimensions, <cnp.npy_intp*>shape, cnp.NPY_FLOAT64)


cdef int dimensions_of(object array) noexcept:
    return cnp.PyArray_NDIM(<cnp.ndarray>array)


cdef const Py_ssize_t* shape_of(object array) noexcept:
    return <const Py_ssize_t*>cnp.PyArray_DIMS(<cnp.ndarray>array)


cdef void* allocate(list owners, Py_ssize_t count, size_t size) except NULL:
    """Return zeroed memory for `count` items of `size` bytes. It lasts for as long as `owners` does."""
    memory = np.zeros(count * size, np.uint8)
    owners.append(memory)
    return bytes_of(memory)


cdef Py_ssize_t first_non_finite(const double* values, Py_ssize_t count) noexcept nogil:
    """Return the index of the first NaN or infinity, or -1 if there is none."""
    cdef uint64_t bits, carries = 0
    cdef Py_ssize_t index
    # Only an exponent of all ones carries into the top bit. With no branch, this loop is vectorised.
    for index in range(count):
        memcpy(&bits, &values[index], sizeof(bits))
        carries |= (bits & 0x7FF0000000000000ULL) + 0x0010000000000000ULL
    for index in range(count if carries >> 63 else 0):
        if not isfinite(values[index]):
            return index
    return -1
