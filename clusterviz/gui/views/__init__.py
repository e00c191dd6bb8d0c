"""The plot views. Each view draws the current frame."""
