"""Tests of `choose_k`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits

import clusterviz as cv
from clusterviz.data.example_datasets import list_example_datasets
from tests.helpers import make_blobs

TRIAL_COUNT = 10


def generate_separated_blobs(rng, n, d):
    k = int(rng.integers(2, 9))
    return make_blobs(n=n, d=d, k=k, separation=7, seed=int(rng.integers(1000)))[0], k


def generate_uniform(rng, n, d):
    return rng.random((n, d)), 1


def generate_elongated_normal(rng, n, d):
    return rng.normal(size=(n, d)) * np.r_[rng.uniform(3, 30), np.ones(d - 1)], 1


def generate_lognormal(rng, n, d):
    return rng.lognormal(sigma=rng.uniform(0.5, 1.2), size=(n, d)), 1


@pytest.mark.parametrize(
    "generate_data",
    [generate_separated_blobs, generate_uniform, generate_elongated_normal, generate_lognormal],
)
def test_chosen_k_is_correct_in_90_percent_of_trials(generate_data):
    correct_count = 0
    for seed in range(TRIAL_COUNT):
        rng = np.random.default_rng(seed)
        n = int(rng.integers(150, 500))
        d = int(rng.integers(2, 13))
        X, expected_k = generate_data(rng, n, d)
        if cv.choose_k(X, max_k=expected_k + 3).k == expected_k:
            correct_count += 1
    assert correct_count >= 0.9 * TRIAL_COUNT


@pytest.mark.parametrize(
    "algorithm",
    [cv.GaussianMixture(), cv.KMedoids(metric="manhattan"), cv.Agglomerative(), cv.Spectral()],
    ids=lambda algorithm: algorithm.name,
)
def test_choose_k_supports_other_algorithms(algorithm):
    assert cv.choose_k(make_blobs(n=200, k=4, separation=9)[0], algorithm, max_k=6).k == 4


@pytest.mark.parametrize("X", [[1.0], [[1, 2]] * 9, [0, 1, 5]])
def test_choose_k_returns_one_for_too_few_distinct_rows(X):
    assert cv.choose_k(X).k == 1


def test_choose_k_reports_sampling_and_rejects_algorithms_without_k():
    selection = cv.choose_k(make_blobs(n=60_000)[0], cv.Agglomerative(), max_k=4)
    assert "sample of 4,000" in selection.reason
    with pytest.raises(cv.InputError, match="by itself"):
        cv.choose_k([1, 2, 3], cv.DBSCAN())


RNG = np.random.default_rng(0)
ELONGATED_CLUSTERS = RNG.normal(size=(300, 2)) * [10, 0.5] + np.repeat(
    [[0, 0], [0, 6]], 150, axis=0
)


@pytest.mark.parametrize(
    ("X", "expected_k"),
    [
        (np.repeat([[0, 0], [9, 0], [0, 9]], 50, axis=0), 3),
        (np.repeat([[0, 0.5], [9.5, 0]], 50, axis=0), 2),
        (np.vstack([RNG.normal(size=(985, 2)), RNG.normal(30, size=(15, 2))]), 2),
        (RNG.integers(1, 4, (400, 2)), 1),
        (RNG.integers(1, 6, (400, 2)), 1),
        (RNG.integers(0, 2, (400, 3)), 1),
    ],
)
def test_choose_k_handles_duplicates_ratings_and_a_small_cluster(X, expected_k):
    assert cv.choose_k(X).k == expected_k


def test_mixture_accepts_elongated_clusters_and_rejects_uniform_data():
    assert cv.choose_k(ELONGATED_CLUSTERS, cv.GaussianMixture(), max_k=4).k == 2
    recommendation = cv.choose_k(RNG.random((400, 2)), cv.GaussianMixture(), max_k=5)
    assert recommendation.k == 1
    assert "No cluster structure" in recommendation.reason
    assert len(recommendation.ranking) == 3


def test_sweep_extends_past_12_while_the_silhouette_improves():
    X = make_blobs(n=600, k=19, separation=10)[0]
    recommendation = cv.choose_k(X)
    assert recommendation.k == recommendation.ranking[0] == 19
    assert recommendation.trials[18].stability > 0.95
    assert len(recommendation.trials) <= 28
    assert len(cv.choose_k(X, max_k=12).trials) == 12


def test_spectral_clustering_is_judged_by_its_boundaries():
    assert cv.choose_k(cv.generate.rings(n=400), cv.Spectral(), max_k=6).k == 2


@pytest.mark.parametrize(
    "algorithm", [cv.KMeans(), cv.GaussianMixture(covariance="spherical"), cv.KMedoids()], ids=str
)
@pytest.mark.parametrize("row_count", [300, 4500])
def test_trial_matches_a_direct_fit_on_tied_data(algorithm, row_count):
    features = cv.prepare(pd.DataFrame(make_blobs(n=row_count, d=4, k=4)[0].round()))
    trial = cv.choose_k(features, algorithm, max_k=4).trials[3]
    result = algorithm.replace_parameters(k=4).fit(features)
    assert trial.objective == getattr(result, "objective", getattr(result, "log_likelihood", None))
    assert trial.silhouette == pytest.approx(cv.silhouette(features, result.labels).mean())


def test_trial_objective_matches_a_direct_fit_on_the_digits_dataset():
    frame = pd.DataFrame(load_digits().data)
    assert cv.choose_k(frame, max_k=4).trials[3].objective == cv.KMeans(k=4).fit(frame).objective


@pytest.mark.parametrize("true_count", [1, 2, 6])
def test_rare_binary_column_does_not_change_the_two_best_k(true_count):
    frame = pd.read_csv(list_example_datasets()[0].path)
    expected = set(cv.choose_k(frame, max_k=6).ranking[:2])
    row_indices = np.arange(len(frame))
    frame["banded"] = (row_indices % 57 == 9) & (row_indices < 57 * true_count)
    recommendation = cv.choose_k(frame, max_k=6)
    assert recommendation.k in expected
    assert set(recommendation.ranking[:2]) == expected == {2, 3}


@pytest.mark.parametrize("rating_step", [1, 0.5])
def test_choose_k_distinguishes_clustered_from_uniform_ratings(rating_step):
    rng = np.random.default_rng(3)
    means = np.repeat([[1.5] * 6, [4.5] * 6, [1.5] * 3 + [4.5] * 3], 100, axis=0)
    levels = (rng.normal(means, 0.6) / rating_step).round()
    ratings = levels.clip(1 / rating_step, 5 / rating_step) * rating_step
    assert cv.choose_k(ratings).k == 3
    assert cv.choose_k(rng.integers(1, 6, (400, 2)) * rating_step).k == 1
