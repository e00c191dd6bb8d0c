"""Plots, axes, layers and drawing helpers."""
