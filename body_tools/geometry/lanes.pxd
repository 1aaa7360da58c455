# Four floats side by side. The compiler makes SSE2 or NEON of them with no flag, and plain code elsewhere.

cdef extern from *:
    """
    typedef float Lanes __attribute__((vector_size(16)));
    typedef int LaneBits __attribute__((vector_size(16)));
    static inline Lanes lanes_of(float a, float b, float c, float d) { return (Lanes){a, b, c, d}; }
    static inline Lanes lanes_abs(Lanes a) { return (Lanes)((LaneBits)a & 0x7fffffff); }
    static inline Lanes lanes_max(Lanes a, Lanes b) {
        LaneBits first = a > b;
        return (Lanes)((first & (LaneBits)a) | (~first & (LaneBits)b));
    }
    static inline Lanes lanes_sqrt(Lanes a) {
        for (int i = 0; i < 4; i++) a[i] = __builtin_sqrtf(a[i]);
        return a;
    }
    static inline int lanes_above(Lanes a, Lanes b) {
        union { LaneBits lanes; long long halves[2]; } bits = {(a > b) & (LaneBits){1, 2, 4, 8}};
        long long both = bits.halves[0] | bits.halves[1];
        return (int)(both | both >> 32) & 15;
    }
    #define lane(a, i) ((a)[i])
    #define set_lane(a, i, value) ((a)[i] = (value))
    """
    ctypedef float Lanes
    Lanes lanes_of(float a, float b, float c, float d) noexcept nogil
    Lanes lanes_abs(Lanes a) noexcept nogil
    Lanes lanes_max(Lanes a, Lanes b) noexcept nogil  # b where either is NaN
    Lanes lanes_sqrt(Lanes a) noexcept nogil
    int lanes_above(Lanes a, Lanes b) noexcept nogil  # bit i says whether a[i] > b[i]
    float lane(Lanes a, int i) noexcept nogil
    void set_lane(Lanes a, int i, float value) noexcept nogil
    int lowest_bit "__builtin_ctz" (unsigned int bits) noexcept nogil


cdef inline Lanes every_lane(float value) noexcept nogil:
    return lanes_of(value, value, value, value)
