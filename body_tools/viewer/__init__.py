"""A page in the browser on which to see a robot and drag it. Serving it needs the extra `viewer`."""

from body_tools.viewer.viewer import Viewer

__all__ = ["Viewer"]
