"""What a request's RobotState asks about: the joints, the root and the attached objects."""

from __future__ import annotations

from functools import cached_property

from geometry_msgs.msg import Transform, Vector3
from moveit_msgs import msg
from moveit_msgs.msg import AttachedCollisionObject, CollisionObject, ContactInformation, MoveItErrorCodes
from sensor_msgs.msg import MultiDOFJointState

from body_tools.collision import CollisionChecker
from body_tools.errors import InputError, UnknownNameError
from body_tools.geometry.transforms import IDENTITY, Array, inverse, pose_matrix
from body_tools.model.additional import LinkGroup
from body_tools.model.floating import floating_parts, root_in_base
from body_tools.ros.moveit.frames import USUAL_VIRTUAL_JOINT, Frames, object_frame
from body_tools.ros.moveit.groups import as_in_moveit, for_group
from body_tools.ros.moveit.objects import read_object
from body_tools.ros.moveit.refusals import Refusal, refusing
from body_tools.ros.wire.conversions import fill_joint_state, pose_message, transform_of_message
from body_tools.ros.world.checkers import with_other_body
from body_tools.ros.world.description import Grip, OtherBody
from body_tools.ros.world.served_model import ServedModel

# What follows the name of a held object in a checker whose world has one of that name.
_HELD_TWIN = " (attached)"


