"""The test of whether data has cluster structure, whatever partition may be the best."""
