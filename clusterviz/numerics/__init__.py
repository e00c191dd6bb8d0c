"""Features, distances, neighbor searches, decompositions and JIT support."""
