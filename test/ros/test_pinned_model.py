"""A pinned model loads as it was read, and its identity follows its content."""

import dataclasses
import os
import pickle

import pytest
from small_models import ARM, GRIPPER, saved

from body_tools import InputError
from body_tools.ros.node.model_source import ModelSource


def pin_sidecar(folder, model):
    folder.mkdir()
    saved(folder, "arm.body", model)
    return ModelSource(str(saved(folder, "robot.yaml", "model_file: arm.body\n"))).pin()


def test_the_identity_follows_included_files_but_not_paths(tmp_path):
    first, moved = pin_sidecar(tmp_path / "a", ARM), pin_sidecar(tmp_path / "b", ARM)
    assert first.id == moved.id != pin_sidecar(tmp_path / "c", ARM.replace("0.25", "0.3")).id
    assert ModelSource("", GRIPPER).pin().id == ModelSource(str(saved(tmp_path, "g.urdf", GRIPPER))).pin().id


def test_a_copy_loads_after_every_file_has_gone(tmp_path):
    # A name that is not UTF-8 could not travel as text in a message.
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    copy = pickle.loads(pickle.dumps(pin_sidecar(folder, ARM)))
    for file in folder.iterdir():
        file.unlink()
    assert copy.body.link("TOOL").T_parent_link[0, 3] == 0.25


def test_xacro_is_not_expanded_again(tmp_path):
    pytest.importorskip("xacro")
    file = saved(tmp_path, "gripper.xacro", GRIPPER)
    copy = dataclasses.replace(ModelSource(str(file)).pin())
    file.write_text("<robot")
    assert copy.body.name == "gripper"


def test_the_source_reads_the_same_file_afresh_from_any_working_directory(tmp_path, monkeypatch):
    file = saved(tmp_path, "arm.body", ARM)
    monkeypatch.chdir(tmp_path)
    pinned = ModelSource("arm.body").pin()
    monkeypatch.chdir(tmp_path.parent)
    file.write_text(ARM.replace("Arm", "Crane"))
    assert pinned.source.pin().body.name == "Crane"


def test_a_damaged_copy_is_a_clear_error():
    with pytest.raises(InputError, match="damaged"):
        _ = dataclasses.replace(ModelSource("", GRIPPER).pin(), files=b"noise").body
