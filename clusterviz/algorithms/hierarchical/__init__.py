"""Hierarchical clustering: the linkage tree, the algorithms that build it, and cut selection."""
