"""The gap statistic: how much more compact clusters are than those of a null reference.

Ratings and counts lie on a grid, where each level could be mistaken for a cluster, so the reference
samples get the same ties.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clusterviz.algorithms.kmeans.algorithm import KMeans
from clusterviz.analysis.validity_metrics import compute_sums_of_squares
from clusterviz.core.array_types import Floats, Indices, Labels, Mask
from clusterviz.core.errors import InputError
from clusterviz.numerics.features import Features
from clusterviz.numerics.pca import compute_pca, project_points

_SAMPLE_SIZE = 4000
_REFERENCE_COUNT = 5
_MAX_COARSE_STEPS = 10  # a column that spans at most this many grid steps is permuted, not drawn
_MIN_GRID_LEVELS = 4  # with fewer distinct values, the grid step is assumed to be 1


@dataclass(frozen=True, eq=False)
class GapStatistic:
    """Evaluates labels for all rows of `features` on a sample of at most `_SAMPLE_SIZE` rows."""

    features: Features

    def evaluate_labels(self, k: int, labels: Labels) -> tuple[float, float]:
        """Return the gap statistic (Tibshirani et al., 2001) for `k`, and its standard error."""
        if not self._reference_samples:
            return np.nan, np.nan
        points = self._sample.values
        # Duplicate rows can make a WCSS zero, which has no logarithm.
        min_wcss = 1e-12 * len(points) * points.var(axis=0).sum()
        reference_log_wcss = np.log(
            [
                max(_compute_reference_wcss(reference, k), min_wcss)
                for reference in self._reference_samples
            ]
        )
        wcss = compute_sums_of_squares(points, labels[self._sample_indices]).sum()
        gap = reference_log_wcss.mean() - np.log(max(wcss, min_wcss))
        standard_error = reference_log_wcss.std() * np.sqrt(1 + 1 / len(reference_log_wcss))
        return float(gap), float(standard_error)

    @cached_property
    def _sample_indices(self) -> Indices:
        return self.features.sample_row_indices(_SAMPLE_SIZE)

    @cached_property
    def _sample(self) -> Features:
        return self.features.select_rows(self._sample_indices)

    @cached_property
    def _grid_steps(self) -> Floats:
        """The spacing of each column's values in the clustered space, or 0 if it has no grid."""
        sample = self._sample
        values = np.sort(sample.values * sample.scale_factors + sample.offset, axis=0)
        differences = np.diff(values, axis=0)
        is_new_level = differences > 1e-9 * np.abs(values).max(axis=0)
        steps = differences.min(axis=0, initial=np.inf, where=is_new_level)
        steps[is_new_level.sum(axis=0) + 1 < _MIN_GRID_LEVELS] = 1.0
        multiples = (values - values[0]) / steps
        is_on_grid = np.abs(multiples - multiples.round()).max(axis=0) < 1e-6
        has_ties = (multiples[-1] > 0) & (multiples[-1] < len(values) / 3)
        return np.where(is_on_grid & has_ties, steps / sample.scale_factors, 0.0)

    @cached_property
    def _reference_samples(self) -> list[Features]:
        if not np.ptp(self._sample.values, axis=0).any():
            return []
        rng = np.random.default_rng(0)
        return [
            Features.from_array(self._draw_reference_sample(rng)) for _ in range(_REFERENCE_COUNT)
        ]

    @cached_property
    def _coarse_column_mask(self) -> Mask:
        """The mask of the non-constant columns that span at most `_MAX_COARSE_STEPS` grid steps."""
        ranges = np.ptp(self._sample.values, axis=0)
        return np.asarray((ranges > 0) & (ranges < (_MAX_COARSE_STEPS + 0.5) * self._grid_steps))

    @cached_property
    def _bounding_box(self) -> tuple[Floats, Floats]:
        """A corner and the edge vectors of the PCA-aligned box around the non-coarse columns."""
        points = np.ascontiguousarray(self._sample.values[:, ~self._coarse_column_mask])
        pca = compute_pca(Features.from_array(points))
        scores = project_points(points, pca.mean, pca.components)
        corner = pca.mean + scores.min(axis=0) @ pca.components
        return corner, np.ptp(scores, axis=0)[:, None] * pca.components

    def _draw_reference_sample(self, rng: np.random.Generator) -> Floats:
        """Draw one sample from the null reference distribution.

        Each coarse column is permuted. The other columns are drawn uniformly from `_bounding_box`
        and rounded to their grids.
        """
        values = self._sample.values
        is_coarse = self._coarse_column_mask
        column_blocks = [rng.permuted(values[:, is_coarse], axis=0)]
        if not is_coarse.all():
            corner, edges = self._bounding_box
            fractions = rng.random((len(values), len(edges)))
            steps = self._grid_steps[~is_coarse]
            if steps.any():
                points = corner - values[0, ~is_coarse] + fractions @ edges
                divisors = np.where(steps > 0, steps, 1)
                column_blocks.append(
                    np.where(steps > 0, (points / divisors).round() * steps, points)
                )
            else:
                # Coordinates along the box's axes give the same distances, in possibly far fewer
                # dimensions.
                column_blocks.append(fractions * np.linalg.norm(edges, axis=1))
        return np.hstack(column_blocks)


def _compute_reference_wcss(reference: Features, k: int) -> float:
    """Return the within-cluster sum of squares of k-means on `reference`."""
    try:
        return KMeans(k=k, init="kmeans++", tol=1e-3).fit(reference).objective
    except InputError:  # `reference` has fewer than k distinct rows.
        return 0.0
