"""A client of MoveIt's services and topics, with the real moveit_msgs."""

import numpy as np
import pytest
from geometry_msgs.msg import Transform
from ros_network import fill, joint_state, stamped_pose
from sensor_msgs.msg import MultiDOFJointState
from std_msgs.msg import Header

_REASON = "moveit_msgs is not installed, and has no wheel"
msg = pytest.importorskip("moveit_msgs.msg", reason=_REASON)
srv = pytest.importorskip("moveit_msgs.srv", reason=_REASON)
shapes = pytest.importorskip("shape_msgs.msg", reason=_REASON)

Codes, Object = msg.MoveItErrorCodes, msg.CollisionObject
ADD, REMOVE, APPEND, MOVE = Object.ADD, Object.REMOVE, Object.APPEND, Object.MOVE


def pose(T):
    return stamped_pose(np.asarray(T)).pose


def state(positions=None, root=None, root_joint="base_joint", root_frame="", **fields):
    message = msg.RobotState(joint_state=joint_state(positions or {}, 0), **fields)
    if root is not None:
        transform = Transform()
        fill(transform.translation, transform.rotation, root)
        message.multi_dof_joint_state = MultiDOFJointState(
            header=Header(frame_id=root_frame), joint_names=[root_joint], transforms=[transform]
        )
    return message


def solid(kind, *dimensions):
    return shapes.SolidPrimitive(type=getattr(shapes.SolidPrimitive, kind), dimensions=map(float, dimensions))


def thing(name, T=None, *primitives, frame_id="", **fields):
    """A CollisionObject at `T`, with each primitive at its origin."""
    fields.setdefault("primitive_poses", [pose(np.eye(4))] * len(primitives))
    T = np.eye(4) if T is None else T
    return Object(id=name, header=Header(frame_id=frame_id), pose=pose(T), primitives=primitives, **fields)


def attached(link, held, **fields):
    return msg.AttachedCollisionObject(link_name=link, object=held, **fields)


class Client:
    def __init__(self, ros, namespace="/moveit"):
        self.ros, self._namespace, self._heard = ros, namespace, set()

    def ik(self, group, target=None, frame_id="", **fields):
        if target is not None:
            fields["pose_stamped"] = stamped_pose(target, frame_id)
        request = msg.PositionIKRequest(group_name=group, **fields)
        return self.ros.call(f"{self._namespace}/compute_ik", srv.GetPositionIK, ik_request=request)

    def fk(self, *names, frame_id="", **fields):
        fields |= {"fk_link_names": names, "header": Header(frame_id=frame_id)}
        return self.ros.call(f"{self._namespace}/compute_fk", srv.GetPositionFK, **fields)

    def validity(self, **fields):
        return self.ros.call(f"{self._namespace}/check_state_validity", srv.GetStateValidity, **fields)

    def touching(self, **fields):
        """The pairs of names in the contacts."""
        reply = self.validity(**fields)
        assert reply.valid == (not reply.contacts)
        return {(contact.contact_body_1, contact.contact_body_2) for contact in reply.contacts}

    def send(self, *messages):
        """A later request goes the same way as these messages, and so reaches the server after them."""
        for message in messages:
            is_attached = isinstance(message, msg.AttachedCollisionObject)
            topic = f"{self._namespace}/{'attached_' * is_attached}collision_object"
            publisher = self.ros.publisher(type(message), topic)
            self.ros.wait(publisher.get_subscription_count, topic)
            publisher.publish(message)
            # The server may not have found this publisher yet, and then gets its first message later.
            if topic not in self._heard:
                publisher.wait_for_all_acked()
                self._heard.add(topic)
