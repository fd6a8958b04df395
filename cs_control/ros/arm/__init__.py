"""The same nodes, for the arm scenario."""
