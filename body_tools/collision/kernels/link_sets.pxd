cimport cython

from body_tools.geometry.proximity.obb_tree cimport Tree


ctypedef struct ActiveLink:
    const Tree* tree  # NULL for a link whose files hold no triangle
    int link  # in its own body
    bint is_static
    bint is_loaded


@cython.final
cdef class LinkSet:
    cdef ActiveLink* active
    cdef int count
    cdef int link_count  # of the whole body
    cdef bint is_carried
    cdef readonly tuple names
    cdef tuple links
    cdef object matrix
    cdef list trees, owners
