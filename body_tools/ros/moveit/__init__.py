"""MoveIt's services and topics, for clients that were written for move_group."""
