"""The `pairs` and `collide` commands."""

import json

import pytest

from body_tools.cli.main import main

HEADER = "format: ChoreonoidBody\nformat_version: 2.0\nlinks:\n"
BALL = "elements: [{type: Shape, geometry: {type: Sphere, radius: 0.5}}]"
ODD_NAME = "on: [1] # é\n"

# The odd-named cap overlaps `base`, `slide` starts in `base` and can leave, and `far` is out of reach.
ROBOT = f"""{HEADER}
  - {{name: base, joint_type: free, {BALL}}}
  - {{name: hub, parent: base}}
  - {{name: {json.dumps(ODD_NAME)}, parent: hub, translation: [-0.9, 0, 0], {BALL}}}
  - {{name: slide, parent: hub, joint_type: prismatic, joint_axis: X, joint_range: [0.5, 3], joint_id: 0,
     joint_displacement: 0.5, {BALL}}}
  - {{name: far, parent: base, translation: [0, 9, 0], {BALL}}}
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "robot.body").write_text(ROBOT + "collision_detection_rules:\n  - disabled_links: [far]\n")
    (tmp_path / "plain.body").write_text(ROBOT)
    (tmp_path / "ball.body").write_text(f"{HEADER}  - {{name: it, joint_type: free, {BALL}}}\n")

    def run(*words):
        status = main(words)
        output = capsys.readouterr()
        return status, json.loads(output.out) if "--json" in words else output.out + output.err * (
            status == 2
        )

    return run


WITHOUT_CAP = ("--rules", json.dumps([{"disabled_links": [ODD_NAME]}]))


def test_pairs_lists_and_explains(run):
    status, result = run("pairs", "robot.body", "--json", *WITHOUT_CAP)
    assert (status, result["pairs"], result["uses_default"]) == (0, [["base", "slide"]], False)
    assert "the default" in run("pairs", "plain.body")[1]
    assert len(run("pairs", "plain.body", "--json", "--default-chain-level", "0")[1]["pairs"]) == 6
    verdict = run("pairs", "robot.body", "--explain", "far", "base", "--json")[1]
    assert (verdict["checked"], verdict["rule"], verdict["line"]) == (False, "disabled_links", 12)
    assert "robot.body:12" in run("pairs", "robot.body", "--explain", "far", "base")[1]
    assert len(run("pairs", "robot.body", "--excluded", "--json")[1]["excluded"]) == 10 - 3


def test_suggested_rules_can_be_pasted(run, tmp_path):
    result = run("pairs", "plain.body", "--suggest", "--samples", "1500", "--json")[1]
    assert result["always_touching"] == [["base", ODD_NAME]]
    assert result["touching_in_standard_pose"] == [["base", "slide"]]
    assert len(result["never_touched"]) == 3
    text = run("pairs", "plain.body", "--suggest", "--samples", "1500")[1]
    assert text == result["yaml"]
    (tmp_path / "pasted.body").write_text(ROBOT + text)
    assert run("pairs", "pasted.body", "--json")[1]["pairs"] == result["never_touched"]
    (tmp_path / "rules.yaml").write_text(text)
    assert run("collide", "plain.body", "--rules", "@rules.yaml")[0] == 0


def test_suggesting_shows_its_progress_apart_from_the_rules(run, capsys):
    assert main(["pairs", "plain.body", "--suggest", "--samples", "1500"]) == 0
    output = capsys.readouterr()
    assert "/1500" in output.err
    assert "/1500" not in output.out


def test_collide_answers_by_its_exit_status(run):
    assert run("collide", "robot.body", *WITHOUT_CAP) == (1, "colliding: base  slide\nchecked pairs: 1\n")
    assert len(run("collide", "robot.body", "--json")[1]["colliding"]) == 2
    assert len(run("collide", "robot.body", "--json", "--first")[1]["colliding"]) == 1
    words = "-j", "slide=1.25", "--root", "0,0,2", "--margin", "0.3", "--json"
    status, result = run("collide", "robot.body", *WITHOUT_CAP, *words)
    assert (status, result["collides"], result["within"]) == (0, False, [result["nearest"]])
    assert result["nearest"]["distance"] == pytest.approx(0.25)
    assert result["nearest"]["second_point"] == pytest.approx([0.75, 0, 2])


def test_collide_warns_when_it_has_nothing_to_check(run, capsys):
    assert main(["collide", "ball.body"]) == 0
    assert "no pair is checked" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["null", "true", "all", "1e3", "~"])
def test_suggested_rules_keep_names_that_look_like_values(run, tmp_path, name):
    robot = ROBOT.replace(json.dumps(ODD_NAME), json.dumps(name))
    (tmp_path / "odd.body").write_text(robot)
    (tmp_path / "odd.body").write_text(robot + run("pairs", "odd.body", "--suggest", "--samples", "50")[1])
    assert run("collide", "odd.body")[0] == 0


def test_collide_with_other_bodies_and_along_a_motion(run):
    scene = "collide", "robot.body", "--no-self-collision", "--json", "--body", "ball=ball.body", "pose=3,0,0"
    assert run(*scene)[0] == 0
    assert run(*scene, "-j", "slide=2.5")[1]["colliding"] == [["slide", "ball/it"]]
    assert run(*scene, "collision_detection=off", "-j", "slide=2.5")[0] == 0
    for motion in (("--to", "slide=6.5"), ("--to-root", "6,0,0,0,0,0,1")):
        status, result = run(*scene, *motion)
        assert (status, result["fraction"]) == (1, pytest.approx(0.25, abs=1e-3))
    twin = "--body", "twin=robot.body", "self_collision=on", "joint.slide=2"
    result = run("collide", "ball.body", "--no-collision-detection", "--json", *twin)[1]
    assert result["colliding"] == [["twin/base", f"twin/{ODD_NAME}"]]


def test_collide_with_a_file_of_poses(run, tmp_path):
    (tmp_path / "poses.csv").write_bytes(b"\xef\xbb\xbf# slide\r\n2\r\n\r\n0.75,\r\n")
    status, result = run("collide", "robot.body", *WITHOUT_CAP, "--poses", "poses.csv", "--json")
    assert status == 1
    assert result["poses"] == [
        {"line": 2, "distance": pytest.approx(1), "colliding": []},
        {"line": 4, "distance": 0, "colliding": [["base", "slide"]]},
    ]


def test_a_spreadsheet_error_does_not_hide_its_pose(run, tmp_path):
    (tmp_path / "poses.csv").write_text('"2"; # free\n#N/A\n')
    status, text = run("collide", "robot.body", *WITHOUT_CAP, "--poses", "poses.csv")
    assert status == 2
    assert "poses.csv:2" in text


def test_a_missing_mesh_fails_collide_but_not_pairs(run, tmp_path):
    (tmp_path / "lost.body").write_text(ROBOT.replace(BALL, "elements: [{type: Resource, uri: lost.stl}]", 1))
    assert len(run("pairs", "lost.body", "--json")[1]["pairs"]) == 5
    for words in (("collide", "lost.body"), ("pairs", "lost.body", "--suggest")):
        status, text = run(*words)
        assert status == 2
        assert "lost.stl" in text.partition("error:")[2]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("pairs --explain base ghost", "unknown link 'ghost'"),
        ("pairs --rules [{disabled_links:[ghost]}]", "--rules"),
        ("pairs --rules @absent.yaml", "cannot read 'absent.yaml'"),
        ("pairs --default-chain-level -1", "default_chain_level"),
        ("pairs --suggest --samples 0", "samples"),
        ("collide --margin nan", "margin"),
        ("collide --root 1,2", "X,Y,Z"),
        ("collide --root 1,2,x", "not '1,2,x'"),
        ("collide --to slide=1 --first", "do not go with"),
        ("collide --poses ball.body", "ball.body:1"),
        ("collide --body ball.body", "NAME=FILE"),
        ("collide --body a=ball.body --body a=ball.body", "two bodies"),
        ("collide --body a=ball.body psoe=0,0,0", "did you mean 'pose'"),
        ("collide --body a=ball.body self_collision=2", "'on' or 'off'"),
    ],
)
def test_bad_input_exits_with_2(run, words, cause):
    command, *options = words.split()
    status, text = run(command, "robot.body", *options)
    assert status == 2
    assert cause in text
