# Between the nodes, latched on body_world_receipts: one of them tells a query server what it keeps for it.
string keeper       # the ids of the two, as in NodeStatus
string server
uint64 revision     # the latest that it has from that server; 0 for none
WorldCopy[] copies  # worlds from before the server started, until it has taken them over
