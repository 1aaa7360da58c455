"""`body-tools trajectory`, and `collide --poses` with a header."""

import json
from pathlib import Path

import numpy as np
import pytest
from motions import bump
from PIL import Image

from body_tools import DEMO_MODEL
from body_tools.cli.main import main

RED = (0xF6, 0xB0, 0xA8)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, size in (("sound.csv", 0.3), ("faulty.csv", -0.3)):
        rows = np.column_stack([np.arange(60) * 0.04, 0.21 + size * bump(60, 15, 45)])
        np.savetxt(name, rows, "%.4f", ",", header="time,L_SHOULDER_R", comments="")

    def run(command, *words):
        status = main([command, str(DEMO_MODEL), *words])
        output = capsys.readouterr()
        return status, json.loads(output.out) if "--json" in words else output.out + output.err

    return run


def red_columns(name):
    return np.flatnonzero((np.array(Image.open(name)) == RED).all(axis=2).any(axis=0))


def test_a_sound_file_passes_and_says_what_it_leaves_out(run):
    status, text = run("trajectory", "sound.csv", "--plot", "margins.png")
    assert status == 0 and "ok: no fault in 60 poses" in text and "no column: L_HIP_Y" in text
    assert not len(red_columns("margins.png"))


def test_faults_are_listed_by_time_and_line_and_drawn_there(run):
    status, result = run("trajectory", "faulty.csv", "--json", "--plot", "margins.png")
    first = result["findings"][0]
    assert status == 1 and not result["ok"]
    assert first["kind"] == "collision" and first["line"] == first["frame"] + 2
    assert (
        f"{first['frame'] * 0.04:.3f} s, line {first['line']}, frames" in run("trajectory", "faulty.csv")[1]
    )
    assert 400 < red_columns("margins.png").min() < red_columns("margins.png").max() < 650


def test_a_repair_writes_a_file_that_passes_and_keeps_the_sound_lines(run):
    status, text = run("trajectory", "faulty.csv", "--repair", "-o", "new/out.csv", "--plot", "margins.png")
    assert status == 0 and "L_SHOULDER_R changes most" in text
    assert run("trajectory", "new/out.csv")[0] == 0 and not len(red_columns("margins.png"))
    old, new = (Path(name).read_text().splitlines() for name in ("faulty.csv", "new/out.csv"))
    assert all(after.startswith(f"{before},") for before, after in zip(old[:15], new[:15], strict=True))


def test_what_is_not_mended_gives_status_1(run):
    status, result = run(
        "trajectory", "sound.csv", "--balance-margin", "2", "--repair", "-o", "out.csv", "--json"
    )
    assert status == 1 and not result["ok"] and result["repair"]["changed_frames"] == []
    assert Path("out.csv").read_text() == Path("sound.csv").read_text()


def test_the_options_reach_the_check(run):
    assert run("trajectory", "sound.csv", "--dt", "0.001")[0] == 1
    assert run("trajectory", "sound.csv", "--max-velocity", "0.1")[0] == 1
    assert run("trajectory", "sound.csv", "--body", "ball=sphere:0.1", "pose=0,0,1")[0] == 1
    assert (
        run("trajectory", "sound.csv", "--body", "ball=sphere:0.1", "pose=0,0,1", "--root", "2,0,1")[0] == 0
    )
    assert run("trajectory", "sound.csv", "--balance-margin", "2", "--no-feet")[0] == 0


@pytest.mark.parametrize(
    ("text", "words", "message"),
    [
        ("HEAD\n0\n", [], "--dt"),
        ("t,HEAD\n1,0\n1,0\n", [], "in.csv:3: the times must increase"),
        ("t,HEAD\n0,0\n", ["--repair"], "-o FILE"),
        ("t,HEAD\n0,0\n", ["--plot", "in.csv"], ".png"),
        ("t,HEAD\n0,0\n", ["--repair", "-o", "in.csv/out.csv"], "cannot write"),
        ("t,HEAD,x,y,z\n0,0,0,0,1\n", ["--root", "0,0,1"], "--root"),
    ],
)
def test_bad_input_gives_status_2(run, text, words, message):
    Path("in.csv").write_text(text)
    status, output = run("trajectory", "in.csv", *words)
    assert status == 2 and message in output and Path("in.csv").read_text() == text


def test_collide_takes_a_header_with_root_columns(run):
    Path("in.csv").write_text("x;y;z;L_SHOULDER_R (deg)\n0;0;0,8;20\n0;0;0,8;-9\n2;0;1;20\n")
    status, result = run("collide", "--poses", "in.csv", "--body", "ball=sphere:0.1", "pose=2,0,1", "--json")
    assert status == 1
    assert [(row["line"], bool(row["colliding"])) for row in result["poses"]] == [
        (2, False),
        (3, True),
        (4, True),
    ]
    Path("in.csv").write_text("L_SHOULDER_R,HAED\n0,0\n")
    assert "did you mean 'HEAD'" in run("collide", "--poses", "in.csv")[1]


def test_a_comment_that_names_a_joint_is_no_header(run):
    Path("in.csv").write_text("# HEAD\n" + "0.2 " * 30)
    assert run("collide", "--poses", "in.csv", "--json")[1]["poses"][0]["line"] == 2
