/* Sines, cosines and rotations about an axis, with no branch that differs between lanes. */
#pragma once

#include <math.h>

#include "vector.h"

/* Up to this angle, the two parts of pi/2 below take off whole quadrants with no loss of digits. */
#define LARGEST_PLAIN_ANGLE 1e5

static __attribute__((noinline, cold, unused)) LANE_TARGET Real without_whole_turns(Real angle) {
    for (int lane = 0; lane < LANE_COUNT; lane++)
        if (!(fabs(LANE(angle, lane)) < LARGEST_PLAIN_ANGLE))
            LANE(angle, lane) = atan2(sin(LANE(angle, lane)), cos(LANE(angle, lane)));
    return angle;
}

/* Both are right to 1e-15. The C library's would be the larger part of FK, and take one lane at a time. */
LANE_FUNCTION void sine_cosine(Real angle, Real *sine, Real *cosine) {
    Real squares = angle * angle;
    double total = LANE(squares, 0);
    for (int lane = 1; lane < LANE_COUNT; lane++) total += LANE(squares, lane);
    if (!(total < 0.5 * LARGEST_PLAIN_ANGLE * LARGEST_PLAIN_ANGLE)) angle = without_whole_turns(angle);

    /* Adding 1.5 * 2^52 rounds to a whole number, and leaves that number in the lowest bits. */
    Real shifted = angle * 0.6366197723675814 + 0x1.8p52, quadrants = shifted - 0x1.8p52;
    Real x = (angle - quadrants * 1.5707963267341256) - quadrants * 6.077100506506192e-11, xx = x * x;
    RealBits odd = bits_of(x + x * xx * (-1 / 6.0 + xx * (1 / 120.0 + xx * (-1 / 5040.0 + xx * (1 / 362880.0
        + xx * (-1 / 39916800.0 + xx * (1 / 6227020800.0 - xx * (1 / 1307674368000.0))))))));
    RealBits even = bits_of(1.0 + xx * (-0.5 + xx * (1 / 24.0 + xx * (-1 / 720.0 + xx * (1 / 40320.0
        + xx * (-1 / 3628800.0 + xx * (1 / 479001600.0 + xx * (-1 / 87178291200.0
        + xx * (1 / 20922789888000.0)))))))));

    /* The two series swap in an odd quadrant, and bit 1 of the quadrant gives the sign. */
    RealBits quadrant = bits_of(shifted), swap = (odd ^ even) & -(quadrant & 1);
    *sine = real_of(odd ^ swap ^ ((quadrant & 2) << 62));
    *cosine = real_of(even ^ swap ^ (((quadrant + 1) & 2) << 62));
}

/* Rodrigues' formula. The axis has unit length. */
LANE_FUNCTION LaneVector rotate_by_sine_cosine(LaneVector axis, Real sine, Real cosine, LaneVector a) {
    LaneVector across = plus_scaled(scaled(a, cosine), cross(axis, a), sine);
    return plus_scaled(across, axis, (1.0 - cosine) * dot(axis, a));
}

LANE_FUNCTION LaneVector rotate_about(LaneVector axis, Real angle, LaneVector a) {
    Real sine, cosine;
    sine_cosine(angle, &sine, &cosine);
    return rotate_by_sine_cosine(axis, sine, cosine, a);
}
