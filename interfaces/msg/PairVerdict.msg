LinkPair pair
bool checked
string reason  # the rule, with its file and line, or the fact that decides it
