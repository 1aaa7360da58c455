# second_point is first_point + distance * normal.
LinkPair pair
float64 distance  # negative where the links overlap; with a mesh, that depth errs on the deep side
geometry_msgs/Point first_point
geometry_msgs/Point second_point
geometry_msgs/Vector3 normal  # of length 1: moving the second link along it parts the two
