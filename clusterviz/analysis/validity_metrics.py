"""Internal validity metrics of a clustering, computed in the space that was clustered."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from clusterviz.core.array_types import Floats, Indices, Labels
from clusterviz.core.errors import InputError
from clusterviz.core.parallel import map_in_parallel, run_interruptibly, sum_slices
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features
from clusterviz.numerics.group_means import compute_group_means
from clusterviz.numerics.sampling import sample_row_indices

_MAX_EXACT_SILHOUETTE_COST = 5e9  # multiply-adds
_MIN_CHUNK_COST = 1e6  # multiply-adds
_MAX_CHUNK_COUNT = 8


def compute_silhouette_widths(
    dissimilarity: Dissimilarity, labels: Labels | Indices
) -> tuple[Floats, float]:
    """Return each row's silhouette width, and the sum of distances over within-cluster pairs.

    The width is NaN for a noise row and 0 for the row of a singleton cluster.
    """
    from clusterviz.analysis.silhouette_kernels import accumulate_cluster_distances

    row_indices = np.flatnonzero(labels >= 0)
    row_indices = row_indices[np.argsort(labels[row_indices], kind="stable")]
    row_count = len(row_indices)
    _, cluster_indices, sizes = np.unique(
        labels[row_indices], return_inverse=True, return_counts=True
    )
    if not 1 < len(sizes) < row_count:
        raise InputError("The silhouette is not defined for one cluster, or one for each row.")
    columns = dissimilarity.copy_transposed_coordinates(row_indices)
    starts = np.append(0, sizes.cumsum())
    within_sums = np.empty(row_count)
    nearest_cluster_means = np.full(row_count, np.inf)

    def sum_chunk_distances(
        cluster: int, progress_buffer: Floats, member_indices: Indices
    ) -> Floats:
        distance_sums = np.zeros(row_count)
        accumulate_cluster_distances(
            dissimilarity.metric_spec,
            columns,
            starts,
            cluster,
            member_indices,
            distance_sums,
            nearest_cluster_means,
            progress_buffer,
        )
        return distance_sums

    def accumulate_all_clusters(progress_buffer: Floats) -> None:
        for cluster, (start, stop) in enumerate(pairwise(starts)):
            size = stop - start
            chunk_count = int(np.clip(size * columns.size / _MIN_CHUNK_COST, 1, _MAX_CHUNK_COUNT))
            chunks = [np.arange(start + offset, stop, chunk_count) for offset in range(chunk_count)]
            chunk_sums = map_in_parallel(
                partial(sum_chunk_distances, cluster, progress_buffer), chunks
            )
            distance_sums = np.sum(chunk_sums, axis=0)
            within_sums[start:stop] = distance_sums[start:stop]
            later_means = nearest_cluster_means[stop:]
            np.minimum(later_means, distance_sums[stop:] / size, out=later_means)

    run_interruptibly("Measuring the silhouette", accumulate_all_clusters)
    within_means = within_sums / np.maximum(sizes[cluster_indices] - 1, 1)
    max_means = np.maximum(within_means, nearest_cluster_means)
    divisors = np.where(max_means > 0, max_means, 1)
    is_non_singleton = sizes[cluster_indices] > 1
    widths = np.full(len(labels), np.nan)
    widths[row_indices] = (nearest_cluster_means - within_means) / divisors * is_non_singleton
    return widths, float(within_sums.sum()) / 2


def draw_silhouette_sample(dissimilarity: Dissimilarity) -> Indices:
    """Return all row indices, or a random sample whose silhouette takes at most about a second."""
    cost_per_pair = dissimilarity.dimension_count + 8
    max_sample_size = int((_MAX_EXACT_SILHOUETTE_COST / cost_per_pair) ** 0.5)
    return sample_row_indices(len(dissimilarity), max_sample_size)


def compute_sums_of_squares(points: Floats, labels: Labels) -> Floats:
    """Return each cluster's sum of squared distances to its mean. Their total is the WCSS."""
    cluster_count = int(labels.max()) + 1
    # The extra row is a placeholder for the noise label -1, whose sum is discarded.
    means = np.vstack([compute_group_means(points, labels, cluster_count), points[:1]])

    def sum_slice_squares(row_slice: slice) -> list[Floats]:
        offsets = points[row_slice] - means[labels[row_slice]]
        squared_distances = np.einsum("ij,ij->i", offsets, offsets)
        sums = np.bincount(labels[row_slice] + 1, squared_distances, cluster_count + 1)[1:]
        return [np.asarray(sums, np.float64)]

    return np.asarray(sum_slices(sum_slice_squares, len(points), 40 * points.shape[1])[0])


@dataclass(frozen=True, eq=False)
class ValidityMetrics:
    """The silhouette widths and the within-cluster dispersion of one clustering."""

    silhouette_indices: Indices  # the rows that `silhouette_widths` refers to
    is_sampled: bool
    silhouette_widths: Floats | None  # None if the silhouette is undefined
    wcss: float | None  # None unless the metric is Euclidean or the data is on a globe
    # The sum of distances over within-cluster pairs. The distances are squared if `wcss` is set.
    within_pair_sum: float | None

    @classmethod
    def from_labels(cls, features: Features, metric: str, labels: Labels) -> ValidityMetrics:
        """Compute the metrics of `labels` on `features`, with distances given by `metric`."""
        dissimilarity = Dissimilarity.from_features(features, metric)
        row_indices = draw_silhouette_sample(dissimilarity)
        is_sampled = len(row_indices) < len(features)
        wcss = None
        within_pair_sum = None
        try:
            widths, distance_sum = compute_silhouette_widths(
                dissimilarity.select_rows(row_indices), labels[row_indices]
            )
            within_pair_sum = None if is_sampled else distance_sum
        except InputError:
            widths = None
        if dissimilarity.metric in ("euclidean", "sqeuclidean") or features.globe is not None:
            sums_of_squares = compute_sums_of_squares(features.values, labels)
            wcss = float(sums_of_squares.sum())
            within_pair_sum = float(sums_of_squares @ np.bincount(labels + 1)[1:])
        return cls(row_indices, is_sampled, widths, wcss, within_pair_sum)
