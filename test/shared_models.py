"""The reference models in ../shared, read in place, and Choreonoid's results for them."""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

PROJECT = Path(__file__).resolve().parents[1]
SHARED = PROJECT.parent / "shared"
SR1 = "reference/models/SR1/SR1.body"

_WHY_SKIPPED = f"the reference models are not at {SHARED}"


def shared(relative):
    """The path of a file under ../shared. Skips the test where that folder is absent."""
    if not (SHARED / "reference").is_dir():
        pytest.skip(_WHY_SKIPPED)
    return SHARED / relative


def expected(relative):
    """What Choreonoid makes of the model at `relative`."""
    collection, _, model = relative.partition("/")
    return json.loads(shared(f"{collection}/expected/{model}.json").read_text())


def every_model():
    """Each input that has an expected file, for `parametrize`."""
    found = [
        f"{collection}/{path.relative_to(SHARED / collection / 'expected').with_suffix('')}"
        for collection in ("reference", "field-models")
        for path in sorted((SHARED / collection / "expected").rglob("*.json"))
    ]
    return found or [pytest.param("absent", marks=pytest.mark.skip(reason=_WHY_SKIPPED))]


def pose_of(body, q_by_link):
    """An expected file's `q`, which goes by link name, as a pose."""
    return body.configuration({body.link(name).joint_name: value for name, value in q_by_link.items()})


def matrix_of(position, quaternion):
    T = np.eye(4)
    T[:3, :3] = Rotation.from_quat(quaternion).as_matrix()
    T[:3, 3] = position
    return T
