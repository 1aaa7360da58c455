import json

import numpy as np
import pytest
from PIL import Image
from shared_models import shared

from body_tools.cli.main import main
from body_tools.formats import DEMO_MODEL

SMALL = ["--size", "160x200", "--antialias", "1"]


def command(*words, model=DEMO_MODEL):
    return main(["render", str(model), *SMALL, *map(str, words)])


def test_it_writes_a_png(tmp_path, capsys):
    path = tmp_path / "robot.png"
    assert command("-o", path, "--background", "#102030", "--frames", "--shapes", "both") == 0
    assert capsys.readouterr().out == f"wrote {path} (160x200)\n"
    with Image.open(path) as image:
        assert (image.format, image.size, image.getpixel((0, 0))) == ("PNG", (160, 200), (16, 32, 48))


def test_pick_names_the_link_at_a_pixel(capsys):
    assert command("--view", "front", "--pick", 90, 120, "--json") == 0
    picked = json.loads(capsys.readouterr().out)["pick"]
    assert (picked["link"], picked["path"]) == ("L_HIP_P", ["WAIST", "L_HIP_Y", "L_HIP_R", "L_HIP_P"])
    assert command("--azimuth", 180, "--elevation", 0, "--pick", 90, 120) == 0
    assert capsys.readouterr().out.startswith("R_HIP_P at ")
    assert command("--pick", 0, 0) == 1
    assert capsys.readouterr().out == "no link at that pixel\n"


def test_colliding_links_are_listed_and_red(tmp_path, capsys):
    def red_pixels(*pose):
        assert command("-o", tmp_path / "a.png", "--colliding", "--json", *pose) == 0
        pixels = np.asarray(Image.open(tmp_path / "a.png")).astype(int)
        return np.count_nonzero(pixels[..., 0] > 2 * pixels[..., 2] + 50)

    assert red_pixels() == 0
    assert json.loads(capsys.readouterr().out)["colliding"] == []
    assert red_pixels("-j", "L_HIP_R=-15deg") > 200
    assert {"L_KNEE", "R_KNEE"} in map(set, json.loads(capsys.readouterr().out)["colliding"])


def test_a_missing_mesh_is_a_warning_and_the_rest_is_drawn(tmp_path, capsys):
    model = tmp_path / "model.body"
    lost = "- { type: Resource, uri: lost.stl }\n      - { type: IMU,"
    model.write_text(DEMO_MODEL.read_text().replace("- { type: IMU,", lost))
    assert command("--view", "front", "--pick", 90, 120, "--json", model=model) == 0
    printed = capsys.readouterr()
    assert json.loads(printed.out)["pick"]["link"] == "L_HIP_P"
    assert "lost.stl" in printed.err and "it is not drawn" in printed.err


def test_a_model_without_its_visual_meshes_is_drawn_with_warnings(tmp_path, capsys):
    jaxon = shared(
        "field-models/jaxon/src/rtmros_choreonoid/jvrc_models/JAXON_JVRC/JAXON_JVRCmain_hrpsys_bush.wrl"
    )
    assert command("-o", tmp_path / "a.png", "--look-at", "CHEST_JOINT2", "--pick", 80, 100, model=jaxon) == 0
    assert "it is not drawn" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "give -o"),
        (["-o", "robot.jpg"], "must end in .png"),
        (["-o", "a.png", "--pick", 160, 0], "outside the picture"),
        (["-o", "a.png", "--frames", "NOSE"], "unknown frame"),
        (["-o", "a.png", "--zoom", "nan"], "non-finite"),
        (["-o", "a.png", "--size", "99999x10"], "8192"),
    ],
)
def test_bad_options_are_errors_and_write_nothing(words, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert command(*words) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_held_object_is_drawn_picked_and_checked(capsys):
    ball = "--attach", "ball=sphere:0.3", "link=HEAD"
    assert command(*ball, "--look-at", "HEAD", "--pick", 80, 100, "--colliding", "--json") == 0
    result = json.loads(capsys.readouterr().out)
    assert result["pick"]["link"] == "ball/Root" and ["CHEST", "ball/Root"] in result["colliding"]
    assert command("--attach", "ball=sphere:0.3", "link=PAW", "--pick", 0, 0) == 2
    assert "'PAW'" in capsys.readouterr().err
