"""Conversion of a table to the features that algorithms read."""
