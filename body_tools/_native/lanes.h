/* The number type of the maths layer.
 *
 * A Real is a double, unless the including file sets LANE_COUNT. It is then that many doubles side by side,
 * one for each of as many poses. Every width does the same operations in the same order, and setup.py
 * forbids fused multiply-add, so every width gives the same bits.
 */
#pragma once

#include <stdint.h>

#ifndef LANE_COUNT
#define LANE_COUNT 1
#endif

/* The attribute that lets a function use a wider instruction set than the rest of the build. */
#ifndef LANE_TARGET
#define LANE_TARGET
#endif

#define LANE_FUNCTION static inline __attribute__((always_inline)) LANE_TARGET

#if LANE_COUNT == 1
typedef double Real;
typedef uint64_t RealBits;
#define LANE(value, index) (value)
#else
typedef double Real __attribute__((vector_size(8 * LANE_COUNT)));
typedef uint64_t RealBits __attribute__((vector_size(8 * LANE_COUNT)));
#define LANE(value, index) ((value)[index])
#endif

LANE_FUNCTION Real in_every_lane(double value) { return value - (Real){0}; }

LANE_FUNCTION RealBits bits_of(Real value) { return (union { Real real; RealBits bits; }){.real = value}.bits; }

LANE_FUNCTION Real real_of(RealBits bits) { return (union { Real real; RealBits bits; }){.bits = bits}.real; }
