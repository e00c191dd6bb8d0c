"""Errors, parameter declarations, progress reporting, parallel execution and formatting."""
