# Between the nodes, latched on body_nodes: how they agree on one model. Users read /diagnostics.
string id            # unique to the process
string name          # the node's full name
string kind          # its program, such as body_state_publisher
string frame_prefix  # nodes of one namespace belong together if this is the same
bool settled         # it has had the time to find the others
bool leaving
bool publishes_description
string[] peers       # the ids of the others that it knows

ModelVersion version  # of the model that it runs
ModelFiles model
string refused        # the token of a newer version that it cannot run
string refusal        # and why

ModelVersion proposed_version  # a reload that it asks the others to prepare
ModelFiles proposed_model
string vote                    # the token of the proposal that it has tried to prepare
string objection               # why that failed; empty if it is ready
