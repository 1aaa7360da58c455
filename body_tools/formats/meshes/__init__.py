"""Mesh files, and the making of triangle meshes from what files give."""
