"""Costs learned from demonstrations."""
