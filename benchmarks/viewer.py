"""What a drag costs the viewer's server on G1, against one step of mink with collision avoidance.

The left wrist is dragged along its path in the motion of `contacts`, toward the chest and back, with the same
pairs. The drag takes 4 s of the page's time, with an event every 50 ms, as a browser sends them. An event is
all that one move of the handle causes: IK or a tracking step, the colliding and the nearest pair, the support
and its margin, and making and encoding every message for one tab. The status text follows in every fourth or
fifth event, so the mean is what counts. The sliders follow only when a drag pauses, as this one never does.
mink follows the same path in its own 400 steps. Times are the thread's CPU time; the contestants take turns.

The time to appear is from the file to a server that has the whole page ready to send, after the imports.
"""

import time
from dataclasses import replace
from functools import partial

import mink
import msgspec
import numpy as np

import body_tools
from benchmarks.collision import MuJoCo
from benchmarks.contacts import CLEARANCE, DT, MARGIN, STEPS, UNITREE_ENDS, sensible_checker, standing_pose
from benchmarks.models import g1
from benchmarks.timing import duration, interleave, print_target, print_times
from body_tools.geometry.transforms import transform
from body_tools.model.additional import Foot
from body_tools.viewer.page import Page
from body_tools.viewer.server import PrivateServer
from body_tools.viewer.session import Session

FEET, WRIST = UNITREE_ENDS[:2], UNITREE_ENDS[2]
EVENT_PERIOD, STEPS_AN_EVENT = 0.05, 5


def load_standing(path):
    """G1 with what its sidecar would add: feet, a preset for the wrist and a standard pose."""
    body, sole = body_tools.load(path), np.array([0.035, 0, -0.035])
    additional = replace(
        body.additional,
        standard_pose={
            joint.name: value for joint, value in zip(body.joints, standing_pose(body), strict=True)
        },
        feet=tuple(Foot(link, sole, sole) for link in FEET),
        ik_presets={WRIST: ("torso_link",)},
    )
    return body_tools.Body(body.name, body.links, additional=additional, path=body.path)


def shift(step):
    phase = 2 * np.pi * step / STEPS
    s = (1 - np.cos(phase)) / 2
    return np.array([0.08 * s, -0.22 * s, 0.05 * s + 0.1 * np.sin(phase)])


class Drag:
    """A page whose wrist is being dragged. `sent` has the messages of each event."""

    def __init__(self, server, checker, whole_body):
        self.session, self.now, self.sent = Session(checker), 0.0, []
        self.page, self.buffer = Page(server, self.session), server._websock_server._broadcast_buffer
        self.session.whole_body = whole_body
        self.session.select(WRIST)
        self.start = self.session.selected_pose()[:3, 3]
        self.page.tick(0.0)
        self.session.grab(transform(self.start))

    def __call__(self, step):
        first, self.now = self.buffer.message_counter, self.now + EVENT_PERIOD
        self.page.submit(
            partial(self.page.scene._drag, "update", self.start + shift(STEPS_AN_EVENT * step), np.eye(4)[0])
        )
        self.page.tick(self.now)
        messages = list(
            filter(None, map(self.buffer.message_from_id.get, range(first, self.buffer.message_counter)))
        )
        msgspec.msgpack.encode([message.as_serializable_dict([]) for message in messages])
        self.sent.append(messages)


def mink_step(body, checker):
    peer = MuJoCo(body, checker.pairs, MARGIN, floating=True)
    qpos = np.concatenate((peer.model.qpos0[:7], body.standard_pose[peer.order]))
    configuration = mink.Configuration(peer.model, qpos)
    wrist = mink.FrameTask(WRIST, "body", 100, 5)
    tasks = [wrist, *(mink.FrameTask(foot, "body", 200, 100) for foot in FEET)]
    tasks += [mink.ComTask(200), mink.PostureTask(peer.model, 1)]
    for task in tasks:
        task.set_target_from_configuration(configuration)
    speeds = {peer.model.joint(index).name: 2.0 for index in range(1, peer.model.njnt)}
    pairs = [([first], [second]) for first, second in peer.geom_pairs]
    limits = [mink.ConfigurationLimit(peer.model), mink.VelocityLimit(peer.model, speeds)]
    limits.append(mink.CollisionAvoidanceLimit(peer.model, pairs, 0.85, CLEARANCE, MARGIN))
    start = wrist.transform_target_to_world

    def step(index):
        wrist.set_target(mink.SE3.from_translation(shift(index)) @ start)
        configuration.integrate_inplace(
            mink.solve_ik(configuration, tasks, DT, "daqp", 1e-3, limits=limits), DT
        )

    return step


def main():
    model = g1()
    start, cpu = time.perf_counter(), time.process_time()
    servers = [PrivateServer("127.0.0.1", 0)]
    Page(servers[0], Session(body_tools.CollisionChecker(load_standing(model.path))))
    took, cpu = time.perf_counter() - start, time.process_time() - cpu
    messages = servers[0]._websock_server._broadcast_buffer.message_from_id.values()
    size = sum(len(getattr(getattr(message, "props", None), "glb_data", b"")) for message in messages)
    print(f"{model.label} appears in {duration(took)} ({duration(cpu)} of CPU time), as {size / 1e6:.1f} MB")

    body = load_standing(model.path)
    checker = sensible_checker(body, body.standard_pose).prepare()
    servers.append(PrivateServer("127.0.0.1", 0))
    drags = {
        "viewer, preset IK": Drag(servers[0], checker, False),
        "viewer, whole body": Drag(servers[1], checker, True),
    }
    times = interleave(
        {**drags, "mink, with avoidance": mink_step(body, checker)}, range(STEPS), 3, time.thread_time
    )
    print_times(f"{model.label}, {len(checker.pairs)} pairs: one drag event", times)
    for name, drag in drags.items():
        assert not drag.session.notice, drag.session.notice
        ratio = times[name].mean() / times["mink, with avoidance"].mean()
        print_target(f"{name}, mean over mink's", ratio, at_most=1)
        moved = [sum(getattr(each, "name", "").startswith("/robot") for each in event) for event in drag.sent]
        everything = np.mean([len(event) for event in drag.sent])
        print(
            f"       {everything:.0f} messages an event, {np.mean(moved):.0f} for the {len(body.links)} links"
        )
    for server in servers:
        server.stop()


if __name__ == "__main__":
    main()
