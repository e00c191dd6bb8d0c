"""Tests of latent class analysis."""

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.metrics import adjusted_rand_score

import clusterviz as cv
from tests.helpers import create_survey


def test_likelihood_and_bic_match_a_direct_computation():
    table, labels = create_survey()
    result = cv.LatentClass(k=3).fit(table)
    likelihoods = np.tile(result.weights, (len(labels), 1))
    for name, answers in table.items():
        for row, answer in enumerate(answers):
            if answer is not None:
                likelihoods[row] *= result.response_probabilities[name][answer]
    log_likelihood = np.log(likelihoods.sum(axis=1)).sum()
    assert result.log_likelihood == pytest.approx(log_likelihood)
    assert result.bic == pytest.approx((2 + 3 * 9 * 2) * np.log(300) - 2 * log_likelihood)
    expected_memberships = likelihoods / likelihoods.sum(axis=1, keepdims=True)
    assert result.memberships == pytest.approx(expected_memberships, abs=1e-9)
    assert adjusted_rand_score(labels, result.labels) > 0.95


def test_bic_selects_the_true_class_count():
    assert cv.choose_k(create_survey()[0], cv.LatentClass(), max_k=5).k == 3


def test_continuous_column_is_normal_within_a_class():
    values = np.random.default_rng(0).normal(size=200)
    scaled_values = (values - values.min()) / np.ptp(values)
    expected = norm.logpdf(scaled_values, scaled_values.mean(), scaled_values.std()).sum()
    assert cv.LatentClass(k=1).fit(values).log_likelihood == pytest.approx(expected)


def test_unseen_category_counts_as_missing():
    table, _ = create_survey()
    result = cv.LatentClass(k=3).fit(table)
    unseen = table | {"q1": ["no opinion"] * 300}
    missing = table | {"q1": [None] * 299 + ["agree"]}
    row_mask = (result.predict(missing) >= 0) & (np.arange(300) < 299)
    assert row_mask.sum() > 290
    assert (result.predict(unseen) == result.predict(missing))[row_mask].all()


def test_prepared_points_are_converted_back_to_their_columns():
    rng = np.random.default_rng(0)
    table = {name: rng.integers(1, 4, 60) * 1.5 for name in "abc"}
    result = cv.LatentClass(k=2).fit(cv.prepare(table, scale="standardise"))
    assert list(result.response_probabilities["a"]) == ["1.5", "3", "4.5"]
