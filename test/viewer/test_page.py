"""The server, and what it tells a tab, with no browser."""

import io
import json
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request

import numpy as np
import pytest
from model_files import model_path
from numpy.testing import assert_allclose
from PIL import Image
from random_trees import random_body, random_pose
from shared_models import PROJECT
from small_models import ARM, GRIPPER, QUADRUPED, block, saved

import body_tools
from body_tools.cli.main import main
from body_tools.geometry.appearance import Appearance, Texture
from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.primitives import Box
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import pose_matrix, transform
from body_tools.model.parts import Link
from body_tools.scene import ResourceManager
from body_tools.viewer import Viewer
from body_tools.viewer.session import Session

try:
    import msgspec
    import trimesh
    import viser
    from websockets.exceptions import ConnectionClosed
    from websockets.sync.client import connect
except ImportError:
    pytest.skip("the extra `viewer` is not installed; `make test` brings it", allow_module_level=True)

from body_tools.viewer.glb import shapes_as_glb
from body_tools.viewer.page import Page
from body_tools.viewer.placing import place, placement
from body_tools.viewer.server import PrivateServer

DEMO = str(body_tools.DEMO_MODEL)


@pytest.fixture(scope="module")
def server():
    server = PrivateServer("127.0.0.1", 0)
    yield server
    server.stop()


def page_of(server, body):
    page = Page(server, Session(body_tools.CollisionChecker(body)))
    page.tick(0.0)
    return page


def messages(server, since=0):
    """What a tab is sent, from the message with that number on."""
    held = dict(server._websock_server._broadcast_buffer.message_from_id)
    return [message for number, message in held.items() if number >= since]


def next_number(server):
    return server._websock_server._broadcast_buffer.message_counter


def text_of(server):
    handles = list(server.gui._container_handle_from_uuid["root"]._children.values())
    return " ".join(getattr(handle, "content", "") for handle in handles)


