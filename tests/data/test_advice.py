"""Tests of the advice on preprocessing."""

import numpy as np
import pytest

import clusterviz as cv
from tests.helpers import create_customer_table


def get_changes(table, features=None):
    return {k: v for item in cv.advise(table, features) for k, v in item.action.changes.items()}


def test_customer_table_gets_advice_that_is_not_repeated_once_applied():
    table = cv.as_table(create_customer_table())
    changes = get_changes(table)
    assert changes == {
        "log": ["spend_tea", "spend_books", "spend_games"],
        "exclude": ["took_offer", "complained"],
        "drop_outliers": ["born"],
    }
    assert cv.advise(table, cv.prepare(table, **changes)) == []


@pytest.mark.parametrize("row_count", [50, 2000, 100_000])
def test_normal_columns_in_different_units_get_no_advice(row_count):
    rng = np.random.default_rng(row_count)
    table = {f"v{i}": rng.normal(10**i, 10**i / 8, row_count) for i in range(6)}
    assert cv.advise(table) == []


def test_columns_in_one_unit_need_no_scaling():
    rng = np.random.default_rng(0)
    table = {"length (cm)": rng.normal(9, 2, 80), "width (cm)": rng.normal(3, 0.1, 80)}
    assert get_changes(table) == {"scale": "none"}


def test_many_incomplete_rows_call_for_imputation():
    rng = np.random.default_rng(0)
    heights = rng.normal(170, 9, 100)
    heights[:12] = np.nan
    table = {"height": heights, "pay": rng.normal(3000, 200, 100)}
    (advice,) = cv.advise(table)
    assert advice.text.startswith("12% of the rows")
    assert len(cv.prepare(table, **advice.action.changes)) == 100


def test_negative_values_rule_out_logarithms():
    values = np.geomspace(1, 1e4, 200) - 5
    assert "log" not in get_changes({"balance": values, "age": np.linspace(20, 70, 200)})
