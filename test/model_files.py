"""Finds a model by the name that a test's parameter gives it.

A name is "demo", "own/FILE" for a model written for the tests, "example/FILE" for a robot in
example-robot-data, or a path in ../shared.
"""

import atexit
import shutil
import tempfile
from functools import cache
from importlib import metadata
from pathlib import Path

import pytest
from format_samples import MODELS, write_samples
from shared_models import is_shared, shared
from small_models import ARM, GRIPPER, QUADRUPED

import body_tools
from benchmarks.models import example_robot

# A sidecar gives G1 what a URDF has no place for. Its joint ids follow the file: the legs come first.
G1 = "own/g1.yaml"
G1_URDF = "example/g1_29dof_rev_1_0.urdf"
_G1_SIDECAR = f"""\
standard_pose: {[-20, 0, 0, 40, -20, 0] * 2 + [0, 0, 0] + [10, 15, 0, 40, 0, 0, 0, 10, -15, 0, 40, 0, 0, 0]}
link_group:
  - name: KNEES
    links:
      - {{ name: LEFT, links: [ left_knee_link ] }}
      - {{ name: RIGHT, links: [ right_knee_link ] }}
foot_links:
  - {{ link: left_ankle_roll_link, sole_center: [ 0.035, 0, -0.035 ] }}
  - {{ link: right_ankle_roll_link, sole_center: [ 0.035, 0, -0.035 ] }}
default_ik_setup:
  pelvis: [ left_ankle_roll_link, right_ankle_roll_link ]
"""

_SAMPLER = Path(__file__).parent / "export/data/source/sampler.body"
_TEXTS = {"slider.body": ARM, "gripper.urdf": GRIPPER, "quadruped.body": QUADRUPED}

# Between them: every format, every kind of joint, device and shape, mimic joints, and two or four feet.
OWN_MODELS = ("demo", *(f"own/{name}" for name in (_SAMPLER.name, *MODELS, *_TEXTS)))
# Real robots with meshes: two humanoids, an arm with a mimic joint, and a quadruped.
EXAMPLE_MODELS = (G1, "example/talos_reduced.urdf", "example/panda.urdf", "example/solo12.urdf")


@cache
def _own_folder():
    folder = write_samples(Path(tempfile.mkdtemp(prefix="body_tools_models_")))
    atexit.register(shutil.rmtree, folder)
    for name, text in _TEXTS.items():
        (folder / name).write_text(text)
    return folder


def model_path(name):
    """The model's file. Skips the test where the folder or the package that holds it is absent."""
    if is_shared(name):
        return shared(name)
    if name == "demo":
        return body_tools.DEMO_MODEL
    source, _, file = name.partition("/")
    if source == "example":
        try:
            return example_robot(file)
        except metadata.PackageNotFoundError:
            pytest.skip("example-robot-data is not installed")
    if name == G1:
        (_own_folder() / file).write_text(f'model_file: "{model_path(G1_URDF)}"\n{_G1_SIDECAR}')
    return _SAMPLER if file == _SAMPLER.name else _own_folder() / file


_load = cache(body_tools.load)


def load_model(name):
    """The model's body, which is loaded once."""
    return _load(model_path(name))
