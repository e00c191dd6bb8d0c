"""Tests of the searches that use float32 distance bounds on high-dimensional data."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN

import clusterviz as cv
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.distance_bounds import compute_packed_adjacency
from clusterviz.numerics.features import Features
from clusterviz.numerics.neighbors import find_nearest_neighbors

EDGE_CASE_TRANSFORMS = {
    "plain": lambda X: X,
    "offset": lambda X: X + 1e9,
    "tiny": lambda X: X * 1e-120,
    "huge": lambda X: X * 1e120,
    "outlier": lambda X: np.vstack([X, X[:1] * 1e30]),
    "far groups": lambda X: X + 1e6 * (np.arange(len(X)) % 3)[:, None],
    "ties": lambda X: (X > 1).astype(float),
    "copies": lambda X: X[np.arange(len(X)) % 50],
    "sorted": lambda X: X.cumsum(axis=0),
}


@pytest.fixture(params=EDGE_CASE_TRANSFORMS)
def wide(request):
    """Return a 21-dimensional squared Euclidean dissimilarity and its full matrix."""
    X = EDGE_CASE_TRANSFORMS[request.param](np.random.default_rng(0).normal(size=(1101, 21)))
    dissimilarity = Dissimilarity.from_features(Features.from_array(X), "sqeuclidean")
    return dissimilarity, dissimilarity.compute_matrix()


def test_nearest_neighbors_are_exact(wide):
    dissimilarity, squared_distances = wide
    neighbor_indices, neighbor_distances = find_nearest_neighbors(dissimilarity, 7)
    np.fill_diagonal(squared_distances, np.inf)
    assert np.array_equal(neighbor_distances, np.sort(squared_distances)[:, :7])
    assert np.array_equal(
        neighbor_distances, np.take_along_axis(squared_distances, neighbor_indices, axis=1)
    )


@pytest.mark.parametrize("quantile", [0, 0.01, 0.3])
def test_adjacency_is_exact_at_the_threshold(wide, quantile):
    dissimilarity, squared_distances = wide
    boundary_distance = np.quantile(squared_distances, quantile, method="nearest")
    for threshold in (boundary_distance, np.nextafter(boundary_distance, np.inf)):
        adjacency = np.unpackbits(
            compute_packed_adjacency(dissimilarity, threshold), axis=1, count=len(squared_distances)
        )
        assert np.array_equal(adjacency, squared_distances < threshold)


@pytest.mark.parametrize("min_points", [1, 4, 12])
@pytest.mark.parametrize(("minor_axis_scale", "eps"), [(1, 5.2), (0.01, 0.3)])
def test_high_dimensional_dbscan_matches_scikit_learn(min_points, minor_axis_scale, eps):
    X = np.random.default_rng(0).normal(size=(1500, 30)) * ([1] * 3 + [minor_axis_scale] * 27)
    expected = DBSCAN(eps=eps, min_samples=min_points, metric="precomputed").fit(cdist(X, X))
    actual = cv.DBSCAN(eps=eps, min_points=min_points).fit(X)
    assert np.array_equal(actual.labels, expected.labels_)
    assert np.array_equal(np.flatnonzero(actual.core), expected.core_sample_indices_)


def test_dbscan_steps_are_independent_of_dimension_count():
    X = np.random.default_rng(0).normal(size=(200, 2))
    algorithm = cv.DBSCAN(eps=0.25)
    step_pairs = zip(algorithm.steps(X), algorithm.steps(X @ np.eye(2, 30)), strict=True)
    assert all(
        np.array_equal(low_dimensional.labels, high_dimensional.labels)
        for low_dimensional, high_dimensional in step_pairs
    )


@pytest.mark.parametrize(
    "algorithm", [cv.Divisive(k=4), cv.KMedoids(k=4), cv.Agglomerative(k=4, linkage="single")]
)
def test_precomputed_matrix_gives_identical_labels(algorithm):
    X = np.random.default_rng(0).normal(size=(150, 3))
    assert np.array_equal(algorithm.fit(X).labels, algorithm.fit(X @ np.eye(3, 300)).labels)
