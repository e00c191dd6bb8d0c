"""t-SNE (van der Maaten and Hinton, 2008), with the step size of Belkina et al. (2019)."""

from collections.abc import Iterator

import numpy as np

from clusterviz.core.array_types import Float32Array
from clusterviz.core.parallel import map_slices
from clusterviz.core.progress import report_progress
from clusterviz.numerics.kdtree import build_kdtree
from clusterviz.numerics.layout.affinities import compute_joint_probabilities
from clusterviz.numerics.layout.force_kernels import (
    compute_attraction,
    compute_node_centroids,
    compute_tree_repulsion,
)
from clusterviz.numerics.metric_spec import SQUARED_EUCLIDEAN, MetricSpec
from clusterviz.numerics.neighbor_graph import NeighborGraph

ITERATION_COUNT = 600
_EXAGGERATED_ITERATION_COUNT = 150
_MAX_EXAGGERATION = 12.0
_INITIAL_SCALE = 0.01
_MOMENTUM = np.float32(0.8)
_MAX_STEP_LENGTH = 5.0
_PLANAR_METRIC = MetricSpec(SQUARED_EUCLIDEAN, needs_sqrt=True, matrix=np.empty((0, 0)))


def optimize_tsne(
    graph: NeighborGraph, initial_layout: Float32Array, perplexity: float
) -> Iterator[Float32Array]:
    """Yield the n x 2 coordinates after each iteration. A yielded array is not modified later."""
    row_count = len(initial_layout)
    edges = compute_joint_probabilities(graph, perplexity)
    one = np.float32(1)

    def compute_forces(points: Float32Array, exaggeration: float) -> Float32Array:
        """Return the negative gradient, in units in which a step of 1 is the largest stable one."""
        attraction = np.empty_like(points)
        map_slices(
            lambda rows: compute_attraction(
                points,
                edges.indptr,
                edges.indices,
                edges.data,
                one,
                one,
                rows.start,
                rows.stop,
                attraction,
            ),
            row_count,
            8 * edges.nnz / row_count,
        )
        return attraction + _compute_repulsion(points) / np.float32(exaggeration)

    points = initial_layout * np.float32(_INITIAL_SCALE)
    velocities = np.zeros_like(points)
    gains = np.ones_like(points)
    # With few rows, a stronger exaggeration would contract all of them to one point.
    early_exaggeration = float(np.clip(row_count / graph.neighbor_count / 2, 1, _MAX_EXAGGERATION))
    for iteration in range(ITERATION_COUNT):
        is_early = iteration < _EXAGGERATED_ITERATION_COUNT
        forces = compute_forces(points, early_exaggeration if is_early else 1)
        report_progress("t-SNE", iteration / ITERATION_COUNT)
        is_accelerating = forces * velocities > 0
        gains = np.where(
            is_accelerating, gains + np.float32(0.2), gains * np.float32(0.8) + np.float32(0.01)
        )
        velocities = (_MOMENTUM * velocities + gains * forces).clip(
            -_MAX_STEP_LENGTH, _MAX_STEP_LENGTH
        )
        points = points + velocities
        yield points


def _compute_repulsion(points: Float32Array) -> Float32Array:
    tree = build_kdtree(points.astype(np.float64), _PLANAR_METRIC)
    centroids = compute_node_centroids(tree)
    repulsion = np.empty_like(points)
    similarity_sums = map_slices(
        lambda leaves: compute_tree_repulsion(
            tree, centroids, leaves.start, leaves.stop, repulsion
        ),
        len(centroids) // 2 + 1,
        1000 * tree.max_leaf_size,
    )
    return repulsion * np.float32(len(points) / max(sum(similarity_sums), 1e-30))
