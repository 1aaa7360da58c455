string frame_prefix  # of the robot whose world this is
string server        # the full name of the query server that keeps it
string[] origins     # a token for each fresh start that this world goes on from
uint64 revision      # rises with each change, across restarts too
