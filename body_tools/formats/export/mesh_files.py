"""Triangles as binary STL and as OBJ, which every program that reads URDF can open."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from body_tools.formats.export.numbers import rows_text
from body_tools.formats.export.stores import Store, add_bytes
from body_tools.geometry.appearance import Appearance
from body_tools.geometry.transforms import Array, transform_points

_STL_HEADER = b"body_tools".ljust(80)
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])
_FLAT_TOLERANCE = 1e-4


class Triangles(NamedTuple):
    """Values at each corner of each triangle: (F, 3, 3), (F, 3, 3) and (F, 3, 2)."""

    corners: Array
    normals: Array | None = None
    tex_coords: Array | None = None

    def moved(self, T: Array) -> Triangles:
        """Return the triangles under an affine transform. A mirror also reverses their winding order."""
        x, y, z = T[:3, :3].T
        cofactors = np.array([np.cross(y, z), np.cross(z, x), np.cross(x, y)])
        side = -1 if x @ cofactors[0] < 0 else 1
        normals = None if self.normals is None else _unit(self.normals @ (side * cofactors))[:, ::side]
        tex_coords = None if self.tex_coords is None else self.tex_coords[:, ::side]
        return Triangles(transform_points(T, self.corners)[:, ::side], normals, tex_coords)

    def face_normals(self) -> Array:
        first, second, third = np.moveaxis(self.corners, 1, 0)
        return _unit(np.cross(second - first, third - first))

    def is_flat_shaded(self) -> bool:
        if self.normals is None:
            return True
        flat = self.face_normals()
        agreement = np.einsum("fci,fi->fc", self.normals, flat)[flat.any(axis=1)]
        return bool((agreement > 1 - _FLAT_TOLERANCE).all())


def joined(pieces: Sequence[Triangles]) -> Triangles:
    """The pieces, which all have the same kinds of values, as one."""
    corners, normals, tex_coords = (
        None if arrays[0] is None else np.concatenate(arrays) for arrays in zip(*pieces, strict=True)
    )
    assert corners is not None
    return Triangles(corners, normals, tex_coords)


def add_stl(store: Store, label: str, triangles: Triangles) -> str:
    records = np.zeros(len(triangles.corners), _STL_TRIANGLE)
    records["normal"], records["corners"] = triangles.face_normals(), triangles.corners
    return add_bytes(
        store, label, ".stl", _STL_HEADER + len(records).to_bytes(4, "little") + records.tobytes()
    )


def add_obj(store: Store, label: str, triangles: Triangles, appearance: Appearance, image: str | None) -> str:
    """An OBJ file of one material, because several programs give a whole file one colour."""
    library = add_bytes(store, "material", ".mtl", _material_text(appearance, image).encode())
    key = [library.encode(), *(values.astype("<f4").tobytes() for values in triangles if values is not None)]
    return store.add(label, ".obj", key, lambda: _obj_text(triangles, library).encode())


def distinct_rows(values: NDArray[np.generic]) -> tuple[NDArray[np.generic], NDArray[np.intp]]:
    """The different rows along the last axis, and each row's place among them."""
    rows = np.ascontiguousarray(values).reshape(-1, values.shape[-1])
    _, first, places = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), True, True)
    return rows[first], places.reshape(values.shape[:-1])


def _material_text(appearance: Appearance, image: str | None) -> str:
    diffuse = np.clip(appearance.diffuse, 0, 1)
    colors = {
        "Ka": diffuse * appearance.ambient,
        "Kd": diffuse,
        "Ks": appearance.specular,
        "Ke": appearance.emissive,
    }
    lines = ["newmtl surface"]
    lines += ["{} {:.6f} {:.6f} {:.6f}".format(key, *np.clip(color, 0, 1)) for key, color in colors.items()]
    lines += [
        f"Ns {appearance.specular_exponent:.3f}",
        f"d {np.clip(1 - appearance.transparency, 0, 1):.6f}",
        "illum 2",
    ]
    return "\n".join([*lines, *([f"map_Kd {image}"] if image else []), ""])


def _obj_text(triangles: Triangles, library: str) -> str:
    assert triangles.normals is not None
    tables = [("v %.9g %.9g %.9g\n", triangles.corners), ("vn %.4f %.4f %.4f\n", triangles.normals.round(4))]
    if triangles.tex_coords is not None:
        tables.insert(1, ("vt %.7g %.7g\n", triangles.tex_coords))
    parts, indices = [f"mtllib {library}\no mesh\n"], []
    for row_format, values in tables:
        rows, places = distinct_rows(values.astype(np.float32) + np.float32(0))
        parts.append(rows_text(row_format, rows))
        indices.append(places + 1)
    corner = " %d//%d" if len(tables) == 2 else " %d/%d/%d"
    return "".join([*parts, "usemtl surface\n", rows_text(f"f{corner * 3}\n", np.stack(indices, axis=2))])


def _unit(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)
