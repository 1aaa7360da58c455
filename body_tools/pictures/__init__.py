"""Pictures of bodies and scene trees, drawn with no display and no GPU."""

from body_tools.pictures.camera import VIEWS, View
from body_tools.pictures.picture import Picture
from body_tools.pictures.rendering import render

__all__ = ["VIEWS", "Picture", "View", "render"]
