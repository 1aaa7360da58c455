# Of two versions, the nodes take the one with more reloads, and else the older one.
uint64 reloads
int64 since   # nanoseconds of the system clock at which it was made
string token  # unique; empty for no version
