"""Soft clustering: each point has a membership weight per cluster, and its weights sum to 1."""
