string link
geometry_msgs/PoseStamped target
bool position_only
float64[<=6] weights  # as in SolveIK
