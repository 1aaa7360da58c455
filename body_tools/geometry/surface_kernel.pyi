from body_tools.geometry.mesh import TriangleMesh
from body_tools.geometry.transforms import Array

def nearest_triangle(mesh: TriangleMesh, origin: Array, direction: Array) -> float:
    """The least t >= 0 at which `origin + t * direction` is on either side of a triangle, or infinity."""

def creased_normals(mesh: TriangleMesh) -> Array:
    """Unit normals (F, 3, 3): at each corner, the mean over the triangles within the crease angle."""
