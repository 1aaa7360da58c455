from body_tools._native.float4 cimport Float4, float4_all, float4_max, lane
from body_tools._native.joint cimport Joint
from body_tools._native.pose cimport Pose
from body_tools.geometry.proximity.distance cimport Separation
from body_tools.geometry.proximity.obb_tree cimport Tree


# A link with geometry. `link` counts the robot's links, those that it holds, and then all the others.
ctypedef struct Solid:
    const Tree* tree
    int link


ctypedef struct SolidPair:
    int first
    int second


# A box along the world's axes, rounded outwards.
ctypedef struct Bounds:
    Float4 low
    Float4 high


ctypedef struct Candidate:
    double squared_gap
    int pair
    bint refined


# One call's working memory, so that threads share none.
ctypedef struct Workspace:
    const Joint* joints
    const Solid* solids
    const SolidPair* pairs
    int link_count
    int solid_count
    int pair_count
    Pose* T_world_links
    Bounds* bounds
    Candidate* candidates
    float farthest  # from the world's origin that a link may be
    bint in_range  # whether every pose so far has kept to that


cdef int close_workspace(Workspace* workspace) except -1
cdef void arrange(Workspace* workspace, const double* q, const Pose* T_world_root) noexcept nogil
cdef void measure_pair(
    const Workspace* workspace, int pair, double cutoff, double effort, Separation* out
) noexcept nogil
cdef void relate(
    const Workspace* workspace, int pair, const Tree** trees, Pose* T_first_second
) noexcept nogil
cdef int find_candidates(Workspace* workspace, double margin) noexcept nogil
cdef int find_colliding(Workspace* workspace, int most) noexcept nogil
cdef int find_nearest(Workspace* workspace, Separation* best) noexcept nogil


cdef inline bint has_mesh(const Workspace* workspace, int pair) noexcept nogil:
    cdef const Solid* solids = workspace.solids
    cdef SolidPair ends = workspace.pairs[pair]
    return solids[ends.first].tree.triangle_count or solids[ends.second].tree.triangle_count


cdef inline Float4 axis_gaps(const Bounds* bounds, SolidPair pair) noexcept nogil:
    return float4_max(
        bounds[pair.first].low - bounds[pair.second].high, bounds[pair.second].low - bounds[pair.first].high
    )


cdef inline double squared_gap(const Workspace* workspace, int pair) noexcept nogil:
    """Return a lower bound on the pair's squared distance."""
    cdef Float4 gaps = float4_max(axis_gaps(workspace.bounds, workspace.pairs[pair]), float4_all(0))
    cdef double x = lane(gaps, 0), y = lane(gaps, 1), z = lane(gaps, 2)
    return x * x + y * y + z * z
