"""The queries on one pose or many: checks their arguments, and runs them without the GIL."""

cimport numpy as cnp
from libc.math cimport INFINITY, fabs
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from body_tools.collision.layout cimport (
    Bounds,
    Candidate,
    arrange,
    close_layout,
    find_candidates,
    find_colliding,
    find_nearest,
    measure_pair,
)
from body_tools.geometry.arrays cimport is_plain_matrix
from body_tools.geometry.convex cimport placed
from body_tools.geometry.hierarchy cimport Hierarchy
from body_tools.geometry.proximity cimport Separation
from body_tools.geometry.vectors3 cimport Vector, cross, dot, minus, plus_scaled, scaled

import numpy as np

from body_tools.errors import InputError
from body_tools.geometry.pieces import LARGEST_COORDINATE
from body_tools.geometry.transforms import rigid_transform

cnp.import_array()

cdef float FARTHEST = LARGEST_COORDINATE


cdef class PairTable:
    def __cinit__(self, KinematicTree robot not None, int other_count, hierarchies, links, pairs, list names):
        cdef cnp.ndarray indices = np.array(pairs, dtype=np.intc, order="C").reshape(len(names), 2)
        cdef cnp.ndarray memory = np.empty(len(links) * sizeof(Solid), dtype=np.uint8)
        cdef Solid* solids = <Solid*>cnp.PyArray_DATA(memory)
        self.owners = indices, memory, tuple(hierarchies)
        for index, link in enumerate(links):
            solids[index].tree, solids[index].link = &(<Hierarchy?>hierarchies[index]).tree, link
        self.robot, self.other_count, self.names = robot, other_count, names
        self.solids, self.solid_count = solids, len(links)
        self.pairs, self.pair_count = <const SolidPair*>cnp.PyArray_DATA(indices), len(names)

    cdef object one_pose(self, object q):
        cdef cnp.ndarray pose = self.robot.checked_poses(q)
        if pose.ndim != 1:
            raise InputError(
                f"q must be one pose, of shape ({self.robot.joint_count},), not {np.shape(pose)}; "
                "the batch_ methods take many"
            )
        return pose

    cdef Pose root_pose(self, object T_world_root) except *:
        if T_world_root is None:
            return self.robot.root
        if not (is_plain_matrix(T_world_root) and is_surely_rigid(<double*>cnp.PyArray_DATA(T_world_root))):
            T_world_root = np.array(rigid_transform(T_world_root, "T_world_root"))
        return squared_up(<const Pose*>cnp.PyArray_DATA(T_world_root))

    cdef int open_layout(self, Layout* layout, object T_world_others) except -1:
        cdef int link, link_count = self.robot.link_count
        cdef const double* others = <const double*>cnp.PyArray_DATA(T_world_others)
        assert cnp.PyArray_SIZE(T_world_others) == 16 * self.other_count
        layout.T_world_links = <Pose*>malloc(
            (link_count + self.other_count) * sizeof(Pose)
            + self.solid_count * sizeof(Bounds)
            + self.pair_count * sizeof(Candidate)
        )
        if layout.T_world_links == NULL:
            raise MemoryError()
        layout.bounds = <Bounds*>(layout.T_world_links + link_count + self.other_count)
        layout.candidates = <Candidate*>(layout.bounds + self.solid_count)
        layout.joints, layout.solids, layout.pairs = self.robot.joints, self.solids, self.pairs
        layout.link_count, layout.solid_count = link_count, self.solid_count
        layout.pair_count, layout.farthest, layout.in_range = self.pair_count, FARTHEST, True
        for link in range(self.other_count):
            layout.T_world_links[link_count + link] = squared_up(<const Pose*>(others + 16 * link))
        return 0

    def colliding(self, q, T_world_root, T_world_others, int most):
        cdef cnp.ndarray pose = self.one_pose(q)
        cdef Pose root = self.root_pose(T_world_root)
        cdef Layout layout
        cdef int count, index
        self.open_layout(&layout, T_world_others)
        try:
            with nogil:
                arrange(&layout, <const double*>cnp.PyArray_DATA(pose), &root)
                count = find_colliding(&layout, most)
            return [self.names[layout.candidates[index].pair] for index in range(count)]
        finally:
            close_layout(&layout)

    def nearest(self, q, T_world_root, T_world_others):
        cdef cnp.ndarray pose = self.one_pose(q)
        cdef Pose root = self.root_pose(T_world_root)
        cdef Layout layout
        cdef Separation found
        cdef int pair
        self.open_layout(&layout, T_world_others)
        try:
            with nogil:
                arrange(&layout, <const double*>cnp.PyArray_DATA(pose), &root)
                pair = find_nearest(&layout, &found)
            return None if pair < 0 else describe(&layout, pair, self.names[pair], &found)
        finally:
            close_layout(&layout)

    def within(self, q, T_world_root, T_world_others, double margin):
        cdef cnp.ndarray pose = self.one_pose(q)
        cdef Pose root = self.root_pose(T_world_root)
        cdef Layout layout
        cdef Separation* found = NULL
        cdef int count, index, pair
        self.open_layout(&layout, T_world_others)
        try:
            with nogil:
                arrange(&layout, <const double*>cnp.PyArray_DATA(pose), &root)
                count = find_candidates(&layout, margin)
                found = <Separation*>malloc((count + 1) * sizeof(Separation))
                for index in range(count if found != NULL else 0):
                    measure_pair(&layout, layout.candidates[index].pair, margin, 1, &found[index])
            if found == NULL:
                raise MemoryError()
            results = []
            for index in range(count):
                if found[index].distance < INFINITY:
                    pair = layout.candidates[index].pair
                    results.append(describe(&layout, pair, self.names[pair], &found[index]))
            return results
        finally:
            free(found)
            close_layout(&layout)

    def roots(self, T_world_roots):
        cdef double[:, :, ::1] out = np.empty((len(T_world_roots), 3, 4))
        cdef Pose root
        cdef Py_ssize_t index
        for index, T_world_root in enumerate(T_world_roots):
            root = self.root_pose(T_world_root)
            memcpy(&out[index, 0, 0], &root, sizeof(Pose))
        return out.base

    def fill_colliding(self, const double[:, ::1] poses, roots, T_world_others, cnp.uint8_t[:, ::1] out):
        cdef const double[:, :, :] root = roots
        cdef Layout layout
        cdef Py_ssize_t row
        cdef int index
        cdef bint each_pair = out.shape[1] > 1
        self.open_layout(&layout, T_world_others)
        with nogil:
            for row in range(poses.shape[0]):
                arrange(&layout, &poses[row, 0], <const Pose*>&root[row, 0, 0])
                for index in range(find_colliding(&layout, self.pair_count if each_pair else 1)):
                    out[row, layout.candidates[index].pair if each_pair else 0] = True
        close_layout(&layout)

    def fill_distances(self, const double[:, ::1] poses, roots, T_world_others, double[::1] out):
        cdef const double[:, :, :] root = roots
        cdef Layout layout
        cdef Separation found
        cdef Py_ssize_t row
        self.open_layout(&layout, T_world_others)
        with nogil:
            for row in range(poses.shape[0]):
                arrange(&layout, &poses[row, 0], <const Pose*>&root[row, 0, 0])
                find_nearest(&layout, &found)
                out[row] = found.distance
        close_layout(&layout)


