"""The near pairs from step to step, and whether a step keeps their clearance.

The distance of a pair has a kink wherever its nearest points jump, as between the corners of a hand that lies
on the chest. A step that knew only the present points would rock from one corner to the other. So a pair
keeps a few of its earlier nearest points, its witnesses, and each is a constraint.
"""

cimport cython
from libc.math cimport INFINITY, hypot, sqrt
from libc.stdlib cimport free, qsort
from libc.string cimport memcpy

from body_tools._native.arrays cimport allocate
from body_tools._native.pose cimport column_of, rotate, rotate_back, to_local, transform_point
from body_tools._native.vector cimport distance, dot, length, minus, plus_scaled, vector_at
from body_tools.collision.kernels.contact_kernel cimport nearer_first
from body_tools.collision.kernels.pair_kernel cimport PairTable
from body_tools.collision.kernels.workspace cimport Solid, SolidPair, arrange, find_candidates, squared_gap

# In metres. A pair is watched from this far outside its clearance, and from farther if its links move fast.
cdef double LOOKOUT = 0.008
# An earlier witness counts while its pair is this near the clearance, and it has slid no farther than this.
cdef double WITNESS_RANGE = 0.005
# No step ends nearer than this, which is well outside the distance that counts as touching.
cdef double NEAREST = 1e-8

cdef enum:
    WITNESSES_OF_A_PAIR = 4


