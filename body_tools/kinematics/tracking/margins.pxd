# The inequalities of a step. Each keeps a margin from falling below zero: a pair's distance less its
# clearance, the room to an edge of the support polygon, or a user's limit. It is a part of constraints.pyx.

from libc.math cimport INFINITY, fabs, sqrt

from body_tools.kinematics.tracking.pace cimport Kind, Pace, Variable
from body_tools.kinematics.tracking.qp cimport QuadraticProgram, inner


# How much a step is asked to do. Each is tried if the one before cannot be met.
cdef enum Level:
    RECOVER  # keep every margin, and mend those that are broken
    HOLD  # break no margin further, and mend them as far as that allows
    BRAKE  # slow down, and do no worse than that alone would


# One row of the QP, which is scaled to unit length. So these are in the variables' units.
ctypedef struct Margin:
    Kind kind
    int index  # of the joint, the pair or the user's row
    double room
    double recovery_speed


cdef inline double* next_row(QuadraticProgram program) noexcept nogil:
    """Return the memory for one more row's gradient. The last row is only ever scratch."""
    return program.rows + program.row_count * program.size


cdef inline Margin* add_margin(
    QuadraticProgram program, Margin* margins, Kind kind, int index, double room, double recovery_speed
) noexcept nogil:
    """Take in the gradient at `next_row`. Returns NULL if no variable changes it, or there is no room."""
    cdef double* row = next_row(program)
    cdef double scale = sqrt(inner(row, row, program.size))
    cdef int i
    if not 1e-6 < scale < INFINITY or program.row_count + 1 == program.capacity:
        return NULL
    scale = 1 / scale
    for i in range(program.size):
        row[i] *= scale
    # However short its lever, no margin makes the joints hurry back at more than 1 rad/s.
    margins[program.row_count] = Margin(kind, index, room * scale, min(recovery_speed * scale, 1.0))
    program.row_count += 1
    return &margins[program.row_count - 1]


cdef inline void add_cut(
    QuadraticProgram program, Margin* margins, Kind kind, int index, double room
) noexcept nogil:
    """Add a margin that the trial step broke. `room` and the gradient at `next_row` are the trial's."""
    cdef double* row = next_row(program)
    cdef Margin* margin = add_margin(program, margins, kind, index, room, 0)
    if margin:
        program.bounds[program.row_count - 1] = inner(row, program.x, program.size) - margin.room


cdef inline void bound_margin(
    QuadraticProgram program, int index, const Margin* margin, const Variable* variables, const Pace* pace,
    Level level, bint may_recover,
) noexcept nogil:
    cdef const double* row = program.rows + index * program.size
    cdef double bound = -pace.approach * margin.room, boost = INFINITY, speed
    cdef int i
    if bound > 0:
        for i in range(program.size):
            boost = min(boost, variables[i].acceleration / fabs(row[i])) if row[i] else boost
        boost = max(inner(row, pace.coasting, program.size), 0.0) + 0.5 * boost * pace.dt * pace.dt
        # It closes what is left in about a tenth of a second, so a slight breach causes no twitch.
        speed = min(margin.recovery_speed, -10 * margin.room) if may_recover else 0
        bound = min(bound, speed * pace.dt, boost)
        if level != RECOVER:
            # As a cost it outweighs the targets, but never makes the program infeasible.
            if margin.room < -1e-3 and may_recover:
                program.add_cost(row, bound, 100)
            bound = 0
    program.bounds[index] = min(bound, inner(row, pace.braking, program.size)) if level == BRAKE else bound
