# Latched on body_world: the bodies around the robot, those that it holds, and what may touch.
WorldVersion version  # stays the first field: nodes that only keep a copy read no further
string world_frame    # the query server's parameter; empty for the model's own world
WorldBody[] bodies
ModelFiles[] models
LinkPair[] allowed    # links or whole bodies, as in AllowContact
string[] configured   # a digest of each entry of the parameter other_bodies that has been applied
