"""The reference models in ../shared, read in place, and Choreonoid's results for them.

A test reaches that folder only through `shared`, and only if it has the mark `reference`. conftest.py gives
the mark to each test that calls `shared` or `expected` itself, or has such a path as a parameter.
"""

import json
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

PROJECT = Path(__file__).resolve().parents[1]
SR1 = "reference/models/SR1/SR1.body"
# The one parameter that stands for all of `every_model` where the folder is absent.
EVERY_MODEL = "reference/*"

# Where body_tools differs on purpose. test_differences.py holds what it does instead.
LOADS_ONLY_HERE = {"reference/cases/error_unknown_node.body", "reference/cases/resource_missing.body"}
REFUSED_ONLY_HERE = {"reference/cases/sub_body_unloadable.body"}
MESHES_ARE_MISSING = {
    "field-models/jaxon/src/jsk_choreonoid/share/model/JAXON_RED_WITH_BUSH/jaxon_red.yaml",
    "field-models/jaxon/src/rtmros_choreonoid/jvrc_models/JAXON_JVRC/JAXON_JVRCmain_hrpsys_bush.wrl",
}

_FOLDER = PROJECT.parent / "shared"
_PRESENT = (_FOLDER / "reference").is_dir()
_allowed = True


@contextmanager
def access(allowed):
    """Sets whether `shared` may be called within the block."""
    global _allowed
    before, _allowed = _allowed, allowed
    try:
        yield
    finally:
        _allowed = before


def is_shared(value):
    """Whether a test's parameter is a path in ../shared."""
    return isinstance(value, str) and value.startswith(("reference/", "field-models/", "humanoids/"))


def shared(relative):
    """The path of a file under ../shared. Skips the test where that folder is absent."""
    if not _allowed:
        pytest.fail(f"this test reads ../shared/{relative}, so it needs the mark `reference`")
    if not _PRESENT:
        pytest.skip(f"the reference models and Choreonoid's results for them are not at {_FOLDER}")
    return _FOLDER / relative


def expected(relative):
    """What Choreonoid makes of the model at `relative`."""
    collection, _, model = relative.partition("/")
    return json.loads(shared(f"{collection}/expected/{model}.json").read_text())


def every_model(where=lambda model: True):
    """Each input that has an expected file and for which `where` holds, for `parametrize`."""
    if not _PRESENT:
        return [EVERY_MODEL]
    found = [
        f"{collection}/{path.relative_to(_FOLDER / collection / 'expected').with_suffix('')}"
        for collection in ("reference", "field-models")
        for path in sorted((_FOLDER / collection / "expected").rglob("*.json"))
    ]
    return list(filter(where, found))


def must_load(model):
    """Whether the model is sound. Our own readers are not asked, since a broken one would excuse itself."""
    return model not in REFUSED_ONLY_HERE and (model in LOADS_ONLY_HERE or expected(model)["loaded"])


def pose_of(body, q_by_link):
    """An expected file's `q`, which goes by link name, as a pose."""
    return body.configuration({body.link(name).joint_name: value for name, value in q_by_link.items()})


def matrix_of(position, quaternion):
    T = np.eye(4)
    T[:3, :3] = Rotation.from_quat(quaternion).as_matrix()
    T[:3, 3] = position
    return T
