"""The dendrogram and stopping curve views of a hierarchical clustering."""
