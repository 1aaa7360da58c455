"""The topics collision_object and attached_collision_object feed the one world."""

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import Point, Point32
from moveit_client import APPEND, MOVE, REMOVE, Client, attached, msg, pose, shapes, solid, state, thing
from numpy.testing import assert_allclose
from robot_stack import BODY, FAR_AWAY, IN_CHEST, Stack
from ros_network import QUERY, matrix, named, stamped_pose, xyz
from small_models import saved

import body_tools
from body_tools.geometry.transforms import inverse, transform

BALL = solid("SPHERE", 0.05)
HAND = BODY.frame_pose("L_WRIST_R", BODY.standard_pose)
BESIDE_HAND = HAND @ transform((0, 0.3, 0))
# A cube from -0.5 to 0.5 on each axis, fixed to the world.
CUBE = '<mujoco><worldbody><body name="cube"><geom type="box" size=".5 .5 .5"/></body></worldbody></mujoco>'


@pytest.fixture(scope="module")
def servers(module_ros):
    module_ros.start(QUERY, body_tools.DEMO_MODEL, moveit_namespace="moveit")
    cube = saved(module_ros.folder, "cube.xml", CUBE)
    module_ros.start(QUERY, cube, "/cube", moveit_namespace="moveit", frame_prefix="cube/", discovery_time=0)
    return Client(module_ros), Client(module_ros, "/cube/moveit")


@pytest.fixture
def moveit(servers):
    yield servers[0]
    servers[0].send(attached("", thing("", operation=REMOVE)), thing("", operation=REMOVE))
    assert servers[0].validity().valid


def in_chest(moveit, **fields):
    return {other for link, other in moveit.touching(**fields) if link == "CHEST"}


def where(moveit, name):
    """The pose of an object's frame in the world."""
    (answer,) = moveit.fk("WAIST", frame_id=name).pose_stamped
    return BODY.T_world_root @ inverse(matrix(answer.pose))


def prism():
    primitive = solid("PRISM", 0.4)
    primitive.polygon.points = [Point32(x=x, y=y) for x, y in ((0.0, 0.0), (0.1, 0.0), (0.0, 0.1))]
    return primitive


def spike():
    corners = [Point(x=0.1), Point(y=0.1), Point(z=-0.2)]
    return shapes.Mesh(vertices=corners, triangles=[shapes.MeshTriangle(vertex_indices=[0, 1, 2])])


@pytest.mark.parametrize(
    "fields",
    [
        {"primitives": [solid("BOX", 0.1, 0.3, 0.4)]},
        {"primitives": [solid("SPHERE", 0.2)]},
        {"primitives": [solid("CYLINDER", 0.4, 0.05)]},
        {"primitives": [solid("CONE", 0.4, 0.05)]},
        {"primitives": [prism()]},
        {"meshes": [spike()]},
        {"planes": [shapes.Plane(coef=[0.0, 0.0, 2.0, 0.4])]},
        {"primitives": [solid("BOX", 1, 1, 0)], "primitive_poses": [pose(transform((0, 0, -0.2)))]},
    ],
)
def test_each_shape_reaches_20_cm_down(fields, servers):
    _, cube = servers
    for height, expected in ((0.701, set()), (0.699, {("cube", "probe")})):
        probe = thing("probe", transform((0, 0, height)))
        for name, value in fields.items():
            setattr(probe, name, value)
        cube.send(probe)
        assert cube.touching() == expected


def test_a_contact_has_moveits_fields(servers):
    _, cube = servers
    cube.send(thing("probe", transform((0.1, 0.2, 0.54)), BALL))
    (contact,) = cube.validity().contacts
    assert (contact.body_type_1, contact.body_type_2) == (0, msg.ContactInformation.WORLD_OBJECT)
    assert (contact.header.frame_id, contact.depth) == ("cube/cube", pytest.approx(0.01))
    assert_allclose([xyz(contact.position), xyz(contact.normal)], [[0.1, 0.2, 0.495], [0, 0, 1]], atol=1e-6)


def test_add_move_append_and_remove(moveit):
    moveit.send(thing("ball", IN_CHEST, BALL))
    assert in_chest(moveit) == {"ball"}
    assert "ball/Root" in {pair.second for pair in moveit.ros.must("check_collisions").colliding}
    moveit.send(thing("ball", FAR_AWAY, operation=MOVE))
    assert in_chest(moveit) == set()
    moveit.send(thing("ball", None, BALL, frame_id="CHEST", operation=APPEND))
    assert in_chest(moveit) == {"ball"}
    assert_allclose(where(moveit, "ball"), FAR_AWAY, atol=1e-12)
    moveit.send(thing("ball", FAR_AWAY, operation=MOVE, primitive_poses=[pose(np.eye(4))] * 2))
    assert in_chest(moveit) == set()
    moveit.send(thing("ball", IN_CHEST, BALL), thing("ball", operation=REMOVE))
    assert in_chest(moveit) == set()


def test_a_lone_shape_gives_its_pose_to_an_object_that_has_none(moveit):
    moveit.send(thing("ball", None, BALL, primitive_poses=[pose(FAR_AWAY)]))
    assert_allclose(where(moveit, "ball"), FAR_AWAY, atol=1e-12)
    moveit.send(thing("ball", IN_CHEST, operation=MOVE))
    assert in_chest(moveit) == {"ball"}


