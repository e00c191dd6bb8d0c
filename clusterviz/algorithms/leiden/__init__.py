"""The Leiden algorithm, which finds the communities of a nearest-neighbor graph."""
