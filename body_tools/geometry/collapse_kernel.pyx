"""Edge collapse by quadric error (Garland and Heckbert, 1997), the loops of simplification.py.

A collapse moves a vertex onto a neighbour, so no vertex is invented. The work goes in rounds, each of which
finds every vertex's best collapse and then makes the cheapest of them. It needs no heap.
"""

import numpy as np

from libc.math cimport INFINITY
from libc.string cimport memset

from body_tools._native.arrays cimport allocate, doubles_of, ints_of
from body_tools._native.vector cimport Vector, cross, dot, length, minus, plus_scaled, unit

# How much dearer it is to move a border, or a seam of colours or texture, than the surface.
cdef double BORDER_WEIGHT = 4
# On a flat side every collapse is free. This has short edges go first, which avoids slivers and huge fans.
cdef double LENGTH_WEIGHT = 1e-6
# The square of the cosine of the furthest that a collapse may turn a triangle.
cdef double LEAST_SQUARED_COSINE = 0.1
# A vertex with more triangles counts as no border and waits, since looking at them takes quadratic time.
cdef int LARGEST_FAN = 100


# The sum of squared distances to some planes, which at p is p.A.p + 2 b.p + c.
ctypedef struct Quadric:
    Vector diagonal
    Vector off_diagonal  # xy, yz and zx
    Vector b
    double c


