"""Tests of k-medoids."""

import numpy as np
import pandas as pd
import pytest

import clusterviz as cv
from tests.helpers import iter_oracle_cases, make_blobs, normalize_labels

NINE_POINTS_1D = [0, 1, 2, 10, 11, 12, 30, 31, 32]


@pytest.mark.parametrize("seed", range(3))
def test_objective_is_no_worse_than_pam_in_r(shared, seed):
    for name, case, data, metric in iter_oracle_cases(shared):
        for k, pam_result in case["pam"].items():
            result = cv.KMedoids(k=int(k), metric=metric, seed=seed).fit(data)
            assert result.objective <= pam_result["total"] * (1 + 1e-9), (name, k)
            assert result.objective >= pam_result.get("best_total", 0) * (1 - 1e-9), (name, k)


def test_swap_method_escapes_a_local_optimum_of_the_alternate_method():
    swap_result = cv.KMedoids(init=[0, 6, 8]).fit(NINE_POINTS_1D)
    assert sorted(swap_result.medoids) == [1, 4, 7]
    assert swap_result.objective == 6
    assert cv.KMedoids(init=[0, 6, 8], method="alternate").fit(NINE_POINTS_1D).objective > 6


@pytest.mark.parametrize("method", ["swap", "alternate"])
def test_step_objective_matches_its_labels_and_medoids(method):
    X, _ = make_blobs(n=1500, k=6, separation=3)
    distances = cv.dissimilarity(X, "manhattan")
    steps = list(cv.KMedoids(k=6, metric="manhattan", method=method, init="random").steps(X))[1:]
    assert len(steps) > 3
    for step in steps:
        medoid_distances = distances[np.arange(len(X)), step.medoids[step.labels]]
        assert step.objective == pytest.approx(medoid_distances.sum())


def test_no_swap_improves_the_final_objective():
    X, _ = make_blobs(n=1200, k=4, separation=2)
    distances = cv.dissimilarity(X)
    result = cv.KMedoids(k=4).fit(X)
    for cluster in range(4):
        other_medoid_distances = distances[np.delete(result.medoids, cluster)].min(axis=0)
        swap_objectives = np.minimum(distances, other_medoid_distances).sum(axis=1)
        assert swap_objectives.min() == pytest.approx(result.objective)


def test_similarities_converted_to_dissimilarities_are_clustered():
    similarities = np.array(
        [[1, 0.9, 0.2, 0.1], [0.9, 1, 0.1, 0.2], [0.2, 0.1, 1, 0.8], [0.1, 0.2, 0.8, 1]]
    )
    result = cv.KMedoids(k=2).fit(1 - similarities)
    assert normalize_labels(result.labels) == [0, 0, 1, 1]
    assert result.objective == pytest.approx(0.3)


def test_medoids_use_table_row_indices_and_row_names():
    frame = pd.DataFrame({"name": list("abcde"), "kg": [None, 1, 2, 3.5, 50]})
    start_step, *_, last_step = cv.KMedoids(k=2, init=[1, 4]).steps(frame)
    assert "b and e" in start_step.explanation()
    assert last_step.medoids.tolist() == [2, 4]
    with pytest.raises(cv.InputError, match="row 0"):
        cv.KMedoids(k=2, init=[0, 4]).fit(frame)


def test_large_table_is_sampled_with_a_note():
    X, true_labels = make_blobs(n=30_000, separation=12)
    *_, last_step = cv.KMedoids().steps(X)
    assert normalize_labels(last_step.labels) == normalize_labels(true_labels)
    assert "sample" in last_step.notes[0]
