# A model as it was read, so that another node can load the same one whatever is on disk by then.
string id                 # a digest of the content, as in GetBodyInfo's model_id
string model_file         # as it was given; empty for URDF text
string robot_description  # the URDF text, where model_file is empty
uint8[] files             # the files that were read, packed by body_tools; meshes and textures are not among them
