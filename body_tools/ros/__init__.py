"""The nodes and their message conversion: the only place that imports ROS."""