cdef class Collapser:
    cdef list owners
    cdef object faces, looks, costs
    cdef const Vector* points
    cdef int* vertex_of  # for each corner; a triangle that is gone has -1 at its first
    cdef int* look_of
    cdef int* starts  # the corners at vertex v are fan[starts[v]:starts[v + 1]]
    cdef int* fan
    cdef int* targets
    cdef char* changed
    cdef char* on_border
    cdef char* was_refused  # a collapse of this vertex once proved to fold the surface
    cdef Quadric* quadrics
    cdef int vertex_count, row_count
    cdef readonly int count

    def __cinit__(self, points, faces, looks):
        self.faces, self.looks = np.array(faces, np.intc, order="C"), np.array(looks, np.intc, order="C")
        vertices = np.array(points, np.float64, order="C").reshape(-1, 3)
        if self.faces.shape[1:] != (3,) or self.looks.shape != self.faces.shape:
            raise ValueError("faces and looks must both have shape (F, 3)")
        if not 0 <= self.faces.min(initial=0) <= self.faces.max(initial=0) < len(vertices):
            raise ValueError("a vertex index is out of range")
        self.owners, self.costs = [vertices], np.empty(len(vertices))
        self.points = <const Vector*>doubles_of(vertices)
        self.vertex_of, self.look_of = ints_of(self.faces), ints_of(self.looks)
        self.vertex_count, self.row_count = len(vertices), len(self.faces)
        self.starts = <int*>allocate(self.owners, self.vertex_count + 2, sizeof(int))
        self.fan = <int*>allocate(self.owners, 3 * self.row_count, sizeof(int))
        self.targets = <int*>allocate(self.owners, self.vertex_count, sizeof(int))
        self.changed = <char*>allocate(self.owners, self.vertex_count, 1)
        self.on_border = <char*>allocate(self.owners, self.vertex_count, 1)
        self.was_refused = <char*>allocate(self.owners, self.vertex_count, 1)
        self.quadrics = <Quadric*>allocate(self.owners, self.vertex_count, sizeof(Quadric))
        with nogil:
            self.tidy()
            self.add_planes()

    def triangles(self):
        return self.faces[: self.count].copy(), self.looks[: self.count].copy()

    def run_round(self, int wanted, bint may_fold):
        cdef double* costs = doubles_of(self.costs)
        cdef int vertex, index, count
        with nogil:
            for vertex in range(self.vertex_count):
                costs[vertex] = self.choose_target(vertex, may_fold)
        movable = np.flatnonzero(self.costs < INFINITY)
        # The dearer two thirds wait for a later round, which may find them something cheaper.
        count = (len(movable) + 2) // 3
        cheapest = movable[np.argsort(self.costs[movable])[:count]].astype(np.intc)
        cdef const int* order = ints_of(cheapest)
        with nogil:
            memset(self.changed, 0, self.vertex_count)
            for index in range(count):
                if self.count <= wanted:
                    break
                vertex = order[index]
                if not (self.changed[vertex] or self.changed[self.targets[vertex]]):
                    if may_fold or not self.folds(vertex, self.targets[vertex]):
                        self.collapse(vertex, self.targets[vertex])
                    else:
                        self.was_refused[vertex] = True
            self.tidy()

    cdef void tidy(self) noexcept nogil:
        """Drop the triangles that are gone or repeat a vertex, and list the corners at each vertex."""
        cdef int row, corner, index
        cdef const int* face
        self.count = 0
        for row in range(self.row_count):
            face = &self.vertex_of[3 * row]
            if face[0] >= 0 and face[0] != face[1] and face[1] != face[2] and face[2] != face[0]:
                for index in range(3):
                    self.vertex_of[3 * self.count + index] = face[index]
                    self.look_of[3 * self.count + index] = self.look_of[3 * row + index]
                self.count += 1
        self.row_count = self.count
        memset(self.starts, 0, (self.vertex_count + 2) * sizeof(int))
        for corner in range(3 * self.count):
            self.starts[self.vertex_of[corner] + 2] += 1
        for index in range(2, self.vertex_count + 2):
            self.starts[index] += self.starts[index - 1]
        for corner in range(3 * self.count):
            self.fan[self.starts[self.vertex_of[corner] + 1]] = corner
            self.starts[self.vertex_of[corner] + 1] += 1

    cdef void add_planes(self) noexcept nogil:
        """Give each vertex the planes of its triangles, and an upright plane along each border at it."""
        cdef int corner, start, end
        cdef Vector point, edge, normal, outward
        for corner in range(3 * self.count):
            start, end = self.vertex_of[corner], self.vertex_of[after(corner)]
            point = self.points[start]
            edge = minus(self.points[end], point)
            normal = cross(edge, minus(self.points[self.vertex_of[before(corner)]], point))
            add_plane(&self.quadrics[start], point, unit(normal), length(normal))
            if self.is_border(corner):
                self.on_border[start] = self.on_border[end] = True
                outward = unit(cross(edge, normal))
                add_plane(&self.quadrics[start], point, outward, BORDER_WEIGHT * dot(edge, edge))
                add_plane(&self.quadrics[end], point, outward, BORDER_WEIGHT * dot(edge, edge))

    cdef bint is_border(self, int corner) noexcept nogil:
        """Return whether no triangle of the same look lies across the edge that leaves this corner."""
        cdef int index, other, start = self.vertex_of[corner], end = self.vertex_of[after(corner)]
        if self.starts[end + 1] - self.starts[end] > LARGEST_FAN:
            return False
        for index in range(self.starts[end], self.starts[end + 1]):
            other = self.fan[index]
            if (
                self.vertex_of[after(other)] == start
                and self.look_of[other] == self.look_of[after(corner)]
                and self.look_of[after(other)] == self.look_of[corner]
            ):
                return False
        return True

    cdef double choose_target(self, int vertex, bint may_fold) noexcept nogil:
        """Pick the neighbour that this vertex should move to, and return the cost, or infinity for none."""
        cdef int index, side, target, first = self.starts[vertex], end = self.starts[vertex + 1]
        cdef double cost, squared, least = INFINITY
        cdef Vector point, step
        # Most collapses fold nothing, so that test can wait until one is about to be made.
        cdef bint is_careful = self.was_refused[vertex] and not may_fold
        if end - first > LARGEST_FAN and not may_fold:
            return INFINITY
        for index in range(first, end):
            # Away from a border, the corners that come after this one already give every neighbour.
            for side in range(1 + self.on_border[vertex]):
                target = self.vertex_of[before(self.fan[index]) if side else after(self.fan[index])]
                point = self.points[target]
                step = minus(point, self.points[vertex])
                squared = dot(step, step)
                cost = error_at(&self.quadrics[vertex], point) + LENGTH_WEIGHT * squared * squared
                if cost < least and not (is_careful and self.folds(vertex, target)):
                    least, self.targets[vertex] = cost, target
        return least

    cdef bint folds(self, int vertex, int target) noexcept nogil:
        """Return whether the collapse would turn over a triangle that outlasts it."""
        cdef int index, corner, second, third
        cdef double along
        cdef Vector far_edge, old, new
        for index in range(self.starts[vertex], self.starts[vertex + 1]):
            corner = self.fan[index]
            second, third = self.vertex_of[after(corner)], self.vertex_of[before(corner)]
            if self.is_gone(corner) or second == target or third == target:
                continue
            far_edge = minus(self.points[third], self.points[second])
            old = cross(far_edge, minus(self.points[vertex], self.points[second]))
            new = cross(far_edge, minus(self.points[target], self.points[second]))
            along = dot(old, new)
            if along < 0 or along * along < LEAST_SQUARED_COSINE * dot(old, old) * dot(new, new):
                return True
        return False

    cdef void collapse(self, int vertex, int target) noexcept nogil:
        cdef int index, corner, other, pair, pairs = 0
        cdef int[2] old_looks, new_looks
        for index in range(self.starts[vertex], self.starts[vertex + 1]):
            corner = self.fan[index]
            other = after(corner) if self.vertex_of[after(corner)] == target else before(corner)
            if not self.is_gone(corner) and self.vertex_of[other] == target:
                if pairs < 2:
                    old_looks[pairs], new_looks[pairs] = self.look_of[corner], self.look_of[other]
                    pairs += 1
                self.vertex_of[corner - corner % 3] = -1
                self.count -= 1
        for index in range(self.starts[vertex], self.starts[vertex + 1]):
            corner = self.fan[index]
            if self.is_gone(corner):
                continue
            self.vertex_of[corner] = target
            # A corner takes the look that the target has on the same side of a seam.
            for pair in range(pairs):
                if self.look_of[corner] == old_looks[pair]:
                    self.look_of[corner] = new_looks[pair]
                    break
        add_quadric(&self.quadrics[target], &self.quadrics[vertex])
        self.on_border[target] |= self.on_border[vertex]
        self.changed[vertex] = self.changed[target] = True

    cdef inline bint is_gone(self, int corner) noexcept nogil:
        return self.vertex_of[corner - corner % 3] < 0


