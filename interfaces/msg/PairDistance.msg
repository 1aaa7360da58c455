# Links that collide have distance 0, and both points are then one that they share.
LinkPair pair
float64 distance
geometry_msgs/Point first_point
geometry_msgs/Point second_point
