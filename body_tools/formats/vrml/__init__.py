"""VRML97 scenes, and OpenHRP models written in it."""
