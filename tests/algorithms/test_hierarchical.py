"""Tests of agglomerative and divisive clustering."""

import json
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster import hierarchy
from scipy.spatial import ConvexHull
from scipy.spatial.distance import pdist, squareform

import clusterviz as cv
from clusterviz.algorithms.overlays import GroupOutlines, LinkedPair, find_overlay
from tests.helpers import (
    FIVE_POINTS,
    SIX_POINTS_1D,
    iter_oracle_cases,
    make_blobs,
    normalize_labels,
)

LINKAGES = ["single", "complete", "average", "ward"]
HIERARCHICAL_ALGORITHMS = [cv.Agglomerative(linkage=linkage) for linkage in LINKAGES]
HIERARCHICAL_ALGORITHMS += [cv.Divisive(method=method) for method in ("diana", "bisecting")]
GRID_POINTS = st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=25)


def compute_merge_heights(algorithm, X):
    return algorithm.fit(X).tree.linkage[:, 2]


def compute_mean_diameter(distances, labels):
    """Compute the mean cluster diameter by brute force from the (n, n) matrix `distances`."""
    cluster_masks = [labels == cluster for cluster in np.unique(labels)]
    return np.mean([distances[np.ix_(mask, mask)].max() for mask in cluster_masks])


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize(
    ("n", "d"), [(2, 1), (200, 3), (2500, 1), (3000, 2), (2500, 9), (1200, 40)]
)
def test_linkage_matrix_matches_scipy(linkage, n, d):
    X, _ = make_blobs(n=n, d=d, k=2, separation=3)
    actual = cv.Agglomerative(linkage=linkage, k=1).fit(X).tree.linkage
    np.testing.assert_allclose(actual, hierarchy.linkage(X, linkage), rtol=1e-8)


@pytest.mark.parametrize("linkage", LINKAGES[:3])
@pytest.mark.parametrize("metric", ["sqeuclidean", "manhattan", "cosine", "correlation"])
def test_linkage_matrix_matches_scipy_for_other_metrics(linkage, metric):
    X, _ = make_blobs(n=2500, d=4)
    expected = hierarchy.linkage(X, linkage, metric.replace("manhattan", "cityblock"))
    actual = cv.Agglomerative(linkage=linkage, metric=metric, k=1).fit(X).tree.linkage
    np.testing.assert_allclose(actual, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("algorithm", "expected"),
    [
        (HIERARCHICAL_ALGORITHMS[0], [1, 1, 2, 2.236068]),
        (HIERARCHICAL_ALGORITHMS[1], [1, 1.414214, 2.236068, 5]),
        (HIERARCHICAL_ALGORITHMS[2], [1, 1.207107, 2.236068, 3.374423]),
        (HIERARCHICAL_ALGORITHMS[3], [1, 1.290994, 2.236068, 5.092478]),
        (HIERARCHICAL_ALGORITHMS[4], [1, 1.414214, 2.236068, 5]),
    ],
)
def test_five_points_have_the_expected_merge_heights(algorithm, expected):
    assert compute_merge_heights(algorithm, FIVE_POINTS) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("linkage", "first_height", "other_distances"),
    [
        ("single", 1, ["2", "3.162"]),
        ("complete", 1.414214, ["4.243", "5"]),
        ("average", 1.207107, ["3.021", "4.081"]),
    ],
)
def test_five_points_merge_from_initial_groups(linkage, first_height, other_distances):
    algorithm = cv.Agglomerative(linkage=linkage, groups=["c1", "c1", "c2", "c2", "c3"], k=2)
    start_step, merge_step, *_, last_step = algorithm.steps(FIVE_POINTS)
    assert normalize_labels(start_step.labels) == [0, 0, 1, 1, 2]
    assert normalize_labels(merge_step.labels) == [0, 0, 1, 1, 0]
    assert normalize_labels(last_step.labels) == [0, 0, 1, 1, 0]
    distance_lines = merge_step.explanation().splitlines()[-2:]
    assert [line.split(": ")[1] for line in distance_lines] == other_distances
    tree = last_step.tree
    assert tree.linkage[0] == pytest.approx([0, 2, first_height, 2], abs=1e-6)
    assert hierarchy.is_valid_linkage(tree.linkage)
    assert tree.mean_diameters == pytest.approx([(1 + 5**0.5) / 3, (2**0.5 + 5**0.5) / 2, 5])


