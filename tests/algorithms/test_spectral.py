"""Tests of spectral clustering."""

import threading
from contextlib import suppress

import numpy as np
import pytest
from scipy.sparse.linalg import splu
from sklearn.metrics import adjusted_rand_score

import clusterviz as cv
from clusterviz.core.progress import CancelledError, ProgressMonitor
from tests.helpers import SIX_POINTS_1D, get_feature_values, make_blobs, normalize_labels

THREE_COMPONENT_POINTS = [0, 1, 2, 50, 51, 52, 100, 101, 102]


def test_defaults_recover_the_majority_of_benchmark_partitions(shared, benchmark_set):
    ari_scores = {}
    for path in (shared / "benchmarks").glob("*.csv"):
        X, true_labels = benchmark_set(path.stem)
        labels = cv.Spectral(k=true_labels.max() + 1).fit(X).labels
        ari_scores[path.stem] = adjusted_rand_score(true_labels, labels)
    assert sum(score >= 0.9 for score in ari_scores.values()) >= 14, ari_scores


@pytest.mark.parametrize("shape", ["moons", "rings", "spirals"])
def test_non_convex_clusters_are_recovered(shape):
    table = getattr(cv.generate, shape)(n=600)
    assert normalize_labels(cv.Spectral(k=2).fit(table).labels) == normalize_labels(table["label"])


def test_disconnected_graph_is_clustered_by_connected_component():
    algorithm = cv.Spectral(k=3, neighbors=2, weighted=False)
    result = algorithm.fit(THREE_COMPONENT_POINTS)
    assert (
        "in 3 connected components" in next(algorithm.steps(THREE_COMPONENT_POINTS)).explanation()
    )
    assert result.eigenvalues[:4] == pytest.approx([0, 0, 0, 1.5])
    assert normalize_labels(result.labels) == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert result.notes == ()
    assert "arbitrary" in algorithm.replace_parameters(k=2).fit(THREE_COMPONENT_POINTS).notes[0]


@pytest.mark.parametrize("graph", ["neighbors", "mutual", "gaussian"])
@pytest.mark.parametrize("scale", [1, 1000])
def test_kernel_bandwidth_adapts_to_the_data_scale(graph, scale):
    labels = cv.Spectral(k=2, graph=graph).fit(SIX_POINTS_1D * scale).labels
    assert normalize_labels(labels) == [0, 0, 0, 1, 1, 1]


def test_precomputed_weights_give_the_expected_labels_and_eigenvalues():
    weights = np.kron(np.eye(2), np.ones((3, 3))) + 0.01
    result = cv.Spectral(k=2, graph="precomputed", laplacian="plain").fit(weights)
    assert normalize_labels(result.labels) == [0, 0, 0, 1, 1, 1]
    laplacian = np.diag(weights.sum(axis=1)) - weights
    assert result.eigenvalues == pytest.approx(np.linalg.eigvalsh(laplacian))


@pytest.mark.parametrize("laplacian", ["normalised", "plain"])
@pytest.mark.parametrize(("n", "d", "separation"), [(900, 2, 5), (900, 2, 30), (3000, 30, 5)])
def test_sparse_solvers_find_the_smallest_eigenvalues(laplacian, n, d, separation):
    X, _ = make_blobs(n=n, d=d, separation=separation)
    *_, last_step = cv.Spectral(laplacian=laplacian).steps(X)
    expected = np.linalg.eigvalsh(last_step.laplacian.matrix.toarray())[:7]
    assert last_step.spectrum.eigenvalues == pytest.approx(expected, rel=1e-5, abs=1e-10)


def test_duplicate_rows_do_not_disconnect_the_graph():
    table = cv.generate.moons(n=200)
    labels = cv.Spectral(k=2).fit(np.repeat(get_feature_values(table), 15, axis=0)).labels
    assert normalize_labels(labels) == normalize_labels(np.repeat(table["label"], 15))


def test_large_table_gives_no_small_spurious_cluster():
    table = cv.generate.blobs(n=30_000, k=5)
    assert np.bincount(cv.Spectral(k=5).fit(table).labels).min() > 5000


@pytest.mark.parametrize("k", [3, 4])
def test_small_spurious_cluster_does_not_replace_a_blob(k):
    for seed in range(20, 50):
        table = cv.generate.blobs(n=300, k=k, separation=4.5, seed=seed)
        assert np.bincount(cv.Spectral(k=k).fit(table).labels).min() > 20, seed


@pytest.mark.parametrize("is_canceled", [False, True])
def test_lu_factors_are_freed_on_the_thread_that_created_them(monkeypatch, is_canceled):
    """SciPy leaks LU factors that are freed on another thread."""
    threads = []
    monitor = ProgressMonitor()
    freed_event = threading.Event()

    class RecordingFactorization:
        """A replacement for `splu` that records the threads that create and free it."""

        def __init__(self, *args, **kwargs):
            self.solve = splu(*args, **kwargs).solve
            threads.append(threading.current_thread())
            monitor.cancelled = is_canceled

        def __del__(self):
            threads.append(threading.current_thread())
            freed_event.set()

    monkeypatch.setattr("clusterviz.algorithms.spectral.laplacian.splu", RecordingFactorization)
    with suppress(CancelledError), monitor.activate_monitor():
        cv.Spectral(k=2).fit(np.random.default_rng(0).random((600, 2)))
    assert freed_event.wait(10)
    assert threads[0] is threads[1]
