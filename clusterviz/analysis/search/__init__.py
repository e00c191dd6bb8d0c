"""Find clusters: the search over methods and cluster counts, and the evidence for each result."""
