"""Save a scene of a robot and a table to a file, and load it again."""

import body_tools
from body_tools.formats.scene_file import load_scene, save_scene
from body_tools.geometry.appearance import Appearance
from body_tools.geometry.primitives import Box
from body_tools.geometry.shapes import Shape
from body_tools.geometry.transforms import transform
from body_tools.scene import SceneNode, ShapeDrawer

body = body_tools.load(body_tools.DEMO_MODEL)
top = Shape(Box((0.6, 1.0, 0.04)), appearance=Appearance(diffuse=(0.6, 0.4, 0.2)))

room = SceneNode("room")
room.add(body.scene_tree(body.standard_pose))
room.add(SceneNode("table", transform((0.7, 0, 0.7)), ShapeDrawer([top])))
save_scene(room, "room.json")

again = load_scene("room.json")
print("room.json holds", " and ".join(child.name for child in again.children))
print(f"The head is {again.find('HEAD').world_pose()[2, 3]:.2f} m above the floor")
