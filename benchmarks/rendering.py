"""HRP-4C at 1280x960, beside PyBullet's CPU renderer (TinyRenderer) on the URDF that we export.

Both draw the standard pose from the same eye with the same field of view, on a floor, with shadows and one
sample a pixel, into an array. Both have read their meshes and drawn once beforehand. PyBullet gets its
fastest settings (no segmentation mask, a far light), and a floor about as wide as ours, without which no
shadow would show. It uses one thread, so the target is judged on one of ours. `--save FOLDER` keeps both
pictures for comparison. Without the reference models, the demo model stands in for HRP-4C.
"""

import argparse
import contextlib
import ctypes
import math
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

import body_tools
from benchmarks.models import DEMO, HRP4C_VRML, reference
from benchmarks.timing import interleave, print_target, print_times
from body_tools.formats.export import export
from body_tools.geometry.transforms import quaternion_from_rotation
from body_tools.pictures import View, render
from body_tools.scene import ResourceManager

WIDTH, HEIGHT = 1280, 960
OURS, PEER = "body_tools, one thread", "PyBullet"


class Vertices:
    """A renderer that gathers the model's vertices, from which PyBullet's camera is set."""

    def __init__(self):
        self.points = []

    def draw_shape(self, shape, placement):
        T = placement.T_world_node @ shape.transform
        self.points.append(shape.tessellate().vertices @ T[:3, :3].T + T[:3, 3])


@contextlib.contextmanager
def silenced():
    """PyBullet's C code prints a remark on each link."""
    sys.stdout.flush()
    saved = os.dup(1)
    with open(os.devnull, "w") as null:
        os.dup2(null.fileno(), 1)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(saved, 1)
        os.close(saved)


def direction(azimuth, elevation):
    level = math.cos(elevation)
    return np.array([level * math.cos(azimuth), level * math.sin(azimuth), math.sin(elevation)])


def pybullet_renderer(body, urdf, picture):
    import pybullet

    pybullet.connect(pybullet.DIRECT)
    T = body.T_world_root
    flags = pybullet.URDF_USE_MATERIAL_COLORS_FROM_MTL
    robot = pybullet.loadURDF(str(urdf), T[:3, 3], quaternion_from_rotation(T[:3, :3]), flags=flags)
    pose = dict(zip(body.joint_names, body.standard_pose, strict=True))
    for index in range(pybullet.getNumJoints(robot)):
        pybullet.resetJointState(robot, index, pose.get(pybullet.getJointInfo(robot, index)[1].decode(), 0))

    vertices = Vertices()
    body.scene_tree(body.standard_pose).draw(vertices)
    points = np.vstack(vertices.points)
    center = (points.min(axis=0) + points.max(axis=0)) / 2
    radius = np.linalg.norm(points - center, axis=1).max()
    slab = pybullet.createVisualShape(pybullet.GEOM_BOX, halfExtents=(2 * radius, 2 * radius, 0.001))
    pybullet.createMultiBody(0, -1, slab, (*center[:2], points[:, 2].min() - 0.001))

    view, distance = View(), 4.5 * radius
    eye = center + distance * direction(view.azimuth, view.elevation)
    aside = center + direction(view.azimuth + math.pi / 2, 0)
    focal = distance * (picture.project(aside) - picture.project(center))[0]
    degrees = math.degrees(2 * math.atan(HEIGHT / 2 / focal))
    settings = {
        "viewMatrix": pybullet.computeViewMatrix(eye, center, (0, 0, 1)),
        "projectionMatrix": pybullet.computeProjectionMatrixFOV(degrees, WIDTH / HEIGHT, 0.1, 20),
        "lightDirection": direction(view.azimuth - 0.84, 0.87).tolist(),
        # The farthest light that still casts a shadow is the fastest. By default the whole floor is dark.
        "lightDistance": 18,
        "shadow": 1,
        "renderer": pybullet.ER_TINY_RENDERER,
        "flags": pybullet.ER_NO_SEGMENTATION_MASK,
    }
    if not pybullet.isNumpyEnabled():
        print("note: this PyBullet was built without numpy, which slows it", file=sys.stderr)
    return lambda _: pybullet.getCameraImage(WIDTH, HEIGHT, **settings)[2]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", type=Path, metavar="FOLDER")
    folder = parser.parse_args().save
    label, path = reference("HRP-4C", HRP4C_VRML) or DEMO
    body, resources = body_tools.load(path), ResourceManager()

    def ours(**options):
        return lambda _: render(body, size=(WIDTH, HEIGHT), resources=resources, **options)

    contestants = {
        OURS: ours(antialias=1, threads=1),
        "body_tools, all cores": ours(antialias=1),
        "body_tools, all cores, 9 samples": ours(),
    }
    picture = contestants[OURS](None)
    with tempfile.TemporaryDirectory() as scratch, silenced():
        export(body, "urdf", Path(scratch, "robot.urdf"))
        contestants[PEER] = pybullet_renderer(body, Path(scratch, "robot.urdf"), picture)
        theirs = np.array(contestants[PEER](None), np.uint8).reshape(HEIGHT, WIDTH, 4)
    if folder:
        picture.save(folder / "body_tools.png")
        Image.fromarray(theirs).save(folder / "pybullet.png")

    times = interleave(contestants, [None], rounds=9)
    print_times(f"{label} at {WIDTH}x{HEIGHT} with shadows", times)
    print_target("time against PyBullet's", np.median(times[OURS]) / np.median(times[PEER]), at_most=1)


if __name__ == "__main__":
    main()
