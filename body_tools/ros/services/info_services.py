"""The services get_body_info, get_standard_pose, compute_fk and compute_jacobian."""

from __future__ import annotations

import array
import json
import os
from functools import lru_cache

from body_tools_msgs.msg import Foot, IKPreset, JointInfo, LinkGroup
from body_tools_msgs.srv import ComputeFK, ComputeJacobian, GetBodyInfo, GetStandardPose

from body_tools.errors import UnknownNameError
from body_tools.geometry.transforms import inverse
from body_tools.model.body import Body
from body_tools.ros.services.service import Service
from body_tools.ros.wire.conversions import fill_joint_state, point_message, reused_pose_messages
from body_tools.ros.world.served_model import ServedModel


def get_standard_pose(
    model: ServedModel, _request: GetStandardPose.Request, reply: GetStandardPose.Response
) -> None:
    fill_joint_state(reply.pose, model.body, model.body.standard_pose, 0)


def compute_fk(model: ServedModel, request: ComputeFK.Request, reply: ComputeFK.Response) -> None:
    state = model.states.for_request(model.body, request, request.state)
    reply.frames = request.frames or model.body.link_names
    poses = model.frames.own_poses(state, tuple(reply.frames))
    if request.frame_id:
        T_frame_world = inverse(model.frames.world_pose(state, request.frame_id))
        poses = T_frame_world @ poses
    reply.poses = reused_pose_messages(poses)
    state.report(reply)


def compute_jacobian(
    model: ServedModel, request: ComputeJacobian.Request, reply: ComputeJacobian.Response
) -> None:
    state = model.states.for_request(model.body, request, request.state)
    jacobian = model.frames.jacobian(state, request.frame, request.floating)
    reply.joint_names, (reply.rows, reply.columns) = model.body.joint_names, jacobian.shape
    reply.jacobian = array.array("d", jacobian.tobytes())
    state.report(reply)


def get_body_info(model: ServedModel, request: GetBodyInfo.Request, reply: GetBodyInfo.Response) -> None:
    body = model.body
    if request.key:
        if request.key not in body.info:
            raise UnknownNameError("key", request.key, body.info)
        reply.value = json.dumps(body.info[request.key], ensure_ascii=False)
    reply.name, reply.model_id = body.name, model.source.id
    reply.model_file = os.path.expanduser(model.source.model_file)
    reply.root_link, reply.mass = body.root.name, body.mass
    reply.links, reply.frames, reply.keys = body.link_names, list(body.frames), list(body.info)
    reply.joints, reply.link_groups, reply.feet = _joints(body), _link_groups(body), _feet(body)
    presets = body.additional.ik_presets or {}
    reply.ik_presets = [IKPreset(link=link, bases=bases) for link, bases in presets.items()]
    reply.warnings = [str(warning) for warning in body.warnings]


# Making these messages costs as much as the rest of the round trip.
@lru_cache(1)
def _joints(body: Body) -> list[JointInfo]:
    joints = []
    numbers = ("lower", "upper", "velocity_lower", "velocity_upper", "max_effort", "initial")
    for joint, standard in zip(body.joints, body.standard_pose.tolist(), strict=True):
        info = JointInfo(
            name=joint.joint_name,
            link=joint.name,
            parent_link=joint.parent,
            type=joint.joint_type,
            id=joint.joint_id,
            standard=standard,
            soft_lower=float(max(joint.lower, joint.soft_lower)),
            soft_upper=float(min(joint.upper, joint.soft_upper)),
            passive=joint.joint_name in body.passive_joint_names,
            mimics=joint.mimic.joint if joint.mimic else "",
            **{name: float(getattr(joint, name)) for name in numbers},
        )
        info.axis.x, info.axis.y, info.axis.z = joint.axis.tolist()
        joints.append(info)
    return joints


@lru_cache(1)
def _link_groups(body: Body) -> list[LinkGroup]:
    messages: list[LinkGroup] = []
    pending = [(body.link_group, -1)]
    while pending:
        group, parent = pending.pop()
        pending += [
            (member, len(messages)) for member in reversed(group.members) if not isinstance(member, str)
        ]
        messages.append(LinkGroup(name=group.name, parent=parent, links=group.link_names))
    return messages


@lru_cache(1)
def _feet(body: Body) -> list[Foot]:
    return [
        Foot(
            link=foot.link,
            sole_frame=sole.name,
            side=body.side_of(foot) or "",
            sole_center=point_message(foot.sole_center),
            home_cop=point_message(foot.home_cop),
            toe_offset=point_message(foot.toe_offset),
        )
        for foot, sole in zip(body.feet, body.sole_frames, strict=True)
    ]


SERVICES = {
    "get_body_info": Service(GetBodyInfo, get_body_info),
    "get_standard_pose": Service(GetStandardPose, get_standard_pose),
    "compute_fk": Service(ComputeFK, compute_fk),
    "compute_jacobian": Service(ComputeJacobian, compute_jacobian),
}
