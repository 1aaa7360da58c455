from body_tools.geometry.proximity.obb_tree import OBBTree

def add_patches(obb_tree: OBBTree) -> None:
    """Give the tree its hulls and its triangles' neighbours, unless it has them. One thread at a time."""
