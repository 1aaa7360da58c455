"""The node body_tracker, whose commands follow moving targets."""
