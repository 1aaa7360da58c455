"""Both nodes at 1 kHz with bad messages, queries and reloads: `python -m benchmarks.soak [MINUTES]`.

The run takes 20 minutes by default, after one of warming up, in which every path is first taken. Growth is
in allocated memory from then to the end. The resident size could hide it: the kernel drops idle code.
"""

import math
import multiprocessing
import random
import sys
import time

import rclpy
from body_tools_msgs import srv
from rclpy.serialization import serialize_message
from sensor_msgs.msg import JointState

from benchmarks import rig
from benchmarks.timing import print_target

PROGRAMS = "body_state_publisher", "body_query_server"
WARM_UP = 60
RELOAD_PERIOD = 10
ALLOCATED = "RssAnon", "RssShmem", "VmSwap"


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


def pester(stop, rounds, reloads):
    """In a process of its own, so that the driver keeps its rate."""
    rclpy.init(args=[])
    rng, requests = random.Random(0), rig.typical_requests()
    publisher = rclpy.create_node("bad_driver").create_publisher(JointState, "joint_states", 10)
    callers = {name: rig.Caller(name, kind) for name, (kind, _) in requests.items()}
    reload, last_reload = rig.Caller("reload_model", srv.ReloadModel), time.monotonic()
    while not stop.wait(0.02):
        publisher.publish(bad_state(rng))
        name = rng.choice(list(requests))
        callers[name](requests[name][1])
        assert not callers["solve_ik"](srv.SolveIK.Request(link=f"link_{rng.random()}")).success
        rules = f"[{{disabled_link_chain_level: {rng.randrange(1, 40)}}}]"
        callers["check_collisions"](srv.CheckCollisions.Request(extra_rules=rules, margin=0.05))
        rounds.value += 1
        if time.monotonic() - last_reload > RELOAD_PERIOD:
            assert not reload(srv.ReloadModel.Request(model_file="/no/such.body")).success
            assert reload(srv.ReloadModel.Request(model_file=str(rig.MODEL.path))).success
            reloads.value += 1
            last_reload = time.monotonic()


def main():
    minutes = int(sys.argv[1]) if sys.argv[1:] else 20
    print(f"{rig.MODEL.label} for {minutes} minutes")
    rig.join_private_domain()
    driver, spawn = rig.Driver(), multiprocessing.get_context("spawn")
    rig.make_this_process_real_time()
    stop, rounds, reloads = spawn.Event(), spawn.Value("i"), spawn.Value("i")
    client, delivered = spawn.Process(target=pester, args=(stop, rounds, reloads), daemon=True), 0
    with rig.our_nodes(*PROGRAMS, monitor_rate=20.0) as nodes:
        driver.wait_for_tf()
        client.start()
        driver.stream(WARM_UP)
        first = sizes = [rig.megabytes(node, ALLOCATED) for node in nodes]
        began = time.monotonic()
        for minute in range(1, minutes + 1):
            delivered += len(driver.stream(60)[0])
            if not client.is_alive() or any(node.poll() is not None for node in nodes):
                sys.exit(f"error: a node or the client was lost in minute {minute}")
            sizes = [rig.megabytes(node, ALLOCATED) for node in nodes]
            print(f"  minute {minute:>2}: {sizes[0]:.1f} and {sizes[1]:.1f} MB", flush=True)
        sent, seconds = minutes * 60 * rig.RATE, time.monotonic() - began
        stop.set()
        client.join()
    print(f"  {delivered} of {sent} joint states delivered, at {sent / seconds:.0f} Hz")
    print(f"  {rounds.value} bad messages, {3 * rounds.value} queries, {reloads.value} reloads")
    for program, before, after in zip(PROGRAMS, first, sizes, strict=True):
        print_target(f"{program}'s growth in MB", after - before, at_most=5)


if __name__ == "__main__":
    main()
