"""`body-tools check` names each problem with its line and a fix."""

import json

import pytest
from format_samples import MODELS, line_of
from shared_models import SR1, shared

from body_tools import DEMO_MODEL
from body_tools.cli.main import main

BOX = "{ type: Box, size: [ 0.5, 0.5, 0.25 ] }"
RULE = "  - disabled_link_chain_level: 1"
SENSOR = "type: ForceSensor"
OFF_CENTRE = "Transform { center 1 0 0 scale 2 2 2 children Shape { geometry Box { } } }"
POSE = "standard_pose: [ 30, -45 ]"


def check(capsys, path, *options):
    status = main(["check", str(path), "--json", *options])
    return status, json.loads(capsys.readouterr().out)["problems"]


@pytest.mark.parametrize("name", [*MODELS, "demo", "SR1"])
def test_a_clean_model_prints_one_line(name, samples, capsys):
    path = DEMO_MODEL if name == "demo" else shared(SR1) if name == "SR1" else samples / name
    assert main(["check", str(path), "--strict"]) == 0
    (line,) = capsys.readouterr().out.splitlines()
    assert "no problems" in line


# The text to replace, the fault put there, and words of the cause and the fix.
BODY_WARNINGS = [
    ("joint_range:", "joint_rnage:", "'joint_rnage' is not read", "'joint_range'"),
    ("standard_pose:", "standart_pose:", "'standart_pose' is not read", "'standard_pose'"),
    ("size:", "szie:", "'szie' is not read", "'size'"),
    ("mass: 2", "mass: 2\n    mass: 3", "duplicate key 'mass'", "remove"),
    ("mass: 2", "mass: -2", "negative mass", "sign"),
    ("mass: 2", "mass: 2kg", "'2kg' is read as 2", "number"),
    ("[ 1, 0, 0, 1, 0, 1 ]", "[ 1, 0, 0, 1, 0, 3 ]", "exceeds the sum", "centre of mass"),
    ("[ 1, 0, 0, 1, 0, 1 ]", "[ 1, 2, 0, 1, 0, 1 ]", "one is negative", "centre of mass"),
    ("[ 1, 0, 0, 1, 0, 1 ]", "[ 1, 0.1, 0, 0, 1, 0, 0, 0, 1 ]", "not symmetric", "equal"),
    ("joint_axis: Y", "joint_axis: [ 0, 2, 0 ]", "has length 2", "unit vector"),
    ("[ -90, 90 ]", "[ 90, -90 ]", "is reversed", "swap"),
    ("joint_id: 1", "joint_id: 1\n    joint_angle: 100", "100 deg, is outside", "-90 deg to 90 deg"),
    ("joint_id: 1", "joint_id: 0", "already that of 'upper'", "its own id"),
    ("joint_id: 1", "joint_id: 2", "id 1 is not used", "renumber"),
    ("standard_pose:", "  - { name: bare, parent: base }\nstandard_pose:", "counts as 1 kg", "mass: 0"),
    (POSE, "standard_pose: [ 30 ]", "1 values for 2 joint ids", "each id"),
    (POSE, "standard_pose: [ 30, 145 ]", "145 deg, outside its limits", "-90 deg to 90 deg"),
    ("lower: [ base ]", "lower: [ bsae ]", "unknown link 'bsae'", "'base'"),
    ("lower: [ base ]", "lowr: [ base ]", "unknown link 'lowr'", "'lower'"),
    ("lower: [ base ]", "lower: base", "is 'base'", "[ base ]"),
    (RULE, "  disabled_link_chain_level: 1", "because it is a mapping", "a list"),
    (RULE, "  - disable_links: [ base ]", "unknown collision rule", "'disabled_links'"),
    (RULE, "  - disabled_links: [ uper ]", "unknown link 'uper'", "'upper'"),
    (RULE, "  - disabled_links: upper", "is 'upper'", "list of links"),
    (POSE, "link_group: [ base, uper ]", "unknown link 'uper'", "'upper'"),
    (POSE, "foot_links: [ { link: bse, sole_center: [ 0, 0, 0 ] } ]", "unknown link 'bse'", "'base'"),
    (POSE, "foot_links: [ { link: base, sole_centre: [ 0, 0, 0 ] } ]", "no 'sole_center'", "sole_centre"),
    (POSE, "foot_links: [ { link: base, sole_center: [ 0, 0, 0 ] } ]", "0.125 m above", "z = -0.125"),
    (POSE, "foot_links: [ { link: base, sole_center: [ 0, 0, -0.2 ] } ]", "0.075 m below", "z = -0.125"),
    (SENSOR, "type: Camera", "has no format", "COLOR"),
    (SENSOR, "type: ForceSenser", "unknown node type", "'ForceSensor'"),
    (SENSOR, "type: FireDevice", "unknown node type", "plug-in"),
    ('tip.stl"', 'tap.stl"', "mesh 'meshes/tap.stl' is missing", "'tip.stl'"),
    ('tip.stl"', 'tip.stl"\n        metadata: { length_unit: millimetre }', "millimetre", "'millimeter'"),
    ('"meshes/tip.stl"', '"meshes/tip.wrl"\n        node: top', "no node 'top'", "'tip'"),
    (BOX, "{ type: Extrusion, cross_section: [ 0,0, 1,0, 0,1 ], spine: [ 0,0,0, 1,1,0 ] }", "oblique", "Y"),
]
BODY_ERRORS = [
    ("parent: upper", "parent: uper", "parent 'uper'", "'upper'"),
    ("joint_type: free", "joint_type: rotate", "unknown joint_type", "'revolute'"),
    ("joint_axis: Y", "joint_axis: [ 0, 0, 0 ]", "is zero", "unit vector"),
    ("[ 0, 0, 1, 90 ]", "0 0 1 90", "rotation must be a list", "brackets"),
    ("[ 0, 0, 1, 90 ]", "[ 0, 0, 1 ]", "4 numbers", ""),
    ("type: Box", "type: Bx", "unknown geometry", "'Box'"),
    (BOX, "{ type: Sphere, radius: 0 }", "radius of 0", "positive"),
    (BOX, "{ type: Extrusion, spine: [ 0, 0, 0 ] }", "two different points", ""),
    (BOX, "{ type: ElevationGrid, x_dimension: 2, z_dimension: 2, height: [ 0 ] }", "1 heights", ""),
    ("*looks", "*look", "no anchor", "'looks'"),
    ("format_version: 2.0", "format_version: 3", "not supported", "2.0"),
    ("joint_axis: Y", "joint_axis: Y: Z", "invalid YAML", ""),
]
VRML_WARNINGS = [
    ("Segment { }", "Segment { } Shape { }", "outside any Segment", "move it"),
    ("Segment { }", "Segment { momentsOfInertia [ 1 0 0 0 1 0 0 0 3 ] }", "impossible inertia", "centre"),
    ("jointId 1", "jointId 1\n jointAxis 0 0 3", "has length 3", "unit vector"),
    ("children Shape { geometry Box { size 0.5 0.5 0.25 } }", f"children {OFF_CENTRE}", "center", "two"),
]
URDF_WARNINGS = [
    ('<axis xyz="0 1 0"/>', '<axsi xyz="0 1 0"/>', "'axsi' is not read", "'axis'"),
    ('izz="1"', 'izz="3"', "impossible inertia", "centre"),
    ('lower="-1.5707963268"', 'lower="2"', "is reversed", "swap"),
]
CASES = [
    *(("arm.body", "warning", *case) for case in BODY_WARNINGS),
    *(("arm.body", "error", *case) for case in BODY_ERRORS),
    *(("arm.wrl", "warning", *case) for case in VRML_WARNINGS),
    ("arm.wrl", "error", "jointId 1", "jointID 1", "no field 'jointID'", "'jointId'"),
    ("arm.wrl", "error", "0 0 1 1.57", "0 0 0 1.57", "axis that is not zero", ""),
    ("arm.wrl", "error", '"free"', '"fre"', "unknown jointType", "'free'"),
    *(("arm.urdf", "warning", *case) for case in URDF_WARNINGS),
    ("arm.yaml", "warning", "upper, lower", "upper, lwer", "unknown link 'lwer'", "'lower'"),
    ("arm.yaml", "warning", POSE, "angle_unit: radian", "is ignored", "degrees"),
    ("arm.yaml", "error", "arm.urdf", "amr.urdf", "is missing", "'arm.urdf'"),
]


