"""The time of `init`, against that of loading the same robot with its meshes.

Both start from the files, and nothing is kept from one round to the next. `init` includes writing the sidecar
and loading it. It may take 10 times as long as the load, or 10 s if that is more.
"""

import tempfile
from pathlib import Path

import numpy as np

import body_tools
from benchmarks.models import G1, example_robot, reference
from benchmarks.timing import interleave, print_target, print_times
from body_tools.geometry.shapes import load_shapes
from body_tools.onboarding import propose_sidecar

EXAMPLE_ROBOTS = ("talos_full_v2.urdf", "romeo.urdf", "go2.urdf", "alex_psyonic_hands.urdf")
MAKERS = {"G1": G1, "H2": "humanoids/h2/H2.urdf", "T1": "humanoids/t1/T1_serial.urdf"}


def load_with_meshes(path):
    for link in body_tools.load(path).links:
        load_shapes([*link.visual_shapes, *link.collision_shapes])


def main():
    makers = [model.path for label, file in MAKERS.items() if (model := reference(label, file))]
    with tempfile.TemporaryDirectory() as folder:
        contestants = {
            "init": lambda path: propose_sidecar(path).write(Path(folder, "robot.yaml"), force=True),
            "load, with meshes": load_with_meshes,
        }
        for path in (*makers, *map(example_robot, EXAMPLE_ROBOTS)):
            times = interleave(contestants, [path], rounds=3)
            print_times(path.name, times)
            init, load = map(np.median, times.values())
            print(f"       init over load: {init / load:.3g}")
            print_target("time, over 10 loads or 10 s", init / max(10 * load, 10), at_most=1)


if __name__ == "__main__":
    main()
