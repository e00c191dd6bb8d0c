"""The codes by which kernels tell the linkages apart."""

SINGLE, COMPLETE, AVERAGE, WARD = range(4)
