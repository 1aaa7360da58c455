/* Three-vectors, passed by value. A LaneVector holds one for each lane, and with one lane it is a Vector. */
#pragma once

#include "lanes.h"

typedef struct { double x, y, z; } Vector;

#if LANE_COUNT == 1
typedef Vector LaneVector;
#else
typedef struct { Real x, y, z; } LaneVector;
#endif

LANE_FUNCTION LaneVector vector_in_every_lane(Vector a) {
    return (LaneVector){in_every_lane(a.x), in_every_lane(a.y), in_every_lane(a.z)};
}

LANE_FUNCTION LaneVector plus(LaneVector a, LaneVector b) {
    return (LaneVector){a.x + b.x, a.y + b.y, a.z + b.z};
}

LANE_FUNCTION LaneVector minus(LaneVector a, LaneVector b) {
    return (LaneVector){a.x - b.x, a.y - b.y, a.z - b.z};
}

LANE_FUNCTION LaneVector scaled(LaneVector a, Real factor) {
    return (LaneVector){a.x * factor, a.y * factor, a.z * factor};
}

LANE_FUNCTION LaneVector plus_scaled(LaneVector a, LaneVector b, Real factor) {
    return plus(a, scaled(b, factor));
}

LANE_FUNCTION Real dot(LaneVector a, LaneVector b) { return a.x * b.x + a.y * b.y + a.z * b.z; }

LANE_FUNCTION LaneVector cross(LaneVector a, LaneVector b) {
    return (LaneVector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

LANE_FUNCTION LaneVector vector_at(const Real *values) { return (LaneVector){values[0], values[1], values[2]}; }

LANE_FUNCTION void store_vector(LaneVector a, Real *out) {
    out[0] = a.x;
    out[1] = a.y;
    out[2] = a.z;
}
