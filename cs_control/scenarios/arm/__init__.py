"""The arm scenario."""
