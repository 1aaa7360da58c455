"""Signed distances with normals, for one pose or pose after pose, and their gradients."""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport calloc, free, malloc, qsort
from libc.string cimport memset

from body_tools._native.arguments cimport load_vector
from body_tools._native.arrays cimport doubles_of
from body_tools._native.joint cimport FIXED, Joint, joint_twist
from body_tools._native.pose cimport Pose, origin_of, rotate, transform_point
from body_tools._native.vector cimport Vector, cross, dot, minus, plus, scaled, store_vector
from body_tools.collision.kernels.pair_kernel cimport PairTable, as_array
from body_tools.collision.kernels.workspace cimport (
    Workspace, arrange, close_workspace, find_candidates, has_mesh, relate, squared_gap,
)
from body_tools.geometry.proximity.distance cimport Separation, measure
from body_tools.geometry.proximity.obb_tree cimport Tree
from body_tools.geometry.proximity.patch_search cimport forget, track
from body_tools.geometry.proximity.penetration cimport Contact, Parting, find_contact
from body_tools.model.tree_kernel cimport KinematicTree

import numpy as np

from body_tools.collision.results import Contact as ContactTuple
from body_tools.errors import InputError

# This spares the Python code of a named tuple's own constructor.
cdef object new_tuple = tuple.__new__


@cython.final
cdef class ContactFinder:
    def __cinit__(self, PairTable table not None, double tolerance):
        self.table, self.tolerance = table, tolerance
        table.add_patches()
        self.memory_count = table.pair_count if tolerance else 0
        self.memories = <PairMemory**>calloc(self.memory_count + 1, sizeof(PairMemory*))
        if self.memories == NULL:
            raise MemoryError()

    def __dealloc__(self):
        cdef int index
        for index in range(self.memory_count if self.memories else 0):
            if self.memories[index]:
                forget(&self.memories[index].cache)
                forget(&self.memories[index].parting.cache)
                free(self.memories[index])
        free(self.memories)

    def contacts(self, q, T_world_root, T_world_others, double margin):
        return self.search(q, T_world_root, T_world_others, margin, False)

    def nearest(self, q, T_world_root, T_world_others):
        found = self.search(q, T_world_root, T_world_others, INFINITY, True)
        return found[0] if found else None

    cdef list search(self, q, T_world_root, T_world_others, double margin, bint only_nearest):
        pose = self.table.one_pose(q)
        cdef const double* values = doubles_of(pose)
        cdef Pose root = self.table.root_pose(T_world_root)
        cdef Workspace workspace
        cdef PairContact* found = NULL
        cdef int index, count = 0
        if self.is_busy:
            raise InputError("a stream is for one thread at a time; give each thread its own")
        self.table.open_workspace(&workspace, T_world_others)
        self.is_busy = True
        try:
            with nogil:
                arrange(&workspace, values, &root)
                count = find_candidates(&workspace, margin)
                found = <PairContact*>malloc((count + 1) * sizeof(PairContact))
                if found and count:
                    if only_nearest:
                        count = self.find_nearest(&workspace, found)
                    else:
                        count = self.find_within(&workspace, count, margin, found)
            if found == NULL:
                raise MemoryError()
            return [self.describe(&found[index]) for index in range(count)]
        finally:
            self.is_busy = False
            free(found)
            close_workspace(&workspace)

    cdef int find_within(
        self, Workspace* workspace, int count, double margin, PairContact* out
    ) noexcept nogil:
        cdef int index, found = 0
        for index in range(count):
            found += self.find_pair(workspace, workspace.candidates[index].pair, margin, &out[found])
        qsort(out, found, sizeof(PairContact), nearer_first)
        return found

    cdef int find_nearest(self, Workspace* workspace, PairContact* out) noexcept nogil:
        """The pair that was nearest last time goes first, since its distance rules out most of the others."""
        cdef double margin = INFINITY
        cdef int index, pair, found = 0
        for index in range(workspace.pair_count):
            pair = (index + self.last_nearest) % workspace.pair_count
            if sqrt(squared_gap(workspace, pair)) > margin:
                continue
            if self.find_pair(workspace, pair, margin, &out[1]):
                if not found or out[1].contact.distance < out.contact.distance:
                    out[0], found, margin = out[1], 1, max(out[1].contact.distance, 0.0)
        self.last_nearest = out.pair if found else 0
        return found

    cdef bint find_pair(
        self, const Workspace* workspace, int pair, double margin, PairContact* out
    ) noexcept nogil:
        """Describe the pair's contact and return True, unless it is farther apart than the margin."""
        cdef const Tree* trees[2]
        cdef Pose T_first_second
        cdef Separation found
        cdef Contact* contact = &out.contact
        cdef double doubt = 0
        cdef double shift = INFINITY
        cdef Parting passing
        cdef PairMemory* memory = self.memory_of(pair) if has_mesh(workspace, pair) else NULL
        relate(workspace, pair, trees, &T_first_second)
        if memory:
            track(&memory.cache, trees[0], trees[1], &T_first_second, margin, self.tolerance, &found)
            # Taking off the widest bracket, whatever the bounds happen to be, keeps the distance smooth.
            doubt = min(self.tolerance, found.distance / 2)
        else:
            measure(trees[0], trees[1], &T_first_second, margin, 1, &found)
        if found.distance == INFINITY or (doubt and found.distance - doubt > margin + 1e-9):
            return False
        if memory:
            shift, memory.parted_at = memory.cache.travel - memory.parted_at, memory.cache.travel
            find_contact(
                trees[0], trees[1], &T_first_second, &found, &memory.parting, shift, self.tolerance, contact
            )
        else:
            memset(&passing, 0, sizeof(passing))
            find_contact(trees[0], trees[1], &T_first_second, &found, &passing, shift, 0, contact)
            forget(&passing.cache)
        cdef int first_link = workspace.solids[workspace.pairs[pair].first].link
        cdef const Pose* T_world_first = &workspace.T_world_links[first_link]
        contact.distance -= doubt
        contact.normal = rotate(T_world_first, contact.normal)
        cdef Vector inward = scaled(contact.normal, doubt / 2)
        contact.points[0] = plus(transform_point(T_world_first, contact.points[0]), inward)
        contact.points[1] = minus(transform_point(T_world_first, contact.points[1]), inward)
        out.pair = pair
        return True

    cdef PairMemory* memory_of(self, int pair) noexcept nogil:
        """Return the pair's memory, made on first need. Without one, the pair is measured exactly."""
        if self.tolerance and self.memories[pair] == NULL:
            self.memories[pair] = <PairMemory*>calloc(1, sizeof(PairMemory))
        return self.memories[pair] if self.tolerance else NULL

    cdef object describe(self, const PairContact* found):
        cdef const Contact* contact = &found.contact
        cdef tuple fields = self.table.pair_names(found.pair) + (
            contact.distance,
            as_array(contact.points[0]),
            as_array(contact.points[1]),
            as_array(contact.normal),
        )
        return new_tuple(ContactTuple, fields)


