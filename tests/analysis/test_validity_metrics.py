"""Tests of silhouettes, validity metrics, cluster stability and profiles."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import clusterviz as cv
from clusterviz.analysis.descriptions import describe_clusters
from clusterviz.analysis.profiles import compute_feature_profiles
from clusterviz.analysis.stability import RESTART_COUNT, compute_stability, iter_restart_optima
from clusterviz.analysis.validity_metrics import ValidityMetrics
from clusterviz.data.example_datasets import list_example_datasets
from clusterviz.numerics.comparison_metrics import compute_adjusted_rand_index
from tests.helpers import SIX_POINTS_1D, iter_oracle_cases, make_blobs


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_silhouettes_match_scikit_learn(metric, offset):
    X, true_labels = make_blobs(n=1500, d=3, k=4, separation=3)
    expected = metrics.silhouette_samples((X + offset) - offset, true_labels, metric=metric)
    np.testing.assert_allclose(cv.silhouette(X + offset, true_labels, metric), expected, atol=1e-9)


def test_silhouettes_match_r(shared):
    for _, case, data, metric in iter_oracle_cases(shared):
        for pam_result in case["pam"].values():
            actual = cv.silhouette(data, pam_result["labels"], metric).mean()
            assert actual == pytest.approx(pam_result["silhouette"])


def test_silhouette_handles_edge_cases():
    assert cv.silhouette([0, 2, 10], [0, 0, 1]) == pytest.approx([0.8, 0.75, 0])
    assert cv.silhouette(SIX_POINTS_1D + 1.7e9, list("aaabbb")).mean() == pytest.approx(0.865657)
    assert np.isnan(cv.silhouette([0, 2, 10, 5], [0, 0, 1, -1])).tolist() == [0, 0, 0, 1]
    frame = pd.DataFrame({"x": [0, 1, 0, 10, 11, 10], "y": [0, 100, 200] * 2})
    assert cv.silhouette(frame, cv.KMeans(k=2).fit(frame).labels).mean() == pytest.approx(
        0.320432, abs=1e-6
    )
    for labels in ([0, 0, 0], [0, 1, 2]):
        with pytest.raises(cv.InputError, match="not defined"):
            cv.silhouette([0, 2, 10], labels)


def test_kmeans_can_decrease_wcss_and_increase_the_within_pair_sum():
    features = cv.prepare([0, 1, 2, 3, 4, 5, 12])
    scores = [
        ValidityMetrics.from_labels(features, "auto", np.int32([0] * size + [1] * (7 - size)))
        for size in (5, 6)
    ]
    assert [score.wcss for score in scores] == [34.5, 17.5]
    assert [score.within_pair_sum for score in scores] == [99, 105]


def test_adjusted_rand_index_matches_scikit_learn():
    labels, random_labels = np.random.default_rng(0).integers(0, 5, (2, 200_000)).astype(np.int32)
    perturbed_labels = np.where(random_labels > 1, labels, random_labels)
    for other_labels in (labels, perturbed_labels, random_labels, np.zeros_like(labels)):
        expected = metrics.adjusted_rand_score(labels, other_labels)
        assert compute_adjusted_rand_index(labels, other_labels) == pytest.approx(expected)


def test_true_clusters_are_stable_and_parts_of_a_split_cluster_are_not():
    X, true_labels = make_blobs(n=600, k=2, separation=20)
    features = cv.prepare(X)
    labels = cv.KMeans().fit(X).labels
    stabilities = compute_stability(features, cv.KMeans(), labels, 3)
    unsplit_cluster = np.bincount(labels).argmax()
    true_stabilities = compute_stability(features, cv.KMeans(), true_labels.astype(np.int32), 2)
    assert true_stabilities.tolist() == [1, 1]
    assert np.delete(stabilities, unsplit_cluster).max() < 0.9


def test_restarts_count_each_local_optimum():
    features = cv.prepare(make_blobs(n=300, k=5, separation=10)[0])
    *_, optima = iter_restart_optima(features, cv.KMeans(k=5))
    assert sum(optimum.occurrence_count for optimum in optima) == RESTART_COUNT
    assert optima[0].occurrence_count < RESTART_COUNT
    assert optima[0].objective == pytest.approx(cv.KMeans(k=5).fit(features).objective)
    assert np.array_equal(optima[-1].algorithm.fit(features).labels, optima[-1].labels)


def test_gentoo_cluster_description_names_its_features_and_species():
    table = list_example_datasets()[0].load_table()
    last_step = cv.KMeans(k=2).run_to_last_step(table)
    labels = last_step.compute_labels()
    profiles = compute_feature_profiles(table, last_step.features, labels, 2)
    gentoo_cluster = last_step.labels[table["species"] == "Gentoo"][0]
    description = describe_clusters(table, last_step.features, labels, 2, profiles)[gentoo_cluster]
    assert next(name for name in profiles if profiles[name].is_feature) == "flipper_length_mm"
    assert description.startswith("high flipper_length_mm, low bill_depth_mm")
    assert description.endswith("100% Gentoo")


def test_profiles_rank_the_only_informative_column_first():
    X = np.random.default_rng(0).normal(size=(60, 900))
    labels = np.int32([0, 1] * 30)
    X[:, 700] += 4 * labels
    assert next(iter(cv.compute_profiles(X, labels))) == "x701"
