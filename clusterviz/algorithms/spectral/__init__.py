"""Spectral clustering: k-means on the eigenvectors of a similarity graph's Laplacian."""
