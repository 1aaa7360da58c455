"""The queries on one pose or many: checks their arguments, and runs them without the GIL."""

from libc.math cimport INFINITY
from libc.stdint cimport uint8_t
from libc.stdlib cimport free, malloc

from body_tools._native.arguments cimport PoseList, pose_at
from body_tools._native.arrays cimport (
    allocate, bytes_of, dimensions_of, doubles_of, ints_of, new_doubles, shape_of,
)
from body_tools._native.pose cimport transform_point
from body_tools._native.vector cimport dot, plus_scaled, scaled, store_vector, vector_at
from body_tools.collision.kernels.link_sets cimport LinkSet
from body_tools.collision.kernels.workspace cimport (
    Bounds, Candidate, arrange, close_workspace, find_candidates, find_colliding, find_nearest, measure_pair,
)
from body_tools.geometry.proximity.distance cimport Separation
from body_tools.geometry.proximity.obb_tree cimport OBBTree

import numpy as np

from body_tools.collision.meshes import add_patches_to, obb_trees_of
from body_tools.errors import InputError
from body_tools.geometry.proximity.pieces import LARGEST_COORDINATE
from body_tools.parallel import run_in_slices

cdef int POSES_WORTH_A_THREAD = 64
cdef float FARTHEST = LARGEST_COORDINATE


cdef class PairTable:
    def __cinit__(self, KinematicTree robot not None, list sets, indices):
        cdef LinkSet links
        cdef const int* ends = ints_of(indices)
        cdef int row, index, first, second, start = 0, carried = 0
        self.robot, self.owners, self.names, self.sets = robot, [], [], sets
        for links in sets:
            start += links.count
        # At first this says which links are in a pair, and then it has 1 + the solid of each, or 0.
        cdef int* solid_of = <int*>allocate(self.owners, start, sizeof(int))
        cdef Solid* solids = <Solid*>allocate(self.owners, start, sizeof(Solid))
        for index in range(indices.size):
            solid_of[ends[index]] = True
        load_trees(sets, solid_of)
        start = 0
        for links in sets:
            first = carried if links.is_carried else robot.link_count + self.other_count
            for row in range(links.count):
                if solid_of[start + row] and links.active[row].tree:
                    solids[self.solid_count] = Solid(links.active[row].tree, first + links.active[row].link)
                    self.names.append(links.names[row])
                    self.solid_count += 1
                    solid_of[start + row] = self.solid_count
                else:
                    solid_of[start + row] = 0
            start += links.count
            carried += links.link_count if links.is_carried else 0
            self.other_count += 0 if links.is_carried else links.link_count
        assert carried == robot.link_count
        self.kept = np.zeros(len(indices), np.uint8)
        cdef uint8_t* kept = bytes_of(self.kept)
        cdef SolidPair* pairs = <SolidPair*>allocate(self.owners, len(indices), sizeof(SolidPair))
        for index in range(len(indices)):
            first, second = solid_of[ends[2 * index]], solid_of[ends[2 * index + 1]]
            if first and second:
                pairs[self.pair_count], kept[index] = SolidPair(first - 1, second - 1), True
                self.pair_count += 1
        self.solids, self.pairs = solids, pairs

    cpdef add_patches(self):
        cdef LinkSet links
        if not self.has_patches:
            add_patches_to([tree for links in self.sets for tree in links.trees])
            self.has_patches = True

    cdef tuple pair_names(self, int pair):
        return self.names[self.pairs[pair].first], self.names[self.pairs[pair].second]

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
            return [self.pair_names(workspace.candidates[index].pair) for index in range(count)]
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
            return None if pair < 0 else describe(&workspace, pair, self.pair_names(pair), &found)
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
                    results.append(describe(&workspace, pair, self.pair_names(pair), &found[index]))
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


cdef int load_trees(list sets, const int* is_used) except -1:
    """Give each link that is in a pair its OBB tree, unless it has it. Raises ModelError."""
    cdef LinkSet links
    cdef int row, start = 0
    cdef list wanted = []
    for links in sets:
        for row in range(links.count):
            if is_used[start + row] and not links.active[row].is_loaded:
                wanted.append((links, row))
        start += links.count
    for (links, row), tree in zip(wanted, obb_trees_of([links.links[row] for links, row in wanted])):
        links.trees += [] if tree is None else [tree]
        links.active[row].tree = NULL if tree is None else &(<OBBTree?>tree).tree
        links.active[row].is_loaded = True
    return 0


cdef Pose orthonormalised(const Pose* pose) noexcept nogil:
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
