"""The `body-tools` command."""
