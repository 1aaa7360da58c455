"""The nodes of one robot on a `Network`, with variants of the demo model that TF and queries tell apart."""

import re
import signal

from diagnostic_msgs.msg import DiagnosticArray
from ros_network import LATCHED, QUERY, STATE, matrix, stamped_pose
from shared_models import matrix_of
from small_models import block, saved
from tf2_msgs.msg import TFMessage

import body_tools

BODY = body_tools.load(body_tools.DEMO_MODEL)
IN_CHEST = matrix_of(BODY.frame_pose("CHEST", BODY.standard_pose)[:3, 3], [0, 0, 0, 1])
FAR_AWAY = matrix_of([5, 0, 0], [0, 0, 0, 1])
NAMES_THE_HEAD = "[{disabled_links: [HEAD]}]"


def humanoid(sole_depth, head="HEAD"):
    """The demo model's text, with its soles this far below the ankles."""
    text, count = re.subn(
        r"(sole_center: \[[^,]*,[^,]*,)[^\]]*", rf"\1 {-sole_depth} ", body_tools.DEMO_MODEL.read_text()
    )
    assert count
    return re.sub(r"\bHEAD\b", head, text)


class Stack:
    """Every node starts on `self.file`, at first with a sole depth of 0.08."""

    def __init__(self, ros, programs=(STATE, QUERY), **parameters):
        self.ros, self._parameters = ros, parameters
        self.file = saved(ros.folder, "robot.body", humanoid(0.08))
        self.cube = saved(ros.folder, "cube.body", block((0.1, 0.1, 0.1)))
        self._static = ros.listen(TFMessage, "/tf_static", LATCHED)
        self._reports = ros.listen(DiagnosticArray, "/diagnostics")
        self.nodes = {}
        for program in programs:
            self.start(program)

    def start(self, program, **changes):
        self.nodes[program] = self.ros.start(program, self.file, **{**self._parameters, **changes})

    def restart(self, program, number=signal.SIGTERM, **changes):
        """Returns once the test's client talks to the new process."""
        self.ros.stop(self.nodes[program], number)
        if program == STATE:
            self.ros.spin(0.1)
            self._static.clear()
        self.start(program, **changes)
        self.ros.wait_for_restart(program)

    def depth_in_tf(self):
        message = self.ros.wait(lambda: self._static, "/tf_static")[-1]
        (sole,) = (edge for edge in message.transforms if edge.child_frame_id == "l_sole")
        return round(-matrix(sole)[2, 3], 9)

    def depth_in_queries(self):
        return round(
            -self.ros.must("compute_fk", frames=["l_sole"], frame_id="L_ANKLE_R").poses[0].position.z, 9
        )

    def assert_depth(self, depth):
        """The very next query has it, and TF as soon as its message has come."""
        assert self.depth_in_queries() == depth
        self.ros.wait(lambda: self.depth_in_tf() == depth, f"{depth} in TF")

    def report(self, program, condition=lambda _: True):
        """The node's next status of its model on /diagnostics that meets the condition, as a dict."""
        self.ros.spin(0.05)
        self._reports.clear()

        def find():
            for status in (each for report in self._reports for each in report.status):
                found = {"level": status.level, "message": status.message}
                found |= {pair.key: pair.value for pair in status.values}
                if status.name == f"{program}: model" and condition(found):
                    return found

        return self.ros.wait(find, f"a report of {program}")

    def add(self, name, T):
        return self.ros.must("add_body", name=name, model_file=str(self.cube), pose=stamped_pose(T))

    def move(self, name, T):
        return self.ros.must("move_body", name=name, pose=stamped_pose(T))

    def bodies_in_chest(self):
        pairs = self.ros.must("check_collisions").colliding
        return {
            pair.second.partition("/")[0] for pair in pairs if pair.first == "CHEST" and "/" in pair.second
        }

    def bodies(self):
        pairs = self.ros.must("get_collision_pairs").pairs
        return {pair.second.partition("/")[0] for pair in pairs if "/" in pair.second}
