import numpy as np
import pytest

import clusterviz as cv
from clusterviz.data.preprocessing.fitting import fit_preprocessor
from clusterviz.data.preprocessing.options import PreprocessingOptions

CUSTOMERS = {
    "income": [0.0, 12.5, 80.25, 310.5, None, 45.5, 7.25, 150.5],
    "height": [1.62, 1.75, None, 1.81, 1.58, 1.93, 1.66, 1.7],
    "city": ["Oslo", "Lima", "Oslo", None, "Pune", "Lima", "Oslo", "Pune"],
}
COORDINATES = {"latitude": [59.9, -12.1, 18.5, 35.7], "longitude": [10.8, -77.1, 73.9, 139.7]}


def select_rows(columns, row_indices):
    return cv.as_table({name: [cells[i] for i in row_indices] for name, cells in columns.items()})


@pytest.mark.parametrize(
    ("columns", "options", "keywords"),
    [
        (CUSTOMERS, {"missing": "median"}, {}),
        (CUSTOMERS, {"missing": "median", "scale": "range"}, {"log": ["income"]}),
        (CUSTOMERS, {}, {"kind": "mixed", "log": ["income"]}),
        (COORDINATES, {}, {}),
        (COORDINATES, {}, {"kind": "planar"}),
    ],
)
def test_features_of_a_row_do_not_depend_on_the_other_rows(columns, options, keywords):
    table = cv.as_table(columns)
    preprocessor = fit_preprocessor(table, PreprocessingOptions(**options), **keywords)
    expected = cv.prepare(table, **options, **keywords)
    actual = preprocessor.transform(select_rows(columns, [1, 2, 3]))
    np.testing.assert_array_equal(actual.values, expected.values[1:4])
    assert (actual.kind, actual.names) == (expected.kind, expected.names)


def test_columns_are_matched_by_name_and_incomplete_rows_are_left_out():
    features = cv.prepare(CUSTOMERS)
    new_rows = cv.as_table({"height": [1.75, None], "extra": [1.5, 2.5], "income": [12.5, 3.5]})
    actual = features.preprocessor.transform(new_rows)
    np.testing.assert_array_equal(actual.values, features.values[[1]])
    assert actual.table_row_indices.tolist() == [0]


def test_rows_outside_a_sample_are_transformed_into_its_space():
    table = cv.generate.blobs(n=200)
    sample = cv.prepare(table, scale="standardise", sample=20)
    all_rows = sample.preprocessor.transform(table)
    np.testing.assert_array_equal(all_rows.values[sample.table_row_indices], sample.values)


def test_unseen_categories_differ_from_the_fitted_ones_and_from_each_other():
    features = cv.prepare(CUSTOMERS, ["city"], kind="mixed")
    new_rows = cv.as_table({"city": ["Accra", "Pune", "Zagreb", "Accra"]})
    accra, pune, zagreb, accra_again = features.preprocessor.transform(new_rows).values[:, 0]
    assert pune == features.values[-1, 0]
    assert accra == accra_again != zagreb
    assert min(accra, zagreb) > features.values.max()


def test_a_value_without_a_logarithm_counts_as_missing():
    preprocessor = cv.prepare({"x": [1.5, 20.5, 300.5]}, log=["x"]).preprocessor
    actual = preprocessor.transform(cv.as_table({"x": [2.5, 0.0, -4.5]}))
    assert actual.table_row_indices.tolist() == [0]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"income": [1.5, 2.5]}, "no column 'height'"),
        ({"income": [1.5, 2.5], "height": ["tall", "short"]}, "'height' does not hold numbers"),
    ],
)
def test_an_absent_or_retyped_column_is_named(columns, message):
    with pytest.raises(cv.InputError, match=message):
        cv.prepare(CUSTOMERS).preprocessor.transform(cv.as_table(columns))
