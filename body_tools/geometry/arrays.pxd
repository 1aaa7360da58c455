# Whether a kernel may read a caller's array in place.

cimport numpy as cnp


cdef inline bint is_plain_matrix(object value) noexcept:
    return (
        cnp.PyArray_CheckExact(value)
        and cnp.PyArray_TYPE(value) == cnp.NPY_DOUBLE
        and cnp.PyArray_ISCARRAY_RO(value)
        and cnp.PyArray_NDIM(value) == 2
        and cnp.PyArray_DIM(value, 0) == cnp.PyArray_DIM(value, 1) == 4
    )
