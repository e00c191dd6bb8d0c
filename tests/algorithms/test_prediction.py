"""Tests of `Result.predict`, and of the preparations that build on it."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import clusterviz as cv
from tests.helpers import create_customer_table, make_blobs


def test_columns_are_matched_by_name_under_the_fitted_preprocessing():
    table = create_customer_table()
    features = cv.prepare(table, include=["region"], log=["spend_tea"], component_count=4)
    result = cv.KMeans(k=4).fit(features)
    new_rows = {name: table[name][:9].copy() for name in reversed(table)} | {"extra": range(9)}
    new_rows["visits"][3] = np.nan
    expected = result.labels[:9].copy()
    expected[3] = -1
    assert result.predict(new_rows).tolist() == expected.tolist()
    assert result.predict({name: [None] for name in table}).tolist() == [-1]


@pytest.mark.parametrize(
    ("fitted", "new_rows", "message"),
    [
        ({"a": [1.5, 2, 9], "b": [3.5, 1, 8]}, {"a": [1.5]}, "lacks the column 'b'"),
        ({"a": [1.5, 2, 9], "b": [3.5, 1, 8]}, [[1, 2, 3]], "used 2 columns, but this data has 3"),
        ([[1, 2], [3, 4], [9, 9]], {"a": [1.5], "b": [1.5]}, "fit was on an array"),
        (cv.dissimilarity([0, 1, 5, 9]), [[1, 2, 3, 4]], "fit was on a matrix"),
    ],
)
def test_unsuitable_rows_give_an_error_that_names_the_cause(fitted, new_rows, message):
    with pytest.raises(cv.InputError, match=message):
        cv.KMedoids(k=2).fit(fitted).predict(new_rows)


@pytest.mark.parametrize("algorithm", [cv.DBSCAN(), cv.HDBSCAN()], ids=lambda a: a.name)
@pytest.mark.parametrize("row_count", [300, 2000])
def test_density_methods_call_a_distant_row_noise(algorithm, row_count):
    X = make_blobs(n=row_count, k=2, separation=12)[0]
    result = algorithm.fit(X)
    center = X[result.labels == 1].mean(axis=0)
    assert result.predict([center, center + 500]).tolist() == [1, -1]


def test_sample_keeps_its_meaning_unless_the_rest_is_assigned():
    table = cv.generate.blobs(n=300, k=3, separation=12)
    algorithm = cv.Agglomerative(k=3)
    assert np.sum(algorithm.fit(cv.prepare(table, sample=50)).labels >= 0) == 50
    labels = algorithm.fit(cv.prepare(table, sample=50, assign_rest=True)).labels
    assert adjusted_rand_score(table["label"], labels) == 1


def test_embedding_is_clustered_and_extended_to_other_rows():
    table = cv.generate.blobs(n=400, d=15, k=3, separation=14)
    features = cv.prepare(table, embedding="umap", sample=200, assign_rest=True)
    result = cv.KMeans(k=3).fit(features)
    assert features.values.shape == (200, 2)
    assert adjusted_rand_score(table["label"], result.labels) == 1
    assert result.predict(table).tolist() == result.labels.tolist()
