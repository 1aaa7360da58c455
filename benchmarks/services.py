"""Service round trips on SR1, or else the demo model, while joint states stream at 1 kHz.

The peer is a plain rclpy service of the same type that returns our own reply, ready made.
"""

import pickle
import tempfile
import time

import numpy as np

from benchmarks import rig
from benchmarks.timing import interleave, print_target, print_times

OURS, PEER = "body_tools", "ready-made reply"


def main():
    print(f"Services on {rig.MODEL.label}")
    rig.join_private_domain()
    requests = rig.typical_requests()
    with (
        rig.our_nodes("body_query_server", require_measured_state=True),
        rig.python_process("benchmarks.rig", "drive"),
        tempfile.NamedTemporaryFile() as file,
    ):
        ours = {name: rig.Caller(name, kind) for name, (kind, _) in requests.items()}
        time.sleep(3)
        replies = {name: (kind, ours[name](request)) for name, (kind, request) in requests.items()}
        assert all(reply.success for _, reply in replies.values()), replies
        pickle.dump(replies, file)
        file.flush()
        with rig.python_process("benchmarks.plain_nodes", "ready_made_server", file.name):
            for name, (kind, request) in requests.items():
                contestants = {OURS: ours[name], PEER: rig.Caller(f"ready_made/{name}", kind)}
                times = interleave(contestants, [request] * 50, rounds=20)
                print_times(name, times)
                ratio = np.median(times[OURS]) / np.median(times[PEER])
                print_target(f"{name}, times the ready-made reply's round trip", ratio, at_most=1.25)


if __name__ == "__main__":
    main()