@pytest.mark.parametrize(("name", "severity", "old", "new", "cause", "fix"), CASES)
def test_a_problem_has_its_line_and_a_fix(name, severity, old, new, cause, fix, edited, capsys):
    path = edited(name, old, new)
    status, problems = check(capsys, path)
    found = next(problem for problem in problems if cause in problem["cause"])
    first = MODELS[name].partition(old)[0].count("\n") + 1
    assert (found["file"], found["severity"]) == (str(path), severity)
    assert first <= found["line"] <= first + new.count("\n")
    assert fix in found["fix"]
    assert status == (severity == "error")
    assert check(capsys, path, "--strict")[0] == 1


def test_one_run_lists_every_problem_and_invents_none(edited, capsys):
    faults = ["type: Bx", "joint_type: fre", "mass: -1", "parent: uper", "lower: [ bsae ]"]
    olds = ["type: Box", "joint_type: free", "mass: 2", "parent: upper", "lower: [ base ]"]
    path = edited("arm.body", *(text for pair in zip(olds, faults, strict=True) for text in pair))
    assert main(["check", str(path)]) == 1
    *lines, total = capsys.readouterr().out.splitlines()
    assert [int(line.split(":")[1]) for line in lines] == sorted(line_of(path, fault) for fault in faults)
    assert total.endswith("3 errors, 2 warnings")


