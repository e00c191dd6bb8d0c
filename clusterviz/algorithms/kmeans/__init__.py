"""k-means: initialization, Lloyd's algorithm and center relocation."""
