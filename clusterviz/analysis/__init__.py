"""Evaluation of a clustering: validity metrics, stability, profiles and the selection of k."""
