"""`render` draws a whole situation: a pose from JSON, a root pose, other bodies and further rules."""

import json

import numpy as np
import pytest
from PIL import Image

import body_tools
from body_tools.cli.main import main
from body_tools.geometry.primitives import Box
from body_tools.geometry.transforms import transform

MODEL = str(body_tools.DEMO_MODEL)
SMALL = ["--size", "96x72", "--antialias", "1"]


def answer(capsys, *words):
    assert main([*map(str, words), "--json"]) in (0, 1)
    return json.loads(capsys.readouterr().out)


@pytest.fixture
def crouch(tmp_path, capsys):
    path = tmp_path / "crouch.json"
    path.write_text(json.dumps(answer(capsys, "ik", MODEL, "--move", "WAIST=0,0.03,-0.1")))
    return path


def test_the_json_of_ik_is_drawn_with_its_root(crouch, tmp_path, capsys):
    answer(capsys, "render", MODEL, "--pose", crouch, "-o", tmp_path / "a.png", *SMALL)
    body, data = body_tools.load(MODEL), json.loads(crouch.read_text())
    root = [*data["root_pose"]["position"], *data["root_pose"]["quaternion_xyzw"]]
    wanted = body_tools.render(body, body.configuration(data["joints"]), root, size=(96, 72), antialias=1)
    np.testing.assert_array_equal(Image.open(tmp_path / "a.png"), wanted.pixels)
    picked = answer(capsys, "render", MODEL, "--pose", crouch, "--pick", 48, 30, *SMALL)["pick"]
    np.testing.assert_allclose(picked["point"], wanted.pick(48, 30).point)


def test_other_commands_read_it_and_flags_win_over_it(crouch, capsys):
    data = json.loads(crouch.read_text())
    again = answer(capsys, "ik", MODEL, "--pose", crouch, "--move", "L_WRIST_R=0,0,0", "-j", "HEAD=0.25")
    assert again["joints"] == pytest.approx({**data["joints"], "HEAD": 0.25})
    assert again["root_pose"]["position"] == pytest.approx(data["root_pose"]["position"])
    moved = answer(capsys, "ik", MODEL, "--pose", crouch, "--root", "1,2,3", "--move", "L_WRIST_R=0,0,0")
    assert moved["root_pose"]["position"] == pytest.approx([1, 2, 3])


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{\n"joints": }', "pose.json:2: this is not JSON"),
        ('{"results": []}', "no mapping 'joints'"),
        ("[" * 100_000, "pose.json: maximum recursion"),
        ('{"joints": {"HEAD": NaN}}', "joint 'HEAD' needs a finite number"),
        ('{"joints": {"HEAD": "1"}}', "joint 'HEAD' needs a finite number"),
        ('{"joints": {}, "root_pose": [1]}', "'root_pose' needs 'position'"),
        ('{"joints": {}, "root_pose": {"position": [0, 0, 0], "quaternion_xyzw": [0, 0, 0, 0]}}', "zero"),
    ],
    ids=range(7),
)
def test_a_bad_pose_file_is_refused_with_its_cause(text, complaint, tmp_path, capsys):
    (tmp_path / "pose.json").write_text(text)
    with pytest.raises(SystemExit, match="2"):
        main(["fk", MODEL, "--pose", str(tmp_path / "pose.json")])
    assert complaint in capsys.readouterr().err


def test_a_pose_of_another_robot_is_refused(tmp_path, capsys):
    (tmp_path / "pose.json").write_text('{"joints": {"HAED": 0}}', encoding="utf-16")
    assert main(["fk", MODEL, "--pose", str(tmp_path / "pose.json")]) == 2
    assert "did you mean 'HEAD'" in capsys.readouterr().err


def test_other_bodies_and_rules_decide_what_collides(tmp_path, capsys):
    words = ["render", MODEL, "--colliding", "-o", tmp_path / "a.png", *SMALL]
    words += ["--body", "wall=box:0.05,2,3", "pose=2,0,1"]
    assert answer(capsys, *words)["colliding"] == []
    assert ["HEAD", "wall/Root"] in answer(capsys, *words, "--root", "2,0,0.8")["colliding"]
    ruled = answer(capsys, *words, "--root", "2,0,0.8", "--rules", "[{disabled_links: [HEAD]}]")["colliding"]
    assert ruled and ["HEAD", "wall/Root"] not in ruled


def test_a_checker_is_drawn_with_its_bodies_where_they_stand():
    checker = body_tools.CollisionChecker(body_tools.load(MODEL))
    checker = checker.with_body("crate", Box((0.4, 0.4, 0.4)), transform((0, 1, 0.2)))
    picture = body_tools.render(checker, size=(160, 120), view="front", colliding=["crate/Root"])
    x, y = picture.project((0.2, 1, 0.2))
    assert picture.pick(x, y).name == "crate/Root"
    red, green, _ = picture.pixels[round(y), round(x)].astype(int)
    assert red > 2 * green
