"""Finds every contact along a path of many poses.

The poses of a path are close together, so most steps move a pair of links by less than the gap between them.
That gap is followed from pose to pose, as in a stream, and only the other steps are searched as motions.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport free
from libc.string cimport memset

from body_tools._native.arguments cimport PoseList, pose_at
from body_tools._native.arrays cimport allocate, doubles_of
from body_tools._native.pose cimport Pose
from body_tools.collision.kernels.motion_kernel cimport (
    CONTACT, FREE, OUT_OF_MEMORY, TOO_MANY_STEPS, Finding, Moment, Motion, PairMobility, Search,
    describe_root_motion, find_mobility, push_pair, search_span, solid_travel,
)
from body_tools.collision.kernels.pair_kernel cimport PairTable, orthonormalised
from body_tools.collision.kernels.workspace cimport (
    Workspace, arrange, close_workspace, has_mesh, relate, squared_gap,
)
from body_tools.geometry.proximity.distance cimport Separation, measure
from body_tools.geometry.proximity.obb_tree cimport Tree
from body_tools.geometry.proximity.patch_search cimport PairCache, forget, track

from body_tools.errors import InputError

# In metres. For a pair that moves farther in one step, the search is quicker than proving so wide a gap.
cdef double LONGEST_SHORT_STEP = 0.02


ctypedef struct Step:
    Motion motion
    Search search
    Moment* start
    Moment* end
    PairMobility* mobilities
    PairCache* caches
    double* travels  # of the solids
    double* fractions  # at which each pair first touches, or -1


def path_contacts(PairTable table, poses, T_world_root, T_world_others, double tolerance):
    cdef list owners = [], found = []
    cdef Py_ssize_t index, following, count = len(poses)
    cdef const double* q = doubles_of(poses)
    cdef int pair, joint_count = table.robot.joint_count
    cdef PoseList roots
    cdef Pose first_root, next_root
    cdef Moment moments[2]
    cdef Step step
    cdef Finding finding
    _roots_owner = table.robot.read_roots(T_world_root, count, &roots)
    table.add_patches()
    memset(&step, 0, sizeof(step))
    memset(moments, 0, sizeof(moments))
    step.mobilities = <PairMobility*>allocate(owners, table.pair_count, sizeof(PairMobility))
    step.caches = <PairCache*>allocate(owners, table.pair_count, sizeof(PairCache))
    step.travels = <double*>allocate(owners, table.solid_count, sizeof(double))
    step.fractions = <double*>allocate(owners, table.pair_count, sizeof(double))
    step.motion.q = <double*>allocate(owners, joint_count, sizeof(double))
    step.motion.joint_count = joint_count
    step.search.motion, step.search.mobilities = &step.motion, step.mobilities
    step.search.tolerance, step.search.deadline = tolerance, INFINITY
    try:
        table.open_workspace(&moments[0].workspace, T_world_others)
        table.open_workspace(&moments[1].workspace, T_world_others)
        for index in range(count):
            with nogil:
                # The last pose is a step that goes nowhere.
                following = min(index + 1, count - 1)
                step.start, step.end = &moments[index % 2], &moments[1 - index % 2]
                step.motion.q_start, step.motion.q_end = q + index * joint_count, q + following * joint_count
                first_root, next_root = root_at(&roots, index), root_at(&roots, following)
                describe_root_motion(&step.motion, first_root, next_root)
                if index == 0:
                    arrange(&step.start.workspace, step.motion.q_start, &first_root)
                arrange(&step.end.workspace, step.motion.q_end, &next_root)
                moments[0].workspace.in_range &= moments[1].workspace.in_range
                if not moments[0].workspace.in_range:
                    break
                finding = check_step(&step)
            if finding == OUT_OF_MEMORY:
                raise MemoryError()
            if finding != FREE:
                raise InputError(f"pose {index} is too far from the next for the way between to be checked")
            for pair in range(table.pair_count):
                if step.fractions[pair] >= 0:
                    found.append((index, *table.pair_names(pair), step.fractions[pair]))
    finally:
        for pair in range(table.pair_count):
            forget(&step.caches[pair])
        free(step.search.items)
        free(moments[1].workspace.T_world_links)
        if moments[0].workspace.T_world_links:
            close_workspace(&moments[0].workspace)
    return found


cdef inline Pose root_at(const PoseList* roots, Py_ssize_t index) noexcept nogil:
    cdef Pose root
    pose_at(roots, index, &root)
    return orthonormalised(&root)


cdef Finding check_step(Step* step) noexcept nogil:
    """Fill `fractions`, and return FREE unless the search failed."""
    cdef Finding finding
    cdef int solid, pair
    step.start.fraction, step.end.fraction = 0, 1
    for solid in range(step.start.workspace.solid_count):
        step.travels[solid] = solid_travel(&step.start.workspace, &step.motion, solid)
    for pair in range(step.start.workspace.pair_count):
        step.search.fraction, step.search.item_count, step.search.steps = 0, 0, 0
        finding = check_pair(step, pair)
        if finding != FREE and finding != CONTACT:
            return finding
        step.fractions[pair] = step.search.fraction if finding == CONTACT else -1
    return FREE


cdef Finding check_pair(Step* step, int pair) noexcept nogil:
    cdef const Workspace* start = &step.start.workspace
    cdef const Tree* trees[2]
    cdef Pose T_first_second
    cdef Separation found
    cdef double gap = sqrt(squared_gap(start, pair)), tolerance = step.search.tolerance
    if gap > step.travels[start.pairs[pair].first] + step.travels[start.pairs[pair].second] + tolerance:
        return FREE
    memset(&step.mobilities[pair], 0, sizeof(PairMobility))
    find_mobility(start, &step.motion, pair, &step.mobilities[pair])
    cdef double travel = step.mobilities[pair].speed
    if not travel < INFINITY:
        return TOO_MANY_STEPS
    if gap > travel + tolerance:
        return FREE
    relate(start, pair, trees, &T_first_second)
    cdef double margin = travel + tolerance if travel <= LONGEST_SHORT_STEP else 0
    if has_mesh(start, pair):
        track(&step.caches[pair], trees[0], trees[1], &T_first_second, margin, INFINITY, &found)
    else:
        measure(trees[0], trees[1], &T_first_second, margin, 1, &found)
    if found.distance == 0:
        return CONTACT
    if travel == 0 or found.at_least > travel + tolerance / 2:
        return FREE
    if not push_pair(&step.search, start, pair):
        return OUT_OF_MEMORY
    return search_span(&step.search, step.start, step.end, 0, 0)
