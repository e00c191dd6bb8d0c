"""Tests for the synthetic dataset generators in `cv.generate`."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

import clusterviz as cv
from tests.helpers import get_feature_values, make_blobs


@pytest.mark.parametrize("name", ["blobs", "cube", "moons", "rings", "spirals"])
def test_generator_is_deterministic_per_seed_and_adds_label_column(name):
    generate_table = getattr(cv.generate, name)
    table = generate_table(n=90, seed=1)
    same_seed_table = generate_table(n=90, seed=1)
    other_seed_table = generate_table(n=90, seed=2)
    assert np.array_equal(get_feature_values(table), get_feature_values(same_seed_table))
    assert not np.array_equal(get_feature_values(table), get_feature_values(other_seed_table))
    assert np.array_equal(get_feature_values(table)[:, 0], table["x1"])
    assert (len(table), table.get_column("label").role) == (90, "label")


def test_cube_matches_theoretical_moments():
    X = get_feature_values(cv.generate.cube(n=2000, d=100))
    assert (X**2).sum(axis=1).mean() == pytest.approx(100 / 3, rel=0.01)
    assert pdist(X[:500], "sqeuclidean").mean() == pytest.approx(200 / 3, rel=0.01)


def test_blobs_have_requested_separation_and_size_ratio():
    X, true_labels = make_blobs(n=40_000, d=3, k=4, separation=7, unequal=True)
    means = [X[true_labels == label].mean(axis=0) for label in range(4)]
    cluster_sizes = np.bincount(true_labels)
    assert pdist(means).min() == pytest.approx(7, abs=0.1)
    assert cluster_sizes.max() / cluster_sizes.min() == pytest.approx(8, rel=0.01)


def test_blobs_use_explicit_means_and_covariances():
    X, _ = make_blobs(n=50_000, means=[[3, -1]], covariances=[[[2, 1], [1, 2]]])
    assert X.mean(axis=0) == pytest.approx([3, -1], abs=0.05)
    assert np.cov(X.T) == pytest.approx(np.array([[2, 1], [1, 2]]), abs=0.05)
    with pytest.raises(cv.InputError, match="not positive definite"):
        make_blobs(means=[[0, 0]], covariances=[[[1, 2], [2, 1]]])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("generator_name", "defeated_algorithm", "suitable_algorithm"),
    [
        ("face", cv.KMeans(k=5), cv.Agglomerative(k=5, linkage="single")),
        ("stripes", cv.KMeans(k=3), cv.GaussianMixture(k=3)),
        ("bridge", cv.Agglomerative(k=2, linkage="single"), cv.KMeans(k=2)),
        ("densities", cv.DBSCAN(), cv.GaussianMixture(k=3)),
    ],
)
def test_counterexample_defeats_one_algorithm_and_suits_another(
    generator_name, defeated_algorithm, suitable_algorithm, seed
):
    table = getattr(cv.generate, generator_name)(seed=seed)
    labels = defeated_algorithm.fit(table).labels
    labels = np.where(labels < 0, -1 - np.arange(len(labels)), labels)  # noise is not a cluster
    assert adjusted_rand_score(table["label"], labels) < 0.8
    assert adjusted_rand_score(table["label"], suitable_algorithm.fit(table).labels) > 0.9


def test_one_covariance_matrix_applies_to_every_blob_and_k_follows_the_means():
    covariance = [[4, 1.8], [1.8, 1]]
    table = cv.generate.blobs(n=20_000, means=[[0, 0], [30, 0]], covariances=covariance)
    assert set(table["label"]) == {1, 2}
    for label in (1, 2):
        mask = table["label"] == label
        actual = np.cov(table["x1"][mask], table["x2"][mask])
        assert actual == pytest.approx(np.array(covariance), rel=0.06)
