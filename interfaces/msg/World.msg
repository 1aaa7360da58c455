# Latched on body_world: the bodies around the robot.
WorldVersion version  # stays the first field: nodes that only keep a copy read no further
string world_frame    # the query server's parameter; empty for the model's own world
WorldBody[] bodies
ModelFiles[] models
string[] configured   # a digest of each entry of the parameter other_bodies that has been applied
