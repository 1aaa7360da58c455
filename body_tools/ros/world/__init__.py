"""What a query is about: the robot's state, the frames, and the other bodies."""
