"""Both nodes at 1 kHz with bad messages, queries and reloads: `python -m benchmarks.soak [MINUTES]`.

The run takes 20 minutes by default, after one of warming up, in which every path is first taken. Growth is
in resident memory from then to the end.
"""

import math
import random
import sys
import threading
import time

from body_tools_msgs import srv
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState

from benchmarks import rig
from benchmarks.timing import SR1, print_target, shared

PROGRAMS = "body_state_publisher", "body_query_server"
WARM_UP = 60
RELOAD_PERIOD = 10


def bad_state(rng):
    state = rng.choice(
        [
            JointState(name=["CHEST"], position=[math.nan]),
            JointState(name=[f"unknown_{rng.random()}"], position=[0.0]),
            JointState(name=["CHEST", "WAIST_P"], position=[0.0]),
            JointState(name=["CHEST"]),
            JointState(name=["CHEST"], position=[1e9]),
        ]
    )
    message = serialize_message(state)
    return message if rng.random() < 0.8 else message[: rng.randrange(8, len(message), 4)]


def pester(driver, stop, counts):
    rng, requests = random.Random(0), rig.typical_requests()
    callers = {name: rig.Caller(name, kind) for name, (kind, _) in requests.items()}
    reload, last_reload = rig.Caller("reload_model", srv.ReloadModel), time.monotonic()
    while not stop.wait(0.02):
        driver.publisher.publish(bad_state(rng))
        name = rng.choice(list(requests))
        callers[name](requests[name][1])
        assert not callers["solve_ik"](srv.SolveIK.Request(link=f"link_{rng.random()}")).success
        rules = f"[{{disabled_link_chain_level: {rng.randrange(1, 40)}}}]"
        callers["check_collisions"](srv.CheckCollisions.Request(extra_rules=rules, margin=0.05))
        counts["bad messages"] += 1
        counts["queries"] += 3
        if time.monotonic() - last_reload > RELOAD_PERIOD:
            assert not reload(srv.ReloadModel.Request(model_file="/no/such.body")).success
            assert reload(srv.ReloadModel.Request(model_file=str(shared(SR1)))).success
            counts["reloads"] += 1
            last_reload = time.monotonic()


def main():
    minutes = int(sys.argv[1]) if sys.argv[1:] else 20
    rig.join_private_domain()
    driver, stop = rig.Driver(), threading.Event()
    counts = dict.fromkeys(["joint states", "delivered", "bad messages", "queries", "reloads"], 0)
    with rig.our_nodes(*PROGRAMS, monitor_rate=20.0) as nodes:
        driver.wait_for_tf()
        client = threading.Thread(target=pester, args=(driver, stop, counts), daemon=True)
        client.start()
        driver.stream(WARM_UP)
        first = sizes = [rig.resident_megabytes(node) for node in nodes]
        for minute in range(1, minutes + 1):
            delays, sent = driver.stream(60)
            if not client.is_alive() or any(node.poll() is not None for node in nodes):
                sys.exit(f"error: a node or the client was lost in minute {minute}")
            counts["joint states"] += sent
            counts["delivered"] += len(delays)
            sizes = [rig.resident_megabytes(node) for node in nodes]
            print(f"  minute {minute:>2}: {sizes[0]:.1f} and {sizes[1]:.1f} MB", flush=True)
        stop.set()
        client.join()
    print("  " + ", ".join(f"{count} {what}" for what, count in counts.items()))
    for program, before, after in zip(PROGRAMS, first, sizes, strict=True):
        print_target(f"{program}'s growth in MB", after - before, at_most=5)


if __name__ == "__main__":
    main()
