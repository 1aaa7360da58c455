"""The models that the benchmarks run on: a reference model in ../shared, or else a stand-in for it.

Figures on a stand-in are not comparable with those in docs/benchmarks.md, so each row names its model.
"""

from functools import cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import SHARED, SR1
from body_tools import DEMO_MODEL

G1 = "humanoids/g1/g1_29dof_rev_1_0.urdf"
HRP4C = "reference/models/HRP4C/HRP4C.body"
HRP4C_VRML = "field-models/hrp4c/HRP4Cmain.wrl"


class Model(NamedTuple):
    label: str
    path: Path

    @property
    def is_reference(self):
        return self.path.is_relative_to(SHARED)


DEMO = Model("Mannequin", DEMO_MODEL)


@cache
def example_robot(name):
    """The path of the file in example-robot-data that has this name, or whose path ends so."""
    for file in metadata.files("example-robot-data"):
        if f"/{file}".endswith(f"/{name}"):
            return Path(file.locate()).resolve()
    raise FileNotFoundError(f"example-robot-data has no {name}")


def reference(label, relative):
    """The model at this path in ../shared, or None where it is absent."""
    return Model(label, SHARED / relative) if (SHARED / relative).exists() else None


def print_skipped(what, relative):
    print(f"  skipped: {what}, since {SHARED / relative} is absent")


def example_g1():
    return Model("G1 (example-robot-data)", example_robot("g1_29dof_rev_1_0.urdf"))


def example_talos():
    return Model("Talos (example-robot-data)", example_robot("talos_reduced.urdf"))


def sr1_or_demo():
    """A humanoid in a Body file, with feet, whose collision shapes are primitives."""
    return reference("SR1", SR1) or DEMO


def g1():
    """A humanoid in a URDF, with 29 joints."""
    return reference("G1", G1) or example_g1()
