"""Finds the first contact along a motion, without sampling it.

The search holds a list of patch pairs that are not yet known to stay apart through a span of time. A pair
that fails the test of sweep.pxd is split into smaller patches, or kept for the two halves of the span. The
earlier half goes first, so the first contact that is found is the first of the motion.
"""

from libc.math cimport INFINITY, sqrt
from libc.stdlib cimport free, malloc, realloc
from libc.string cimport memcpy, memset

from body_tools._native.arrays cimport allocate, doubles_of
from body_tools._native.clock cimport now
from body_tools._native.joint cimport REVOLUTE, place_joint, set_joint_geometry
from body_tools._native.pose cimport Pose, compose, identity_pose, invert, origin_of, rotate_back, set_column
from body_tools._native.rotation cimport rotation_vector_between
from body_tools._native.vector cimport Vector, length, minus, plus_scaled, unit
from body_tools.collision.kernels.pair_kernel cimport PairTable
from body_tools.collision.kernels.sweep cimport Mobility, add_joint, add_rotation, bound_at, stay_apart, stray
from body_tools.collision.kernels.workspace cimport (
    Bounds, Workspace, arrange, close_workspace, find_colliding, squared_gap,
)
from body_tools.geometry.proximity.convex cimport Convex, place_convex
from body_tools.geometry.proximity.gjk cimport convex_distance
from body_tools.geometry.proximity.obb_tree cimport Tree
from body_tools.geometry.proximity.patch_search cimport get_patch, larger_side, patch_reach

from body_tools.errors import InputError, TimeLimitError

cdef enum:
    MOST_STEPS = 1000000
    # A span that has been halved this often is lost in the rounding of its ends.
    MOST_HALVINGS = 50
    WORLD = -1

# A patch is split, and not the span, while it is large beside these multiples of its travel and its margin.
cdef double TRAVEL_WEIGHT = 0.2, MARGIN_WEIGHT = 10


# One pair of links through one span.
ctypedef struct Passage:
    const Tree* trees[2]
    Pose poses[4]  # of both links in their ancestor's frame at the start, and then at the end
    const PairMobility* mobility
    double span


def first_contact(
    PairTable table, q_start, q_end, T_start, T_end, T_world_others, double tolerance, double time_limit
):
    start, end = table.one_pose(q_start), table.one_pose(q_end)
    cdef list owners = []
    cdef PairMobility* mobilities = <PairMobility*>allocate(owners, table.pair_count, sizeof(PairMobility))
    cdef Motion motion
    cdef Moment first
    cdef Search search
    cdef Finding finding
    motion.q_start, motion.q_end, motion.joint_count = doubles_of(start), doubles_of(end), len(start)
    motion.q = <double*>allocate(owners, motion.joint_count, sizeof(double))
    describe_root_motion(&motion, table.root_pose(T_start), table.root_pose(T_end))
    memset(&search, 0, sizeof(search))
    search.motion, search.mobilities, search.tolerance = &motion, mobilities, tolerance
    table.add_patches()
    search.deadline = now() + time_limit
    table.open_workspace(&first.workspace, T_world_others)
    with nogil:
        finding = search_motion(&search, &first, mobilities)
        free(search.items)
    first.workspace.in_range &= finding != OUT_OF_RANGE
    close_workspace(&first.workspace)
    if finding == OUT_OF_MEMORY:
        raise MemoryError()
    if finding == OUT_OF_TIME:
        raise TimeLimitError(f"the motion was not checked within the time limit of {time_limit:g} s")
    if finding == TOO_MANY_STEPS:
        raise InputError(
            f"the motion needs more than {MOST_STEPS} steps at a tolerance of {tolerance:g} m: "
            "split it, or raise the tolerance"
        )
    return None if finding == FREE else (*table.pair_names(search.pair), search.fraction)


cdef void describe_root_motion(Motion* motion, Pose start, Pose end) noexcept nogil:
    cdef Pose identity = identity_pose()
    cdef Vector rotation = rotate_back(&start, rotation_vector_between(&start, &end))
    cdef Vector axis = unit(rotation) if length(rotation) else Vector(0, 0, 1)
    motion.root_start, motion.root_angle = start, length(rotation)
    motion.root_shift = minus(origin_of(&end), origin_of(&start))
    motion.root_rotation.kind = REVOLUTE
    set_joint_geometry(&motion.root_rotation, &identity, axis)