@pytest.mark.parametrize("algorithm", HIERARCHICAL_ALGORITHMS)
@given(rows=GRID_POINTS)
def test_cuts_and_diameters_are_exact_under_ties(algorithm, rows):
    X = np.array(rows, float)
    tree = algorithm.fit(X).tree
    distances = squareform(pdist(X))
    for k in range(1, len(X) + 1):
        labels = tree.cut(k)
        assert sorted(set(labels)) == list(range(k))
        assert tree.mean_diameters[-k] == pytest.approx(compute_mean_diameter(distances, labels))
        if k > 1:
            moved_mask = labels != tree.cut(k - 1)
            assert set(labels[moved_mask]) == {k - 1}
            assert moved_mask.sum() <= np.sum(labels == tree.cut(k - 1)[moved_mask][0])


@pytest.mark.parametrize("linkage", LINKAGES)
@given(rows=GRID_POINTS)
def test_each_merge_joins_a_nearest_pair_under_ties(linkage, rows):
    X = np.array(rows, float)
    tree = cv.Agglomerative(linkage=linkage).fit(X).tree
    distances = squareform(pdist(X))

    def compute_linkage_distance(first_mask, second_mask):
        if linkage == "ward":
            centroid_distance = np.linalg.norm(X[first_mask].mean(0) - X[second_mask].mean(0))
            harmonic_mean_size = 2 / (1 / first_mask.sum() + 1 / second_mask.sum())
            return centroid_distance * harmonic_mean_size**0.5
        aggregate = {"single": np.min, "complete": np.max, "average": np.mean}[linkage]
        return aggregate(distances[np.ix_(first_mask, second_mask)])

    for k in range(2, min(len(X), 12) + 1):
        cluster_masks = [tree.cut(k) == cluster for cluster in range(k)]
        mask_pairs = combinations(cluster_masks, 2)
        min_distance = min(compute_linkage_distance(*mask_pair) for mask_pair in mask_pairs)
        assert tree.linkage[1 - k, 2] == pytest.approx(min_distance, abs=1e-12)


@pytest.mark.parametrize(
    "algorithm", [*HIERARCHICAL_ALGORITHMS, cv.Agglomerative(linkage="single", metric="manhattan")]
)
@pytest.mark.parametrize("d", [2, 6])
def test_diameters_of_large_clusters_equal_brute_force(algorithm, d):
    X, _ = make_blobs(n=2500, d=d, separation=3, covariance="full")
    tree = algorithm.fit(X).tree
    distances = cv.dissimilarity(X, algorithm.metric)
    for k in (1, 2, 3, 7, 40, 300):
        assert tree.mean_diameters[-k] == pytest.approx(
            compute_mean_diameter(distances, tree.cut(k))
        )


def test_trees_match_r(shared):
    for name, case, data, metric in iter_oracle_cases(shared):
        hclust_results = {f"hclust/{method}": result for method, result in case["hclust"].items()}
        for key, expected in (hclust_results | {"diana": case["diana"]}).items():
            linkage = key.removeprefix("hclust/").removesuffix(".D2")
            algorithm = cv.Divisive() if key == "diana" else cv.Agglomerative(linkage=linkage)
            tree = algorithm.replace_parameters(metric=metric).fit(data).tree
            tie_dependent_keys = json.dumps(case["tie_dependent"])
            if f"{key}/heights" not in tie_dependent_keys:
                assert tree.linkage[:, 2] == pytest.approx(expected["heights"]), (name, key)
            for k, labels in expected["labels"].items():
                if f"{key}/labels/{k}" not in tie_dependent_keys:
                    assert normalize_labels(tree.cut(int(k))) == labels, (name, key, k)


def test_cut_between_tied_heights_is_reported():
    for k in (2, 3):
        *_, last_step = cv.Agglomerative(linkage="single", k=k).steps([0, 5, 10, 15])
        assert len(set(last_step.labels)) == k
        assert "inside a tie at height 5" in last_step.explanation()


@pytest.mark.parametrize("X", [[0, 3, 6], [6, 3, 0]])
def test_tied_merge_selects_the_lowest_row_indices_and_is_reported(X):
    _, first_merge, second_merge, last_step = cv.Agglomerative(linkage="complete", k=2).steps(X)
    assert (first_merge.objective, second_merge.objective) == (3, 6)
    assert last_step.labels.tolist() == [0, 0, 1]
    assert "tie" in first_merge.explanation()


