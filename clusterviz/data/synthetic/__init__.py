"""Seeded synthetic datasets. Each has its true cluster labels in a column named `label`."""
