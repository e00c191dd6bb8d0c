"""One renderer for each type of overlay that the scatter draws."""
