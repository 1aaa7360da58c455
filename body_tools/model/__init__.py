"""A body: links, joints, devices and additional information. Immutable; a pose is a separate array."""
