"""Tests of effect sizes, tests, markers, rules and row scores, against SciPy and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import silhouette_samples
from sklearn.neighbors import LocalOutlierFactor

import clusterviz as cv
from clusterviz.analysis.profiles import compute_feature_profiles
from clusterviz.analysis.row_scores import RowScores
from clusterviz.analysis.rules import find_rule
from clusterviz.numerics.neighbor_graph import DEFAULT_NEIGHBOR_COUNT


def create_labeled_frame(cluster_count, row_count=240):
    rng = np.random.default_rng(cluster_count)
    labels = rng.integers(-1, cluster_count, row_count)
    frame = pd.DataFrame(
        {
            "score": rng.normal(3.0 * labels),
            "age": 1e6 + rng.normal(0.2 * labels),
            "noise": rng.normal(size=row_count),
            "sex": np.where(rng.random(row_count) < 0.4 + 0.1 * labels, "female", "male"),
            "region": rng.choice(["north", "south", "east"], row_count),
        }
    )
    frame.loc[::9, ["age", "sex"]] = None
    return frame, labels


@pytest.mark.parametrize("cluster_count", [2, 4])
def test_statistics_equal_those_of_scipy(cluster_count):
    frame, labels = create_labeled_frame(cluster_count)
    profiles = cv.compute_profiles(frame, labels, features=["score"])
    clustered = frame.assign(cluster=labels)[labels >= 0]
    expected_p_values = {}
    for name in ("age", "noise"):
        groups = [values.dropna() for _, values in clustered.groupby("cluster")[name]]
        expected_p_values[name] = stats.f_oneway(*groups).pvalue
        within_sum = sum(len(group) * group.var(ddof=0) for group in groups)
        total_sum = clustered[name].count() * clustered[name].var(ddof=0)
        assert profiles[name].effect_size == pytest.approx(1 - within_sum / total_sum)
    for name in ("sex", "region"):
        counts = pd.crosstab(clustered[name], clustered["cluster"])
        expected_p_values[name] = stats.chi2_contingency(counts).pvalue
        assert profiles[name].effect_size == pytest.approx(stats.contingency.association(counts))
    p_values = list(expected_p_values.values())
    assert [profiles[name].p_value for name in expected_p_values] == pytest.approx(p_values)
    assert [profiles[name].adjusted_p_value for name in expected_p_values] == pytest.approx(
        stats.false_discovery_control(p_values)
    )
    assert (next(iter(profiles)), profiles["score"].p_value) == ("score", None)


def test_each_cluster_and_the_noise_have_their_own_marker():
    labels = np.repeat([0, 1, 2, -1], [60, 60, 8, 20])
    values = np.random.default_rng(0).normal(size=(len(labels), 30))
    values[np.arange(len(labels)), labels] += 5
    profiles = cv.compute_profiles(values, labels)
    markers = [profiles.get_markers(cluster, count=1) for cluster in (0, 1, 2, -1)]
    assert markers == [["x1"], ["x2"], ["x3"], ["x30"]]


def test_labels_of_the_wrong_length_are_rejected():
    with pytest.raises(cv.InputError, match="labels"):
        cv.compute_profiles(np.eye(4, 2), [0, 1])


def test_rule_recovers_thresholds_in_the_units_of_the_columns():
    rng = np.random.default_rng(0)
    columns = {name: rng.integers(1, 10, 900) * 1000 for name in ("income", "spend", "other")}
    labels = ((columns["income"] > 6000) & (columns["spend"] <= 3000)).astype(np.int32)
    table = cv.as_table(columns)
    features = cv.prepare(table)
    rule = find_rule(
        table, features, labels, compute_feature_profiles(table, features, labels, 2), 1
    )
    assert set(map(str, rule.conditions)) == {"income > 6000", "spend ≤ 3000"}
    assert (rule.precision, rule.recall) == (1, 1)


def test_row_scores_equal_those_of_scikit_learn():
    points = np.random.default_rng(0).normal(size=(200, 3))
    step = cv.KMeans(k=3).run_to_last_step(points)
    scores = RowScores.from_step(step, step.labels, "auto")
    distances = np.linalg.norm(points - step.center_positions[step.labels], axis=1)
    assert scores.distance_to_centre == pytest.approx(distances)
    assert scores.silhouette == pytest.approx(silhouette_samples(points, step.labels))
    expected = -LocalOutlierFactor(DEFAULT_NEIGHBOR_COUNT).fit(points).negative_outlier_factor_
    assert scores.outlier_score == pytest.approx(expected, rel=1e-5)


def test_row_names_are_profiled_only_if_they_repeat():
    columns = {"id": list("abcdefgh"), "tissue": ["skin", "lung"] * 4, "x": np.arange(8.0) ** 0.5}
    table = cv.as_table(columns).with_role(["id", "tissue"], "identifier")
    assert list(cv.compute_profiles(table, [0, 1] * 4)) == ["tissue", "x"]


def test_unique_text_is_not_profiled_whatever_its_role():
    columns = {"email": [f"{name}@example.org" for name in "abcdefgh"], "x": np.arange(8.0) ** 0.5}
    table = cv.as_table(columns).with_role(["email"], "label")
    assert list(cv.compute_profiles(table, [0, 1] * 4, cv.prepare(table))) == ["x"]
