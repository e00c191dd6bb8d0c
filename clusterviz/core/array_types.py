"""Type aliases for NumPy arrays and integers."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Float32Array = NDArray[np.float32]
type Labels = NDArray[np.int32]
type Indices = NDArray[np.int64]
type Mask = NDArray[np.bool_]
type Integer = int | np.int64
