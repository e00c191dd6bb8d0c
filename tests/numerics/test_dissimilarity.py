"""Tests of dissimilarities, distance matrix input, MDS and nearest-neighbor search."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

import clusterviz as cv
from clusterviz.data.preprocessing.pipeline import as_features
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.mds import compute_classical_mds
from clusterviz.numerics.neighbors import find_nearest_neighbors
from tests.helpers import SIX_POINTS_1D, iter_oracle_cases

SINGLE_LINKAGE = cv.Agglomerative(linkage="single")


def compute_merge_heights(data, algorithm=SINGLE_LINKAGE):
    return algorithm.fit(data).tree.linkage[:, 2].tolist()


@pytest.mark.parametrize(
    "metric", ["euclidean", "sqeuclidean", "manhattan", "cosine", "correlation"]
)
@pytest.mark.parametrize("d", [3, 8])
def test_dissimilarity_matches_scipy(metric, d):
    X = np.random.default_rng(0).normal(size=(700, d))
    expected = squareform(pdist(X, metric.replace("manhattan", "cityblock")))
    np.testing.assert_allclose(cv.dissimilarity(X, metric), expected, atol=1e-13)


def test_large_offset_loses_no_precision():
    assert cv.dissimilarity(SIX_POINTS_1D + 1_700_000_000)[0].tolist() == SIX_POINTS_1D.tolist()


def test_gower_matches_r(shared):
    cases = [
        (case, table) for _, case, table, metric in iter_oracle_cases(shared) if metric == "gower"
    ]
    assert len(cases) == 3
    for case, table in cases:
        np.testing.assert_allclose(cv.dissimilarity(table, "gower"), case["gower"])


def test_gower_accepts_text_and_missing_values_and_excludes_name_and_class_columns():
    columns = {"name": list("abc"), "species": list("xxy"), "fur": ["red", "red", "grey"]}
    frame = pd.DataFrame(columns | {"kg": [2, None, 6.5], "cm": [10, 20, 50.0]})
    assert cv.dissimilarity(frame, "gower")[0] == pytest.approx([0, 0.125, 1])
    with pytest.raises(cv.InputError, match=r"rows 0 and 1 .* no filled column in common"):
        cv.dissimilarity([[1, np.nan], [np.nan, 2], [3, 4]], "gower")


def test_cosine_and_correlation_errors_list_undefined_rows():
    X = np.array([[0, 0, 0], [1, 2, 3], [2, 4, 6], [5, 5, 5]])
    with pytest.raises(cv.InputError, match=r"row 0 \("):
        cv.dissimilarity(X, "cosine")
    with pytest.raises(cv.InputError, match="rows 0 and 3"):
        cv.dissimilarity(X, "correlation")
    assert cv.dissimilarity(X[1:], "cosine")[0] == pytest.approx([0, 0, 0.074180], abs=1e-6)


@pytest.mark.parametrize(
    "text",
    [
        "0,2,9\n2,0,7\n9,7,0\n",
        ",A,B,C\nA,0,2,9\nB,2,0,7\nC,9,7,0\n",
        ",A,B,C\nA,0,,\nB,2,0,\nC,9,7,0\n",
    ],
)
def test_distance_matrix_is_detected(write, text):
    table = cv.read_table(write(text))
    assert (
        compute_merge_heights(table)
        == compute_merge_heights([[0, 2, 9], [2, 0, 7], [9, 7, 0]])
        == [2, 7]
    )
    with pytest.raises(cv.InputError, match="matrix of dissimilarities"):
        cv.KMeans(k=2).fit(table)


def test_distance_matrix_accepts_rounding_errors_and_rejects_asymmetry():
    nearly_symmetric = [[0, 0.3, 1], [0.30000000000000004, 0, 0.8], [1, 0.8, 0]]
    assert compute_merge_heights(
        nearly_symmetric, cv.Agglomerative(metric="precomputed")
    ) == pytest.approx([0.3, 0.9])
    asymmetric = [[0, 1, 4], [9, 0, 3], [4, 3, 0]]
    with pytest.raises(cv.InputError, match=r"rows 0 and 1 .* 1 against 9"):
        compute_merge_heights(asymmetric)
    assert compute_merge_heights(cv.prepare(asymmetric, square="average")) == [3, 4]


@pytest.mark.parametrize("metric", ["auto", "precomputed"])
def test_similarity_matrix_is_rejected_as_distance_matrix(metric):
    similarities = [[1, 0.9, 0.2, 0.1], [0.9, 1, 0.1, 0.2], [0.2, 0.1, 1, 0.8], [0.1, 0.2, 0.8, 1]]
    with pytest.raises(cv.InputError, match="1 - s"):
        cv.Agglomerative(metric=metric).fit(similarities)
    assert compute_merge_heights(cv.prepare(similarities, square="similarity")) == pytest.approx(
        [0.1, 0.2, 0.8]
    )


@pytest.mark.parametrize("n", [30, 1500])
def test_mds_recovers_points_from_their_distances(n):
    X = np.random.default_rng(0).normal(size=(n, 2))
    embedding = compute_classical_mds(
        Dissimilarity.from_features(as_features(squareform(pdist(X))))
    )
    np.testing.assert_allclose(pdist(embedding.coordinates), pdist(X), atol=1e-8)


@pytest.mark.parametrize("d", [1, 2, 5, 20])
@pytest.mark.parametrize(("n", "neighbor_count"), [(2, 1), (33, 32), (700, 3), (700, 90)])
def test_nearest_neighbors_match_brute_force_with_ties(n, neighbor_count, d):
    X = np.random.default_rng(n).standard_normal((n, d)).round(1)
    neighbor_indices, neighbor_distances = find_nearest_neighbors(
        Dissimilarity.from_features(as_features(X)), neighbor_count
    )
    distance_matrix = squareform(pdist(X)) + np.diag(np.full(n, np.inf))
    np.testing.assert_allclose(
        neighbor_distances, np.sort(distance_matrix)[:, :neighbor_count], atol=1e-12
    )
    np.testing.assert_allclose(
        np.take_along_axis(distance_matrix, neighbor_indices, 1), neighbor_distances, atol=1e-12
    )
    assert np.diff(np.sort(neighbor_indices)).all()