cdef void arrange_at(Moment* moment, const Motion* motion, double fraction) noexcept nogil:
    cdef Pose root
    cdef int i
    for i in range(motion.joint_count):
        motion.q[i] = motion.q_start[i] + fraction * (motion.q_end[i] - motion.q_start[i])
    place_joint(&motion.root_rotation, fraction * motion.root_angle, &motion.root_start, &root)
    set_column(&root, 3, plus_scaled(origin_of(&root), motion.root_shift, fraction))
    arrange(&moment.workspace, motion.q, &root)
    moment.fraction = fraction


cdef bint open_moment(Moment* moment, const Moment* like) noexcept nogil:
    """Give a moment its own copy of the poses and bounds. Returns False if memory runs out."""
    cdef size_t poses = <const char*>like.workspace.bounds - <const char*>like.workspace.T_world_links
    moment.workspace = like.workspace
    moment.workspace.T_world_links = <Pose*>malloc(poses + like.workspace.solid_count * sizeof(Bounds))
    if moment.workspace.T_world_links == NULL:
        return False
    memcpy(moment.workspace.T_world_links, like.workspace.T_world_links, poses)
    moment.workspace.bounds = <Bounds*>(<char*>moment.workspace.T_world_links + poses)
    return True


cdef inline int climb(
    const Workspace* workspace, const Motion* motion, int link, Mobility* mobility
) noexcept nogil:
    """Add the motion of a link's own joint, or that of the root, and return its parent."""
    if link == 0:
        add_rotation(mobility, motion.root_angle)
        mobility.speed.at_origin += length(motion.root_shift)
    else:
        add_joint(mobility, &workspace.joints[link], motion.q_start, motion.q_end)
    return workspace.joints[link].parent


cdef double solid_travel(const Workspace* workspace, const Motion* motion, int solid) noexcept nogil:
    """Return how far any point of a solid can go in the world over the whole motion."""
    cdef Mobility mobility
    cdef int link = workspace.solids[solid].link
    memset(&mobility, 0, sizeof(mobility))
    while WORLD < link < workspace.link_count:
        link = climb(workspace, motion, link, &mobility)
    return bound_at(mobility.speed, workspace.solids[solid].tree.reach)


cdef void find_mobility(
    const Workspace* workspace, const Motion* motion, int pair, PairMobility* out
) noexcept nogil:
    """Climb from both links to their common ancestor. `out` starts as zeros."""
    cdef int[2] solids = [workspace.pairs[pair].first, workspace.pairs[pair].second]
    cdef int links[2]
    cdef int side
    for side in range(2):
        # A held object is among the robot's links. The others stand in the world, the root's parent.
        links[side] = workspace.solids[solids[side]].link
        links[side] = links[side] if links[side] < workspace.link_count else WORLD
    while links[0] != links[1]:
        side = links[1] > links[0]
        links[side] = climb(workspace, motion, links[side], &out.sides[side])
    out.ancestor = links[0]
    for side in range(2):
        out.speed += bound_at(out.sides[side].speed, workspace.solids[solids[side]].tree.reach)


cdef Finding search_motion(Search* search, Moment* first, PairMobility* mobilities) noexcept nogil:
    cdef const Workspace* workspace = &first.workspace
    cdef Moment last
    cdef Finding finding = FREE
    cdef int pair
    arrange_at(first, search.motion, 0)
    # The sweeps watch surfaces, so they would miss a shape that starts inside another.
    if find_colliding(&first.workspace, 1):
        search.pair = workspace.candidates[0].pair
        return CONTACT
    for pair in range(workspace.pair_count):
        find_mobility(workspace, search.motion, pair, &mobilities[pair])
        if not mobilities[pair].speed < INFINITY:
            return TOO_MANY_STEPS
        # A pair that moves as one stays as far apart as it starts, however little that is.
        if mobilities[pair].speed and not push_pair(search, workspace, pair):
            return OUT_OF_MEMORY
    if not open_moment(&last, first):
        return OUT_OF_MEMORY
    arrange_at(&last, search.motion, 1)
    finding = search_span(search, first, &last, 0, 0) if last.workspace.in_range else OUT_OF_RANGE
    free(last.workspace.T_world_links)
    return finding


cdef bint push_pair(Search* search, const Workspace* workspace, int pair) noexcept nogil:
    """Push the two patches that hold the whole of both links. Returns False if memory runs out."""
    cdef Item item
    item.direction, item.pair = Vector(1, 0, 0), pair
    item.patches[0] = workspace.solids[workspace.pairs[pair].first].tree.nodes.children[0]
    item.patches[1] = workspace.solids[workspace.pairs[pair].second].tree.nodes.children[0]
    return push(search, &item)


cdef bint push(Search* search, const Item* item) noexcept nogil:
    cdef void* grown
    if search.item_count == search.item_capacity:
        grown = realloc(search.items, (2 * search.item_capacity + 256) * sizeof(Item))
        if grown == NULL:
            return False
        search.items, search.item_capacity = <Item*>grown, 2 * search.item_capacity + 256
    search.items[search.item_count] = item[0]
    search.item_count += 1
    return True


