"""The joint states of SR1, or else the demo model, to TF at 1 kHz for 30 s, beside a plain rclpy publisher.

Ours runs at its defaults, so it also checks each message and publishes center_of_mass and base_footprint.
CPU time is the whole process's, for each message that it delivered. The run with queries is held to the
plain publisher's figures without any.

The driver, which also hears TF, gets real-time priority where that is allowed, as on a robot. Otherwise its
own wait for a core counts as the publisher's delay. Both publishers and the queries run at normal priority.
"""

import time
from contextlib import nullcontext
from typing import NamedTuple

import numpy as np
import rclpy

from benchmarks import rig
from benchmarks.timing import duration, print_target

SECONDS = 30
STATE, QUERY = "body_state_publisher", "body_query_server"


class Figures(NamedTuple):
    cpu: float
    delivered: float
    tail: float


def measure(title, driver, process, server=None, load=None):
    with load or nullcontext():
        driver.stream(5)
        watched = [process, server] if server else [process]
        before = np.array([rig.cpu_seconds(each) for each in watched])
        delays, sent = driver.stream(SECONDS)
        cpu = [rig.cpu_seconds(each) for each in watched] - before
    median, tail = np.percentile(delays, [50, 99])
    print(
        f"  {title:<26} {duration(cpu[0] / len(delays)):>10} {len(delays):>7}/{sent} {duration(median):>10}"
        f" {duration(tail):>10} {rig.megabytes(process):>5.0f} MB"
    )
    if server:
        print(f"    the query server: {cpu[1] / SECONDS:.0%} of a core, {rig.megabytes(server):.0f} MB")
    return Figures(cpu[0] / len(delays), len(delays) / sent, tail)


def time_to_first_tf(start):
    """Each start is in a new domain: DDS is slow to find a process on ports that another just gave up."""
    times = []
    for _ in range(5):
        rig.join_private_domain()
        driver, began = rig.Driver(), time.monotonic()
        with start():
            driver.wait_for_tf()
            times.append(time.monotonic() - began)
        rclpy.shutdown()
    return f"{duration(np.median(times))} (from {duration(min(times))} to {duration(max(times))})"


def main():
    def plain_node():
        return rig.python_process("benchmarks.plain_nodes", "state_publisher", rig.MODEL.path)

    print(f"Joint states of {rig.MODEL.label} to TF")
    print(f"  first TF: body_tools {time_to_first_tf(lambda: rig.our_nodes(STATE))}", end="")
    print(f", plain rclpy {time_to_first_tf(plain_node)}")
    rig.join_private_domain()
    driver = rig.Driver()
    rig.make_this_process_real_time()
    print(f"  {'':26} {'CPU each':>10} {'delivered':>13} {'median':>10} {'p99 delay':>10} {'memory':>8}")
    with plain_node() as process:
        driver.wait_for_tf()
        plain = measure("plain rclpy", driver, process)
    with rig.our_nodes(STATE, QUERY) as nodes:
        driver.wait_for_tf()
        idle = measure("body_tools", driver, *nodes)
        busy = measure(
            "body_tools, with queries", driver, *nodes, rig.python_process("benchmarks.rig", "query")
        )
    for when, ours in (("", idle), (" with queries", busy)):
        print_target(f"share delivered{when}", ours.delivered, at_least=1)
        print_target(f"CPU time{when}, as a share of plain rclpy's", ours.cpu / plain.cpu, at_most=0.2)
        print_target(f"p99 delay{when}, as a share of plain rclpy's", ours.tail / plain.tail, at_most=0.2)


if __name__ == "__main__":
    main()
