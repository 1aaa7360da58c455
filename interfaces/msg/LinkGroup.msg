string name
int32 parent    # the index of the enclosing group in the same list; -1 for the top group
string[] links  # at any depth