def test_removing_all_objects_leaves_the_servers_own_bodies(moveit):
    moveit.ros.must("add_body", name="post", primitive="sphere", sizes=[0.05], pose=stamped_pose(IN_CHEST))
    moveit.send(thing("ball", IN_CHEST, BALL), thing("", operation=REMOVE))
    assert in_chest(moveit) == {"post"}
    moveit.send(thing("post", operation=REMOVE))


def test_an_object_is_attached_from_the_world_and_detached_where_it_is(moveit):
    moveit.send(thing("cup", BESIDE_HAND, BALL), attached("L_WRIST_R", thing("cup")))
    raised = BODY.configuration({"L_ELBOW": -1.5}, BODY.standard_pose)
    (answer,) = moveit.fk("cup", robot_state=state(named(BODY, raised), is_diff=True)).pose_stamped
    assert_allclose(
        matrix(answer.pose), BODY.frame_pose("L_WRIST_R", raised) @ transform((0, 0.3, 0)), atol=1e-12
    )
    moveit.send(attached("HEAD", thing("", operation=REMOVE)))
    assert moveit.fk("cup").fk_link_names == ["cup"]
    moveit.send(attached("L_WRIST_R", thing("cup", operation=REMOVE)))
    assert moveit.fk("cup").fk_link_names == []
    assert_allclose(where(moveit, "cup"), BESIDE_HAND, atol=1e-12)


def test_a_state_that_is_no_diff_holds_only_its_own_objects(moveit):
    moveit.send(attached("L_WRIST_R", thing("pole", IN_CHEST, BALL), touch_links=["NO_SUCH_FINGER"]))
    joints, gone = named(BODY, BODY.standard_pose), [attached("", thing("pole", operation=REMOVE))]
    assert in_chest(moveit) == in_chest(moveit, robot_state=state(joints, is_diff=True)) == {"pole"}
    assert in_chest(moveit, robot_state=state(joints)) == set()
    assert in_chest(moveit, robot_state=state(is_diff=True, attached_collision_objects=gone)) == set()
    assert in_chest(moveit) == {"pole"}


def test_appending_to_an_attached_object_and_two_objects_on_one_link(moveit):
    moveit.send(*(attached("L_WRIST_R", thing(name, BESIDE_HAND, BALL)) for name in ("cup", "spoon")))
    assert moveit.validity().valid
    moveit.send(attached("L_WRIST_R", thing("cup", IN_CHEST, BALL, operation=APPEND)))
    assert in_chest(moveit) == {"cup"}
    moveit.send(attached("L_WRIST_R", thing("cup", FAR_AWAY, BALL, operation=APPEND), touch_links=["CHEST"]))
    assert in_chest(moveit) == set()


def test_a_request_may_hold_a_twin_of_an_object_in_the_world(moveit):
    moveit.send(thing("cup", BESIDE_HAND, BALL))
    asked = state(attached_collision_objects=[attached("L_WRIST_R", thing("cup", BESIDE_HAND, BALL))])
    assert moveit.touching(robot_state=asked) == {("cup", "cup")}


def test_a_faulty_message_changes_nothing_and_stays_on_diagnostics(moveit):
    reports = moveit.ros.listen(DiagnosticArray, "/diagnostics")
    broken = spike()
    broken.triangles[0].vertex_indices = [0, 1, 7]
    faulty = [
        thing("empty", IN_CHEST),
        thing("frame", IN_CHEST, BALL, frame_id="nowhere"),
        thing("nan", transform((np.nan, 0, 0)), BALL),
        thing("negative", IN_CHEST, solid("SPHERE", -1)),
        thing("short", IN_CHEST, solid("BOX", 1)),
        thing("index", IN_CHEST, meshes=[broken]),
        thing("huge", IN_CHEST, solid("SPHERE", 1e30)),
        thing("flat", IN_CHEST, planes=[shapes.Plane()]),
        thing("poses", IN_CHEST, BALL, mesh_poses=[pose(FAR_AWAY)]),
        thing("absent", IN_CHEST, operation=MOVE),
        thing("operation", IN_CHEST, BALL, operation=b"\x09"),
        attached("TAIL", thing("link", IN_CHEST, BALL)),
        attached("HEAD", thing("unseen")),
    ]
    moveit.send(*faulty)
    assert moveit.validity().valid
    names = {getattr(message, "object", message).id for message in faulty}

    def has_report(level, keys):
        statuses = [s for report in reports for s in report.status if s.name == f"{QUERY}: MoveIt objects"]
        return statuses and (statuses[-1].level, {pair.key for pair in statuses[-1].values}) == (level, keys)

    moveit.ros.wait(lambda: has_report(DiagnosticStatus.ERROR, names))
    moveit.send(thing("frame", FAR_AWAY, BALL))
    moveit.ros.wait(lambda: has_report(DiagnosticStatus.ERROR, names - {"frame"}))
    moveit.send(thing("", operation=REMOVE))
    moveit.ros.wait(lambda: has_report(DiagnosticStatus.OK, set()))


def test_objects_outlast_a_restart_of_the_server(ros):
    stack, moveit = Stack(ros, moveit_namespace="moveit"), Client(ros)
    stack.assert_depth(0.08)
    moveit.send(thing("spike", IN_CHEST @ transform((0, 0, 0.2)), BALL, meshes=[spike()]))
    moveit.send(attached("L_WRIST_R", thing("pole", IN_CHEST, BALL)))
    assert in_chest(moveit) == {"spike", "pole"}
    stack.restart(QUERY)
    assert in_chest(moveit) == {"spike", "pole"}
