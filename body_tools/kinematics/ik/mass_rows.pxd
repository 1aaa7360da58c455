# The last three rows of the search, for the centre of mass. Every link counts in it, so it is found from the
# body's own joints and not from the steps. It is a part of solver_kernel.pyx.

from body_tools._native.joint cimport FIXED, joint_twist, place_links
from body_tools._native.pose cimport Pose, compose, invert, rotate, transform_point
from body_tools._native.vector cimport Vector, dot, plus, scaled, store_vector, vector_at
from body_tools.kinematics.ik.problem cimport JointRange, MassGoal, Problem, Workspace


cdef inline void place_masses(Workspace* work, const double* q) noexcept nogil:
    """Fill in `link_poses` and `moments`. Masses are shares, so the root's moment is the centre of mass."""
    cdef const MassGoal* goal = &work.problem.mass
    cdef Vector center
    cdef int link, parent
    place_links(goal.joints, goal.link_count, q, work.link_poses)
    for link in range(goal.link_count):
        center = transform_point(&work.link_poses[link], goal.masses[link].center)
        work.moments[link] = scaled(center, goal.masses[link].share)
    for link in range(goal.link_count - 1, 0, -1):
        parent = goal.joints[link].parent
        work.moments[parent] = plus(work.moments[parent], work.moments[link])


cdef inline void mass_error(const Workspace* work, const Pose* T_world_root, double* error) noexcept nogil:
    """Write the placed masses' three errors in the world, in metres, with 0 for a free height."""
    cdef const MassGoal* goal = &work.problem.mass
    cdef int i
    store_vector(transform_point(T_world_root, work.moments[0]), error)
    for i in range(3):
        error[i] = goal.point[i] - error[i] if i < goal.axis_count else 0


cdef inline double evaluate_mass(Workspace* work, const double* values, double* errors) noexcept nogil:
    """Fill in the centre of mass's weighted errors, and return their sum of squares."""
    cdef const Problem* problem = work.problem
    cdef double* error = errors + problem.row_count - 3
    cdef double weight = work.weights[problem.row_count - 3]
    cdef double tolerance = 0.99 * work.options.position_tolerance
    cdef Pose T_anchor_root
    cdef int variable
    for variable in range(problem.variable_count):
        work.q[problem.slots[variable]] = values[variable]
    place_masses(work, work.q)
    invert(&work.link_poses[problem.anchor], &T_anchor_root)
    compose(&work.frames[0], &T_anchor_root, &work.T_world_root)
    mass_error(work, &work.T_world_root, error)
    if weight:
        work.met &= dot(vector_at(error), vector_at(error)) <= tolerance * tolerance
    store_vector(scaled(vector_at(error), weight), error)
    return dot(vector_at(error), vector_at(error))


cdef inline void add_mass_rate(Workspace* work, int link, Vector center, double share) noexcept nogil:
    """Add to the Jacobian how a link's joint moves a share of the mass, which is at `center`."""
    cdef const Problem* problem = work.problem
    if problem.joints[link].kind == FIXED:
        return
    cdef const JointRange* limits = &problem.ranges[problem.joints[link].slot]
    if limits.variable < 0:
        return
    cdef double* entries = work.jacobian + (limits.variable + 1) * problem.row_count - 3
    cdef double scale = share * problem.joints[link].multiplier * limits.scale
    cdef Vector velocity = joint_twist(&problem.joints[link], &work.link_poses[link], center).linear
    cdef double rate[3]
    cdef int i
    store_vector(rotate(&work.T_world_root, velocity), rate)
    for i in range(problem.mass.axis_count):
        entries[i] += scale * work.weights[problem.row_count - 3] * rate[i]


cdef inline void differentiate_mass(Workspace* work) noexcept nogil:
    """Add the centre of mass's rows to the Jacobian, at the values that were evaluated last."""
    cdef const Problem* problem = work.problem
    cdef double share
    cdef int link
    for link in range(1, problem.link_count):
        share = problem.mass.masses[link].subtree_share
        if share:
            add_mass_rate(work, link, scaled(work.moments[link], 1 / share), share)
    # The anchor stays, so a joint above it also moves the whole body the other way.
    link = problem.anchor
    while link:
        add_mass_rate(work, link, work.moments[0], -1)
        link = problem.joints[link].parent
