# Radians or metres. A limit that the model leaves open is infinite.
string name
string link
string parent_link
string type  # revolute or prismatic
int32 id     # -1 for none
geometry_msgs/Vector3 axis
float64 lower
float64 upper
float64 velocity_lower
float64 velocity_upper
float64 max_effort
float64 initial
float64 standard
bool passive   # has no id in a model that has ids, so no driver is expected to report it
string mimics  # the joint that it follows, if any
float64 soft_lower  # of the URDF's safety_controller element; without one, the same as lower and upper
float64 soft_upper
