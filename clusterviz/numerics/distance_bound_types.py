"""The array tuple that the distance bound kernels take."""

from typing import NamedTuple

from clusterviz.core.array_types import Float32Array, Floats


class DistanceBounds(NamedTuple):
    """The terms that bound the squared distance between any two of `points`.

    With `p = scaled_points[i] @ scaled_points[j]`, the lower bound is `lower_terms[i] +
    lower_terms[j] + product_factor * p`. The upper bound uses `upper_terms`.
    """

    points: Floats
    scaled_points: Float32Array
    lower_terms: Floats
    upper_terms: Floats
    product_factor: float
