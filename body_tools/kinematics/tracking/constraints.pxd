cimport cython

from body_tools._native.joint cimport Twist
from body_tools._native.vector cimport Vector
from body_tools.kinematics.tracking.closures cimport Closures
from body_tools.kinematics.tracking.guard cimport ContactGuard, Witness
from body_tools.kinematics.tracking.margins cimport Level, Margin
from body_tools.kinematics.tracking.mechanism cimport Mechanism, Posture
from body_tools.kinematics.tracking.pace cimport Interval, Kind, Pace
from body_tools.kinematics.tracking.qp cimport QuadraticProgram


cdef enum Outcome:
    ACCEPTED
    AMENDED  # the QP has been told what was wrong
    REJECTED


# One side of the support polygon, seen from above. Its room is `inward` . centre of mass - `offset`.
ctypedef struct Edge:
    Vector inward
    double offset


@cython.final
cdef class Constraints:
    # These three are the step kernel's.
    cdef const Mechanism* mechanism
    cdef const Pace* pace
    cdef const Posture* now

    cdef QuadraticProgram program
    cdef Interval* intervals  # one for each variable
    cdef Margin* margins  # one for each row
    cdef int linearised_count  # of the rows before any cut
    cdef Closures closures
    cdef const Edge* edges
    cdef int edge_count
    cdef double balance_margin
    cdef double center_travel  # of the centre of mass, in the last step
    cdef ContactGuard guard
    cdef int searches  # of the guard, in this step
    cdef ContactGuard scout  # watches the posture ahead, where acceleration is limited
    cdef Posture ahead, last_ahead
    cdef double* way_ahead
    cdef Twist* twists
    cdef object plan, limits, limit_values
    cdef dict limiters
    cdef list owners

    cdef int load(self, plan, const Mechanism* mechanism, const Pace* pace, const Posture* now) except -1
    cdef int watch(self, ContactGuard guard, ContactGuard scout) except -1
    cdef int linearise(self) except -1
    cdef void set_bounds(self, Level level, double radius, bint may_recover) noexcept
    cdef bint admits(self, const Posture* posture) except -1
    cdef Outcome judge(self, const Posture* trial) except *
    cdef void settle(self, const Posture* before) noexcept
    cdef double support_margin(self) noexcept
    cdef list active_limiters(self)
    cdef object limiter(self, Kind kind, int index)

    cdef double least_room(self, const Posture* posture) noexcept
    cdef void linearise_balance(self) noexcept
    cdef void look_ahead(self) noexcept
    cdef void project_twists(self, Vector direction) noexcept
    cdef double differentiate_witness(self, const Witness* witness, const Posture* posture) noexcept
    cdef tuple evaluate_limits(self, const Posture* posture, count)
    cdef Outcome judge_balance(self, const Posture* trial) noexcept
    cdef Outcome judge_limits(self, const Posture* trial) except *
    cdef Outcome judge_contacts(self, const Posture* trial) noexcept
