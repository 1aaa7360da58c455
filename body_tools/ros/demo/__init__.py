"""The demo, which uses the nodes as any client would."""
