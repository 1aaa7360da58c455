string name
uint32 model             # its place in the world's models, unless it is a primitive
string primitive         # as in AddBody, or empty
float64[] sizes
geometry_msgs/Pose pose  # of its root link: in link if it is held, and otherwise in frame_id
string frame_id          # empty for the world. Otherwise the body has not been placed yet
string[] joint_names
float64[] positions
bool collision_detection
bool self_collision_detection
bool movable
string link              # the robot's link or frame that holds it; empty if it stands in the world
string[] touch_links
float64[<=1] mass        # in place of its own, while it is held
