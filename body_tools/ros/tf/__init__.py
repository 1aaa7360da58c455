"""The node body_state_publisher, which turns joint states into TF."""
