"""What RViz shows: markers, its configuration, and the node body_pose_publisher."""
