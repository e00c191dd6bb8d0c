"""Tests of UMAP and t-SNE."""

import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.neighbors import NearestNeighbors

import clusterviz as cv
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.projections.preservation import measure_preservation
from tests.helpers import create_customer_table, make_blobs

pytestmark = pytest.mark.parametrize("method_class", [cv.UMAP, cv.TSNE])
RNG = np.random.default_rng(0)
GROUPS = np.repeat([0, 1], 30)


def find_neighbors(X, count=10):
    return NearestNeighbors(n_neighbors=count).fit(X).kneighbors()[1]


def compute_purity(embedding, labels):
    return np.mean(labels[find_neighbors(embedding)] == labels[:, None])


def test_digits_keep_their_neighbors_and_the_stated_fraction_is_true(method_class):
    X, digits = load_digits(return_X_y=True)
    embedding = method_class().fit(X).embedding
    assert compute_purity(embedding, digits) > 0.97
    recall = (find_neighbors(embedding)[:, :, None] == find_neighbors(X)[:, None]).any(2).mean()
    assert recall > 0.48
    dissimilarity = Dissimilarity.from_features(cv.Features.from_array(X))
    assert measure_preservation(dissimilarity, embedding) == pytest.approx(recall, abs=0.03)


def test_steps_run_from_the_principal_components_to_the_result(method_class):
    X, _ = make_blobs(n=200, d=6)
    steps = list(method_class().steps(X))
    assert abs(np.corrcoef(steps[0].embedding[:, 0], cv.pca(X).scores[:, 0])[0, 1]) > 0.99
    assert [step.is_final for step in steps] == [False] * (len(steps) - 1) + [True]
    assert np.array_equal(steps[-1].embedding, method_class().fit(X).embedding)


def test_seed_decides_the_picture_on_any_number_of_threads(method_class, monkeypatch):
    X, _ = make_blobs(n=3000, d=20)
    embeddings = []
    for thread_count, seed in (("1", 0), ("2", 0), ("2", 1)):
        monkeypatch.setenv("CLUSTERVIZ_THREADS", thread_count)
        embeddings.append(method_class(seed=seed).fit(X).embedding)
    assert np.array_equal(embeddings[0], embeddings[1])
    assert not np.array_equal(embeddings[1], embeddings[2])


@pytest.mark.parametrize(
    "X",
    [
        np.eye(2, 4)[GROUPS],
        RNG.normal(size=(60, 4)) + 1e6 * GROUPS[:, None],
        RNG.normal(size=(60, 500)) + 2 * GROUPS[:, None],
        (RNG.normal(size=(60, 3)) + 9 * GROUPS[:, None]) * 1e-120,
        (RNG.normal(size=60) + 30 * GROUPS),
        cv.dissimilarity(RNG.normal(size=(60, 4)) + 9 * GROUPS[:, None]),
    ],
    ids=["duplicates", "disconnected", "wide", "tiny", "one column", "matrix"],
)
def test_edge_case_data_keeps_two_groups_apart(method_class, X):
    assert compute_purity(method_class().fit(X).embedding, GROUPS) == 1


@pytest.mark.parametrize("X", [RNG.random((5, 4)), RNG.random((3, 9)), np.ones((40, 3))])
def test_few_or_equal_rows_give_distinct_finite_points(method_class, X):
    embedding = method_class().fit(X).embedding
    assert np.isfinite(embedding).all()
    assert np.ptp(embedding) > 0


def test_two_rows_are_rejected(method_class):
    with pytest.raises(cv.InputError, match="needs at least 3 rows, but there are 2"):
        method_class().fit([[0, 1, 2], [3, 4, 6]])


def test_gower_distance_separates_categories_and_skips_no_row(method_class):
    table = create_customer_table()
    columns = {name: table[name] for name in ("region", "visits", "spend_tea")}
    embedding = method_class(metric="gower").fit(columns).embedding
    assert compute_purity(embedding, table["region"]) > 0.99
