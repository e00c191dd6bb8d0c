"""Tests of `find_clusters` and of the test for structure."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import clusterviz as cv
from clusterviz.algorithms.structure.assessment import assess_structure
from clusterviz.core.progress import CancelledError, ProgressMonitor
from tests.helpers import create_survey, make_blobs


def assert_candidates_are_reproducible(data, search):
    for candidate in search.candidates:
        result = candidate.algorithm.fit(cv.prepare(data, **candidate.preparation))
        assert result.labels.tolist() == candidate.labels.tolist()
        assert candidate.labels.max() + 1 == candidate.cluster_count


@pytest.mark.parametrize(
    "table",
    [
        cv.generate.moons(n=400),
        cv.generate.rings(n=500),
        cv.generate.blobs(n=400, k=5, d=12, separation=9),
        cv.generate.blobs(n=900, k=23, separation=10),
    ],
    ids=["moons", "rings", "wide", "many"],
)
def test_first_candidate_has_the_true_clusters(table):
    search = cv.find_clusters(table)
    assert search.has_structure
    assert adjusted_rand_score(table["label"], search.labels) > 0.97
    assert 1 < len(search.candidates) <= 6
    assert_candidates_are_reproducible(table, search)


def test_nested_data_gets_its_coarse_and_its_fine_grouping():
    means = [[x + dx, dy] for x in (0, 60) for dx, dy in ((0, 0), (9, 0), (4, 9))]
    search = cv.find_clusters(cv.generate.blobs(n=420, means=means))
    assert {2, 6} <= {candidate.cluster_count for candidate in search.candidates[:3]}


def test_evidence_states_agreement_boundaries_and_stability():
    best = cv.find_clusters(make_blobs(n=200, k=3, separation=14)[0]).candidates[0]
    assert best.title == "3 clusters: k-means"
    assert best.evidence.startswith("Also found by")
    assert "No neighbour links cross a boundary." in best.evidence
    assert best.evidence.endswith("Stability 1.00.")


def test_one_cloud_gets_stable_segmentations():
    search = cv.find_clusters(np.random.default_rng(0).normal(size=(300, 3)) * [3, 1, 1])
    assert not search.has_structure
    assert "segmentations of one cloud" in search.reason
    assert search.candidates[0].stability > 0.85
    assert np.bincount(search.labels).min() > 30


def test_columns_in_different_units_are_standardized():
    X, labels = make_blobs(n=300, k=3, separation=12)
    X = np.column_stack([X, np.random.default_rng(0).normal(0, 500, len(X))])
    search = cv.find_clusters(X)
    assert search.candidates[0].preparation == {"scale": "standardise"}
    assert adjusted_rand_score(labels, search.labels) > 0.95


def test_rare_flags_do_not_become_clusters():
    X, labels = make_blobs(n=500, d=4, k=2, separation=7)
    rng = np.random.default_rng(1)
    table = {f"x{index}": column for index, column in enumerate(X.T)}
    table |= {f"flag{index}": (rng.random(len(X)) < 0.1) * 1.0 for index in range(3)}
    assert adjusted_rand_score(labels, cv.find_clusters(table).labels) > 0.95


def test_survey_with_missing_cells_is_clustered_and_tries_latent_classes():
    table, labels = create_survey()
    search = cv.find_clusters(table)
    assert search.has_structure
    assert adjusted_rand_score(labels, search.labels) > 0.85
    best = search.candidates[0]
    algorithms = [best.algorithm, *(item.algorithm for item in best.measures.agreements)]
    assert any(isinstance(algorithm, cv.LatentClass) for algorithm in algorithms)
    assert_candidates_are_reproducible(table, search)


def test_matrix_of_dissimilarities_is_clustered():
    X, labels = make_blobs(n=120, k=4, separation=10)
    search = cv.find_clusters(cv.dissimilarity(X, "manhattan"))
    assert adjusted_rand_score(labels, search.labels) == 1


@pytest.mark.parametrize("is_prepared", [False, True])
def test_large_table_is_searched_on_a_sample_and_labeled_in_full(is_prepared, monkeypatch):
    monkeypatch.setattr("clusterviz.analysis.search.candidate._MAX_FULL_RUN_COST", 0)
    table = cv.generate.moons(n=6000)
    search = cv.find_clusters(cv.prepare(table) if is_prepared else table)
    best = search.candidates[0]
    assert best.preparation == {"sample": 4000, "assign_rest": True}
    assert adjusted_rand_score(table["label"], search.labels) > 0.99
    assert best.result.predict(table).tolist() == search.labels.tolist()


def test_quick_choice_is_refitted_to_all_rows():
    best = cv.find_clusters(make_blobs(n=5000, k=4, separation=10)[0]).candidates[0]
    assert (best.preparation, len(best.features), best.cluster_count) == ({}, 5000, 4)


@pytest.mark.parametrize(
    "X",
    [
        [[1.0, 2]],
        [[1.0, 2], [3, 4]],
        [[1.0, 2]] * 30,
        [0, 1, 5],
        [0, 1, 2, 10, 11, 12],
        np.repeat([[0, 0], [9, 0], [0, 9]], 30, axis=0),
        np.random.default_rng(0).random((7, 40)),
        np.random.default_rng(0).integers(0, 2, (80, 2)),
    ],
    ids=lambda X: str(np.shape(X)),
)
def test_degenerate_data_gets_a_label_for_each_row(X):
    search = cv.find_clusters(X)
    assert search.labels.shape == (len(X),)
    assert all(candidate.evidence for candidate in search.candidates)
    assert_candidates_are_reproducible(X, search)


def test_result_is_identical_with_one_and_two_threads(monkeypatch):
    X = make_blobs(n=300, d=6, k=4, separation=5)[0]
    results = []
    for thread_count in ("1", "2"):
        monkeypatch.setenv("CLUSTERVIZ_THREADS", thread_count)
        results.append([(c.title, c.labels.tolist()) for c in cv.find_clusters(X).candidates])
    assert results[0] == results[1]


def test_search_can_be_canceled():
    monitor = ProgressMonitor()
    monitor.cancelled = True
    with monitor.activate_monitor(), pytest.raises(CancelledError):
        cv.find_clusters(make_blobs(n=100)[0])


@pytest.mark.parametrize(
    "draw_noise",
    [
        lambda rng, shape: rng.exponential(size=shape),
        lambda rng, shape: rng.integers(1, 6, shape),
        lambda rng, shape: (3 + rng.normal(size=shape) + rng.normal(size=(shape[0], 1))).round(),
        lambda rng, shape: {f"q{i}": rng.choice([*"abcd"], shape[0]) for i in range(shape[1])},
    ],
    ids=["skewed", "ratings", "correlated ratings", "categories"],
)
def test_structure_is_rarely_claimed_for_noise(draw_noise):
    rng = np.random.default_rng(0)
    samples = (draw_noise(rng, (200, d)) for d in (2, 3, 5, 8, 20, 50) for _ in range(2))
    assert sum(assess_structure(cv.prepare(sample)).has_structure for sample in samples) <= 1
