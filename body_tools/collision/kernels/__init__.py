"""The compiled collision queries."""
