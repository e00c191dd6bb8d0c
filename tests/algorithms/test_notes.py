"""Tests of result notes and of the distance units in step explanations."""

import pandas as pd
import pytest

import clusterviz as cv
from tests.helpers import make_blobs


@pytest.mark.parametrize(
    "algorithm_class", [cv.KMeans, cv.GaussianMixture, cv.FuzzyCMeans, cv.Archetypes]
)
def test_reaching_max_iter_adds_a_note(algorithm_class):
    X = make_blobs(n=300, k=5, separation=2)[0]
    assert "before converging" in algorithm_class(k=4, init="random", max_iter=1).fit(X).notes[0]
    assert algorithm_class(k=1).fit(X).notes == ()


@pytest.mark.parametrize("algorithm", [cv.KMeans(k=2), cv.Agglomerative(), cv.DBSCAN()], ids=str)
def test_dropping_rows_adds_a_note(algorithm):
    frame = pd.DataFrame({"x": [0, 1, None, 10, 11.5], "y": [0, 2, 5, 9, 9.5]})
    assert algorithm.fit(frame).notes == ("1 row left out for missing values.",)


@pytest.mark.parametrize(
    "algorithm",
    [
        cv.Agglomerative(),
        cv.Divisive(),
        cv.KMeans(k=2),
        cv.KMedoids(k=2),
        cv.FuzzyCMeans(k=2),
        cv.DBSCAN(eps=1),
    ],
    ids=lambda algorithm: algorithm.name,
)
@pytest.mark.parametrize(
    ("scale", "unit"), [("auto", "standardised units"), ("range", "range-scaled units")]
)
def test_explanations_name_the_scaled_unit(algorithm, scale, unit):
    frame = pd.DataFrame({"x": [5, 4, 1, 9], "y": [8, 9, 2, 3]})
    assert any(
        unit in step.explanation() for step in algorithm.steps(cv.prepare(frame, scale=scale))
    )
    assert not any("units" in step.explanation() for step in algorithm.steps(frame.to_numpy()))


def test_first_merge_explanation_names_the_unit():
    steps = list(cv.Agglomerative().steps({"x": [5, 4, 1, 9], "y": [8, 9, 2, 3]}))
    assert "0.4156 standardised units apart" in steps[1].explanation()
