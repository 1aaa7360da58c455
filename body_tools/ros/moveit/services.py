"""MoveIt's compute_ik, compute_fk and check_state_validity."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped
from moveit_msgs.msg import (
    ConstraintEvalResult,
    Constraints,
    ContactInformation,
    MoveItErrorCodes,
    PositionIKRequest,
)
from moveit_msgs.srv import GetPositionFK, GetPositionIK, GetStateValidity
from std_msgs.msg import Header

from body_tools.geometry.transforms import inverse
from body_tools.model.additional import LinkGroup
from body_tools.model.body import Body
from body_tools.model.floating import floating_parts
from body_tools.ros.moveit.groups import find_group, tip_of
from body_tools.ros.moveit.refusals import Refusal, refusing
from body_tools.ros.moveit.scene import Scene
from body_tools.ros.node.model_node import ModelNode
from body_tools.ros.wire.conversions import (
    nanoseconds_of,
    point_message,
    pose_message,
    stamp_message,
    transform_of,
)
from body_tools.ros.world.served_model import ServedModel

_THREADS, _QUEUE = 4, 100

Handler = Callable[[ModelNode, ServedModel, Any, Any], None]


def offer_services(
    node: ModelNode, namespace: str, model: Callable[[], ServedModel], catch_up: Callable[[], None]
) -> None:
    """Offer the three services. `catch_up` applies the objects that have come, before each answer."""

    def guarded(name: str, handler: Handler) -> Callable[[Any, Any], Any]:
        def answer(request: Any, reply: Any) -> Any:
            code, text = MoveItErrorCodes.SUCCESS, ""
            try:
                catch_up()
                handler(node, model(), request, reply)
            except Exception as error:
                code = error.code if isinstance(error, Refusal) else MoveItErrorCodes.FAILURE
                text = node.explain(error)
                # Not every reply has room for the cause. A target that is not reached is an ordinary answer.
                if code != MoveItErrorCodes.NO_IK_SOLUTION and node.may_warn(f"{name} {code}", 1.0):
                    node.get_logger().warning(f"{name} fails: {text}")
            if hasattr(reply, "error_code"):
                reply.error_code.val = code
                # Humble's codes have no words.
                if hasattr(reply.error_code, "message"):
                    reply.error_code.message, reply.error_code.source = text, node.get_name()
            return reply

        return answer

    # IK has threads of its own, so that a long search holds up no other answer.
    for lane in (
        {"compute_ik": (GetPositionIK, compute_ik)},
        {
            "compute_fk": (GetPositionFK, compute_fk),
            "check_state_validity": (GetStateValidity, check_validity),
        },
    ):
        named = {f"{namespace}/{name}": entry for name, entry in lane.items()}
        handlers = {name: (kind, guarded(name, handler)) for name, (kind, handler) in named.items()}
        node.dispatcher.serve(node, handlers, _THREADS, _QUEUE)


def compute_ik(
    node: ModelNode, model: ServedModel, call: GetPositionIK.Request, reply: GetPositionIK.Response
) -> None:
    request, body = call.ik_request, model.body
    group = find_group(body, request.group_name)
    _refuse_constraints(request.constraints)
    if (timeout := nanoseconds_of(request.timeout) * 1e-9) < 0:
        raise Refusal(MoveItErrorCodes.FAILURE, "the timeout is negative")
    scene = Scene(model, node.frame_prefix, request.robot_state)
    goals = _goals(request, body, group)
    mounts = [scene.mount(name) for name, _ in goals]
    with refusing(MoveItErrorCodes.INVALID_GOAL_CONSTRAINTS):
        targets = [
            scene.frames.pose(goal.header.frame_id)
            @ transform_of(goal.pose, "the pose")
            @ inverse(T_link_frame)
            for (_, goal), (_, T_link_frame) in zip(goals, mounts, strict=True)
        ]
    with refusing(MoveItErrorCodes.INVALID_LINK_NAME):
        links = tuple(link for link, _ in mounts)
        solver = model.solver(links, (floating_parts(body).base,), link_group=group.name)
        model.states.require(scene.state, solver.required_joints)
    result = solver.solve(
        targets[0] if len(targets) == 1 else targets,
        scene.state.q,
        scene.state.T_world_root,
        avoid_collisions=scene.checker(group) if request.avoid_collisions else False,
        time_limit=min(timeout or float("inf"), model.budget().left),
    )
    if not result.success:
        raise Refusal(MoveItErrorCodes.NO_IK_SOLUTION, result.message)
    scene.fill_solution(reply.solution, result.q, node.now())


def compute_fk(
    node: ModelNode, model: ServedModel, request: GetPositionFK.Request, reply: GetPositionFK.Response
) -> None:
    """The known links are returned even if another name fails the request."""
    if not request.fk_link_names:
        raise Refusal(MoveItErrorCodes.INVALID_LINK_NAME, "fk_link_names is empty")
    scene = Scene(model, node.frame_prefix, request.robot_state)
    T_frame_world = inverse(scene.frames.pose(request.header.frame_id))
    frame_id = request.header.frame_id or scene.frames.model_frame(scene.state)
    header, unknown = Header(frame_id=frame_id, stamp=stamp_message(node.now())), []
    for name in request.fk_link_names:
        try:
            link, T_link_frame = scene.mount(name)
        except Refusal as refusal:
            unknown.append(refusal)
            continue
        pose = pose_message(T_frame_world @ scene.pose(link) @ T_link_frame)
        reply.pose_stamped.append(PoseStamped(header=header, pose=pose))
        reply.fk_link_names.append(name)
    if unknown:
        raise unknown[0]


def check_validity(
    node: ModelNode, model: ServedModel, request: GetStateValidity.Request, reply: GetStateValidity.Response
) -> None:
    """The reply has no error code, so a request that fails is not valid, and has no contacts."""
    reply.constraint_result = [ConstraintEvalResult() for _ in range(_count(request.constraints))]
    _refuse_constraints(request.constraints)
    group = find_group(model.body, request.group_name) if request.group_name else None
    scene = Scene(model, node.frame_prefix, request.robot_state)
    checker, state = scene.checker(group), scene.state
    if checker.first_collision(state.q, state.T_world_root) is None:
        reply.valid = True
        return
    header = Header(frame_id=scene.frames.model_frame(state), stamp=stamp_message(node.now()))
    for contact in checker.contacts(state.q, 0.0, state.T_world_root):
        middle = point_message((contact.first_point + contact.second_point) / 2)
        message = ContactInformation(header=header, position=middle, depth=max(0.0, -contact.distance))
        message.normal.x, message.normal.y, message.normal.z = contact.normal.tolist()
        message.contact_body_1, message.body_type_1 = scene.body_in_contact(checker, contact.first)
        message.contact_body_2, message.body_type_2 = scene.body_in_contact(checker, contact.second)
        reply.contacts.append(message)


def _goals(request: PositionIKRequest, body: Body, group: LinkGroup) -> list[tuple[str, PoseStamped]]:
    """Return each link with its pose. One pose may leave the link to the group."""
    poses = list(request.pose_stamped_vector) or [request.pose_stamped]
    names = list(request.ik_link_names) or [request.ik_link_name]
    if len(names) != len(poses):
        cause = f"there are {len(poses)} poses, and {len(request.ik_link_names)} ik_link_names"
        raise Refusal(MoveItErrorCodes.INVALID_LINK_NAME, cause)
    # MoveIt's message says that the list wins then, but move_group takes the single name.
    if not request.pose_stamped_vector and request.ik_link_name not in ("", names[0]):
        raise Refusal(MoveItErrorCodes.INVALID_LINK_NAME, "ik_link_name and ik_link_names differ")
    return list(zip([tip_of(body, group)] if names == [""] else names, poses, strict=True))


def _count(constraints: Constraints) -> int:
    kinds = ("joint", "position", "orientation", "visibility")
    return sum(len(getattr(constraints, f"{kind}_constraints")) for kind in kinds)


def _refuse_constraints(constraints: Constraints) -> None:
    if count := _count(constraints):
        cause = f"constraints cannot be honoured, and the request has {count}"
        raise Refusal(MoveItErrorCodes.INVALID_GOAL_CONSTRAINTS, cause)
