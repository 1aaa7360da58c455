"""MJCF, the model format of MuJoCo."""