cdef inline int after(int corner) noexcept nogil:
    return corner - 2 if corner % 3 == 2 else corner + 1


cdef inline int before(int corner) noexcept nogil:
    return corner + 2 if corner % 3 == 0 else corner - 1


cdef inline Vector squares(Vector a) noexcept nogil:
    return Vector(a.x * a.x, a.y * a.y, a.z * a.z)


cdef inline Vector products(Vector a) noexcept nogil:
    return Vector(a.x * a.y, a.y * a.z, a.z * a.x)


cdef inline void add_plane(Quadric* total, Vector point, Vector normal, double weight) noexcept nogil:
    cdef double offset = -dot(normal, point)
    total.diagonal = plus_scaled(total.diagonal, squares(normal), weight)
    total.off_diagonal = plus_scaled(total.off_diagonal, products(normal), weight)
    total.b = plus_scaled(total.b, normal, weight * offset)
    total.c += weight * offset * offset


cdef inline void add_quadric(Quadric* total, const Quadric* other) noexcept nogil:
    total.diagonal = plus_scaled(total.diagonal, other.diagonal, 1)
    total.off_diagonal = plus_scaled(total.off_diagonal, other.off_diagonal, 1)
    total.b = plus_scaled(total.b, other.b, 1)
    total.c += other.c


cdef inline double error_at(const Quadric* quadric, Vector point) noexcept nogil:
    cdef double mixed = dot(quadric.off_diagonal, products(point)) + dot(quadric.b, point)
    return dot(quadric.diagonal, squares(point)) + 2 * mixed + quadric.c
