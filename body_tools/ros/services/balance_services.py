"""The services that shift the centre of mass and the stance, and those that ask about the support."""

from __future__ import annotations

from body_tools_msgs.srv import GetSupport, GetZMPTarget, MoveCenterOfMass, SetStanceWidth

from body_tools.errors import InputError
from body_tools.geometry.transforms import Array, inverse, transform_points
from body_tools.kinematics import Balance
from body_tools.ros.services.ik_services import fill_answer, seed_and_options
from body_tools.ros.services.service import Lane, Service
from body_tools.ros.wire.conversions import nanoseconds_of, point_message, position_of
from body_tools.ros.world.robot_state import RobotState
from body_tools.ros.world.served_model import ServedModel


def move_center_of_mass(
    model: ServedModel, request: MoveCenterOfMass.Request, reply: MoveCenterOfMass.Response
) -> None:
    balance, doubt = _balance(model)
    state, options = seed_and_options(model, request, balance.required_joints)
    header, point = request.point.header, position_of(request.point.point, "point")
    point_is_given = any(point) or bool(header.frame_id)
    over = model.frames.own_name(request.over) or ("point" if point_is_given else "middle")
    if over == "point":
        T_world_frame = model.frames.world_pose(state, header.frame_id, nanoseconds_of(header.stamp))
        place: str | Array = transform_points(T_world_frame, point)
    elif point_is_given:
        raise InputError(f"the request has both a point and over: '{request.over}'")
    else:
        place = over
    feet, budget = _feet(model, request), model.budget()
    result = balance.move_center_of_mass(place, state.q, state.T_world_root, feet=feet, **options)
    # A move takes a bounded number of steps, so it is judged at its end.
    budget.check()
    fill_answer(reply, state, result)
    reply.message = "; ".join(filter(None, [reply.message, doubt]))


def set_stance_width(
    model: ServedModel, request: SetStanceWidth.Request, reply: SetStanceWidth.Response
) -> None:
    balance, doubt = _balance(model)
    state, options = seed_and_options(model, request, balance.required_joints)
    feet, budget = _feet(model, request), model.budget()
    result = balance.set_stance_width(request.width, state.q, state.T_world_root, feet=feet, **options)
    budget.check()
    fill_answer(reply, state, result)
    reply.message = "; ".join(filter(None, [reply.message, doubt]))


def get_zmp_target(model: ServedModel, request: GetZMPTarget.Request, reply: GetZMPTarget.Response) -> None:
    balance, reply.message = _balance(model)
    state, T_frame_world = _state_and_frame(model, balance, request)
    under = model.frames.own_name(request.under) or "center_of_mass"
    point = balance.zmp_target(under, state.q, state.T_world_root, feet=_feet(model, request))
    reply.point = point_message(transform_points(T_frame_world, point))
    state.report(reply)


def get_support(model: ServedModel, request: GetSupport.Request, reply: GetSupport.Response) -> None:
    balance, reply.message = _balance(model)
    state, T_frame_world = _state_and_frame(model, balance, request)
    support = balance.support(state.q, state.T_world_root, feet=_feet(model, request))
    points = transform_points(T_frame_world, [support.center_of_mass, support.projection, *support.polygon])
    reply.center_of_mass, reply.projection, *reply.polygon = map(point_message, points)
    reply.normal.x, reply.normal.y, reply.normal.z = (T_frame_world[:3, :3] @ support.normal).tolist()
    reply.feet, reply.margin = support.feet, float(support.margin)
    state.report(reply)


def _balance(model: ServedModel) -> tuple[Balance, str]:
    """Return the balance and a warning."""
    doubt = model.doubt_about_mass()
    return model.balance(), doubt


def _feet(
    model: ServedModel,
    request: MoveCenterOfMass.Request | SetStanceWidth.Request | GetZMPTarget.Request | GetSupport.Request,
) -> list[str] | None:
    return [model.frames.own_name(name) for name in request.feet] or None


def _state_and_frame(
    model: ServedModel, balance: Balance, request: GetZMPTarget.Request | GetSupport.Request
) -> tuple[RobotState, Array]:
    state = model.states.for_request(model.body, request, request.state)
    model.states.require(state, balance.required_joints)
    return state, inverse(model.frames.world_pose(state, request.frame_id))


SERVICES = {
    "move_center_of_mass": Service(MoveCenterOfMass, move_center_of_mass, Lane.SOLVING),
    "set_stance_width": Service(SetStanceWidth, set_stance_width, Lane.SOLVING),
    "get_zmp_target": Service(GetZMPTarget, get_zmp_target),
    "get_support": Service(GetSupport, get_support),
}
