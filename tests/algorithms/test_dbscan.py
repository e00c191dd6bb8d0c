"""Tests of DBSCAN and of its default parameters."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cluster import DBSCAN
from sklearn.metrics import adjusted_rand_score

import clusterviz as cv
from clusterviz.numerics.comparison_metrics import compute_adjusted_rand_index
from tests.helpers import make_blobs


def assert_equal_to_scikit_learn(X, eps, min_points, metric="euclidean"):
    actual = cv.DBSCAN(eps=eps, min_points=min_points, metric=metric).fit(X)
    expected = DBSCAN(eps=actual.eps, min_samples=min_points, metric=metric).fit(X)
    assert np.array_equal(actual.labels, expected.labels_)
    assert np.array_equal(np.flatnonzero(actual.core), expected.core_sample_indices_)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "precomputed"])
@pytest.mark.parametrize("d", [2, 9])
@pytest.mark.parametrize("eps_factor", [0.5, 1, 3])
def test_dbscan_matches_scikit_learn(metric, d, eps_factor):
    X, _ = make_blobs(n=2000, d=d, k=5, separation=4)
    X = cv.dissimilarity(X) if metric == "precomputed" else X
    assert_equal_to_scikit_learn(X, eps_factor * cv.DBSCAN(metric=metric).fit(X).eps, 5, metric)


@given(
    rows=st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), min_size=1, max_size=120),
    eps=st.sampled_from([1, 1.5, 2]),
    min_points=st.integers(1, 6),
)
def test_dbscan_matches_scikit_learn_when_distances_equal_eps(rows, eps, min_points):
    assert_equal_to_scikit_learn(np.array(rows, float), eps, min_points)


@pytest.mark.parametrize("shape", ["moons", "rings", "spirals", "blobs"])
def test_default_eps_recovers_generated_shapes(shape):
    options = {"separation": 10} if shape == "blobs" else {}
    tables = [getattr(cv.generate, shape)(n=500, seed=seed, **options) for seed in range(10)]
    ari_scores = [
        adjusted_rand_score(table["label"], cv.DBSCAN().fit(table).labels) for table in tables
    ]
    assert sum(score > 0.9 for score in ari_scores) >= 8


def test_clusters_expand_one_breadth_first_level_per_step():
    steps = list(cv.DBSCAN(eps=1, min_points=3).steps([0, 1, 2, 3, 9]))
    assert [step.phase for step in steps] == ["start", "seed", "grow", "grow", "noise"]
    assert [int((step.labels == 0).sum()) for step in steps] == [0, 1, 3, 4, 4]
    assert (
        "2 core points (large), 2 border points (small) and 1 point of noise"
        in steps[-1].explanation()
    )


@pytest.mark.parametrize("add_duplicates", [np.round, lambda X: np.repeat(X, 5, axis=0)])
def test_default_eps_is_robust_to_duplicate_rows(add_duplicates):
    assert cv.DBSCAN().fit(add_duplicates(make_blobs(n=900, separation=12)[0])).labels.max() == 2


@pytest.mark.parametrize("row_count", [1500, 60_000])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_default_eps_separates_touching_blobs(row_count, offset):
    rng = np.random.default_rng(0)
    true_labels = rng.integers(0, 9, row_count)
    blob_centers = 5.5 * np.column_stack(np.divmod(true_labels, 3))
    X = blob_centers + rng.normal(size=(row_count, 2)) + offset
    steps = cv.DBSCAN().steps(X)
    assert "separate the clusters that touch" in next(iter(steps)).explanation()
    assert adjusted_rand_score(true_labels, cv.DBSCAN().fit(X).labels) > 0.8


@pytest.mark.parametrize("row_count", [1500, 60_000])
@pytest.mark.parametrize("distribution", ["random", "standard_normal"])
def test_default_eps_does_not_split_a_single_cluster(row_count, distribution):
    X = getattr(np.random.default_rng(0), distribution)((row_count, 2))
    labels = cv.DBSCAN().fit(X).labels
    assert np.bincount(labels[labels >= 0]).max() > 0.9 * row_count


def test_default_eps_is_zero_for_many_duplicates_of_few_rows():
    result = cv.DBSCAN().fit(np.arange(30_000) % 3)
    assert np.array_equal(result.labels, np.arange(30_000) % 3)
    assert result.eps == 0


@pytest.mark.parametrize("side_length", [100, 101, 180])
def test_default_eps_does_not_split_a_grid_below_or_above_the_sample_size(side_length):
    labels = cv.DBSCAN().fit(np.indices((side_length, side_length)).reshape(2, -1).T).labels
    assert np.count_nonzero(labels) <= 4  # Only the corners may be outside cluster 0.


@pytest.mark.parametrize("row_count", [10_000, 20_000])
def test_default_eps_keeps_ratings_in_one_cluster(row_count):
    labels = cv.DBSCAN().fit(np.random.default_rng(0).integers(1, 6, (row_count, 10))).labels
    assert labels.max() == 0
    assert np.mean(labels == 0) > 0.95


@pytest.mark.parametrize("separation", [6, 10])
def test_default_parameters_find_five_blobs_in_a_large_table(separation):
    X, true_labels = make_blobs(n=100_000, k=5, separation=separation, seed=4)
    result = cv.DBSCAN().fit(X)
    assert result.labels.max() + 1 == 5
    assert compute_adjusted_rand_index(result.labels, true_labels) > 0.98
    refit_result = cv.DBSCAN(eps=result.eps, min_points=result.min_points).fit(X)
    assert np.array_equal(refit_result.labels, result.labels)


def test_explicit_min_points_is_preserved_on_a_large_table():
    X, true_labels = make_blobs(n=50_000, k=5, seed=4)
    result = cv.DBSCAN(min_points=5).fit(X)
    assert result.min_points == 5
    assert compute_adjusted_rand_index(result.labels, true_labels) > 0.95


def test_estimated_k_distance_curve_gives_the_core_fraction():
    X = make_blobs(n=120_000, k=5)[0]
    start_step = next(cv.DBSCAN(eps=0.3, min_points=200).steps(X))
    estimated_fraction = np.mean(start_step.neighborhood.get_k_distances() <= 0.3)
    assert estimated_fraction == pytest.approx(start_step.expansion.core_mask.mean(), abs=0.04)
