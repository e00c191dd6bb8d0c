"""How clean the boundaries of a partition are, measured on the neighbor graph."""

from dataclasses import dataclass

import numpy as np

from clusterviz.algorithms.structure.coordinates import (
    MAX_AXIS_COUNT,
    compute_continuous_columns,
    compute_principal_scores,
    create_generator,
    split_off_discrete_columns,
)
from clusterviz.core.array_types import Floats, Indices, Labels, Mask
from clusterviz.numerics.features import Features
from clusterviz.numerics.mds import compute_classical_mds
from clusterviz.numerics.neighbor_graph import get_neighbor_index

_MAX_BOUNDARY_RATIO = 1.5
_DIRECTED_EDGE_WEIGHT = 0.1
_MAX_FILAMENT_WIDTH = 30  # mutual edges; a cut through evenly spaced points on a line has 15
_MIN_FILAMENT_ASPECT = 1.5
_MAX_FILAMENT_KURTOSIS = 2.1  # a uniform distribution has 1.8, and a normal one 3


@dataclass(frozen=True, eq=False)
class BoundaryGraph:
    """The neighbors and the leading principal coordinates of some rows."""

    neighbor_indices: Indices
    edges: Indices  # m x 2: from each row to each of its neighbors
    mutual_edges: Indices  # the pairs of rows that are among each other's neighbors
    coordinates: Floats

    @classmethod
    def from_features(cls, features: Features, metric: str, neighbor_count: int) -> BoundaryGraph:
        """Keep the levels of flags, ratings and categories from counting as gaps.

        A minority of such columns is left out, and otherwise their values are spread out.
        """
        columns, discrete_count = split_off_discrete_columns(features)
        if discrete_count and metric in ("auto", "euclidean", "gower"):
            if discrete_count >= columns.shape[1] or np.isnan(columns).any():
                columns, _ = compute_continuous_columns(features, metric, create_generator())
            features = Features.from_array(columns)
            metric = "auto"
        index = get_neighbor_index(features, metric)
        targets = index.get_graph(neighbor_count).indices
        sources = np.broadcast_to(np.arange(len(targets))[:, None], targets.shape)
        is_mutual = (targets[targets] == sources[..., None]).any(axis=2) & (sources < targets)
        if index.dissimilarity.metric == "euclidean":
            coordinates = compute_principal_scores(features.values)
        else:
            coordinates = compute_classical_mds(index.dissimilarity, MAX_AXIS_COUNT).coordinates
        edges = np.column_stack([sources.ravel(), targets.ravel()])
        return cls(targets, edges, edges[is_mutual.ravel()], coordinates)


@dataclass(frozen=True)
class PartitionShape:
    """How clean a partition's boundaries are, and how its rows are divided."""

    boundary_ratio: float  # of the widest boundary
    entropy: float  # of the cluster sizes
    smallest_fraction: float  # of the clustered rows, in the smallest cluster
    noise_fraction: float

    @classmethod
    def from_labels(cls, graph: BoundaryGraph, labels: Labels) -> PartitionShape:
        counts = np.bincount(labels + 1)
        sizes = counts[1:][counts[1:] > 0]
        fractions = sizes / sizes.sum()
        return cls(
            _compute_boundary_ratio(graph, labels),
            float(-fractions @ np.log(fractions)),
            float(fractions.min()),
            float(counts[0] / counts.sum()),
        )

    @property
    def score(self) -> float:
        """How well the partition follows the gaps and the valleys of the data."""
        return (
            (1 + self.entropy) * (_MAX_BOUNDARY_RATIO - self.boundary_ratio)
            + 0.2 * float(np.log(self.smallest_fraction))
            - self.noise_fraction
        )


def _compute_boundary_ratio(graph: BoundaryGraph, labels: Labels) -> float:
    """Return the width of the widest boundary, relative to a cut through a cluster's middle.

    A boundary's width is the number of mutual-neighbor edges across it. It is divided by the
    number that halving either cluster along its first principal axis cuts, whichever is less. So
    0 is a gap, and about 1 an arbitrary cut. Noise counts towards the nearest cluster.
    """
    from clusterviz.analysis.search.boundary_kernels import (
        count_cut_edges,
        project_onto_cluster_axes,
    )

    labels = _assign_noise_rows(graph, labels)
    sizes = np.bincount(labels)
    starts = np.append(0, sizes.cumsum())
    scores, squared_radii = project_onto_cluster_axes(graph.coordinates, labels, sizes)
    order = scores.argsort()
    between_counts, cut_counts = count_cut_edges(graph.mutual_edges, labels, starts, order)
    halving_counts = cut_counts[starts[:-1] + (sizes - 1) // 2].clip(1)
    ratios = between_counts / np.minimum.outer(halving_counts, halving_counts)
    is_filament = _find_filaments(labels, scores, squared_radii)
    is_filament &= halving_counts <= _MAX_FILAMENT_WIDTH
    if is_filament.any():
        # A thin curve has chance gaps, and the methods cut there. Its boundary is therefore
        # compared with its narrowest cut, and edges that are not mutual count a little.
        all_between_counts, all_cut_counts = count_cut_edges(graph.edges, labels, starts, order)
        cut_weights = cut_counts + _DIRECTED_EDGE_WEIGHT * all_cut_counts
        middle_halves = np.column_stack([starts[:-1] + sizes // 4, starts[:-1] + 3 * sizes // 4])
        narrowest = np.minimum.reduceat(np.append(cut_weights, 0), middle_halves.ravel())[::2].clip(
            1
        )
        weights = between_counts + _DIRECTED_EDGE_WEIGHT * all_between_counts
        strict_ratios = weights / np.minimum.outer(narrowest, narrowest)
        # Between two filaments, which can be one curve cut in two, the first few edges count most.
        is_pair = np.outer(is_filament, is_filament)
        strict_ratios[is_pair] = np.maximum(strict_ratios, np.sqrt(strict_ratios))[is_pair]
        ratios[is_filament] = np.maximum(ratios, strict_ratios)[is_filament]
    return min(float(ratios.max()), _MAX_BOUNDARY_RATIO)


def _find_filaments(labels: Labels, scores: Floats, squared_radii: Floats) -> Mask:
    """Return the mask of the clusters that are elongated, and evenly filled along that axis."""
    squared_scores = scores * scores
    axis_sums = np.bincount(labels, squared_scores)
    is_elongated = axis_sums > _MIN_FILAMENT_ASPECT**2 * (
        np.bincount(labels, squared_radii) - axis_sums
    )
    fourth_moments = np.bincount(labels) * np.bincount(labels, squared_scores * squared_scores)
    return np.asarray(is_elongated & (fourth_moments < _MAX_FILAMENT_KURTOSIS * axis_sums**2))


def _assign_noise_rows(graph: BoundaryGraph, labels: Labels) -> Labels:
    """Give each noise row the label of its nearest labeled neighbor, spreading outwards."""
    labels = labels.copy()
    while len(noise_indices := np.flatnonzero(labels < 0)):
        neighbor_labels = labels[graph.neighbor_indices[noise_indices]]
        nearest = (neighbor_labels >= 0).argmax(axis=1)
        new_labels = neighbor_labels[np.arange(len(noise_indices)), nearest]
        if new_labels.max() < 0:  # these rows have only each other as neighbors
            new_labels[:] = 0
        labels[noise_indices] = new_labels
    return labels
