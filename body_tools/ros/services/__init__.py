"""The node body_query_server, and the handlers of its services."""
