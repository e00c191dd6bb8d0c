"""Tests of the shared neighbor graph, its approximation, and the reachability spanning tree."""

import gc
import weakref

import numpy as np
import pytest
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist

import clusterviz as cv
from clusterviz.numerics import neighbor_graph
from clusterviz.numerics.approximate_neighbors import find_approximate_neighbors
from clusterviz.numerics.neighbor_graph import get_neighbor_index
from tests.helpers import make_blobs

RNG = np.random.default_rng(0)
DATASETS = {
    "blobs": make_blobs(n=2600, d=30, k=6, separation=15)[0],
    "plane": RNG.normal(size=(2000, 2)),
    "grid": RNG.integers(0, 25, (2000, 2)).astype(float),
    "ratings": RNG.integers(0, 2, (2600, 13)).astype(float),
    "heavy tails": RNG.standard_cauchy((2600, 20)) + 1e6,
    "small": RNG.normal(size=(300, 5)),
}


def create_index(X, metric="auto"):
    return get_neighbor_index(cv.Features.from_array(X), metric)


@pytest.mark.parametrize("name", DATASETS)
def test_exact_graph_and_reachability_tree_match_brute_force(name):
    X = DATASETS[name]
    matrix = cdist(X, X)
    sorted_distances = np.sort(matrix, axis=1)
    index = create_index(X)
    graph = index.get_exact_graph(15)
    np.testing.assert_allclose(graph.distances, sorted_distances[:, 1:16])
    np.testing.assert_allclose(np.take_along_axis(matrix, graph.indices, 1), graph.distances)
    core_distances = sorted_distances[:, 4]
    reachability = np.maximum(matrix, np.maximum.outer(core_distances, core_distances))
    edges = index.get_spanning_tree(5)
    np.testing.assert_allclose(reachability[*edges.pairs.T], edges.heights)
    expected = np.sort(minimum_spanning_tree(np.triu(reachability + 1, 1)).data) - 1
    np.testing.assert_allclose(edges.heights, expected, atol=1e-9)


@pytest.mark.parametrize("name", ["grid", "ratings"])
def test_graph_does_not_depend_on_what_was_cached(name):
    index = create_index(DATASETS[name])
    index.get_graph(40)
    assert np.array_equal(
        index.get_graph(6).indices, create_index(DATASETS[name]).get_graph(6).indices
    )


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "gower"])
def test_approximate_graph_has_the_recall_that_it_states(metric):
    X = make_blobs(n=6000, d=14, k=5, separation=3)[0]
    index = create_index(X, metric)
    indices, _, stated_recall = find_approximate_neighbors(index.dissimilarity, 10)
    exact_indices = index.get_exact_graph(10).indices
    recall = (indices[:, :, None] == exact_indices[:, None]).any(axis=2).mean()
    assert 0.95 <= recall < 1
    assert stated_recall == pytest.approx(recall, abs=0.02)


def test_all_methods_share_one_search(monkeypatch):
    searched_counts = []
    search = neighbor_graph.find_nearest_neighbors
    monkeypatch.setattr(
        neighbor_graph,
        "find_nearest_neighbors",
        lambda dissimilarity, count: searched_counts.append(count) or search(dissimilarity, count),
    )
    features = cv.prepare(cv.generate.blobs(d=20))
    for method in (cv.UMAP(), cv.Leiden(), cv.HDBSCAN(), cv.Lumbermark(), cv.Spectral()):
        method.fit(features)
    assert searched_counts == [15]


def test_index_is_freed_with_its_features():
    features = cv.Features.from_array(DATASETS["small"])
    reference = weakref.ref(get_neighbor_index(features))
    cv.HDBSCAN().fit(features)
    del features
    gc.collect()
    assert reference() is None
