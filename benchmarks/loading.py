"""Load times: a Body file against PyYAML, a URDF against yourdfpy, and VRML meshes against numpy.

Contestants take turns, and ratios are of median times. Each of our loads starts from the file and ends
with a whole Body; nothing is kept from one to the next. Where a peer offers several ways, the fastest
counts. numpy is handed the VRML files' numbers in memory, as they are written there, with all else removed.
Without the reference models, the demo model stands in for SR1, and a made-up model for HRP-4C.
"""

import io
import re
import tempfile
from pathlib import Path

import numpy as np
import yaml
import yourdfpy

import body_tools
from benchmarks.made_up_models import vrml_with_meshes
from benchmarks.models import HRP4C_VRML, example_robot, reference, sr1_or_demo
from benchmarks.timing import interleave, print_target, print_times
from body_tools.geometry.shapes import MeshFile, load_shapes

URDF_HUMANOIDS = ("talos_reduced.urdf", "g1_29dof_rev_1_0.urdf", "romeo.urdf")
OURS = "body_tools"

NUMBER = re.compile(r"(?<![\w.])[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.])")
COMMENT_OR_TEXT = re.compile(r'#.*|"[^"]*"')


def compare(title, contestants, rounds, at_most):
    interleave(contestants, [None], rounds=1)
    times = interleave(contestants, [None], rounds)
    print_times(title, times)
    ours = np.median(times.pop(OURS))
    print_target("time, over the peer's", ours / min(map(np.median, times.values())), at_most=at_most)


def body_file():
    path = sr1_or_demo().path
    contestants = {
        OURS: lambda _: body_tools.load(path),
        "yaml.load, CSafeLoader": lambda _: yaml.load(path.read_bytes(), yaml.CSafeLoader),
    }
    compare(path.name, contestants, rounds=100, at_most=2)


def urdf_file(path):
    def theirs(**options):
        return lambda _: yourdfpy.URDF.load(str(path), load_meshes=False, **options)

    contestants = {
        OURS: lambda _: body_tools.load(path),
        "yourdfpy": theirs(),
        "yourdfpy, no scene graph (no FK)": theirs(build_scene_graph=False),
    }
    compare(f"{path.name}, meshes off", contestants, rounds=50, at_most=1)


def vrml_file(path):
    def load_with_meshes(_):
        return [shape for link in body_tools.load(path).links for shape in load_shapes(link.visual_shapes)]

    references = [shape.geometry for link in body_tools.load(path).links for shape in link.visual_shapes]
    sources = {path, *(mesh.path for mesh in references if isinstance(mesh, MeshFile))}
    texts = [COMMENT_OR_TEXT.sub("", source.read_text(errors="replace")) for source in sorted(sources)]
    numbers = [number for text in texts for number in NUMBER.findall(text)]
    line, column = " ".join(numbers), "\n".join(numbers)
    contestants = {
        OURS: load_with_meshes,
        "numpy.fromstring": lambda _: np.fromstring(line, sep=" "),
        "numpy.loadtxt, one row": lambda _: np.loadtxt([line]),
        "numpy.loadtxt, one column": lambda _: np.loadtxt(io.StringIO(column)),
    }
    triangles = sum(len(shape.tessellate().faces) for shape in load_with_meshes(None))
    title = f"{path.name}: {len(sources)} files, {len(numbers):,} numbers, {triangles:,} triangles"
    compare(title, contestants, rounds=10, at_most=4)


def main():
    body_file()
    for name in URDF_HUMANOIDS:
        urdf_file(example_robot(name))
    with tempfile.TemporaryDirectory() as folder:
        hrp4c = reference("HRP-4C", HRP4C_VRML)
        vrml_file(hrp4c.path if hrp4c else vrml_with_meshes(Path(folder)))


if __name__ == "__main__":
    main()
