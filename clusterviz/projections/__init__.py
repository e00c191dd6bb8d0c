"""Mappings from features to the two coordinates of a scatter plot."""
