"""Latent class analysis: a mixture for categorical and mixed columns."""
