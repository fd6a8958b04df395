"""The `cs-control` command."""
