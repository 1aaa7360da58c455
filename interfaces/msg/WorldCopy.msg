uint8[] data  # a serialised World
