"""The scatter plot: point rendering, overlays and mouse interaction."""
