"""Load times: a Body file against PyYAML, a URDF against yourdfpy, and VRML meshes against numpy.

Contestants take turns, and ratios are of median times. Each of our loads starts from the file and ends
with a whole Body; nothing is kept from one to the next. Where a peer offers several ways, the fastest
counts. numpy is handed the VRML files' numbers in memory, as they are written there, with all else removed.

The last part loads made-up chains and trees of 1,000 and 10,000 links, to show that cost is linear.
"""

import io
import re
import tempfile
import tracemalloc
from importlib.metadata import files
from pathlib import Path

import numpy as np
import yaml
import yourdfpy

import body_tools
from benchmarks.large_models import WRITERS, parents_of
from benchmarks.timing import SR1, duration, interleave, print_target, print_times, shared
from body_tools.geometry.shapes import MeshFile, load_shapes

HRP4C = "field-models/hrp4c/HRP4Cmain.wrl"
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
    path = shared(SR1)
    contestants = {
        OURS: lambda _: body_tools.load(path),
        "yaml.load, CSafeLoader": lambda _: yaml.load(path.read_bytes(), yaml.CSafeLoader),
    }
    compare("SR1.body", contestants, rounds=100, at_most=2)


def urdf_file(path):
    def theirs(**options):
        return lambda _: yourdfpy.URDF.load(str(path), load_meshes=False, **options)

    contestants = {
        OURS: lambda _: body_tools.load(path),
        "yourdfpy": theirs(),
        "yourdfpy, no scene graph (no FK)": theirs(build_scene_graph=False),
    }
    compare(f"{path.name}, meshes off", contestants, rounds=50, at_most=1)


def vrml_file():
    path = shared(HRP4C)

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
    title = f"HRP4Cmain.wrl: {len(sources)} files, {len(numbers):,} numbers, {triangles:,} triangles"
    compare(title, contestants, rounds=10, at_most=4)


def peak_bytes(path):
    tracemalloc.start()
    body_tools.load(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def growth(folder):
    print("\n1,000 and 10,000 links: time, and peak memory")
    for suffix, write in WRITERS.items():
        for form in ("chain", "tree"):
            paths = [folder / f"{form}_{count}{suffix}" for count in (1_000, 10_000)]
            for path, count in zip(paths, (1_000, 10_000), strict=True):
                path.write_text(write(parents_of(form, count)))
            times = interleave({OURS: body_tools.load}, paths, rounds=2)[OURS].reshape(-1, 2).min(axis=0)
            small, large = (peak_bytes(path) / 1e6 for path in paths)
            print(
                f"  {suffix:<6}{form:<6}{duration(times[0]):>10}{duration(times[1]):>11}"
                f" (x{times[1] / times[0]:4.1f}){small:8.1f} MB{large:7.1f} MB (x{large / small:4.1f})"
            )


def main():
    body_file()
    by_name = {file.name: file for file in files("example-robot-data")}
    for name in URDF_HUMANOIDS:
        urdf_file(Path(by_name[name].locate()))
    vrml_file()
    with tempfile.TemporaryDirectory() as folder:
        growth(Path(folder))


if __name__ == "__main__":
    main()
