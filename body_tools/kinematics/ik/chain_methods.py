"""Which requests the methods for a single chain, CCD and two-link IK, can take."""

from __future__ import annotations

from body_tools.geometry.chains.chain_kernel import ChainKernel
from body_tools.geometry.transforms import ORIGIN
from body_tools.kinematics.ik.options import POSITION_TOLERANCE
from body_tools.kinematics.ik.plan import Plan
from body_tools.kinematics.reasons import IKError, Reason, name_loops


def check_chain(plan: Plan, method: str) -> None:
    """Raise IKError unless `method`, which is "ccd" or "two_link", can solve the plan."""
    effector, bases = plan.effectors[0], [plan.body.link_names[link] for link in plan.bases]
    links = [target.name for target in plan.effectors[: plan.target_count]]
    if plan.closures:
        loops = name_loops(closure.loop.name for closure in plan.closures)
        raise IKError(
            f"method '{method}' cannot keep {loops} closed: use method 'lm'", Reason.UNSUITABLE_CHAIN
        )
    if len(plan.effectors) > 1 or effector.weights.tolist() != [1, 1, 1, 0, 0, 0]:
        raise IKError(
            f"method '{method}' places the origin of one link from one base, without weights; "
            f"this request moves {', '.join(links)} and holds {', '.join(bases)}",
            Reason.UNSUITABLE_CHAIN,
        )
    if method == "two_link" and effector.can_move:
        ranges = [plan.ranges[slot] for slot in plan.slots]
        values = [min(max(each.hint, each.lower), each.upper) for each in ranges]
        lower = [
            each.lower if each.variable >= 0 else value for each, value in zip(ranges, values, strict=True)
        ]
        upper = [
            each.upper if each.variable >= 0 else value for each, value in zip(ranges, values, strict=True)
        ]
        chain = ChainKernel(plan.steps, values, lower, upper, effector.T_step_frame[:3, 3], ORIGIN)
        refusal = chain.solve_two_link(POSITION_TOLERANCE)
        if refusal:
            path = f"the path from '{bases[0]}' to '{effector.name}'"
            raise IKError(f"{path} is no two-link chain: {refusal}", Reason.UNSUITABLE_CHAIN)
