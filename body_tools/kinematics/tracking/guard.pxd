cimport cython

from body_tools._native.pose cimport Pose
from body_tools._native.vector cimport Vector
from body_tools.collision.kernels.contact_kernel cimport ContactFinder, PairContact
from body_tools.collision.kernels.workspace cimport Workspace
from body_tools.kinematics.tracking.mechanism cimport Posture


cdef enum:
    MOST_WITNESSES = 256


# Two points that were once the nearest of a pair. They move with their links.
ctypedef struct Witness:
    Vector points[2]  # each in its own link's frame
    Vector normal  # in the first link's frame
    int links[2]
    int pair


# A witness in some posture, in the world.
ctypedef struct Gap:
    Vector point  # on the second link
    Vector normal
    double distance  # along the normal
    double drift  # across it


cdef enum Verdict:
    CLEAR
    TOO_NEAR
    PASSED_THROUGH


@cython.final
cdef class ContactGuard:
    cdef ContactFinder finder
    cdef Workspace workspace
    cdef double* clearances  # for each pair, the distance that steps aim to keep
    cdef double* floors  # and that which they must keep
    cdef double widest_clearance
    cdef double* travels  # for each solid, how far the step that is on trial moves any of its points

    # What the last search found.
    cdef PairContact* found
    cdef int found_count

    # What holds in the present posture.
    cdef double* distances  # for each pair; infinite if it is not near
    cdef int* near_pairs
    cdef int near_count
    cdef Witness witnesses[MOST_WITNESSES]
    cdef int witness_count
    cdef list owners

    cdef bint search(self, const Posture* before, const Posture* after, double horizon) noexcept nogil
    cdef Verdict judge(
        self, int index, const Posture* before, const Posture* after, double* aim
    ) noexcept nogil
    cdef Witness witness_of(self, int index, const Posture* posture) noexcept nogil
    cdef Gap gap_of(self, const Witness* witness, const Posture* posture) noexcept nogil
    cdef void remember(self, const Witness* witness) noexcept nogil
    cdef void adopt(self, const Posture* posture) noexcept nogil
    cdef const Pose* pose_of(self, int link, const Posture* posture) noexcept nogil
    cdef bint adds_to(self, const Witness* witness, const Posture* posture) noexcept nogil
