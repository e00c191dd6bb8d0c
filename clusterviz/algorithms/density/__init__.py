"""Density-based clustering with DBSCAN, and automatic selection of its parameters."""
