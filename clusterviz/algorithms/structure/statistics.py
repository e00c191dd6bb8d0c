"""Statistics that are large if a sample has more than one mode."""

import numpy as np

from clusterviz.algorithms.density.condensed_tree import CondensedTree
from clusterviz.core.array_types import Floats
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.numerics.features import Features
from clusterviz.numerics.neighbor_graph import get_neighbor_index

_BIN_COUNT = 24
_MIN_SPACING = 0.02  # relative to the mean spacing, so that a few close values are not a mode
_MAX_BISECTION_COUNT = 10
_MIN_BISECTION_SIZE = 12
_MIN_ROWS_PER_DIMENSION = 25  # for a discriminant axis, which fewer rows would overfit
_MAX_TREE_ROW_COUNT = 1000
_MAX_MIN_POINTS = 5


def measure_valley(values: Floats) -> float:
    """Return the log-likelihood ratio of the deepest density valley in the 1-D `values`."""
    from clusterviz.algorithms.structure.valley_kernels import find_deepest_valley

    bin_count = min(_BIN_COUNT, len(values) - 1)
    ranks = np.arange(bin_count + 1) * (len(values) - 1) // bin_count
    edges = np.sort(values)[ranks]
    if not (value_range := edges[-1] - edges[0]):
        return 0.0
    increasing_edges = (edges - edges[0]) / value_range + _MIN_SPACING * ranks / len(values)
    return find_deepest_valley(ranks.astype(np.float64), increasing_edges)


def measure_bisection_valley(points: Floats) -> float:
    """Return the deepest valley along the axes of a recursive 2-means bisection of `points`.

    Each part is also tried along Fisher's discriminant, which separates elongated clusters.
    """
    from clusterviz.algorithms.structure.valley_kernels import refine_bisection

    identity = np.eye(points.shape[1])
    parts = [points.T.copy()]
    max_valley = 0.0
    for _ in range(_MAX_BISECTION_COUNT):
        raise_if_cancelled()
        if not parts:
            break
        parts.sort(key=np.size)
        part = parts.pop()
        columns = np.ascontiguousarray(part - part.mean(axis=1, keepdims=True))
        variances, axes = np.linalg.eigh(columns @ columns.T)
        side_mask = axes[:, -1] @ columns > 0
        projections = refine_bisection(columns, identity, side_mask, 10)
        max_valley = max(max_valley, measure_valley(projections))
        if not side_mask.any() or side_mask.all():
            continue
        if len(side_mask) > _MIN_ROWS_PER_DIMENSION * len(identity):
            precision = axes / (variances / variances[-1]).clip(1e-9) @ axes.T
            projections = refine_bisection(columns, precision, side_mask.copy(), 4)
            max_valley = max(max_valley, measure_valley(projections))
        sides = columns[:, side_mask], columns[:, ~side_mask]
        parts += [side for side in sides if side.shape[1] >= _MIN_BISECTION_SIZE]
    return max_valley


def measure_density_contrast(points: Floats) -> float:
    """Return how much denser two regions of any shape are than the best path between them.

    A side of a split in HDBSCAN's tree scores the mean log-ratio of its points' density levels to
    that of the split, times the fourth root of its size. A split scores as its weaker side.
    """
    points = points[:_MAX_TREE_ROW_COUNT]
    min_points = int(np.clip(len(points) // 20, 2, _MAX_MIN_POINTS))
    edges = get_neighbor_index(Features.from_array(points)).get_spanning_tree(min_points)
    tree = CondensedTree.from_edges(edges, int(np.clip(np.sqrt(len(points)) / 2, 3, 10)))
    level_sums = np.bincount(tree.row_nodes, np.log(tree.exit_levels), len(tree.parents))
    for node in range(len(tree.parents) - 1, 0, -1):
        level_sums[tree.parents[node]] += level_sums[node]
    sizes = tree.sizes[1:]
    contrasts = (level_sums[1:] / sizes - np.log(tree.births[1:])) * sizes**0.25
    return float(contrasts.reshape(-1, 2).min(axis=1).max(initial=0))