def test_single_linkage_builds_a_maximally_unbalanced_tree():
    result = cv.Agglomerative(linkage="single", k=2).fit(np.arange(2000).cumsum())
    assert result.tree.linkage[:, 2].tolist() == list(range(1, 2000))
    assert np.bincount(result.labels).tolist() == [1999, 1]


@pytest.mark.parametrize("offset", [0, 1.7e9])
def test_ward_heights_follow_the_ward_d2_convention(offset):
    X = np.array([0, 2, 10, 14]) + offset
    assert compute_merge_heights(HIERARCHICAL_ALGORITHMS[3], X) == pytest.approx([2, 4, 15.556349])
    assert "ward.D2" in next(HIERARCHICAL_ALGORITHMS[3].steps(X)).explanation()


def test_ward_requires_euclidean_distance():
    with pytest.raises(cv.InputError, match="Euclidean"):
        cv.Agglomerative(linkage="ward", metric="cosine")
    with pytest.raises(cv.InputError, match="Euclidean"):
        cv.Agglomerative(linkage="ward").fit(cv.dissimilarity(SIX_POINTS_1D))


@pytest.mark.parametrize("linkage", ["single", "complete"])
def test_linked_pair_distance_equals_the_merge_height(linkage):
    X, _ = make_blobs(n=700)
    for step in list(cv.Agglomerative(linkage=linkage).steps(X))[1:-1:7]:
        overlays = step.get_overlays()
        linked_pair = find_overlay(overlays, LinkedPair).row_indices
        groups = find_overlay(overlays, GroupOutlines).groups
        distance = np.linalg.norm(X[linked_pair[0]] - X[linked_pair[1]])
        assert distance == pytest.approx(step.objective)
        assert all(np.isin(linked_pair, group).sum() == 1 for group in groups)


def test_tree_is_unaffected_by_later_mutation_of_the_input():
    X = SIX_POINTS_1D.copy()
    tree = cv.Agglomerative(k=2).fit(X).tree
    X *= 10
    assert tree.mean_diameters[-1] == 12


def test_oversized_distance_matrix_is_rejected_with_its_size(monkeypatch):
    monkeypatch.setattr("clusterviz.core.memory.get_usable_bytes", lambda: 8e9)
    with pytest.raises(cv.InputError, match=r"28\.8 GB.*sample of 10,000"):
        cv.Agglomerative(metric="gower").fit(np.random.default_rng(0).random((60_000, 2)))


@pytest.mark.parametrize("method", ["ward", "average", "complete"])
def test_merge_heights_match_scipy_on_wide_tables(method):
    X = np.random.default_rng(3).normal(size=(150, 40))
    X = np.vstack([X, X[:9]]) + 1e5
    actual = cv.Agglomerative(linkage=method, k=2).fit(X).tree.heights
    assert actual == pytest.approx(hierarchy.linkage(X, method)[:, 2], rel=1e-9)


@pytest.mark.parametrize("linkage", ["single", "ward"])
def test_diameters_are_exact_when_chunks_are_sorted_spatially(linkage):
    X, _ = make_blobs(n=30_000, separation=3)
    tree = cv.Agglomerative(linkage=linkage).fit(X).tree
    cluster_sizes = tree.leaf_order.spans[:, 2] - tree.leaf_order.spans[:, 0]
    large_merge_indices = np.flatnonzero(cluster_sizes > 4000)
    stride = len(large_merge_indices) // 25 + 1
    for merge_index in large_merge_indices[::-stride]:
        points = X[np.concatenate(tree.get_child_rows(merge_index))]
        expected = pdist(points[ConvexHull(points).vertices]).max()
        assert tree.node_diameters[len(X) + merge_index] == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("case_name", ["copies", "one row", "grid", "islands"])
def test_single_linkage_matches_scipy_on_large_tables(case_name, metric):
    X, _ = make_blobs(n=4000, k=6, separation=40 if case_name == "islands" else 3)
    datasets = {"copies": X[np.arange(4000) % 1500], "one row": X * 0, "grid": (X * 9).round()}
    X = datasets.get(case_name, X)
    heights = cv.Agglomerative(linkage="single", metric=metric, k=1).fit(X).tree.heights
    expected = hierarchy.single(pdist(X, metric.replace("manhattan", "cityblock")))[:, 2]
    np.testing.assert_allclose(heights, expected, atol=1e-12)
