"""Tests of robust scaling, column and component selection, outlier removal and one-hot encoding."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.preprocessing import RobustScaler

import clusterviz as cv
from clusterviz.algorithms.registry import ALGORITHMS
from tests.helpers import create_customer_table


@pytest.fixture
def table():
    return cv.as_table(create_customer_table())


def get_numbers(table):
    return np.column_stack([table[name] for name in cv.prepare(table).names])


def test_robust_scaling_matches_scikit_learn(table):
    names = ["born", "spend_tea"]
    expected = RobustScaler().fit_transform(np.column_stack([table[name] for name in names]))
    assert cv.prepare(table, names, "robust").values == pytest.approx(expected)


def test_most_variable_columns_are_kept_in_table_order():
    rng = np.random.default_rng(0)
    table = {name: rng.normal(0, sd, 200) for name, sd in zip("abcd", (5, 1, 9, 2), strict=True)}
    assert cv.prepare(table, column_count=2).names == ("a", "c")


def test_components_have_the_distances_of_scikit_learn_scores(table):
    expected = PCA(3).fit_transform(cv.prepare(table).values)
    actual = cv.prepare(table, component_count=3).values
    assert pdist(actual) == pytest.approx(pdist(expected))


def test_centers_on_all_components_are_means_in_original_units(table):
    numbers = get_numbers(table)
    result = cv.KMeans(k=3).fit(cv.prepare(table, component_count=numbers.shape[1]))
    expected = [numbers[result.labels == cluster].mean(axis=0) for cluster in range(3)]
    assert result.centers == pytest.approx(np.array(expected), abs=1e-8)


def test_outlier_rows_are_left_out_before_scaling(table):
    features = cv.prepare(table, ["born"], drop_outliers=["born"])
    assert np.array_equal(cv.KMeans(k=2).fit(features).labels < 0, table["born"] < 1920)
    assert features.values.std(ddof=1) == pytest.approx(1)


def test_text_column_has_the_variance_of_one_standardized_column(table):
    features = cv.prepare(table, ["born", "region"])
    assert features.names == ("born", "region=east", "region=north", "region=south")
    assert features.values[:, 1:].var(axis=0, ddof=1).sum() == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize("algorithm_class", ALGORITHMS)
def test_every_algorithm_accepts_a_text_column_beside_numbers(table, algorithm_class):
    result = algorithm_class().fit(cv.prepare(table, ["born", "spend_tea", "region"]))
    assert len(result.labels) == len(table)
    assert result.labels.max() >= 0


@pytest.mark.parametrize(
    "options",
    [{"scale": "robust"}, {"column_count": 3}, {"component_count": 2}, {"include": ["region"]}],
    ids=str,
)
def test_preprocessor_replays_the_options_on_other_rows(table, options):
    features = cv.prepare(table, **options)
    first_rows = table.replace_columns(column.take(np.arange(5)) for column in table.columns)
    assert features.preprocessor.transform(first_rows).values == pytest.approx(features.values[:5])


@pytest.mark.parametrize("scale", ["auto", "robust"])
def test_gower_distance_compares_categories_and_not_their_encoding(table, scale):
    names = ["born", "region"]
    expected = cv.dissimilarity(cv.prepare(table, names, kind="mixed"))
    assert cv.dissimilarity(cv.prepare(table, names, scale), "gower") == pytest.approx(expected)


def test_options_without_effect_get_a_note(table):
    assert "not checked for outliers: region" in " ".join(
        cv.prepare(table, drop_outliers=["region"]).notes
    )
    assert "no principal components" in " ".join(
        cv.prepare(table, kind="mixed", component_count=2).notes
    )
