"""Transforms, shapes and triangle meshes."""
