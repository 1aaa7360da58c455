uint8 DISABLED=0  # it has not been enabled, or was disabled, and sends no commands
uint8 STOPPED=1   # it has stopped by itself, and sends no commands until it is enabled again
uint8 HOLDING=2   # a target is stale or none has come, so it brakes and then commands the same pose
uint8 TRACKING=3

std_msgs/Header header  # the world's frame, if it has a name
uint8 state
string reason           # when STOPPED, a fixed word for the cause, such as stale_state
string message
string[] bases          # the links that stay put
string[] links          # those that take targets
bool[] active           # for each link, whether it follows a target
float64[] position_errors     # for each link, from the command to its target; NaN unless it is active
float64[] orientation_errors
float64 position_error        # the largest of those; 0 if no link is active
float64 orientation_error
string[] limited_by           # what holds the motion back, such as "velocity_limit: knee"
float64 following_error       # the farthest that a measured joint is from its command
geometry_msgs/Pose root_pose  # the commanded root in the world
