"""A tree of named nodes with transforms and shapes, to draw and to select from. It needs no robot."""

from body_tools.scene.constraints import Constraint, Fixed, Hinge, Slider
from body_tools.scene.drawing import Drawer, Placement, Renderer
from body_tools.scene.node import SceneNode
from body_tools.scene.resources import ResourceManager
from body_tools.scene.selection import Hit
from body_tools.scene.shape_drawer import ShapeDrawer

__all__ = [
    "Constraint",
    "Drawer",
    "Fixed",
    "Hinge",
    "Hit",
    "Placement",
    "Renderer",
    "ResourceManager",
    "SceneNode",
    "ShapeDrawer",
    "Slider",
]
