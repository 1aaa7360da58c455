"""The C maths layer that every kernel builds on: vectors, poses, rotations, joints, lanes and checks."""
