string name
uint32 model             # its place in the world's models
geometry_msgs/Pose pose  # of its root link
string frame_id          # of pose; empty for the world. Otherwise the body has not been placed yet
string[] joint_names
float64[] positions
bool collision_detection
bool self_collision_detection