@cython.final
cdef class ContactGuard:
    def __cinit__(self, PairTable table not None, T_world_others, double tolerance, clearance, narrowed):
        cdef int pair, count = table.pair_count
        self.finder, self.owners, self.widest_clearance = ContactFinder(table, tolerance), [], clearance[0]
        self.floors = <double*>allocate(self.owners, count + 1, sizeof(double))
        self.clearances = <double*>allocate(self.owners, count + 1, sizeof(double))
        self.distances = <double*>allocate(self.owners, count + 1, sizeof(double))
        self.near_pairs = <int*>allocate(self.owners, count + 1, sizeof(int))
        self.found = <PairContact*>allocate(self.owners, count + 1, sizeof(PairContact))
        self.travels = <double*>allocate(self.owners, table.solid_count + 1, sizeof(double))
        for pair in range(count):
            self.clearances[pair], self.floors[pair] = narrowed.get(table.pair_names(pair), clearance)
            self.distances[pair] = INFINITY
        self.place_others(T_world_others)

    def __dealloc__(self):
        free(self.workspace.T_world_links)

    def place_others(self, T_world_others):
        cdef Workspace opened
        self.finder.table.open_workspace(&opened, T_world_others)
        free(self.workspace.T_world_links)
        self.workspace = opened

    cdef const Pose* pose_of(self, int link, const Posture* posture) noexcept nogil:
        if link < self.workspace.link_count:
            return &posture.links[link]
        return &self.workspace.T_world_links[link]

    cdef bint search(self, const Posture* before, const Posture* after, double horizon) noexcept nogil:
        """Find the pairs that are near `after`, or that `horizon` more such steps could bring near.

        Returns False if the posture is too far from the world's origin for that.
        """
        cdef Workspace* workspace = &self.workspace
        cdef const Solid* solid
        cdef SolidPair ends
        cdef double margin, farthest = 0
        cdef int index, pair, link
        for index in range(workspace.solid_count):
            solid = &workspace.solids[index]
            link = solid.link
            self.travels[index] = travel(solid, self.pose_of(link, before), self.pose_of(link, after))
            farthest = max(farthest, self.travels[index])
        workspace.in_range, self.found_count = True, 0
        arrange(workspace, after.q, after.links)
        margin = self.widest_clearance + LOOKOUT + 2 * horizon * farthest
        for index in range(find_candidates(workspace, margin)):
            pair = workspace.candidates[index].pair
            ends = workspace.pairs[pair]
            margin = self.clearances[pair] + LOOKOUT
            margin += horizon * (self.travels[ends.first] + self.travels[ends.second])
            if squared_gap(workspace, pair) > margin * margin:
                continue
            self.found_count += self.finder.find_pair(workspace, pair, margin, self.found + self.found_count)
        qsort(self.found, self.found_count, sizeof(PairContact), nearer_first)
        return workspace.in_range

    cdef Verdict judge(
        self, int index, const Posture* before, const Posture* after, double* aim
    ) noexcept nogil:
        """Say whether the step keeps a found pair apart. If it is too near, set the distance to `aim` at."""
        cdef int pair = self.found[index].pair
        cdef SolidPair ends = self.workspace.pairs[pair]
        cdef double was = self.distances[pair], now = self.found[index].contact.distance
        cdef double clearance = self.clearances[pair], least = self.floors[pair]
        # The depth of an overlap is only an estimate, so it guides the way out but vetoes no step.
        if was <= 0:
            return CLEAR
        cdef double room = now + min(was, clearance + LOOKOUT)
        room -= self.travels[ends.first] + self.travels[ends.second]
        if now >= max(min(least, was - 1e-9), NEAREST) and room > 0:
            return CLEAR
        cdef Witness witness = self.witness_of(index, after)
        cdef Gap gap = self.gap_of(&witness, before)
        # If these points were on each other's far side before, one link may have jumped through the other.
        if not gap.distance > 0:
            return PASSED_THROUGH
        # A search may overlook triangles that are nearer by less than its tolerance. If these were so, the
        # step is not to blame.
        was = min(was, hypot(gap.distance, gap.drift))
        aim[0] = min(was + 1e-6, least + 3e-4)
        return CLEAR if now >= max(min(least, was - 1e-9), NEAREST) else TOO_NEAR

    cdef Witness witness_of(self, int index, const Posture* posture) noexcept nogil:
        cdef const PairContact* found = &self.found[index]
        cdef SolidPair ends = self.workspace.pairs[found.pair]
        cdef Witness witness
        cdef const Pose* pose
        cdef int side
        witness.pair = found.pair
        witness.links[0] = self.workspace.solids[ends.first].link
        witness.links[1] = self.workspace.solids[ends.second].link
        for side in range(2):
            pose = self.pose_of(witness.links[side], posture)
            witness.points[side] = to_local(pose, found.contact.points[side])
        witness.normal = rotate_back(self.pose_of(witness.links[0], posture), found.contact.normal)
        return witness

    cdef Gap gap_of(self, const Witness* witness, const Posture* posture) noexcept nogil:
        cdef const Pose* T_world_first = self.pose_of(witness.links[0], posture)
        cdef Gap gap
        gap.point = transform_point(self.pose_of(witness.links[1], posture), witness.points[1])
        gap.normal = rotate(T_world_first, witness.normal)
        cdef Vector between = minus(gap.point, transform_point(T_world_first, witness.points[0]))
        gap.distance = dot(between, gap.normal)
        gap.drift = length(plus_scaled(between, gap.normal, -gap.distance))
        return gap

    cdef void remember(self, const Witness* witness) noexcept nogil:
        if self.witness_count < MOST_WITNESSES:
            self.witnesses[self.witness_count] = witness[0]
            self.witness_count += 1

    cdef void adopt(self, const Posture* posture) noexcept nogil:
        """Take what the last search found as the present state."""
        cdef Witness earlier[MOST_WITNESSES]
        cdef Witness witness
        cdef int index, earlier_count = self.witness_count
        memcpy(earlier, self.witnesses, earlier_count * sizeof(Witness))
        for index in range(self.near_count):
            self.distances[self.near_pairs[index]] = INFINITY
        self.near_count, self.witness_count = self.found_count, 0
        for index in range(self.found_count):
            witness = self.witness_of(index, posture)
            self.near_pairs[index] = witness.pair
            self.distances[witness.pair] = self.found[index].contact.distance
            self.remember(&witness)
        for index in range(earlier_count):
            if self.adds_to(&earlier[index], posture):
                self.remember(&earlier[index])

    cdef bint adds_to(self, const Witness* witness, const Posture* posture) noexcept nogil:
        """Return whether an earlier witness still says something that the present ones do not."""
        cdef double farthest = self.clearances[witness.pair] + WITNESS_RANGE
        if not 0 < self.distances[witness.pair] < farthest:
            return False
        cdef Gap gap = self.gap_of(witness, posture)
        if gap.drift > WITNESS_RANGE or gap.distance > farthest:
            return False
        cdef const Witness* other
        cdef int index, count = 0
        for index in range(self.witness_count):
            other = &self.witnesses[index]
            if other.pair == witness.pair:
                count += 1
                if distance(other.points[1], witness.points[1]) < 0.002:
                    if dot(other.normal, witness.normal) > 0.995:
                        return False
        return count < WITNESSES_OF_A_PAIR


cdef inline double travel(const Solid* solid, const Pose* before, const Pose* after) noexcept nogil:
    """Bound how far any point of a solid moves between two poses."""
    cdef Vector change, center = solid.tree.box.center
    cdef double squares = 0
    cdef int column
    for column in range(3):
        change = minus(column_of(after, column), column_of(before, column))
        squares += dot(change, change)
    cdef double shift = distance(transform_point(before, center), transform_point(after, center))
    return shift + sqrt(squares / 2) * length(vector_at(solid.tree.box.half))
