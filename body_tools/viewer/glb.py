"""Shapes as a GLB file, which is how the page takes colours and textures."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import trimesh
from numpy.typing import NDArray
from PIL import Image

from body_tools.formats.export.mesh_files import distinct_rows
from body_tools.geometry.display import DisplayMesh, display_mesh
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import Array
from body_tools.scene import ResourceManager

_DIVISIONS = 32
_GAMMA = 2.2
_MOST_EXACT_PIXELS = 256 * 256
_REPEAT, _CLAMP_TO_EDGE = 10497, 33071


def shapes_as_glb(shapes: Iterable[Shape], resources: ResourceManager) -> bytes | None:
    """Return the shapes, whose mesh files must have been read, in their owner's frame. None shows nothing."""
    alike: dict[tuple[Any, ...], list[DisplayMesh]] = defaultdict(list)
    for shape in shapes:
        display = display_mesh(shape, resources.image, _DIVISIONS)
        if len(display.mesh.faces) and display.appearance.transparency < 1:
            alike[repr(display.appearance), display.colors is None, display.mesh.solid].append(display)
    if not alike:
        return None
    groups = list(alike.values())
    scene = trimesh.Scene([_joined(group, number) for number, group in enumerate(groups)])
    return trimesh.exchange.gltf.export_glb(
        scene, include_normals=True, tree_postprocessor=partial(_set_wrapping, groups)
    )


def _joined(displays: Sequence[DisplayMesh], number: int) -> trimesh.Trimesh:
    """Join shapes that look alike. The page smooths across shared vertices, so creases get their own."""
    rows, faces = distinct_rows(np.concatenate([_corners(display) for display in displays]))
    table, first = rows.astype(np.float64), displays[0]
    visual = trimesh.visual.TextureVisuals(
        uv=None if first.image is None else table[:, 6:], material=_material(first, str(number))
    )
    if first.colors is not None:
        rgb = _linear(table[:, 6:])
        visual.vertex_attributes["color"] = (
            np.column_stack((rgb * 255, np.full(len(rgb), 255))).round().astype(np.uint8)
        )
    return trimesh.Trimesh(table[:, :3], faces, vertex_normals=table[:, 3:6], visual=visual, process=False)


def _corners(display: DisplayMesh) -> NDArray[np.float32]:
    """Return each corner's place, normal, and any colour or texture coordinates, of shape (F, 3, values)."""
    normals = display.normals @ np.linalg.pinv(display.shape.transform[:3, :3])
    normals /= np.maximum(np.linalg.norm(normals, axis=2, keepdims=True), 1e-300)
    looks = [values for values in (display.tex_coords, display.colors) if values is not None]
    columns = [display.placed_vertices()[display.mesh.faces], normals.round(2) + 0.0, *looks]
    return np.concatenate(columns, axis=2, dtype=np.float32)[:, display.corner_order]


def _material(display: DisplayMesh, name: str) -> trimesh.visual.material.PBRMaterial:
    look = display.appearance
    is_plain = display.image is None and display.colors is None
    return trimesh.visual.material.PBRMaterial(
        name=name,
        baseColorFactor=np.append(
            _linear(look.diffuse) if is_plain else np.ones(3), 1.0 - max(look.transparency, 0)
        ),
        baseColorTexture=None if display.image is None else _texture(display),
        emissiveFactor=_linear(look.emissive),
        metallicFactor=0.0,
        roughnessFactor=0.45 if any(look.specular) else 0.8,
        alphaMode="BLEND" if display.translucent else "OPAQUE",
        doubleSided=not display.mesh.solid,
    )


def _texture(display: DisplayMesh) -> Image.Image:
    """Return the image, marked as JPEG if it is large and opaque.

    Each link's file has its own copy, and a large PNG takes half a second to encode.
    """
    assert display.image is not None
    image = Image.fromarray(display.image)
    if image.width * image.height > _MOST_EXACT_PIXELS and display.image[..., 3].min() == 255:
        image = image.convert("RGB")
        image.format = "JPEG"
    return image


def _set_wrapping(groups: Sequence[Sequence[DisplayMesh]], tree: dict[str, Any]) -> None:
    """Say which textures repeat, which trimesh has no setting for."""
    for material in tree["materials"]:
        texture = groups[int(material["name"])][0].appearance.texture
        if texture and (used := material["pbrMetallicRoughness"].get("baseColorTexture")):
            s, t = (_REPEAT if repeats else _CLAMP_TO_EDGE for repeats in texture.repeat)
            tree.setdefault("samplers", []).append({"wrapS": s, "wrapT": t})
            tree["textures"][used["index"]]["sampler"] = len(tree["samplers"]) - 1


def _linear(color: Any) -> Array:
    """Return a model's colours, which are meant for the screen, as glTF's amounts of light."""
    return np.clip(np.asarray(color, np.float64), 0, 1) ** _GAMMA