cdef inline bint is_surely_rigid(const double* m) noexcept:
    """Spares the usual matrix `rigid_transform`, which takes longer than a whole query."""
    cdef Vector x = Vector(m[0], m[1], m[2]), y = Vector(m[4], m[5], m[6])
    cdef Vector off = minus(cross(x, y), Vector(m[8], m[9], m[10]))
    cdef double error = fabs(dot(x, x) - 1) + fabs(dot(y, y) - 1) + fabs(dot(x, y))
    error += fabs(off.x) + fabs(off.y) + fabs(off.z)
    error += fabs(m[12]) + fabs(m[13]) + fabs(m[14]) + fabs(m[15] - 1)
    return error < 1e-7 and fabs(m[3]) + fabs(m[7]) + fabs(m[11]) < INFINITY


cdef inline Pose squared_up(const Pose* pose) noexcept nogil:
    """Takes out the rounding of a rotation given in single precision, which would show as a gap."""
    cdef Pose result = pose[0]
    cdef Vector rows[3]
    cdef Vector row
    cdef int i, j
    for i in range(3):
        rows[i] = Vector(pose.m[i][0], pose.m[i][1], pose.m[i][2])
    for i in range(3):
        row = scaled(rows[i], 1.5)
        for j in range(3):
            row = plus_scaled(row, rows[j], -0.5 * dot(rows[i], rows[j]))
        result.m[i][0], result.m[i][1], result.m[i][2] = row.x, row.y, row.z
    return result


cdef tuple describe(const Layout* layout, int pair, tuple names, const Separation* found):
    cdef const Pose* T_world_first = &layout.T_world_links[layout.solids[layout.pairs[pair].first].link]
    return (
        names[0],
        names[1],
        found.distance,
        as_array(placed(T_world_first, found.points[0])),
        as_array(placed(T_world_first, found.points[1])),
    )


cdef cnp.ndarray as_array(Vector point):
    cdef cnp.npy_intp size = 3
    cdef cnp.ndarray array = cnp.PyArray_SimpleNew(1, &size, cnp.NPY_DOUBLE)
    (<Vector*>cnp.PyArray_DATA(array))[0] = point
    return array
