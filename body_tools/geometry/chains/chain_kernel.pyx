"""Runs CCD and two-link IK on a chain, for a path of scene nodes and for IKSolver."""

from body_tools._native.arguments cimport load_vector
from body_tools._native.arrays cimport allocate, doubles_of
from body_tools._native.pose cimport Pose, identity_pose
from body_tools._native.vector cimport distance
from body_tools.geometry.chains.ccd cimport iterate, straighten, sweep
from body_tools.geometry.chains.chain cimport Step, load_step, place_chain
from body_tools.geometry.chains.two_link cimport (
    FIT, NO_HINGE, NO_ROOT, NOT_ALL_REVOLUTE, NOT_PARALLEL, NOT_PERPENDICULAR, ROOT_NOT_ONE_POINT, Limb,
    find_limb, solve_limb,
)

import numpy as np

cdef dict REFUSALS = {
    NOT_ALL_REVOLUTE: "it has a sliding or mimic joint",
    NO_HINGE: "the last joint that moves the end is not a hinge some way from the root",
    NO_ROOT: "it has no joint before its hinge",
    ROOT_NOT_ONE_POINT: (
        "the joints before its hinge are not one free joint, or up to three whose axes meet in a point"
    ),
    NOT_PERPENDICULAR: "its two offsets are not perpendicular to the hinge's axis",
    NOT_PARALLEL: "its two offsets are not parallel when the hinge is at zero",
}


cdef double ccd_straighten(Chain* chain, double* scratch) noexcept nogil:
    return straighten(chain, scratch)


cdef double ccd_sweep(Chain* chain, double* scratch, long long done) noexcept nogil:
    return sweep(chain, scratch, done)


cdef bint solve_if_two_link(Chain* chain, double tolerance) noexcept nogil:
    """Return whether the chain has a two-link solution, and take it unless the end is near enough already."""
    cdef Limb limb
    if find_limb(chain, &limb) != FIT:
        return False
    if distance(chain.end, chain.target) > tolerance:
        solve_limb(chain, &limb, tolerance)
    return True


cdef class ChainKernel:
    cdef Chain chain
    cdef double* scratch
    cdef list owners
    cdef readonly object values

    def __cinit__(self, steps, values, lower, upper, tip, target):
        cdef Chain* chain = &self.chain
        cdef int index
        table = np.array([values, lower, upper], np.float64)
        self.owners, self.values = [table], table[0]
        chain.count, chain.movable, chain.may_jump = len(steps), len(values), True
        chain.values = doubles_of(table)
        chain.lower, chain.upper = chain.values + chain.movable, chain.values + 2 * chain.movable
        chain.tip, chain.target = load_vector(tip), load_vector(target)
        chain.steps = <Step*>allocate(self.owners, chain.count, sizeof(Step))
        chain.frames = <Pose*>allocate(self.owners, chain.count + 1, sizeof(Pose))
        self.scratch = <double*>allocate(self.owners, 2 * chain.movable, sizeof(double))
        for index in range(chain.count):
            load_step(<Step*>&chain.steps[index], steps[index])
        chain.frames[0] = identity_pose()
        place_chain(chain)

    @property
    def end(self):
        return np.array([self.chain.end.x, self.chain.end.y, self.chain.end.z])

    @property
    def error(self):
        return place_chain(&self.chain)

    def sweep(self):
        with nogil:
            sweep(&self.chain, self.scratch, 0)

    def iterate(self, double tolerance, long long max_iterations):
        with nogil:
            iterate(&self.chain, self.scratch, self.scratch + self.chain.movable, tolerance, max_iterations)

    def solve_two_link(self, double tolerance):
        cdef Limb limb
        fitness = find_limb(&self.chain, &limb)
        if fitness != FIT:
            return REFUSALS[<int>fitness]
        solve_limb(&self.chain, &limb, tolerance)
        return None
