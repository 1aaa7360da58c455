"""Reloads, restarts, parameters and obstacles at random, held against a record of what succeeded."""

import itertools
import random
import signal

import pytest
from robot_stack import FAR_AWAY, IN_CHEST, NAMES_THE_HEAD, Stack, humanoid
from ros_network import POSE, QUERY, STATE, stamped_pose
from small_models import saved

NODES = STATE, QUERY, POSE
NAMES = "a", "b", "c", "d"


class Trial:
    """`depth` and `file` stand for the model that should run, and `bodies` says which are in the chest."""

    def __init__(self, ros, seed):
        self.ros, self.random = ros, random.Random(seed)
        self.stack = Stack(ros, NODES, collision_rules=NAMES_THE_HEAD)
        self.depth, self.file, self.bodies = 0.08, self.stack.file, {}
        self._depths = (number / 1000 for number in itertools.count(81))
        for node in NODES:
            self.wait_until_joined(node)

    def wait_until_joined(self, node):
        """A node holds a copy of the world only once it has heard it, which its diagnostics show."""
        revision = self.stack.report(
            QUERY, lambda found: found["message"] == "ok" and found["world_revision"] != "0"
        )["world_revision"]
        self.stack.report(node, lambda found: (found["message"], found["world_revision"]) == ("ok", revision))

    def write(self, name):
        """Writes a model that is good, broken, or of no use to the server. Only a good one has a depth."""
        depth, kind = next(self._depths), self.random.choice(["good", "good", "good", "broken", "headless"])
        text = "links: [" if kind == "broken" else humanoid(depth, "SKULL" if kind == "headless" else "HEAD")
        return saved(self.ros.folder, name, text), depth if kind == "good" else None

    def reloads(self, count=1):
        """Asks different nodes at once, and changes obstacles meanwhile."""
        offers = [self.write(name) for name in self.random.sample(["robot.body", "x.body", "y.body"], count)]
        asked = [
            self.ros.ask(
                f"{node}/reload_model", model_file="" if count == 1 and file == self.file else str(file)
            )
            for node, (file, _) in zip(self.random.sample(NODES, count), offers, strict=True)
        ]
        self.obstacles()
        replies = [self.ros.wait(answer.result) for answer in asked]
        assert [reply.success for reply in replies] == [depth is not None for _, depth in offers], replies
        if good := {depth: file for file, depth in offers if depth}:
            self.depth = self.stack.depth_in_queries()
            self.file = good[self.depth]

    def reloads_at_once(self):
        self.reloads(self.random.choice([2, 3]))

    def set_parameter(self):
        file, depth = self.write("z.body")
        result = self.ros.set_parameter(self.random.choice(NODES), "model_file", str(file))
        assert result.successful == (depth is not None), result.reason
        if depth:
            self.depth, self.file = depth, file

    def restart(self):
        """The files change first, and a change of the world is the last thing that the old server answers."""
        self.write(self.file.name)
        self.write(self.stack.file.name)
        self.obstacles()
        node = self.random.choice([STATE, QUERY, QUERY, POSE])
        self.stack.restart(node, self.random.choice([signal.SIGTERM, signal.SIGKILL]))
        if node == QUERY:
            self.check()
        self.wait_until_joined(node)

    def obstacles(self):
        for _ in range(self.random.randint(1, 6)):
            name, inside = self.random.choice(NAMES), self.random.random() < 0.6
            service = self.random.choice(["add_body", "move_body", "move_body", "remove_body"])
            fields = {"model_file": str(self.stack.cube)} if service == "add_body" else {}
            if service != "remove_body":
                fields["pose"] = stamped_pose(IN_CHEST if inside else FAR_AWAY)
            reply = self.ros.call(service, name=name, **fields)
            assert reply.success == (service == "add_body" or name in self.bodies), reply.message
            if reply.success:
                self.bodies[name] = inside
                if service == "remove_body":
                    del self.bodies[name]

    def check(self):
        assert self.stack.bodies_in_chest() == {name for name, inside in self.bodies.items() if inside}
        assert self.stack.bodies() == set(self.bodies)
        self.stack.assert_depth(self.depth)
        assert {self.ros.text_parameter(node, "model_file") for node in NODES} == {str(self.file)}


@pytest.mark.parametrize("seed", [1, 2])
def test_the_nodes_hold_to_what_was_acknowledged(ros, seed):
    trial = Trial(ros, seed)
    steps = [trial.reloads, trial.reloads_at_once, trial.set_parameter, trial.restart, trial.obstacles] * 4
    trial.random.shuffle(steps)
    for step in steps:
        print(step.__name__)
        step()
        trial.check()
