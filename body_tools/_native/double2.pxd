# Two doubles in one register, which SSE2 and NEON both have. They may lie at any address.

cdef extern from * nogil:
    """
    typedef double Double2 __attribute__((vector_size(16), aligned(8), may_alias));
    #define double2_all(x) ((Double2){(x), (x)})
    #define double2_at(values) (*(const Double2 *)(values))
    #define store_double2(a, out) (*(Double2 *)(out) = (a))
    static inline double double2_sum(Double2 a) { return a[0] + a[1]; }
    """
    ctypedef double Double2

    Double2 double2_all(double x)
    Double2 double2_at(const double* values)
    void store_double2(Double2 a, double* out)
    double double2_sum(Double2 a)
