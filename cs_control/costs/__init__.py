"""Costs as sums of named, weighted residuals."""