def shown_pose(server, path):
    """Compose the poses that a tab is sent for a node and its ancestors, as the browser does."""
    sent = [each.as_serializable_dict([]) for each in messages(server)]
    wxyz, positions = (
        {each["name"]: each[field] for each in sent if each["type"] == kind}
        for kind, field in (("SetOrientationMessage", "wxyz"), ("SetPositionMessage", "position"))
    )
    T, parts = np.eye(4), path.split("/")
    for name in ("/".join(parts[:end]) for end in range(2, len(parts) + 1)):
        w, *xyz = wxyz.get(name, (1, 0, 0, 0))
        T = T @ pose_matrix([*positions.get(name, (0, 0, 0)), *xyz, w])
    return T


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def socket_to(server, **options):
    return connect(
        f"ws://127.0.0.1:{server.get_port()}",
        subprotocols=[f"viser-v{viser.__version__}"],
        proxy=None,
        max_size=None,
        max_queue=None,
        **options,
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_nodes_are_where_forward_kinematics_puts_the_links(server, seed):
    rng = np.random.default_rng(seed)
    page = page_of(server, body := random_body(rng))
    for now in (1.0, 2.0):
        q, root = rng.uniform(-3, 3, len(body.joints)), random_pose(rng)
        page.session.show(q, root)
        page.tick(now)
        page.tick(now + 0.5)
        shown = [shown_pose(server, path) for path in page.scene._robot.paths]
        assert_allclose(shown, body.fk(q, root), atol=1e-4)


def test_a_node_is_placed_by_the_messages_that_viser_itself_sends(server):
    node, T = server.scene.add_frame("/node"), random_pose(np.random.default_rng(0))
    sent = []
    for move in (lambda: place(node, T), lambda: [setattr(node, *each) for each in placement(T).items()]):
        place(node, np.eye(4))
        first = next_number(server)
        move()
        sent.append(
            [(each.redundancy_key(), each.as_serializable_dict([])) for each in messages(server, first)]
        )
    assert len(sent[0]) == 2 and sent[0] == sent[1]
    place(node, np.eye(4))
    node.remove()
    assert not [each for each in messages(server) if each.entity_state_key() == ("scene", "/node")]


def test_only_what_changed_is_sent(server):
    page = page_of(server, body := body_tools.load(DEMO))
    first = next_number(server)
    page.tick(1.0)
    assert next_number(server) == first
    page.submit(lambda: page.session.set_joint(body.joint_index("L_SHOULDER_P"), -0.5))
    page.tick(2.0)
    moved = [each.name for each in messages(server, first) if getattr(each, "name", "").startswith("/robot")]
    assert moved == [page.scene._robot.paths[body.link_index("L_SHOULDER_P")]]


def test_colliding_links_are_red_and_only_while_they_collide(server):
    page = page_of(server, body := body_tools.load(DEMO))

    def red():
        nodes = (server.scene.get_handle_by_name(f"{path}/visual_red") for path in page.scene._robot.paths)
        return {name for name, node in zip(body.link_names, nodes, strict=True) if node and node.visible}

    page.session.set_joint(body.joint_index("L_HIP_R"), -0.25)
    page.tick(1.0)
    pairs = page.session.situation.checker.colliding(page.session.situation.q)
    assert pairs and red() == {name for pair in pairs for name in pair}
    page.session.undo()
    page.tick(2.0)
    assert red() == set() and "No collision" in text_of(server)


def test_the_marks_are_at_what_they_mark(server):
    page = page_of(server, body := body_tools.load(DEMO))
    session = page.session
    session.select("R_WRIST_R")
    session.grab(np.eye(4))
    session.drag_to(transform((2, 0, 0)))
    page.tick(1.0)
    page.tick(2.0)
    pose = session.situation.q, session.situation.T_world_root
    support, nearest = body_tools.Balance(body).support(*pose), session.situation.checker.nearest(*pose)
    for line, start, end, children in (
        ("plumb_line", support.projection, support.center_of_mass, ("foot", "top")),
        ("gap", nearest.first_point, nearest.second_point, ("label",)),
        ("miss", session.selected_pose()[:3, 3], session.target[:3, 3], (None, "target")),
    ):
        node = server.scene.get_handle_by_name(f"/marks/{line}")
        assert node.visible
        assert_allclose(shown_pose(server, node.name)[:3, 3] + node.points[0], [start, end], atol=1e-6)
        for child, point in zip(children, (start, end), strict=False):
            if child:
                assert_allclose(shown_pose(server, f"{node.name}/{child}")[:3, 3], point, atol=1e-6)


def test_a_click_selects_the_nearest_link_on_show(server):
    page = page_of(server, body_tools.load(DEMO))
    session, backward = page.session, np.array([-1.0, 0, 0])
    eye = session.situation.T_world_root[:3, 3] - 3 * backward

    def click(now, origin=eye):
        page.tick(now)
        page.scene.select_along(origin, backward)
        return session.selected

    assert click(1.0, np.add(eye, (0, 2, 0))) is None and click(2.0) == "WAIST"
    session.add_box((0.1, 0.1, 0.1), eye + backward)
    session.select(None)
    assert click(3.0) == "box1/Root"
    session.remove_object()
    page.switches.visual = False
    assert click(4.0) is None
    page.switches.collision = True
    assert click(5.0) == "WAIST"


@pytest.mark.parametrize(
    "text", [ARM, QUADRUPED, block((0.001, 0.002, 0.001)), GRIPPER, "sampler", "demo"], ids=range(6)
)
def test_every_control_works_or_says_why_not_on_any_model(server, text, tmp_path, caplog):
    named = {"sampler": model_path("own/sampler.body"), "demo": DEMO}
    body = body_tools.load(
        named.get(text) or saved(tmp_path, "m.urdf" if text is GRIPPER else "m.body", text)
    )
    page, now = page_of(server, body), 0.0
    with socket_to(server) as tab:
        camera = {
            "wxyz": [1, 0, 0, 0],
            "position": [1, 1, 1],
            "look_at": [0, 0, 0],
            "up_direction": [0, 0, 1],
        }
        camera |= {"fov": 1.0, "near": 0.1, "far": 10.0, "image_height": 100, "image_width": 100}
        tab.send(msgspec.msgpack.encode({"type": "ViewerCameraMessage", **camera}))
        wait_for(server.get_clients)
        for uuid, control in list(server.gui._gui_input_handle_from_uuid.items()):
            values = getattr(control, "options", None) or [getattr(control, "max", None) or not control.value]
            if isinstance(control, viser.GuiVector3Handle | viser.GuiNumberHandle):
                continue
            for value in [*values[:4]]:
                is_input = not isinstance(control, viser.GuiButtonHandle | viser.GuiButtonGroupHandle)
                if is_input and (value == control.value or not control._impl.update_cb):
                    continue
                tab.send(
                    msgspec.msgpack.encode(
                        {"type": "GuiUpdateMessage", "uuid": uuid, "updates": {"value": value}}
                    )
                )
                wait_for(lambda: page._requests)
                page.tick(now := now + 1)
                assert "nternal error" not in page.session.notice
    assert now > 15 and not caplog.records
    assert page.switches.ghost and page.switches.collision and page.switches.frames


def test_a_glb_keeps_places_colours_textures_and_the_outside(tmp_path):
    Image.new("RGB", (2, 2), (10, 200, 30)).save(tmp_path / "a.png")
    corners = TriangleMesh(np.eye(3), [[0, 1, 2]], colors=np.eye(3)[None])
    shapes = [
        Shape(
            Box((1, 2, 3)),
            transform((5, 0, 0)) @ np.diag([-1, 1, 1, 1]),
            Appearance((1, 0, 0), transparency=0.5),
        ),
        Shape(Box(), appearance=Appearance(texture=Texture(tmp_path / "a.png", repeat=(True, False)))),
        Shape(corners),
        Shape(Box(), appearance=Appearance(transparency=1)),
    ]
    glb = shapes_as_glb(shapes, ResourceManager())
    mirrored, textured, colored = trimesh.load(io.BytesIO(glb), "glb", process=False).geometry.values()
    assert mirrored.volume == pytest.approx(6) and len(mirrored.vertices) == 24
    assert_allclose(mirrored.bounds, [[4.5, -1, -1.5], [5.5, 1, 1.5]])
    assert_allclose(mirrored.visual.material.baseColorFactor, [255, 0, 0, 128], atol=1)
    assert textured.visual.material.baseColorTexture.getpixel((0, 0))[:3] == (10, 200, 30)
    assert_allclose(colored.visual.vertex_attributes["color"][:, :3], 255 * colored.vertices)
    assert b'"wrapS":10497,"wrapT":33071' in glb.replace(b" ", b"")


@pytest.mark.parametrize(("alpha", "kind"), [(255, "JPEG"), (100, "PNG")])
def test_a_large_texture_is_sent_as_jpeg_unless_it_has_holes(alpha, kind, tmp_path):
    Image.new("RGBA", (512, 512), (10, 200, 30, alpha)).save(tmp_path / "a.png")
    shape = Shape(Box(), appearance=Appearance(texture=Texture(tmp_path / "a.png")))
    (mesh,) = trimesh.load(io.BytesIO(shapes_as_glb([shape], ResourceManager())), "glb").geometry.values()
    image = mesh.visual.material.baseColorTexture
    assert image.format == kind
    assert_allclose(image.convert("RGBA").getpixel((0, 0)), (10, 200, 30, alpha), atol=2)


def test_a_saved_file_is_reloaded_and_a_broken_one_leaves_the_last_good_model(tmp_path):
    model = tmp_path / "robot.body"
    good = shutil.copy(DEMO, model).read_text()
    with Viewer(saved(tmp_path, "robot.yaml", "model_file: robot.body\n"), port=0) as viewer:
        viewer.set_pose(viewer.body.configuration({"HEAD": 0.3}, viewer.body.standard_pose))
        model.write_text(broken := good.replace("parent: L_KNEE", "parent: <b>L_KNE"))
        line = broken[: broken.index("<b>")].count("\n") + 1
        wait_for(lambda: f"robot.body:{line}: parent &#x27;&lt;b&gt;L_KNE&#x27;" in text_of(viewer._server))
        assert "last good model" in text_of(viewer._server)
        model.unlink()
        wait_for(lambda: "missing" in text_of(viewer._server))
        assert viewer.body.name == "Mannequin"
        saved(tmp_path, "new", good.replace("name: Mannequin", "name: Edited")).rename(model)
        wait_for(lambda: viewer.body.name == "Edited")
        assert "last good model" not in text_of(viewer._server)
        assert viewer.q[viewer.body.joint_index("HEAD")] == 0.3


def test_the_server_gives_out_nothing_but_its_page(server, monkeypatch):
    assert server.get_host() == "127.0.0.1"
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="404"):
        opener.open(f"http://127.0.0.1:{server.get_port()}/../../__init__.py")
    with (
        pytest.raises(ConnectionClosed, match="own page"),
        socket_to(server, origin="http://other.invalid") as tab,
    ):
        tab.recv(30)

    tunnels = []
    monkeypatch.setattr("viser._viser.ViserTunnel", lambda *arguments: tunnels.append(arguments))
    assert server.request_share_url() is None and tunnels == []
    assert [each.show_share_button for each in messages(server) if hasattr(each, "show_share_button")] == [
        False
    ]


