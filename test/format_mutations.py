"""Damages model files, and states what must hold whatever their bytes are. The fuzzer uses this too."""

import json
import pickle
import re

import numpy as np

from body_tools import ModelError, load
from body_tools.formats.inspection import inspect_model
from body_tools.geometry.shapes import load_shapes

PIECE = re.compile(rb"[\w.+-]+|\s+|.", re.DOTALL)
NUMBERS = (
    b"0 -1 2 1e308 -1e308 1e-320 1e999 nan inf -inf 0x1F 0x1p99 4294967296 9999999999999999999 1.5".split()
)
MARKS = (
    b"""- . e [ ] { } [] {} [[]] : , " "" ' # < > / /> & * *looks &a << ! ? | --- \\ ${x} // ../""".split()
)
WORDS = b"all unlimited NULL USE DEF IS PROTO TRUE package:// file://".split()
AWKWARD = [*NUMBERS, *MARKS, *WORDS, b"", b"\n", b"\t", b" ", b"\0", b"\xff", b"\x95\\", "表".encode()]


def mutated(data, random):
    """`data` with a few words or lines replaced, repeated, moved or dropped."""
    pieces = PIECE.findall(data) or [b""]
    for _ in range(random.choice([1, 1, 2, 4])):
        index, way = random.randrange(len(pieces)), random.random()
        numbers = [place for place, piece in enumerate(pieces) if piece[-1:].isdigit()]
        words = [place for place, piece in enumerate(pieces) if piece[:1].isalpha()]
        if way < 0.3 and numbers:
            pieces[random.choice(numbers)] = random.choice(NUMBERS)
        elif way < 0.55 and words:
            pieces[random.choice(words)] = pieces[random.choice(words)]
        elif way < 0.75:
            pieces[index] = random.choice(AWKWARD)
        else:
            lines = b"".join(pieces).splitlines(keepends=True) or [b""]
            place = random.randrange(len(lines))
            lines[place : place + random.randrange(3)] = random.choices(lines, k=random.randrange(2))
            pieces = PIECE.findall(b"".join(lines)) or [b""]
    return b"".join(pieces)


def assert_body_or_model_error(path):
    """Also that `check` finds an error exactly when loading fails, and that the body can be used."""
    checked, problems = inspect_model(path)
    try:
        body = load(path)
    except ModelError as error:
        assert error.file
        assert checked is None
        assert any(problem.severity == "error" for problem in problems)
        return False
    assert checked is not None
    json.dumps(dict(body.info), allow_nan=False)
    assert pickle.loads(pickle.dumps(body)).link_names == body.link_names
    assert np.isfinite(body.standard_pose).all()
    assert body.fk(body.standard_pose).shape == (len(body.links), 4, 4)
    for link in body.links:
        try:
            shapes = load_shapes(link.visual_shapes + link.collision_shapes)
        except ModelError:
            continue
        for mesh in (shape.tessellate() for shape in shapes):
            assert np.isfinite(mesh.vertices[mesh.faces]).all()
    return True
