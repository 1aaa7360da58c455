string kind        # position_limit, velocity_limit, collision, balance or foot_slip
uint32 frame       # the index of the first point that has the fault; between two points, the earlier
uint32 last_frame  # and of the last, if it goes on
string[] names     # the joint, the two links, or the feet
string message
