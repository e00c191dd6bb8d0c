"""Tests for reading SPSS, Stata and SAS files."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import clusterviz as cv

SURVEY_FRAME = pd.DataFrame(
    {
        "score": [1.5, 2.5, 8.0, 7.25, 3.0],
        "region": [1.0, 2, 2, 1, 8],
        "q1": [1.0, 3, 2, 8, 3],
        "q2": [3.0, 1, 2, 2, 1],
        "mood": [1.0, 4, 10, 7, 2],
    }
)
RATING_LABELS = {1: "Low", 2: "Medium", 3: "High"}
VALUE_LABELS = {
    "region": {1: "North", 2: "South", 8: "Refused"},
    "q1": RATING_LABELS,
    "q2": RATING_LABELS,
    "mood": {1: "Sad", 10: "Glad"},
}


@pytest.fixture
def spss_path(tmp_path):
    missing_ranges = {"region": [8], "q1": [{"lo": 7, "hi": 9}]}
    pyreadstat.write_sav(
        SURVEY_FRAME,
        tmp_path / "t.sav",
        variable_value_labels=VALUE_LABELS,
        missing_ranges=missing_ranges,
    )
    return tmp_path / "t.sav"


def test_spss_value_labels_and_declared_missing_values_are_applied(spss_path):
    table = cv.read_table(spss_path)
    assert list(table["region"]) == ["North", "South", "South", "North", None]
    np.testing.assert_array_equal(table["q1"], [1, 3, 2, np.nan, 3])
    assert cv.prepare(table).names == ("score", "q1", "q2", "mood")
    assert "8 is read as missing in q1 (1 cell)." in table.notes
    assert any("region" in note and "missing" in note for note in table.notes)


def test_value_labels_and_codes_convert_in_both_directions(spss_path):
    table = cv.read_table(spss_path, keep_codes=["q1", "region"])
    assert (table["q1"][3], table["region"][4]) == (8, "Refused")
    assert list(cv.with_kind(table, "q2", "text")["q2"][:2]) == ["High", "Low"]
    assert cv.with_kind(table, "region", "number")["region"].tolist() == [1, 2, 2, 1, 8]


def test_stata_value_labels_and_extended_missing_values_are_applied(tmp_path):
    frame = SURVEY_FRAME.assign(score=pd.Series([1.5, "a", 8.0, 7.25, 3.0], dtype=object))
    path = tmp_path / "t.dta"
    pyreadstat.write_dta(
        frame, path, variable_value_labels=VALUE_LABELS, missing_user_values={"score": ["a"]}
    )
    table = cv.read_table(path)
    assert table.format_description == "Stata"
    assert table.get_column("score").missing_count == 1
    assert table["region"][0] == "North"


@pytest.mark.parametrize("write_file", [pyreadstat.write_xport, pyreadstat.write_por])
def test_portable_formats_are_detected_by_content(tmp_path, write_file):
    write_file(SURVEY_FRAME, tmp_path / "data")
    assert (
        cv.read_table(tmp_path / "data").columns[0].numbers.tolist()
        == SURVEY_FRAME["score"].tolist()
    )


def test_truncated_file_is_an_error(spss_path, write):
    with pytest.raises(cv.InputError, match="damaged"):
        cv.read_table(write(spss_path.read_bytes()[:-30], "cut.sav"))


@pytest.mark.parametrize("file_name", ["iris.sav", "iris.dta"])
def test_published_iris_files_have_expected_values_and_shape(shared, file_name):
    table = cv.read_table(shared / "real" / file_name)
    assert (table.columns[0].numbers[0], table.columns[4].format_cell(149)) == (5.1, "virginica")
    assert cv.prepare(table).values.shape == (150, 4)


@pytest.mark.parametrize("offset", range(176, 260, 12))
def test_corrupted_spss_dictionary_does_not_crash_the_process(spss_path, write, offset):
    contents = bytearray(spss_path.read_bytes())
    contents[offset + 6] = 255
    with suppress(cv.InputError):
        assert len(cv.read_table(write(bytes(contents), "damaged.sav")).columns) <= 5
