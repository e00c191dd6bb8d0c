"""Planar layouts of a neighbor graph: UMAP and t-SNE."""
