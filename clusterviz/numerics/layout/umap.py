"""UMAP (McInnes, Healy and Melville, 2018), optimized in full batches with Adam."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from clusterviz.core.array_types import Float32Array
from clusterviz.core.parallel import map_slices
from clusterviz.core.progress import report_progress
from clusterviz.numerics.layout.affinities import compute_fuzzy_union
from clusterviz.numerics.layout.force_kernels import (
    NEGATIVE_SAMPLE_COUNT,
    add_sampled_repulsion,
    apply_adam_step,
    compute_attraction,
)
from clusterviz.numerics.neighbor_graph import NeighborGraph

_INITIAL_SCALE = 3.0
_INITIAL_STEP_SIZE = 1.0
# The reference implementation draws 5 negative samples for an edge, which attracts both its ends.
_REPULSION_PER_EDGE = 2.5


def get_epoch_count(row_count: int) -> int:
    return 300 if row_count <= 10_000 else 200


@cache
def fit_similarity_curve(min_distance: float) -> tuple[float, float]:
    """Return the a and b of 1 / (1 + a d^2b) that best fit a decay from `min_distance`."""
    from scipy.optimize import curve_fit

    distances = np.linspace(0.01, 3, 300)
    similarities = np.exp(np.minimum(min_distance - distances, 0))
    (a, b), _ = curve_fit(lambda d, a, b: 1 / (1 + a * d ** (2 * b)), distances, similarities)
    # Rounding keeps the last digits of the fit from deciding the picture.
    return round(float(a), 4), round(float(b), 4)


def optimize_umap(
    graph: NeighborGraph,
    initial_layout: Float32Array,
    min_distance: float,
    rng: np.random.Generator,
) -> Iterator[Float32Array]:
    """Yield the n x 2 coordinates after each epoch. A yielded array is not modified later."""
    row_count = len(initial_layout)
    edges = compute_fuzzy_union(graph)
    a, b = map(np.float32, fit_similarity_curve(min_distance))
    strengths = edges.sum(axis=1) * np.float32(_REPULSION_PER_EDGE / NEGATIVE_SAMPLE_COUNT)
    # The order wraps around, so that every point is in the same number of windows.
    shuffled_rows = np.resize(rng.permutation(row_count), row_count + NEGATIVE_SAMPLE_COUNT - 1)
    forces = np.empty_like(initial_layout)
    moments = np.zeros((2, forces.size), np.float32)
    row_cost = 8 * edges.nnz / row_count + 3 * NEGATIVE_SAMPLE_COUNT

    def run_epoch(points: Float32Array, step_size: float) -> Float32Array:
        shuffled_columns = points.take(shuffled_rows, axis=0).T.copy()
        epoch_key = rng.integers(2**63, dtype=np.uint64)
        moved_points = np.empty_like(points)

        def move_rows(row_slice: slice) -> None:
            start, stop = row_slice.start, row_slice.stop
            compute_attraction(
                points, edges.indptr, edges.indices, edges.data, a, b, start, stop, forces
            )
            add_sampled_repulsion(
                points, shuffled_columns, strengths, a, b, epoch_key, start, stop, forces
            )
            apply_adam_step(
                points.ravel(),
                forces.ravel(),
                moments,
                np.float32(step_size),
                2 * start,
                2 * stop,
                moved_points.ravel(),
            )

        map_slices(move_rows, row_count, row_cost)
        return moved_points

    points = initial_layout * np.float32(_INITIAL_SCALE)
    epoch_count = get_epoch_count(row_count)
    for epoch in range(epoch_count):
        report_progress("UMAP", epoch / epoch_count)
        points = run_epoch(points, _INITIAL_STEP_SIZE * (1 - epoch / epoch_count) ** 2)
        yield points
