"""Distances between shapes: convex pieces, GJK, and trees of oriented bounding boxes (OBB trees)."""