cdef Finding search_span(
    Search* search, const Moment* start, const Moment* end, Py_ssize_t first_item, int halvings
) noexcept nogil:
    """Search for the items from `first_item` to the top of the stack, which is left as it was."""
    cdef Py_ssize_t index, top = search.item_count
    cdef Passage passage
    cdef Moment middle
    cdef Item item
    cdef Finding finding = FREE
    cdef bint is_far = False
    cdef int pair = -1
    passage.span = end.fraction - start.fraction
    for index in range(first_item, top):
        item = search.items[index]
        if item.pair != pair:
            pair, passage.mobility = item.pair, &search.mobilities[item.pair]
            is_far = (
                sqrt(squared_gap(&start.workspace, pair)) + sqrt(squared_gap(&end.workspace, pair))
                > passage.mobility.speed * passage.span + search.tolerance
            )
            if not is_far:
                describe_passage(&passage, &start.workspace, &end.workspace, pair)
        finding = FREE if is_far else sift(search, &passage, item)
        if finding != FREE:
            search.pair, search.fraction = pair, start.fraction
            return finding
    if search.item_count == top:
        return FREE
    search.steps += 1
    if search.steps > MOST_STEPS or halvings == MOST_HALVINGS:
        return TOO_MANY_STEPS
    if search.deadline < INFINITY and now() > search.deadline:
        return OUT_OF_TIME
    if not open_moment(&middle, start):
        return OUT_OF_MEMORY
    arrange_at(&middle, search.motion, start.fraction + passage.span / 2)
    finding = FREE if middle.workspace.in_range else OUT_OF_RANGE
    if finding == FREE:
        finding = search_span(search, start, &middle, top, halvings + 1)
    if finding == FREE:
        finding = search_span(search, &middle, end, top, halvings + 1)
    free(middle.workspace.T_world_links)
    search.item_count = top
    return finding


cdef void describe_passage(
    Passage* passage, const Workspace* start, const Workspace* end, int pair
) noexcept nogil:
    cdef int[2] solids = [start.pairs[pair].first, start.pairs[pair].second]
    cdef const Pose* T_world_links
    cdef Pose T_ancestor_world = identity_pose()
    cdef int time, side, link
    for time in range(2):
        T_world_links = end.T_world_links if time else start.T_world_links
        if passage.mobility.ancestor != WORLD:
            invert(&T_world_links[passage.mobility.ancestor], &T_ancestor_world)
        for side in range(2):
            passage.trees[side] = start.solids[solids[side]].tree
            link = start.solids[solids[side]].link
            compose(&T_ancestor_world, &T_world_links[link], &passage.poses[2 * time + side])


cdef Finding sift(Search* search, const Passage* passage, Item item) noexcept nogil:
    """Push what is left in doubt of one pair of patches, unless they are in contact at the span's start."""
    cdef Convex shapes[2]
    cdef const Mobility* sides = <const Mobility*>passage.mobility.sides
    cdef const Tree* tree
    cdef const int* children
    cdef double reach, margin = 0, travel = 0
    cdef int side, slot
    cdef Finding finding
    for side in range(2):
        get_patch(passage.trees[side], item.patches[side], &shapes[side])
        reach = patch_reach(passage.trees[side], item.patches[side])
        margin += stray(&sides[side], reach, passage.span)
        travel += bound_at(sides[side].speed, reach) * passage.span
    if stay_apart(shapes, passage.poses, margin + search.tolerance / 2, &item.direction):
        return FREE
    side = larger_side(<const Tree**>passage.trees, item.patches)
    tree = passage.trees[side]
    if item.patches[side] < 0:
        if are_in_contact(shapes, passage.poses, search.tolerance):
            return CONTACT
    elif TRAVEL_WEIGHT * travel + MARGIN_WEIGHT * margin < tree.patches.hulls[item.patches[side]].size:
        children = tree.nodes[item.patches[side]].children
        for slot in range(4):
            item.patches[side] = children[slot]
            finding = sift(search, passage, item) if children[slot] else FREE
            if finding != FREE:
                return finding
        return FREE
    return FREE if push(search, &item) else OUT_OF_MEMORY


cdef bint are_in_contact(Convex* shapes, const Pose* poses, double tolerance) noexcept nogil:
    cdef Vector points[2]
    place_convex(&poses[0], &shapes[0])
    place_convex(&poses[1], &shapes[1])
    return convex_distance(&shapes[0], &shapes[1], tolerance, points) <= tolerance
