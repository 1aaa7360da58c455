"""Runs CCD and two-link IK on a chain that Python has described."""

from libc.stdlib cimport calloc, free

from body_tools.geometry.rigid cimport Pose
from body_tools.scene.ik.ccd cimport iterate, sweep
from body_tools.scene.ik.chain cimport Chain, Step, load_step, place_chain
from body_tools.scene.ik.two_link cimport FIT, Limb, find_limb, solve_limb

import numpy as np


cdef class ChainKernel:
    cdef Chain chain
    cdef double[:, ::1] table  # values, lower limits, upper limits, two rows of scratch

    def __cinit__(self, steps, values, lower, upper, tip, target):
        cdef Chain* chain = &self.chain
        cdef int index
        chain.count, chain.movable, chain.may_jump = len(steps), len(values), True
        chain.steps = <Step*>calloc(chain.count + 1, sizeof(Step))
        chain.frames = <Pose*>calloc(chain.count + 1, sizeof(Pose))
        if chain.steps == NULL or chain.frames == NULL:
            raise MemoryError()
        for index in range(chain.count):
            load_step(<Step*>&chain.steps[index], steps[index])
        for index in range(3):
            chain.frames[0].m[index][index] = 1
            chain.tip[index], chain.target[index] = tip[index], target[index]
        self.table = np.array([[*row, 0.0] for row in (values, lower, upper, values, values)])
        chain.values, chain.lower, chain.upper = &self.table[0, 0], &self.table[1, 0], &self.table[2, 0]
        place_chain(chain)

    def __dealloc__(self):
        free(<void*>self.chain.steps)
        free(self.chain.frames)

    @property
    def values(self):
        return np.asarray(self.table[0])

    @property
    def end(self):
        return np.array(self.chain.end)

    @property
    def error(self):
        return place_chain(&self.chain)

    def sweep(self):
        with nogil:
            sweep(&self.chain, &self.table[3, 0], 0)

    def iterate(self, double tolerance, long long max_iterations):
        with nogil:
            iterate(&self.chain, &self.table[3, 0], &self.table[4, 0], tolerance, max_iterations)

    def solve_two_link(self, double tolerance):
        cdef Limb limb
        fitness = find_limb(&self.chain, &limb)
        if fitness == FIT:
            solve_limb(&self.chain, &limb, tolerance)
        return fitness
