"""What every node is made of: its process, threads, parameters and model."""
