"""Tests of k-means."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

import clusterviz as cv
from clusterviz.data.example_datasets import list_example_datasets
from tests.helpers import SIX_POINTS_1D, make_blobs, normalize_labels


@pytest.mark.parametrize(
    ("n", "d", "k"), [(500, 1, 3), (60_000, 2, 10), (4000, 7, 13), (3000, 16, 32), (1500, 130, 9)]
)
@pytest.mark.parametrize("max_iter", [3, 300])
def test_kmeans_matches_scikit_learn_from_the_same_initialization(n, d, k, max_iter):
    X, _ = make_blobs(n=n, d=d, k=k, separation=2.5, seed=d)
    actual = cv.KMeans(k=k, init=X[:k], tol=0, max_iter=max_iter).fit(X)
    expected = KMeans(k, init=X[:k], n_init=1, tol=0, max_iter=max_iter).fit(X)
    assert np.array_equal(actual.labels, expected.labels_)
    assert actual.centers == pytest.approx(expected.cluster_centers_)
    assert actual.objective == pytest.approx(expected.inertia_)
    assert actual.iterations == expected.n_iter_


def test_steps_match_the_worked_example_of_six_points():
    X = [[2, 1], [1, 1], [1, 0], [6, 4], [7, 4], [7, 5]]
    steps = list(cv.KMeans(k=2, init=X[:2]).steps(X))
    assert [step.phase for step in steps] == ["start"] + ["assign", "update"] * 2 + ["assign"]
    assert steps[1].labels.tolist() == [0, 1, 1, 0, 0, 0]
    assert steps[3].labels.tolist() == [1, 1, 1, 0, 0, 0]
    assert [steps[2].objective, steps[4].objective] == pytest.approx([26.5, 8 / 3])
    assert "no point changed" in steps[-1].stop_reason


def test_assign_and_update_steps_have_consistent_labels_centers_and_objectives():
    steps = list(cv.KMeans(k=2, init=[[0], [2]]).steps([0, 2, 3, 10, 11]))[1:5]
    assert [step.labels.tolist() for step in steps] == [[0, 1, 1, 1, 1]] * 2 + [[0, 0, 0, 1, 1]] * 2
    assert [step.objective for step in steps] == pytest.approx([146, 65, 45.5, 31 / 6])
    assert steps[1].centers.ravel() == pytest.approx([0, 6.5])
    assert steps[3].centers.ravel() == pytest.approx([5 / 3, 10.5])
    assert steps[2].explanation() == "2 points changed cluster. Φ fell from 65 to 45.5."


def test_k_above_the_distinct_row_count_is_rejected():
    X = [2, 2, 2, 7, 7, 7]
    with pytest.raises(cv.InputError, match="only 2 distinct rows"):
        cv.KMeans(k=3).fit(X)
    result = cv.KMeans(k=2).fit(X)
    assert sorted(result.centers.ravel()) == [2, 7]
    assert result.objective == 0


def test_empty_cluster_is_reported_and_refilled_with_the_farthest_point():
    steps = list(cv.KMeans(k=3, init=[[0], [11], [100]]).steps([0, 1, 10, 13]))
    assert "Cluster 3 is empty" in steps[1].explanation()
    assert steps[-1].centers.ravel() == pytest.approx([0.5, 10, 13])
    assert steps[-1].objective == pytest.approx(0.5)


@pytest.mark.parametrize("offset", [0, 1_700_000_000])
@pytest.mark.parametrize("seed", range(4))
def test_partition_is_invariant_to_seed_and_offset(seed, offset):
    result = cv.KMeans(k=2, seed=seed).fit(SIX_POINTS_1D + offset)
    assert normalize_labels(result.labels) == [0, 0, 0, 1, 1, 1]
    assert result.objective == pytest.approx(4, rel=1e-9)


@given(
    rows=st.lists(st.tuples(st.integers(-4, 4), st.integers(-4, 4)), min_size=1, max_size=40),
    k=st.integers(1, 8),
    init=st.sampled_from(["auto", "kmeans++", "random", "farthest"]),
    seed=st.integers(0, 99),
)
def test_step_invariants_hold_with_ties_and_duplicates(rows, k, init, seed):
    X = np.array(rows, float)
    k = min(k, len(set(rows)))
    steps = list(cv.KMeans(k=k, init=init, seed=seed, tol=0).steps(X))[1:]
    for step in steps:
        squared_distances = cdist(X, step.centers, "sqeuclidean")
        assigned_squared_distances = squared_distances[np.arange(len(X)), step.labels]
        assert step.objective == pytest.approx(assigned_squared_distances.sum(), abs=1e-9)
        assert np.array_equal(
            step.compute_cluster_sizes(step.labels), np.bincount(step.labels, minlength=k)
        )
        if step.phase != "update":
            assert assigned_squared_distances == pytest.approx(
                squared_distances.min(axis=1), abs=1e-9
            )
    assert np.all(np.diff([step.objective for step in steps]) <= 1e-9)
    assert len(set(steps[-1].labels)) == k


@pytest.mark.parametrize("name", ["a3", "d31", "s1", "unbalance"])
def test_defaults_reach_the_best_known_wcss(benchmark_set, name):
    X, true_labels = benchmark_set(name)
    k = true_labels.max() + 1
    true_centroids = [X[true_labels == cluster].mean(axis=0) for cluster in range(k)]
    best_wcss = KMeans(k, init=np.array(true_centroids), n_init=1, tol=0).fit(X).inertia_
    objectives = [cv.KMeans(k=k, seed=seed).fit(X).objective for seed in range(20)]
    assert sum(objective <= 1.005 * best_wcss for objective in objectives) >= 19


def test_only_the_default_initialization_relocates_centers():
    X, _ = make_blobs(n=3000, k=40, seed=1)
    phases_by_init = {
        init: {
            step.phase
            for seed in range(3)
            for step in cv.KMeans(k=40, init=init, seed=seed).steps(X)
        }
        for init in ("auto", "kmeans++")
    }
    assert phases_by_init["auto"] - phases_by_init["kmeans++"] == {"relocate"}


def test_resuming_with_a_moved_center_matches_a_new_fit():
    X, _ = make_blobs(n=300, k=3)
    algorithm = cv.KMeans(k=3, init="random", tol=0)
    step = list(algorithm.steps(X))[2]
    moved_step, *_, last_step = algorithm.resume(step, 1, np.array([9.0, 9.0]))
    assert moved_step.objective == pytest.approx(((X - moved_step.centers[step.labels]) ** 2).sum())
    assert np.array_equal(
        last_step.labels, cv.KMeans(k=3, init=moved_step.centers, tol=0).fit(X).labels
    )


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"k": 0}, "k must be a whole number from 1"),
        ({"k": 2.5}, "k must be a whole number"),
        ({"init": "best"}, "init must be 'auto'"),
        ({"init": [[np.nan]]}, "finite numbers"),
        ({"k": 2, "init": [[1, 2], [3, 4]]}, "1 column"),
        ({"tol": -1}, "tol must be a number from 0"),
    ],
)
def test_invalid_parameters_are_named_in_the_error(parameters, message):
    with pytest.raises(cv.InputError, match=message):
        cv.KMeans(**parameters).fit(SIX_POINTS_1D)


@pytest.mark.parametrize(
    ("X", "message"),
    [([1, np.inf], "row 1.*infinite"), ([np.nan, 1], "row 0.*missing"), ([], "rows and columns")],
)
def test_invalid_data_is_described_in_the_error(X, message):
    with pytest.raises(cv.InputError, match=message):
        cv.KMeans(k=1).fit(X)


def test_small_relocation_preserves_cluster_indices():
    *_, previous_step, last_step = cv.KMeans().steps(list_example_datasets()[0].load_table())
    assert last_step.phase == "relocate"
    assert np.sum(previous_step.labels != last_step.labels) < 30


EDGE_CASE_TRANSFORMS = {
    "ties on a grid": lambda X: np.round(X * 2),
    "a large offset": lambda X: X + 1e9,
    "tight and far apart": lambda X: X + 1e6 * (X[:, :1] > 0),
    "an outlier beyond single precision": lambda X: np.vstack([X[:1] * 1e60, X[1:]]),
    "tiny": lambda X: X * 1e-120,
}


@pytest.mark.parametrize("case_name", EDGE_CASE_TRANSFORMS)
@pytest.mark.parametrize(("n", "d", "k"), [(50_001, 2, 7), (3001, 13, 9), (20_001, 1, 2)])
def test_pruned_assignment_matches_exhaustive_search(case_name, n, d, k):
    from clusterviz.algorithms.kmeans.assignment import find_nearest_centers
    from clusterviz.algorithms.kmeans.lloyd import LloydState

    X = EDGE_CASE_TRANSFORMS[case_name](np.random.default_rng(n).normal(size=(n, d)))
    distinct_row_indices = np.sort(np.unique(X, axis=0, return_index=True)[1])
    state = LloydState(X, X[distinct_row_indices[:k]])
    for _ in range(15):
        assert np.array_equal(state.get_labels(), find_nearest_centers(X, state.centers))
        state.refill_empty_clusters()
        state.update_centers()
        state.assign_points()