def test_a_link_that_cannot_be_read_does_not_orphan_its_children(edited, capsys):
    path = edited("arm.body", "joint_type: free", "joint_type: free\n    import: 5")
    assert [problem["line"] for problem in check(capsys, path)[1]] == [line_of(path, "import")]


def test_a_parent_cycle_is_one_error(edited, capsys):
    _, problems = check(capsys, edited("arm.body", "parent: base", "parent: lower"))
    assert [problem["cause"] for problem in problems] == ["parent cycle: upper -> lower -> upper"]


def test_keys_of_the_users_own_draw_no_warning(edited, capsys):
    own = "vendor: ACME\nmotor_gains: [ 1, 2 ]\nfoot_sensors: 2\nstandard_pose:"
    path = edited("arm.body", "standard_pose:", own, "mass: 2", "mass: 2\n    can_id: 7\n    motor: M1")
    assert check(capsys, path, "--strict") == (0, [])


def test_a_joints_name_in_place_of_its_links(edited, capsys):
    path = edited("arm.body", "joint_id: 1", "joint_id: 1\n    joint_name: elbow", "lower: [", "elbow: [")
    assert [problem["fix"] for problem in check(capsys, path)[1]] == ["that is a joint; its link is 'lower'"]


def test_degrees_in_a_radian_file(edited, capsys):
    path = edited("arm.body", "format_version: 2.0", "format_version: 1.0\nangle_unit: radian")
    assert ["angles are radians" in problem["cause"] for problem in check(capsys, path)[1]] == [True, True]


def test_a_mesh_that_cannot_be_read(samples, edited, capsys):
    mesh = edited("meshes/tip.stl", "vertex 0 0.5 0", "vertex 0 0.5")
    status, (problem,) = check(capsys, samples / "arm.body")
    assert (status, problem["file"], problem["line"]) == (0, str(mesh), 3)


@pytest.mark.parametrize(
    ("left", "cause"),
    [
        ("translation: [ 0, 0.1, -0.8 ]", None),
        ("translation: [ 0, 0.1, -0.79 ]", "heights differ by 0.01 m"),
        ("translation: [ 0, 0.1, -0.8 ], rotation: [ 0, 1, 0, 5 ]", "tilted 5 deg"),
    ],
)
def test_soles_that_are_not_level(left, cause, tmp_path, capsys):
    path = tmp_path / "biped.body"
    path.write_text(
        "format: ChoreonoidBody\nformat_version: 2.0\nlinks:\n- { name: hip, mass: 1 }\n"
        f"- {{ name: L, parent: hip, mass: 1, {left} }}\n"
        "- { name: R, parent: hip, mass: 1, translation: [ 0, -0.1, -0.8 ] }\n"
        "foot_links: [ { link: L, sole_center: [ 0, 0, 0 ] }, { link: R, sole_center: [ 0, 0, 0 ] } ]"
    )
    assert [cause in problem["cause"] for problem in check(capsys, path)[1]] == ([True] if cause else [])


def test_a_file_that_is_not_there_is_bad_input(tmp_path, capsys):
    assert main(["check", str(tmp_path / "none.body")]) == 2
    assert "none.body: cannot read the file" in capsys.readouterr().err
