# The points are in the link's frame.
string link
string sole_frame
string side  # left, right, or empty where the model is no biped
geometry_msgs/Point sole_center
geometry_msgs/Point home_cop
geometry_msgs/Point toe_offset
