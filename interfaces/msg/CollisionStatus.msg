uint8 STALE=0      # joint states or the root's transform are missing or old
uint8 FAILED=1     # the check could not run, as when a mesh is missing
uint8 COLLIDING=2
uint8 NEAR=3       # a pair is within the margin
uint8 CLEAR=4

std_msgs/Header header  # the points' frame, and the stamp of the oldest joint state used
uint8 state
string message
float64 distance        # the least; NaN when STALE or FAILED, and infinite when no pair is checked
PairDistance[] pairs    # those within the margin, or else the nearest one; nearest first
Contact[] contacts      # the same pairs, with signed distances and normals
