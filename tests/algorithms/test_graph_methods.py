"""Tests of HDBSCAN, Lumbermark and Leiden, against scikit-learn and igraph where they apply."""

import igraph
import numpy as np
import pytest
from scipy.sparse import triu
from sklearn.cluster import HDBSCAN
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

import clusterviz as cv
from tests.helpers import make_blobs


@pytest.mark.parametrize("d", [2, 5, 20, 100])
@pytest.mark.parametrize(("min_cluster_size", "min_points"), [(20, 1), (25, 7), (15, None)])
def test_hdbscan_matches_scikit_learn(d, min_cluster_size, min_points):
    X, _ = make_blobs(n=900, d=d, k=5, separation=6 + d / 10, unequal=True, seed=d)
    actual = cv.HDBSCAN(min_cluster_size=min_cluster_size, min_points=min_points).fit(X)
    expected = HDBSCAN(min_cluster_size, min_points, copy=True).fit(X)
    assert actual.labels.max() == expected.labels_.max() > 0
    # Mutual reachability has tied edges, whose order decides a few points. One point has no ties.
    assert adjusted_rand_score(actual.labels, expected.labels_) >= (1 if min_points == 1 else 0.99)
    assert np.mean(np.isclose(actual.membership_strengths, expected.probabilities_)) > 0.99


def test_hdbscan_gives_a_distant_point_the_highest_outlier_score():
    X = np.vstack([make_blobs(n=200, k=2, separation=9)[0], [60, 60]])
    result = cv.HDBSCAN().fit(X)
    assert (result.labels[-1], result.membership_strengths[-1]) == (-1, 0)
    assert result.outlier_scores.argmax() == 200
    assert (result.outlier_scores.min(), result.membership_strengths.max()) == (0, 1)


def test_hdbscan_steps_split_one_cluster_at_a_time_and_then_undo_splits():
    steps = list(cv.HDBSCAN(min_cluster_size=12).steps(cv.generate.face()))
    counts = [step.cluster_count for step in steps if step.phase == "condense"]
    assert counts == list(range(2, len(counts) + 2))
    selected_counts = [step.cluster_count for step in steps if step.phase == "select"]
    assert selected_counts == sorted(selected_counts, reverse=True)
    assert counts[-1] > selected_counts[-1] == steps[-1].cluster_count == 5


def test_lumbermark_passes_over_the_outliers_that_single_link_cuts_off():
    table = cv.generate.rings(n=400)
    X = np.vstack([np.column_stack([table["x1"], table["x2"]]), [[9, 9], [-9, 8]]])
    steps = list(cv.Lumbermark(k=2).steps(X))
    assert adjusted_rand_score(table["label"], steps[-1].labels[:400]) == 1
    assert "2 longer edges" in steps[-1].explanation()


def test_lumbermark_makes_one_cut_per_step_up_to_every_row():
    X = np.random.default_rng(0).random((12, 2))
    cuts = [step.labels for step in cv.Lumbermark(k=12).steps(X) if step.phase == "cut"]
    assert [len(set(labels)) for labels in cuts] == list(range(2, 13))


@pytest.mark.parametrize("resolution", [0.2, 1, 4])
@pytest.mark.parametrize("separation", [0, 4])
def test_leiden_communities_are_connected_and_as_modular_as_igraph(resolution, separation):
    X, _ = make_blobs(n=2000, d=6, k=5, separation=separation)
    directed = kneighbors_graph(X, 15)
    edges = triu(directed + directed.T).tocoo()
    graph = igraph.Graph(len(X), np.column_stack([edges.row, edges.col]))
    result = cv.Leiden(resolution=resolution).fit(X)
    assert result.modularity == pytest.approx(
        graph.modularity(result.labels.tolist(), resolution=resolution)
    )
    expected = np.median(
        [
            graph.modularity(
                graph.community_leiden("modularity", resolution=resolution), resolution=resolution
            )
            for _ in range(5)
        ]
    )
    assert result.modularity >= 0.99 * expected
    communities = igraph.VertexClustering(graph, result.labels.tolist())
    assert all(subgraph.is_connected() for subgraph in communities.subgraphs())


def test_default_leiden_finds_the_digits():
    X, digits = load_digits(return_X_y=True)
    assert adjusted_rand_score(digits, cv.Leiden().fit(X).labels) >= 0.8
