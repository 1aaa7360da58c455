# Four floats side by side, for bounding-box tests, where single precision is enough and twice as fast.
# The compiler makes SSE2 or NEON of them with no flag, and plain code elsewhere.

cdef extern from *:
    """
    typedef float Float4 __attribute__((vector_size(16)));
    typedef int Int4 __attribute__((vector_size(16)));
    static inline Float4 float4_of(float a, float b, float c, float d) { return (Float4){a, b, c, d}; }
    static inline Float4 float4_abs(Float4 a) { return (Float4)((Int4)a & 0x7fffffff); }
    static inline Float4 float4_where_above(Float4 a, Float4 b, Float4 yes, Float4 no) {
        Int4 above = a > b;
        return (Float4)((above & (Int4)yes) | (~above & (Int4)no));
    }
    #ifdef __SSE__
    #define float4_max __builtin_ia32_maxps
    #else
    static inline Float4 float4_max(Float4 a, Float4 b) { return float4_where_above(a, b, a, b); }
    #endif
    static inline Float4 float4_sqrt(Float4 a) {
        for (int i = 0; i < 4; i++) a[i] = __builtin_sqrtf(a[i]);
        return a;
    }
    static inline int float4_above(Float4 a, Float4 b) {
        union { Int4 lanes; long long halves[2]; } bits = {(a > b) & (Int4){1, 2, 4, 8}};
        long long both = bits.halves[0] | bits.halves[1];
        return (int)(both | both >> 32) & 15;
    }
    #define lane(a, i) ((a)[i])
    #define set_lane(a, i, value) ((a)[i] = (value))
    """
    ctypedef float Float4
    Float4 float4_of(float a, float b, float c, float d) noexcept nogil
    Float4 float4_abs(Float4 a) noexcept nogil
    Float4 float4_where_above(Float4 a, Float4 b, Float4 yes, Float4 no) noexcept nogil
    Float4 float4_max(Float4 a, Float4 b) noexcept nogil  # b where either is NaN
    Float4 float4_sqrt(Float4 a) noexcept nogil
    int float4_above(Float4 a, Float4 b) noexcept nogil  # bit i says whether a[i] > b[i]
    float lane(Float4 a, int i) noexcept nogil
    void set_lane(Float4 a, int i, float value) noexcept nogil
    int lowest_bit "__builtin_ctz" (unsigned int bits) noexcept nogil


cdef inline Float4 float4_all(float value) noexcept nogil:
    return float4_of(value, value, value, value)