class Scene:
    """The request's state laid over the current one. It changes nothing that other requests see.

    Attributes:
        state: The joints and the root.
        frames: The frames in which the request gives and gets poses.

    Raises:
        Refusal: The state is not valid, or something that it needs is not known.
    """

    def __init__(self, model: ServedModel, prefix: str, message: msg.RobotState) -> None:
        self._model, self._message = model, message
        self._base = floating_parts(model.body).base
        with refusing(MoveItErrorCodes.INVALID_ROBOT_STATE):
            T_world_base = self._given_base(message.multi_dof_joint_state, Frames(model, prefix))
            self.state = model.states.current(model.body, message.joint_state, T_world_base)
            if T_world_base is not None:
                T_world_root = T_world_base @ root_in_base(model.body, self.state.q)
                self.state = self.state._replace(T_world_root=T_world_root)
            self.frames = Frames(model, prefix, self.state)
            # Faulty objects fail even a request that has no use for them.
            if message.attached_collision_objects:
                _ = self.held

    @cached_property
    def held(self) -> dict[str, OtherBody]:
        """What the robot holds here. A state that is no diff lists all of it, unless it is empty."""
        message = self._message
        is_whole = not message.is_diff and (
            message.joint_state.name or message.multi_dof_joint_state.joint_names
        )
        held = {} if is_whole else dict(self._model.world.whole().held)
        for attached in message.attached_collision_objects:
            name, operation = attached.object.id, attached.object.operation
            if operation == CollisionObject.ADD and name:
                held[name] = self._attached(attached, held)
            elif operation != CollisionObject.REMOVE:
                raise InputError("an attached object in a robot state needs an id, and ADD or REMOVE")
            elif held.pop(name, None) is None:
                raise UnknownNameError("attached object", name, held)
        return held

    def mount(self, name: str) -> tuple[str, Array]:
        """Return the robot's frame that carries a link, a held object or its subframe, and the pose in it."""
        if own := self.frames.own_frame(name):
            return own, IDENTITY
        if mount := _mount_of_held(name, self.held):
            return mount
        error = UnknownNameError("link", name, [*self._model.body.frames, *self.held])
        raise Refusal(MoveItErrorCodes.INVALID_LINK_NAME, str(error))

    def pose(self, frame: str) -> Array:
        """Return the pose of one of the robot's frames in the request's state."""
        with refusing(MoveItErrorCodes.INVALID_ROBOT_STATE):
            return self.frames.pose_in(self.state, frame)

    def checker(self, group: LinkGroup | None) -> CollisionChecker:
        """Return the checker for the world, with this request's attached objects and the group's pairs."""
        model = self._model
        with refusing(MoveItErrorCodes.COLLISION_CHECKING_UNAVAILABLE):
            checker = model.world.checker_to_avoid("")
            # The world may have changed since `held` was read, so only the checker says what it has.
            kept = {
                name
                for name, attachment in checker.attached.items()
                if name in self.held and self.held[name].body is attachment.body
            }
            for name in checker.attached.keys() - kept:
                checker = checker.without_attached(name)
            for name in self.held.keys() - kept:
                # As in MoveIt, an object of the same name in the world stays there.
                twin = _HELD_TWIN if name in checker.other_bodies else ""
                checker = with_other_body(checker, name + twin, self.held[name])
            checker = as_in_moveit(checker)
            model.states.require(self.state, checker.needed_joints)
            return (for_group(checker, group, self.state) if group else checker).prepare()

    def body_in_contact(self, checker: CollisionChecker, name: str) -> tuple[str, int]:
        """Return MoveIt's name and type for one side of a pair."""
        owner, link = checker.owner(name)
        if not owner:
            return link, ContactInformation.ROBOT_LINK
        if owner in checker.attached:
            return owner.removesuffix(_HELD_TWIN), ContactInformation.ROBOT_ATTACHED
        return owner, ContactInformation.WORLD_OBJECT

    def fill_solution(self, solution: msg.RobotState, q: Array, stamp: int) -> None:
        """Write all joints, and the root unless it is the model frame itself."""
        body, frame_id = self._model.body, self.frames.model_frame(self.state)
        fill_joint_state(solution.joint_state, body, q, stamp)
        solution.joint_state.header.frame_id = frame_id
        root, names = solution.multi_dof_joint_state, self._message.multi_dof_joint_state.joint_names
        root.header = solution.joint_state.header
        is_floating = self._base != body.root.name
        if names or is_floating or (body.root.joint_type == "free" and not self.frames.own_frame(frame_id)):
            root.joint_names = names or [self._root_joint() or USUAL_VIRTUAL_JOINT[0]]
            pose = pose_message(
                inverse(self._joint_origin()) @ body.frame_pose(self._base, q, self.state.T_world_root)
            )
            p = pose.position
            root.transforms = [Transform(translation=Vector3(x=p.x, y=p.y, z=p.z), rotation=pose.orientation)]

    def _given_base(self, joints: MultiDOFJointState, frames: Frames) -> Array | None:
        """Return the base's pose in the model frame, or None if the request leaves it where it is."""
        body, names = self._model.body, joints.joint_names
        if len(names) != len(joints.transforms) or len(names) > 1:
            raise InputError(
                f"multi_dof_joint_state has {len(names)} names and {len(joints.transforms)} transforms, "
                "but takes only the root's joint"
            )
        if not names:
            return None
        if (wanted := self._root_joint()) and names[0] != wanted:
            raise UnknownNameError("multi-DOF joint", names[0], [wanted])
        if not wanted and any(link.joint_name == names[0] for link in body.links[1:]):
            raise InputError(f"multi_dof_joint_state takes only the root's joint, not '{names[0]}'")
        T_origin_base = transform_of_message(joints.transforms[0])
        T_world_header = frames.pose(joints.header.frame_id)
        return pose_matrix(T_world_header @ self._joint_origin() @ T_origin_base, "the root's transform")

    def _root_joint(self) -> str | None:
        """Return the name of the joint that places the base. With no SRDF to say, a client may choose it."""
        body = self._model.body
        if self._base != body.root.name:
            return body.link(self._base).joint_name
        return body.additional.virtual_joint[0] if body.additional.virtual_joint else None

    def _joint_origin(self) -> Array:
        """Return where the base's joint starts. A URDF may hang the robot on a floating joint of its own."""
        body = self._model.body
        return IDENTITY if self._base == body.root.name else body.frame_pose(self._base, body.standard_pose)

    def _attached(self, attached: AttachedCollisionObject, held: dict[str, OtherBody]) -> OtherBody:
        grip = read_grip(self._model, attached)
        shapes, T_header_object = read_object(attached.object)
        frame_id = attached.object.header.frame_id
        own = self.frames.own_frame(frame_id)
        # An object in a state is placed in that state, unlike a target.
        mount = (own, IDENTITY) if own else _mount_of_held(frame_id, held)
        if mount and mount[0] == grip.link:
            T_link_header = mount[1]
        else:
            T_world_header = self.pose(mount[0]) @ mount[1] if mount else self.frames.pose(frame_id)
            T_link_header = inverse(self.pose(grip.link)) @ T_world_header
        return OtherBody(shapes, T_link_header @ T_header_object, grip=grip)


def read_grip(model: ServedModel, attached: AttachedCollisionObject) -> Grip:
    """Return how the object is held, or raise InputError for an unknown link."""
    body, own_name = model.body, model.frames.own_name
    touch_links = tuple(body.frame(own_name(link)).link for link in attached.touch_links)
    return Grip(body.frame(own_name(attached.link_name)).name, touch_links, attached.weight or None)


def _mount_of_held(name: str, held: dict[str, OtherBody]) -> tuple[str, Array] | None:
    found = object_frame(name, held)
    if found is None or found[0].grip is None:
        return None
    return found[0].grip.link, found[0].T_frame_root @ found[1]
