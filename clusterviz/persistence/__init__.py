"""Workspace files, atomic writes, and table and script export."""
