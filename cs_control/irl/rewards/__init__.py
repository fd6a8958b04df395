"""Reward models for maximum-entropy IRL, and the loop that trains them. They need torch, but not Numba."""
