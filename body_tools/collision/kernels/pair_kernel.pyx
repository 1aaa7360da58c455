"""The queries on one pose or many: checks their arguments, and runs them without the GIL."""

from libc.math cimport INFINITY
from libc.stdint cimport uint8_t
from libc.stdlib cimport free, malloc

from body_tools._native.arguments cimport PoseList, pose_at
from body_tools._native.arrays cimport (
    allocate, bytes_of, dimensions_of, doubles_of, ints_of, new_doubles, shape_of,
)
from body_tools._native.pose cimport transform_point
from body_tools._native.vector cimport Vector, dot, plus_scaled, scaled, store_vector, vector_at
from body_tools.collision.kernels.workspace cimport (
    Bounds, Candidate, arrange, close_workspace, find_candidates, find_colliding, find_nearest, measure_pair,
)
from body_tools.geometry.proximity.distance cimport Separation
from body_tools.geometry.proximity.obb_tree cimport OBBTree

import numpy as np

from body_tools.errors import InputError
from body_tools.geometry.proximity.pieces import LARGEST_COORDINATE
from body_tools.parallel import run_in_slices

cdef int POSES_WORTH_A_THREAD = 64
cdef float FARTHEST = LARGEST_COORDINATE


cdef class PairTable:
    def __cinit__(self, KinematicTree robot not None, int other_count, trees, links, pairs, list names):
        indices = np.array(pairs, dtype=np.intc, order="C").reshape(len(names), 2)
        self.owners = [indices, tuple(trees)]
        cdef Solid* solids = <Solid*>allocate(self.owners, len(links), sizeof(Solid))
        for index, link in enumerate(links):
            solids[index].tree, solids[index].link = &(<OBBTree?>trees[index]).tree, link
        self.robot, self.other_count, self.names = robot, other_count, names
        self.solids, self.solid_count = solids, len(links)
        self.pairs, self.pair_count = <const SolidPair*>ints_of(indices), len(names)

    cdef object one_pose(self, object q):
        pose = self.robot.check(q)
        if dimensions_of(pose) != 1:
            raise InputError(
                f"q must be one pose, of shape ({self.robot.joint_count},), not {pose.shape}; "
                "the batch_ methods take many"
            )
        return pose

    cdef Pose root_pose(self, object T_world_root) except *:
        cdef Pose root
        self.robot.read_root(T_world_root, &root)
        return root if T_world_root is None else orthonormalised(&root)

    cdef int open_workspace(self, Workspace* workspace, object T_world_others) except -1:
        cdef int link, link_count = self.robot.link_count
        cdef const double* others = doubles_of(T_world_others)
        assert shape_of(T_world_others)[0] == self.other_count
        workspace.T_world_links = <Pose*>malloc(
            (link_count + self.other_count) * sizeof(Pose)
            + self.solid_count * sizeof(Bounds)
            + self.pair_count * sizeof(Candidate)
        )
        if workspace.T_world_links == NULL:
            raise MemoryError()
        workspace.bounds = <Bounds*>(workspace.T_world_links + link_count + self.other_count)
        workspace.candidates = <Candidate*>(workspace.bounds + self.solid_count)
        workspace.joints, workspace.solids, workspace.pairs = self.robot.joints, self.solids, self.pairs
        workspace.link_count, workspace.solid_count = link_count, self.solid_count
        workspace.pair_count, workspace.farthest, workspace.in_range = self.pair_count, FARTHEST, True
        for link in range(self.other_count):
            workspace.T_world_links[link_count + link] = orthonormalised(<const Pose*>(others + 16 * link))
        return 0

    def colliding(self, q, T_world_root, T_world_others, int most):
        pose = self.one_pose(q)
        cdef const double* values = doubles_of(pose)
        cdef Pose root = self.root_pose(T_world_root)
        cdef Workspace workspace
        cdef int count, index
        self.open_workspace(&workspace, T_world_others)
        try:
            with nogil:
                arrange(&workspace, values, &root)
                count = find_colliding(&workspace, most)
            return [self.names[workspace.candidates[index].pair] for index in range(count)]
        finally:
            close_workspace(&workspace)

    def nearest(self, q, T_world_root, T_world_others):
        pose = self.one_pose(q)
        cdef const double* values = doubles_of(pose)
        cdef Pose root = self.root_pose(T_world_root)
        cdef Workspace workspace
        cdef Separation found
        cdef int pair
        self.open_workspace(&workspace, T_world_others)
        try:
            with nogil:
                arrange(&workspace, values, &root)
                pair = find_nearest(&workspace, &found)
            return None if pair < 0 else describe(&workspace, pair, self.names[pair], &found)
        finally:
            close_workspace(&workspace)

    def within(self, q, T_world_root, T_world_others, double margin):
        pose = self.one_pose(q)
        cdef const double* values = doubles_of(pose)
        cdef Pose root = self.root_pose(T_world_root)
        cdef Workspace workspace
        cdef Separation* found = NULL
        cdef int count, index, pair
        self.open_workspace(&workspace, T_world_others)
        try:
            with nogil:
                arrange(&workspace, values, &root)
                count = find_candidates(&workspace, margin)
                found = <Separation*>malloc((count + 1) * sizeof(Separation))
                for index in range(count if found != NULL else 0):
                    measure_pair(&workspace, workspace.candidates[index].pair, margin, 1, &found[index])
            if found == NULL:
                raise MemoryError()
            results = []
            for index in range(count):
                if found[index].distance < INFINITY:
                    pair = workspace.candidates[index].pair
                    results.append(describe(&workspace, pair, self.names[pair], &found[index]))
            return results
        finally:
            free(found)
            close_workspace(&workspace)

    def batch(self, poses, T_world_root, T_world_others, out, threads):
        cdef PoseList roots
        cdef const double* q = doubles_of(poses)
        cdef double* distances = doubles_of(out) if out.ndim == 1 else NULL
        cdef uint8_t* collides = bytes_of(out) if out.ndim == 2 else NULL
        cdef Py_ssize_t columns = out.shape[1] if out.ndim == 2 else 0
        cdef bint has_roots = T_world_root is not None
        _roots_owner = self.robot.read_roots(T_world_root, len(poses), &roots)

        def fill(Py_ssize_t start, Py_ssize_t stop):
            cdef Workspace workspace
            cdef Separation found
            cdef Pose root
            cdef Py_ssize_t row
            cdef int index
            self.open_workspace(&workspace, T_world_others)
            with nogil:
                for row in range(start, stop):
                    pose_at(&roots, row, &root)
                    if has_roots:
                        root = orthonormalised(&root)
                    arrange(&workspace, q + row * self.robot.joint_count, &root)
                    if distances:
                        find_nearest(&workspace, &found)
                        distances[row] = found.distance
                    elif columns == 1:
                        collides[row] = find_colliding(&workspace, 1)
                    else:
                        for index in range(find_colliding(&workspace, self.pair_count)):
                            collides[row * columns + workspace.candidates[index].pair] = True
            close_workspace(&workspace)

        run_in_slices(fill, len(poses), POSES_WORTH_A_THREAD, threads)


cdef inline Pose orthonormalised(const Pose* pose) noexcept nogil:
    """Take out the rounding of a rotation given in single precision, which would show as a gap."""
    cdef Pose result = pose[0]
    cdef Vector row, other
    cdef int i, j
    for i in range(3):
        row = scaled(vector_at(pose.m[i]), 1.5)
        for j in range(3):
            other = vector_at(pose.m[j])
            row = plus_scaled(row, other, -0.5 * dot(vector_at(pose.m[i]), other))
        store_vector(row, result.m[i])
    return result


cdef tuple describe(const Workspace* workspace, int pair, tuple names, const Separation* found):
    cdef int first_link = workspace.solids[workspace.pairs[pair].first].link
    cdef const Pose* T_world_first = &workspace.T_world_links[first_link]
    return (
        names[0],
        names[1],
        found.distance,
        as_array(transform_point(T_world_first, found.points[0])),
        as_array(transform_point(T_world_first, found.points[1])),
    )


cdef object as_array(Vector point):
    cdef Py_ssize_t size = 3
    array = new_doubles(1, &size)
    store_vector(point, doubles_of(array))
    return array
