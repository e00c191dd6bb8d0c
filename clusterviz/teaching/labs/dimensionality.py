"""Statistics of uniform points in the cube [-1, 1]^d, both simulated and exact."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, ClassVar, NamedTuple

import numpy as np

from clusterviz.core.array_types import Float32Array, Floats, Indices
from clusterviz.core.parameters import ParameterMetadata, Parameters, Seed
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features

MAX_DIMENSIONS = 1000
_MAX_POINTS = 5000
_SIMULATED_DIMENSIONS = np.array([1, 2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500, 1000])
_TABLE_SAMPLE_SIZE = 500
_MAX_RELATIVE_DISTANCE = 2.5  # The histogram's range, in multiples of the mean distance.
_BIN_COUNT = 50


class _UniformSamples(NamedTuple):
    """Statistics of uniform random points, with one column per point.

    Row d - 1 covers the first d coordinates, so one sample serves every d and n.
    """

    points_2d: Floats  # The first two coordinates, with shape (_MAX_POINTS, 2).
    max_norms: Float32Array  # The largest absolute coordinate.
    squared_norms: Float32Array
    squared_distances: Float32Array  # Each is measured to an independent random point.


@lru_cache(maxsize=1)
def _generate_samples(seed: int) -> _UniformSamples:
    rng = np.random.default_rng(seed)
    max_norms, squared_norms, squared_distances = np.zeros(
        (3, MAX_DIMENSIONS + 1, _MAX_POINTS), np.float32
    )
    first_coordinates = []
    for d in range(1, MAX_DIMENSIONS + 1):
        raise_if_cancelled()
        coordinates, other_coordinates = rng.random((2, _MAX_POINTS), np.float32) * 2 - 1
        if d <= 2:
            first_coordinates.append(coordinates)
        np.maximum(max_norms[d - 1], np.abs(coordinates), out=max_norms[d])
        np.add(squared_norms[d - 1], coordinates**2, out=squared_norms[d])
        np.add(
            squared_distances[d - 1],
            (coordinates - other_coordinates) ** 2,
            out=squared_distances[d],
        )
    return _UniformSamples(
        np.column_stack(first_coordinates).astype(float),
        max_norms[1:],
        squared_norms[1:],
        squared_distances[1:],
    )


@dataclass(frozen=True, eq=False)
class DistanceHistogram:
    """A histogram of distances divided by their mean."""

    bin_edges: Floats
    fractions: Floats  # The fraction of pairs per bin. The last bin includes larger distances.
    standard_deviation: float

    @classmethod
    def from_distances(cls, distances: Floats) -> DistanceHistogram:
        relative_distances = distances / (distances.mean() or 1)
        counts, bin_edges = np.histogram(
            relative_distances.clip(0, _MAX_RELATIVE_DISTANCE),
            _BIN_COUNT,
            (0, _MAX_RELATIVE_DISTANCE),
        )
        return cls(bin_edges, counts / len(distances), float(relative_distances.std()))

    @classmethod
    def from_features(cls, features: Features) -> DistanceHistogram | None:
        """Build the histogram over all pairs of a row sample, or return None for a single row."""
        row_indices = features.sample_row_indices(_TABLE_SAMPLE_SIZE)
        matrix = Dissimilarity.from_features(features).compute_pairwise(row_indices, row_indices)
        distances = matrix[np.triu_indices(len(row_indices), 1)]
        return cls.from_distances(distances) if len(distances) else None


class DimensionStatistics(NamedTuple):
    """Statistics of the points in the cube, with one element per dimension count."""

    shell_fraction: Floats
    mean_squared_norm: Floats
    mean_squared_distance: Floats


@dataclass(frozen=True, kw_only=True)
class DimensionalityExperiment(Parameters):
    """A sample of `n` uniform points in a `d`-dimensional cube with a shell of thickness `e`."""

    name: ClassVar[str] = "cube"
    title: ClassVar[str] = "The curse of dimensionality"

    d: Annotated[
        int, ParameterMetadata("d", "The number of dimensions.", minimum=1, maximum=MAX_DIMENSIONS)
    ] = 2
    e: Annotated[
        float, ParameterMetadata("ε", "How thick the rind is.", minimum=0.001, maximum=0.5)
    ] = 0.05
    n: Annotated[
        int, ParameterMetadata("n", "How many points to draw.", minimum=10, maximum=_MAX_POINTS)
    ] = 500
    seed: Seed = 0

    def compute_exact_statistics(self, dimension_counts: Floats) -> DimensionStatistics:
        """Return the expected value of each statistic for each of `dimension_counts`."""
        return DimensionStatistics(
            1 - (1 - self.e) ** dimension_counts, dimension_counts / 3, 2 * dimension_counts / 3
        )

    def compute_result(self) -> DimensionalityResult:
        """Measure the sample at each of `_SIMULATED_DIMENSIONS` and at `d`."""
        samples = _generate_samples(self.seed)
        dimension_counts = np.append(_SIMULATED_DIMENSIONS, self.d)
        max_norms, squared_norms, squared_distances = (
            statistic[dimension_counts - 1, : self.n].astype(float) for statistic in samples[1:]
        )
        simulated_statistics = DimensionStatistics(
            (max_norms > 1 - self.e).mean(axis=1),
            squared_norms.mean(axis=1),
            squared_distances.mean(axis=1),
        )
        histogram_2d = DistanceHistogram.from_distances(np.sqrt(squared_distances[1]))
        histogram = DistanceHistogram.from_distances(np.sqrt(squared_distances[-1]))
        return DimensionalityResult(
            self,
            samples.points_2d[: self.n],
            dimension_counts,
            simulated_statistics,
            histogram,
            histogram_2d,
        )


@dataclass(frozen=True, eq=False)
class DimensionalityResult:
    """The simulated statistics and distance histograms of a `DimensionalityExperiment`."""

    experiment: DimensionalityExperiment
    points_2d: Floats  # The first two coordinates of the points.
    dimension_counts: Indices  # The last element is the experiment's `d`.
    simulated_statistics: DimensionStatistics
    histogram: DistanceHistogram
    histogram_2d: DistanceHistogram
