"""Views that describe the clusters, choose their number and assess their validity."""
