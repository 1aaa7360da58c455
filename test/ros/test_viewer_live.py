"""`body-tools view --live` against a driver in another process."""

import math
import signal
import sys

import pytest

import body_tools

viser = pytest.importorskip("viser", reason="the extra `viewer` is not installed; `make test` brings it")


def page_says(tab):
    """The text in the next message that the page is sent, if there is one."""
    import zstandard

    try:
        packet = tab.recv(0.01)
    except TimeoutError:
        return ""
    size, packed = (int.from_bytes(packet[at : at + 8], "little") for at in (0, 8))
    return zstandard.decompress(packet[16 : 16 + packed], size).decode(errors="replace")


def test_the_page_follows_a_driver_and_publishes_nothing(ros):
    from websockets.sync.client import connect

    body = body_tools.load(body_tools.DEMO_MODEL)
    words = "view", body_tools.DEMO_MODEL, "--live", "--topic", "/r1/joint_states", "--port", 0
    process = ros.run(sys.executable, "-m", "body_tools", *words)
    url = ros.wait_for_log(process, "Open http").split()[1].replace("http", "ws")
    options = {"subprotocols": [f"viser-v{viser.__version__}"], "max_size": None, "max_queue": None}
    with connect(url, **options) as tab:

        def wait_for(text):
            ros.wait(lambda: text in page_says(tab), text)

        wait_for("No fresh joint state for any joint")
        positions = dict(zip(body.joint_names, body.standard_pose.tolist(), strict=True), unknown=1.0)
        with ros.driving(positions, "/r1/joint_states"):
            wait_for("No collision")
            positions["L_HIP_R"] = -0.25
            wait_for("Colliding: ")
            positions |= {"L_HIP_R": 0.0, "HEAD": math.nan}
            wait_for("No fresh joint state for HEAD.")
        wait_for("No fresh joint state for any joint")

    name = ros.wait(lambda: [name for name in ros.node.get_node_names() if name.startswith("body_viewer")])[0]
    assert ros.node.get_publisher_names_and_types_by_node(name, "/") == []
    assert ros.stop(process, signal.SIGINT) == 0
