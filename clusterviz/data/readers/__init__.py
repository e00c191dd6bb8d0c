"""The readers of the supported file formats, and the detection of a table's layout."""
