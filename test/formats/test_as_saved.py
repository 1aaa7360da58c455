"""Files as people save them read like clean ones."""

import codecs
import re

import pytest
from format_samples import BINARY_MESHES, CORNERS, FACES, FILES, MESHES, MODELS, summary, triangles_of

from body_tools import ModelError, load

TEXTS = MODELS | MESHES
COMMENT = re.compile("An arm with two joints|A tetrahedron")
# Some of these letters end in a backslash in Shift-JIS.
JAPANESE = "ソフトの表示、機能"

WAYS = {
    "BOM": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big-endian": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "no final newline": lambda text: text.rstrip().encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "trailing tabs": lambda text: text.replace("\n", " \t\n").encode(),
    "tabs between words": lambda text: re.sub(r"(?<=[\w:,]) (?=[\w\[])", "\t", text).encode(),
    "tabs that indent": lambda text: re.sub(
        r"(?m)^(?:    )+", lambda m: "\t" * (len(m[0]) // 4), text
    ).encode(),
    "Shift-JIS comment": lambda text: COMMENT.sub(JAPANESE, text).encode("shift_jis"),
    "EUC-JP comment": lambda text: COMMENT.sub(JAPANESE, text).encode("euc_jp"),
    "Latin-1 comment": lambda text: COMMENT.sub("90° é", text).encode("latin-1"),
}


def test_the_formats_agree(samples):
    first, *others = (summary(load(samples / name)) for name in MODELS)
    assert others == [first] * 3


@pytest.mark.parametrize("name", [*MESHES, *BINARY_MESHES])
def test_each_mesh_format_gives_the_triangles(name, samples):
    expected = sorted([list(CORNERS[index]) for index in face] for face in FACES)
    assert triangles_of(load(samples / name).root.collision_shapes) == expected


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("name", TEXTS)
def test_saved_another_way(name, way, samples):
    clean = load(samples / name)
    expected = summary(clean), clean.info
    (samples / name).write_bytes(WAYS[way](TEXTS[name]))
    body = load(samples / name)
    assert (summary(body), body.info) == expected
    assert all("tabs indent" in warning for warning in body.warnings)


@pytest.mark.parametrize("name", FILES)
def test_an_upper_case_extension_and_a_japanese_name(name, samples):
    path = samples / name
    expected = summary(load(path))
    assert summary(load(path.rename(path.with_name(f"腕 の 1{path.suffix.upper()}")))) == expected


@pytest.mark.parametrize("name", ["arm.body", "arm.urdf", "arm.wrl"])
@pytest.mark.parametrize("written", ["部品 A/先 端.stl", "部品 A\\先 端.stl", ".\\部品 A\\先 端.stl"])
def test_spaces_japanese_and_backslashes_in_a_path(name, written, samples, edited):
    expected = summary(load(samples / name))
    (samples / "部品 A").mkdir()
    (samples / "meshes/tip.stl").rename(samples / "部品 A/先 端.stl")
    body = load(edited(name, '"meshes/tip.stl"', written if name == "arm.body" else f'"{written}"'))
    assert (summary(body), body.warnings) == (expected, ())


def test_a_backslash_between_double_quotes_in_yaml(samples, edited):
    expected = summary(load(samples / "arm.body"))
    for written in ("meshes\\tip.stl", "meshes/\\u0074ip.stl", ".\\meshes\\tip.stl", "meshes\\\\tip.stl"):
        (samples / "copy.body").write_text(MODELS["arm.body"].replace("meshes/tip.stl", written))
        assert summary(load(samples / "copy.body")) == expected
    assert summary(load(edited("arm.yaml", "arm.urdf", "meshes\\..\\arm.urdf"))) == expected


@pytest.mark.parametrize("name", MODELS)
def test_a_name_in_the_wrong_letter_case(name, samples, edited):
    expected = summary(load(samples / name))
    old = "arm.urdf" if name == "arm.yaml" else "meshes/tip.stl"
    body = load(edited(name, old, old.title()))
    assert summary(body) == expected
    assert ["letter case" in warning for warning in body.warnings] == [True]


@pytest.mark.parametrize("name", ["arm.body", "arm.urdf", "arm.wrl"])
def test_a_japanese_link_name(name, samples):
    (samples / name).write_text(re.sub(r"\bupper\b(?!=)", "上腕", MODELS[name]))
    assert load(samples / name).link("lower").parent == "上腕"


def test_a_urdf_in_the_encoding_that_it_declares(samples):
    text = MODELS["arm.urdf"].replace('"1.0"', '"1.0" encoding="Shift_JIS"').replace('"base"', '"台"')
    (samples / "arm.urdf").write_bytes(text.encode("shift_jis"))
    assert load(samples / "arm.urdf").root.name == "台"


@pytest.mark.parametrize(
    ("declared", "saved", "name"),
    [
        ("utf-16", "ascii", "root"),
        ("ANSI", "utf-8", "台"),
        ("us-ascii", "utf-8", "台"),
        ("UTF-8", "utf-16", "台"),
    ],
)
def test_a_urdf_that_declares_the_wrong_encoding(declared, saved, name, samples):
    text = MODELS["arm.urdf"].replace('"1.0"', f'"1.0" encoding="{declared}"').replace('"base"', f'"{name}"')
    (samples / "arm.urdf").write_bytes(text.encode(saved))
    assert load(samples / "arm.urdf").root.name == name


@pytest.mark.parametrize("name", ["arm.body", "arm.urdf", "arm.wrl"])
@pytest.mark.parametrize("comment", [JAPANESE.encode("shift_jis"), "a\x85b\x9f\u2028c\uffff".encode()])
def test_an_odd_comment_leaves_a_japanese_name_intact(name, comment, samples):
    before, after = COMMENT.split(re.sub(r"\bupper\b(?!=)", "上腕", MODELS[name]))
    (samples / name).write_bytes(before.encode() + comment + after.encode())
    body = load(samples / name)
    assert (body.link("lower").parent, body.warnings) == ("上腕", ())


def test_a_shift_jis_string_in_vrml_that_ends_in_a_backslash(samples):
    expected = summary(load(samples / "arm.wrl"))
    text = MODELS["arm.wrl"].replace(
        "DEF arm", f'WorldInfo {{ info [ "a \\"b\\" c" "{JAPANESE}" ] }}\nDEF arm'
    )
    (samples / "arm.wrl").write_bytes(text.encode("shift_jis"))
    assert summary(load(samples / "arm.wrl")) == expected


@pytest.mark.parametrize(
    ("name", "old"), [("arm.body", "format: "), ("arm.urdf", "<link "), ("arm.wrl", "jointId ")]
)
@pytest.mark.parametrize(("space", "called"), [("\u3000", "ideographic space"), ("\xa0", "no-break space")])
def test_a_space_that_is_none_is_named(name, old, space, called, edited):
    with pytest.raises(ModelError, match=called):
        load(edited(name, old, old.replace(" ", space)))
