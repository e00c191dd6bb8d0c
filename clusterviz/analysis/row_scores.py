"""How typical of its cluster each row is, and how unusual among all rows."""

from typing import NamedTuple

import numpy as np

from clusterviz.algorithms.step import Step
from clusterviz.analysis.validity_metrics import compute_silhouette_widths, draw_silhouette_sample
from clusterviz.core.array_types import Floats, Indices, Labels
from clusterviz.core.progress import report_progress
from clusterviz.data.table import Column
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features
from clusterviz.numerics.group_means import compute_group_means
from clusterviz.numerics.neighbor_graph import DEFAULT_NEIGHBOR_COUNT, get_neighbor_index
from clusterviz.numerics.sampling import sample_row_indices

_REFERENCE_COUNT = 1000  # the rows that stand in for all, divided among the clusters
_MIN_CLUSTER_REFERENCE_COUNT = 50
_BLOCK_ELEMENT_COUNT = 2_000_000


class RowScores(NamedTuple):
    """Each array has an entry per row of the features. The first two are NaN for noise."""

    distance_to_centre: Floats
    silhouette: Floats
    outlier_score: Floats  # the local outlier factor: about 1, and more for an isolated row

    @classmethod
    def from_step(cls, step: Step, labels: Labels, metric: str) -> RowScores:
        dissimilarity = get_neighbor_index(step.features, metric).dissimilarity
        order = np.argsort(labels, kind="stable")
        starts = labels[order].searchsorted(np.arange(step.cluster_count + 1))
        members = np.split(order, starts)[1:-1]
        return cls(
            _compute_center_distances(step, labels, members, dissimilarity),
            _compute_silhouettes(labels, members, dissimilarity),
            _compute_outlier_factors(step, metric),
        )

    def to_columns(self, features: Features) -> list[Column]:
        """Return the scores as columns of the table that `features` was prepared from."""
        return [
            Column(name, "number", "feature", features.scatter_to_table_rows(values, np.nan))
            for name, values in self._asdict().items()
        ]


def _compute_center_distances(
    step: Step, labels: Labels, members: list[Indices], dissimilarity: Dissimilarity
) -> Floats:
    """Measure to the step's center or else to the mean, and without coordinates to the medoid."""
    values = step.features.values
    distances = np.full(len(labels), np.nan)
    centers = None
    if dissimilarity.metric == "euclidean" and step.exemplar_indices is None:
        centers = step.center_positions
        if centers is None:
            centers = compute_group_means(values, labels, len(members))
    for cluster, rows in enumerate(members):
        report_progress("Measuring distances to the centres", cluster / len(members))
        if centers is not None:
            distances[rows] = np.linalg.norm(values[rows] - centers[cluster], axis=1)
        elif len(rows):
            if step.exemplar_indices is not None:
                medoid = step.exemplar_indices[cluster]
            else:
                sample = rows[sample_row_indices(len(rows), _REFERENCE_COUNT)]
                medoid = sample[dissimilarity.compute_pairwise(sample, sample).sum(axis=1).argmin()]
            distances[rows] = dissimilarity.compute_pairwise(np.array([medoid]), rows)[0]
    return distances


def _compute_silhouettes(
    labels: Labels, members: list[Indices], dissimilarity: Dissimilarity
) -> Floats:
    """Return the exact widths if that is quick, and otherwise those against sampled members."""
    widths = np.full(len(labels), np.nan)
    members = [rows for rows in members if len(rows)]
    if not 1 < len(members) < np.count_nonzero(labels >= 0):
        return widths
    if len(draw_silhouette_sample(dissimilarity)) == len(labels):
        return compute_silhouette_widths(dissimilarity, labels)[0]
    sample_size = max(_REFERENCE_COUNT // len(members), _MIN_CLUSTER_REFERENCE_COUNT)
    samples = [rows[sample_row_indices(len(rows), sample_size)] for rows in members]
    references = np.concatenate(samples)
    sizes = np.array(list(map(len, samples)))
    for index, rows in enumerate(members):
        for block in np.array_split(rows, len(rows) * len(references) // _BLOCK_ELEMENT_COUNT + 1):
            report_progress("Measuring the silhouette", index / len(members))
            distances = dissimilarity.compute_pairwise(block, references)
            means = np.add.reduceat(distances, sizes.cumsum() - sizes, axis=1) / sizes
            within = means[:, index].copy()
            means[:, index] = np.inf
            nearest = means.min(axis=1)
            widths[block] = (nearest - within) / np.maximum(nearest, within).clip(1e-300)
    return widths


def _compute_outlier_factors(step: Step, metric: str) -> Floats:
    """Return the local outlier factors (Breunig et al., 2000), before any embedding."""
    features = step.features.unembedded
    if len(features) < 3:
        return np.ones(len(features))
    graph = get_neighbor_index(features, metric).get_graph(DEFAULT_NEIGHBOR_COUNT)
    reaches = np.maximum(graph.distances, graph.distances[:, -1][graph.indices]).mean(axis=1)
    # Many equal rows would have an infinite density, which would make their neighbors outliers.
    if not reaches.all():
        reaches[reaches == 0] = np.median(reaches[reaches > 0]) if reaches.any() else 1
    return np.asarray(reaches * (1 / reaches[graph.indices]).mean(axis=1))
