"""k-medoids: clustering with data rows as centers, for any dissimilarity."""
