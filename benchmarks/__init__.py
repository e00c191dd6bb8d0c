"""Benchmark suites, which the tests do not run. See `python -m benchmarks --help`."""
