"""Tests of the cluster count that is suggested for a dendrogram."""

import numpy as np
import pytest

import clusterviz as cv
from clusterviz.data.example_datasets import list_example_datasets
from tests.helpers import SIX_POINTS_1D, get_feature_values, make_blobs

pytestmark = pytest.mark.parametrize("linkage", ["single", "complete", "average", "ward"])
TRIAL_COUNT = 20


def iter_suggestions(linkage, generate_data):
    """Yield the suggested and the expected k for datasets of random size and dimension.

    `generate_data(rng, n, d)` returns the data and the expected k, which is None if the data has
    no clusters.
    """
    for seed in range(TRIAL_COUNT):
        rng = np.random.default_rng(seed)
        n = int(rng.integers(100, 500))
        d = int(rng.integers(2, 11))
        X, expected_k = generate_data(rng, n, d)
        yield cv.Agglomerative(linkage=linkage).fit(X).tree.suggested_k, expected_k


def generate_separated_blobs(rng, n, d):
    k = int(rng.integers(2, 10))
    seed = int(rng.integers(1000))
    return make_blobs(n=n, d=d, k=k, separation=10, seed=seed)[0], k


def generate_uniform(rng, n, d):
    return rng.random((n, d)), None


def generate_elongated_normal(rng, n, d):
    return rng.normal(size=(n, d)) * np.r_[rng.uniform(3, 30), np.ones(d - 1)], None


def generate_normal_with_outliers(rng, n, d):
    return np.vstack([rng.normal(size=(n, d)), rng.normal(size=(4, d)) * 25]), None


def generate_duplicates(rng, n, d):
    return np.repeat(rng.random((n // 10, d)), 10, axis=0), None


def generate_integers(rng, n, d):
    return rng.integers(1, 6, (n, d % 3 + 1)), None


@pytest.mark.parametrize(
    "generate_data",
    [
        generate_separated_blobs,
        generate_uniform,
        generate_elongated_normal,
        generate_normal_with_outliers,
        generate_duplicates,
        generate_integers,
    ],
)
def test_suggested_k_is_correct_in_90_percent_of_trials(linkage, generate_data):
    suggestions = iter_suggestions(linkage, generate_data)
    correct_count = sum(actual == expected for actual, expected in suggestions)
    assert correct_count >= 0.9 * TRIAL_COUNT


def test_default_cut_gives_one_cluster_without_a_suggested_k(linkage):
    *_, last_step = cv.Agglomerative(linkage=linkage).steps(get_feature_values(cv.generate.cube()))
    assert not last_step.labels.any()
    assert "No cluster structure" in last_step.stop_reason


def test_default_cut_splits_six_points_into_two_clusters(linkage):
    labels = cv.Agglomerative(linkage=linkage).fit(SIX_POINTS_1D).labels
    assert labels.tolist() == [0, 0, 0, 1, 1, 1]


def test_standardized_wine_gets_a_cut_and_marked_jumps(linkage):
    wine = next(example for example in list_example_datasets() if "wine" in example.file)
    result = cv.Agglomerative(linkage=linkage).fit(cv.read_table(wine.path))
    suggestion = result.tree.cut_suggestion
    assert result.labels.max() + 1 == suggestion.k > 1
    assert suggestion.k not in suggestion.other_jumps
    if linkage == "ward":
        assert suggestion.k == 3
        assert f"jumps after {suggestion.other_jumps[0]}" in suggestion.reason
