"""Tests for feature selection, scaling and missing-value handling in `cv.prepare`."""

import numpy as np
import pandas as pd
import pytest

import clusterviz as cv
from tests.helpers import normalize_labels


def test_identifier_column_is_excluded_from_features(write):
    table = cv.read_table(write("id,v\n100,1\n200,9\n300,1.2\n400,9.2\n500,0.8\n600,8.8\n"))
    result = cv.KMeans(k=2).fit(cv.prepare(table, scale="none"))
    assert normalize_labels(result.labels) == [0, 1, 0, 1, 0, 1]
    assert sorted(result.centers.ravel()) == pytest.approx([1, 9])
    assert result.objective == pytest.approx(0.16)


def test_dropped_row_keeps_its_index_in_labels(write):
    features = cv.prepare(cv.read_table(write("x,y\n0,0\n1,0\n,5\n10,10\n11,10\n")), scale="none")
    result = cv.KMeans(k=2).fit(features)
    assert normalize_labels(result.labels) == [0, 0, -1, 1, 1]
    assert result.objective == pytest.approx(1)
    assert features.notes == ("1 row left out for missing values.",)


def test_constant_column_is_reported_and_adds_no_variance():
    features = cv.prepare(pd.DataFrame({"a": [1, 2, 3, 11, 12, 13], "b": [0.1] * 6}))
    assert "b" in features.notes[0]
    assert cv.pca(features).explained[0] == pytest.approx(1)
    assert features.values[:, 0].std(ddof=1) == pytest.approx(1)


def test_initial_and_final_centers_are_in_original_units():
    frame = pd.DataFrame({"mass": [1000.0, 1200, 5000, 5400], "length": [1.0, 1.2, 3, 3.2]})
    first_step, *_, last_step = cv.KMeans(k=2, init=[[900, 1], [6000, 3]]).steps(frame)
    assert first_step.centers == pytest.approx(np.array([[900, 1], [6000, 3]]))
    assert last_step.centers == pytest.approx(np.array([[1100, 1.1], [5200, 3.1]]))


def test_range_scaling_applies_to_median_imputed_values():
    features = cv.prepare(pd.DataFrame({"a": [2, 4, None, 10]}), scale="range", missing="median")
    assert features.values.ravel().tolist() == [0, 0.25, 0.25, 1]


def test_infinite_value_error_names_column_and_row(write):
    with pytest.raises(cv.InputError, match=r"'b' has an infinite value in row 2"):
        cv.prepare(cv.read_table(write("a,b\n1.5,2\n3,inf\n5,6\n")))


def test_data_frame_index_provides_row_names():
    table = cv.as_table(pd.DataFrame({"g": list("abc"), "x": [1.5, 2, 9]}).set_index("g"))
    assert (table.get_row_name(2), cv.prepare(table).names) == ("c", ("x",))


def test_only_selected_rows_are_scaled_and_retained():
    features = cv.prepare(pd.DataFrame({"x": [0, 99, 2, None, 4]}), rows=[0, 2, 3, 4])
    assert features.values.ravel().tolist() == [-1, 0, 1]
    assert features.table_row_indices.tolist() == [0, 2, 4]


def test_unknown_feature_kind_is_rejected():
    with pytest.raises(cv.InputError, match=r"kind must be 'points', .* or 'graph', not 'mixd'"):
        cv.prepare({"a": [1, 2, 5]}, kind="mixd")
