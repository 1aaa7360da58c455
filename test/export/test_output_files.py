"""Where an export writes, and what a failed one leaves."""

import errno
import json
import os
import shutil

import pytest
from export_checks import SAMPLER, assert_same_body, files_in, mesh_uris

import body_tools
from body_tools.cli.main import main
from body_tools.errors import BodyToolsError, InputError
from body_tools.formats.export import EXPORT_FORMATS, export


@pytest.fixture(scope="module")
def sampler():
    return body_tools.load(SAMPLER)


def fail_at_write(monkeypatch, number, error):
    writes = iter(range(1000))

    def fsync(descriptor):
        if next(writes) == number:
            raise error

    monkeypatch.setattr(os, "fsync", fsync)


@pytest.mark.parametrize("format", EXPORT_FORMATS)
@pytest.mark.parametrize("into", ["robot", "robot/new/folder"])
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "disk full"), KeyboardInterrupt(), MemoryError()])
def test_a_failure_at_any_write_leaves_earlier_files(sampler, format, into, error, tmp_path, monkeypatch):
    export(body_tools.load(body_tools.DEMO_MODEL), format, tmp_path / "robot" / f"r.{format}")
    count = len(export(sampler, format, tmp_path / "trial").files)
    before = files_in(tmp_path)
    for number in range(count):
        fail_at_write(monkeypatch, number, error)
        with pytest.raises(BodyToolsError if isinstance(error, OSError) else type(error)):
            export(sampler, format, tmp_path / into / f"r.{format}")
        assert files_in(tmp_path) == before


def test_a_file_in_the_place_of_the_mesh_folder_is_an_error(sampler, tmp_path):
    for name in ("meshes", "r.urdf"):
        (tmp_path / name).write_text("mine")
    before = files_in(tmp_path)
    with pytest.raises(BodyToolsError, match=r"cannot write .*meshes"):
        export(sampler, "urdf", tmp_path / "r.urdf")
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("format", EXPORT_FORMATS)
def test_the_result_lists_every_file_and_a_second_export_is_the_same(sampler, format, tmp_path):
    result = export(sampler, format, tmp_path)
    assert result.path == result.files[0] == tmp_path / f"Sampler.{format}"
    assert set(result.files) == {path for path in tmp_path.rglob("*") if path.is_file()}
    before = files_in(tmp_path)
    assert export(body_tools.load(SAMPLER), format, tmp_path) == result
    assert files_in(tmp_path) == before


@pytest.mark.parametrize("format", ["urdf", "body"])
def test_an_edited_mesh_is_neither_replaced_nor_used(sampler, format, tmp_path):
    first = export(sampler, format, tmp_path)
    for path in first.files[1:]:
        path.write_text("edited")
    second = export(sampler, format, tmp_path)
    assert all(path.read_text() == "edited" for path in first.files[1:])
    assert not set(first.files[1:]) & set(second.files)
    assert not body_tools.render(body_tools.load(second.path), size=(8, 8)).warnings


def test_the_folder_can_move_and_needs_nothing_of_the_source(sampler, tmp_path):
    shutil.copytree(SAMPLER.parent, tmp_path / "source")
    for format in ("urdf", "body"):
        export(body_tools.load(tmp_path / "source" / SAMPLER.name), format, tmp_path / "out")
    shutil.rmtree(tmp_path / "source")
    moved = (tmp_path / "out").rename(tmp_path / "new 場所")
    assert_same_body(body_tools.load(moved / "Sampler.body"), sampler)
    assert not body_tools.render(body_tools.load(moved / "Sampler.urdf"), size=(8, 8)).warnings


def test_the_models_own_files_are_not_overwritten(tmp_path):
    model = shutil.copytree(SAMPLER.parent, tmp_path / "source") / SAMPLER.name
    (tmp_path / "alias.body").symlink_to(model)
    (tmp_path / "sidecar.yaml").write_text("model_file: source/sampler.body")
    before = files_in(tmp_path)
    for source, target in [(model, model), (model, "alias.body"), ("sidecar.yaml", model)]:
        with pytest.raises(InputError, match="model's own files"):
            export(body_tools.load(tmp_path / source), "body", tmp_path / target)
    assert files_in(tmp_path) == before


def test_a_prefix_stands_for_the_urdfs_folder(sampler, tmp_path):
    def uris(prefix):
        return mesh_uris(export(sampler, "urdf", tmp_path / "a b", mesh_prefix=prefix).path.read_text())

    relative = uris("")
    assert relative and all((tmp_path / "a b" / uri).is_file() for uri in relative)
    assert uris("package://robot/urdf") == [f"package://robot/urdf/{uri}" for uri in relative]
    assert uris("file://") == [f"file://{tmp_path}/a%20b/{uri}" for uri in relative]
    assert not body_tools.load(tmp_path / "a b" / "Sampler.urdf").warnings


def test_the_command_lists_what_is_left_out(tmp_path, capsys):
    assert main(["export", str(SAMPLER), "-o", str(tmp_path / "r.urdf")]) == 0
    printed = capsys.readouterr().out
    assert main(["export", str(SAMPLER), "--format", "urdf", "-o", str(tmp_path), "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["format"], result["path"]) == ("urdf", str(tmp_path / "Sampler.urdf"))
    assert result["omitted"] and all(f"  - {line}\n" in printed for line in result["omitted"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["-o", "out"], "give --format urdf|srdf|body"),
        (["-o", "r.body", "--format", "urdf"], "must end in .urdf"),
        (["-o", "", "--format", "urdf"], "not a file name"),
        (["-o", "r.srdf", "--mesh-prefix", "file://"], "URDF only"),
        (["-o", "r.urdf", "--mesh-prefix", "a\nb"], "control character"),
        (["-o", "x" * 300 + ".urdf"], "cannot write"),
        (["-o", "pipe.urdf"], "not a regular file"),
    ],
)
def test_bad_options_are_errors_and_write_nothing(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe.urdf")
    assert main(["export", str(SAMPLER), *words]) == 2
    assert message in capsys.readouterr().err
    assert os.listdir() == ["pipe.urdf"]
