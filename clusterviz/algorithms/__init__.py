"""The clustering algorithms, each of which produces a sequence of steps."""