cdef int nearer_first(const void* one, const void* other) noexcept nogil:
    cdef const PairContact* a = <const PairContact*>one
    cdef const PairContact* b = <const PairContact*>other
    if a.contact.distance == b.contact.distance:
        return a.pair - b.pair
    return -1 if a.contact.distance < b.contact.distance else 1


def distance_gradients(KinematicTree tree not None, T_world_links, contacts, bint floating):
    cdef int first, second, root_columns = 6 if floating else 0
    cdef Vector point, normal
    gradients = np.zeros((len(contacts), root_columns + tree.joint_count))
    cdef double* row = doubles_of(gradients)
    cdef const double* poses = doubles_of(T_world_links)
    for first, second, p_world, direction in contacts:
        point, normal = load_vector(p_world), load_vector(direction)
        add_rates(tree.joints, poses, first, second, point, normal, row, root_columns)
        row += root_columns + tree.joint_count
    return gradients


cdef void add_rates(
    const Joint* joints, const double* matrices, int first, int second, Vector point, Vector normal,
    double* row, int root_columns,
) noexcept nogil:
    """Add how fast each joint between two links moves the second away from the first, along the normal.

    Both nearest points lie on one line along the normal, so either serves as the point.
    """
    cdef const Pose* pose
    cdef Vector away
    cdef int link
    while first != second:
        # What is above their common ancestor moves the two as one.
        link, away = (second, normal) if second > first else (first, scaled(normal, -1))
        pose = <const Pose*>(matrices + 16 * link)
        if link == 0 and root_columns:
            store_vector(away, row)
            store_vector(cross(minus(point, origin_of(pose)), away), row + 3)
        elif joints[link].kind != FIXED:
            row[root_columns + joints[link].slot] += joints[link].multiplier * dot(
                away, joint_twist(&joints[link], pose, point).linear
            )
        if link == second:
            second = joints[link].parent
        else:
            first = joints[link].parent