def test_the_command_plays_a_file_and_ends_on_ctrl_c(tmp_path):
    motion = saved(tmp_path, "wave.csv", "time,HEAD\n0,0\n1,0.1\n")
    command = [
        sys.executable,
        "-m",
        "body_tools",
        "view",
        DEMO,
        "--port",
        "0",
        "--trajectory",
        motion,
        "--json",
    ]
    with subprocess.Popen(
        command, cwd=PROJECT, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            url = json.loads("".join(process.stdout.readline() for _ in range(3)))["url"]
            assert url.startswith("http://127.0.0.1:")
            assert urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url).status == 200
            process.send_signal(signal.SIGINT)
            output, errors = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, output) == (0, "") and "anyone" not in errors and "Traceback" not in errors


def test_another_host_is_warned_of(monkeypatch, capsys):
    # The server itself stays on loopback.
    monkeypatch.setattr("body_tools.viewer.server.PrivateServer", lambda *_: PrivateServer("127.0.0.1", 0))
    monkeypatch.setattr(Viewer, "wait", lambda _: None)
    assert main(["view", DEMO, "--host", "0.0.0.0"]) == 0
    assert "warning: anyone who can reach 0.0.0.0 can use this page" in capsys.readouterr().err


def test_bad_arguments_are_refused(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for words, complaint in (
            (["--port", str(taken.getsockname()[1])], "Address already in use"),
            (["--port", "70000"], "port must be 0-65535"),
            (["--host", ""], "the host is empty"),
            (["--port", "0", "--trajectory", str(saved(tmp_path, "a.csv", "HEAD\n0\n"))], "give --dt"),
            (["--topic", "a"], "needs --live"),
        ):
            assert main(["view", DEMO, *words]) == 2
            assert complaint in capsys.readouterr().err


def test_a_model_past_the_limits_is_refused():
    links = [Link("0"), *(Link(str(number + 1), str(number), f"j{number}") for number in range(101))]
    with pytest.raises(
        body_tools.InputError, match="a chain of 101 joints, and the viewer takes at most 100"
    ):
        Viewer(body_tools.Body("snake", links), port=0)


def test_without_the_extra_the_command_names_the_line_that_installs_it():
    code = (
        "import runpy, sys; sys.modules['viser'] = None; runpy.run_module('body_tools', run_name='__main__')"
    )
    result = subprocess.run(
        [sys.executable, "-c", code, "view", DEMO], cwd=PROJECT, capture_output=True, text=True
    )
    assert result.returncode == 2 and 'pip install ".[viewer]"' in result.stderr
