"""Tests that the inferred column types, values and roles are the same for every data source."""

import csv
import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

import clusterviz as cv

NAN = np.nan


def write_csv(columns, write):
    """Write `columns`, a dict of cells by column name, to a CSV file and return its path."""
    stream = io.StringIO()
    csv.writer(stream).writerows([columns, *zip(*columns.values(), strict=True)])
    return write(stream.getvalue())


@pytest.fixture(params=["csv", "xlsx", "parquet", "frame", "dict"])
def read(request, write, tmp_path):
    """Return a function that reads a table through the source type in `request.param`.

    The table has a column "v" of decimals and a column `name` with the strings in `cells`.
    """

    def read_columns(name, cells, **options):
        columns = {"v": [f"{row_index % 7}.25" for row_index in range(len(cells))], name: cells}
        path = tmp_path / f"table.{request.param}"
        match request.param:
            case "csv":
                path = write_csv(columns, write)
            case "xlsx":
                pd.DataFrame(columns).to_excel(path, index=False, engine="xlsxwriter")
            case "parquet":
                pd.DataFrame(columns).to_parquet(path)
            case "frame":
                return cv.as_table(pd.DataFrame(columns), **options)
            case "dict":
                return cv.as_table(columns, **options)
        return cv.read_table(path, **options)

    return read_columns


@pytest.mark.parametrize(
    ("cells", "expected", "expected_note"),
    [
        (["1,200", "980", "12,500"], [1200, 980, 12_500], ""),
        (["$1,200.50", "($3.25)", "$ -"], [1200.5, -3.25, NAN], "read as missing"),
        (["12%", "7.5%", "0"], [12, 7.5, 0], ""),
        (["-3.5 °C", "12 °C", "NA"], [-3.5, 12, NAN], "in °C"),
        (["22 e", "23.5 bp", ": c", "24"], [22, 23.5, NAN, 24], "Status flags"),
        (["1.5*", "2 (p)", "3", "4"], [1.5, 2, 3, 4], "Status flags"),
        (
            ["1", ".a", ".", ".Z", "._", "4", "5", "6"],
            [1, NAN, NAN, NAN, NAN, 4, 5, 6],
            "read as missing",
        ),
        (["1 = Poor", "2", "5 = Great", "3"], [1, 2, 5, 3], "Labelled codes"),
        (["Never (1)", "Often (4)", "2", "Never (1)"], [1, 4, 2, 1], "Labelled codes"),
        (["1. Low", "2. Medium", "3. High"], [1, 2, 3], "Labelled codes"),
        (["1 Never", "2 Rarely", "3 Often"], [1, 2, 3], "Labelled codes"),
        (["5mg/L", "5.5mg/L", "3mg/L"], [5, 5.5, 3], "in mg/L"),
        (["1.0D+00", "2.5D-01"], [1, 0.25], ""),
        (["0", "0", "-9999", "0"], [0, 0, NAN, 0], "-9999 is read"),
        (
            ["4.99", "9.99", "14.99", "19.99", "24.99", "99.99"],
            [4.99, 9.99, 14.99, 19.99, 24.99, 99.99],
            "",
        ),
        (["120", "3400", "560", "-99", "7800", "15"], [120, 3400, 560, -99, 7800, 15], ""),
        (["True", "false", "", "TRUE"], [1, 0, NAN, 1], ""),
        (["WAHR", "FALSCH", "WAHR"], [1, 0, 1], ""),
        (
            ["1", "2", "5", "99", "3", "4", "98"],
            [1, 2, 5, NAN, 3, 4, NAN],
            "98 and 99 are read as missing",
        ),
        (
            ["52000", "-9999", "81000", "23000"],
            [52_000, NAN, 81_000, 23_000],
            "-9999 is read as missing",
        ),
        (["12.5", "999.9", "8", "14", "-2", "7"], [12.5, NAN, 8, 14, -2, 7], "999.9 is read"),
        (["60", "75", "99", "88", "93", "71"], [60, 75, 99, 88, 93, 71], ""),
        (["-99", "-40", "35", "80", "-12", "4"], [-99, -40, 35, 80, -12, 4], ""),
        (["$5", "$9", "$999", "$12", "$7", "$3"], [5, 9, 999, 12, 7, 3], ""),
        (["2,5", "39,1", "40,25"], [2.5, 39.1, 40.25], "decimal mark is a comma only in"),
    ],
)
def test_numeric_column_is_parsed_with_expected_note(read, cells, expected, expected_note):
    table = read("c", cells)
    np.testing.assert_array_equal(table["c"], expected)
    assert table.get_column("c").role == "feature"
    assert expected_note in " ".join(table.notes)
    assert bool(expected_note) == bool(table.notes)


@pytest.mark.parametrize(
    ("name", "cells", "missing_count"),
    [
        ("c", ["1,2,4", "2", "3,4", "1"], 0),
        ("c", ["3,1", "2", "1,2", "4"], 0),
        ("c", ["1;3", "2", "4", "1"], 0),
        ("c", ["00501", "10115", "", "02134"], 1),
        ("code", ["1", "A5", "3"], 0),
        ("c", ["12 Main St", "4 Elm Road", "7 High St"], 0),
        ("c", ["1-butanol", "2-propanol", "3-pentanone"], 0),
        ("c", ["Alien (1)", "Jaws (2)", "Rocky (4)"], 0),
        ("c", ["5 b", "5 c", "6 b", "6 d"], 0),
        ("c", ["<18", "18-25", ">65", "<18"], 0),
        ("c", ["NA", "EU", "APAC", "NA"], 0),
        ("c", ["fr", "na", "de", ""], 1),
        ("c", ["K", "Na", "Mg", "Nan"], 0),
        ("c", ["+", "-", "+", "-"], 0),
        ("c", ["red", "NA", "blue", "?"], 2),
        ("c", ["M", "NA", "F", "M"], 1),
    ],
)
def test_text_column_is_inferred_with_expected_missing_count(read, name, cells, missing_count):
    column = read(name, cells).get_column(name)
    assert (column.kind, column.missing_count) == ("text", missing_count)


@pytest.mark.parametrize(
    ("valid_cell", "invalid_cell"),
    [
        ("$12.50", "¥5000"),
        ("0.25", "45%"),
        ("45%", "0.25"),
        ("3 cm", "4 mm"),
        ("7", ">100"),
        ("1.5", "1,25,0"),
        ("2", "3+"),
    ],
)
def test_single_invalid_cell_in_long_column_is_rejected(read, valid_cell, invalid_cell):
    with pytest.raises(cv.InputError) as exc_info:
        read("c", [valid_cell] * 700 + [invalid_cell] + [valid_cell] * 299)
    assert f"'c' holds numbers, but in data row 701 {invalid_cell!r}" in str(exc_info.value)


@pytest.mark.parametrize(
    "cells",
    [
        ["BDL"] * 9 + ["0.2", "0.4", "1.5", "3"],
        ["<0.1"] * 9 + ["0.2", "0.4"],
        ["1", "two", "3", "four"],
        ["<LOD"] * 5 + ["0.1", "0.2"],
        ["1.2K", "3.4M", "560", "2.2K"],
        ["TRUE", "FALSE", "maybe", "TRUE"],
    ],
)
def test_mostly_numeric_column_never_becomes_text_silently(read, cells):
    with pytest.raises(cv.InputError, match="'c' holds numbers"):
        read("c", cells)
    assert read("c", cells, invalid_cells="missing").get_column("c").kind == "number"
    assert "read as text: c" in read("c", cells, invalid_cells="text").notes[0]


def test_declared_missing_values_match_text_and_numbers(read):
    table = read("c", ["7", "-1.0", "refused", "3"], missing_values=[-1, "refused"])
    assert table.get_column("c").missing_count == 2
    assert read("c", ["a", "x", "b"], missing_values="x").get_column("c").missing_count == 1


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["35:10", "4:05.5", ""], [2110, 245.5, NAN]),
        (["100:00:01", "1 day, 2:00:00", "0:00:07"], [360_001, 93_600, 7]),
        (["1h 20m", "PT45S", "2 min"], [4800, 45, 120]),
        (["yes", "No", ""], [1, 0, NAN]),
    ],
)
def test_as_number_converts_durations_and_yes_no_values(read, cells, expected):
    np.testing.assert_array_equal(read("c", cells, as_number=["c"])["c"], expected)


def test_native_durations_and_booleans_convert_to_numbers(tmp_path):
    durations = [datetime.timedelta(minutes=35), datetime.timedelta(hours=30, seconds=1)]
    frame = pd.DataFrame({"t": durations, "ok": [True, False]})
    workbook = openpyxl.Workbook()
    for row in [["t", "ok"], *zip(durations, [True, False], strict=True)]:
        workbook.active.append(row)
    workbook.save(tmp_path / "t.xlsx")
    for table in (cv.as_table(frame), cv.read_table(tmp_path / "t.xlsx")):
        assert cv.with_kind(table, "t", "number")["t"].tolist() == [2100, 108_001]
        assert (table["ok"].tolist(), table.get_column("ok").role) == ([1, 0], "feature")


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("Fax", [2025550101, 9195550104, 3125550199], "identifier"),
        ("County FIPS", [17031, 48201, 6037], "identifier"),
        ("PLZ", [10115, 80331, 20095], "identifier"),
        ("EAN", [4006381333931, 5012345678900, 4006381333948], "identifier"),
        ("id_customer", [7, 3, 12], "identifier"),
        ("year", [2007, 2009, 2008], "label"),
        ("order_date", [45304, 45310, 45290], "label"),
        ("target", [0, 2, 1], "label"),
        ("mobile", [12, 340, 55], "feature"),
        ("phone_minutes", [120, 40, 300], "feature"),
        ("sales_target", [1200, 400, 9000], "feature"),
        ("shots_on_target", [1, 0, 2], "feature"),
        ("spend_year", [1200, 400, 9000], "feature"),
        ("year_income", [1200, 400, 9000], "feature"),
        ("ID_score", [12, 40, 33], "feature"),
        ("Pipe ID", [12.5, 25.4, 50.8], "feature"),
        ("lines of code", [120, 40, 300], "feature"),
    ],
)
def test_role_is_inferred_from_column_name_and_values(name, values, role):
    table = cv.as_table({"v": [0.5, 2.5, 1.5], name: values})
    assert table.get_column(name).role == role
    assert any(name in note for note in table.notes) == (role != "feature")
    assert name in cv.prepare(table, include=[name]).names


@pytest.mark.parametrize(
    ("header", "role"),
    [
        ('"",X,a,b', "identifier"),
        ('"",V1,a,b', "identifier"),
        ('"",income,a,b', "feature"),
        ('"",x,y,b', "feature"),
    ],
)
def test_increasing_integers_are_an_identifier_only_with_placeholder_name(write, header, role):
    body = "".join(f"{i + 1},{600 + i * i},{i % 5},{i % 3}\n" for i in range(30))
    assert cv.read_table(write(f"{header}\n{body}")).columns[1].role == role


def test_respondent_number_in_real_survey_is_an_identifier(shared):
    assert cv.read_table(shared / "real" / "bfi.csv").get_column("X").role == "identifier"


@pytest.mark.parametrize(
    "index",
    [
        pd.Index([7, 30, 12], name="station"),
        pd.RangeIndex(3, name="n"),
        pd.MultiIndex.from_arrays([[1, 1, 2], [5, 6, 5]], names=["a", "b"]),
    ],
    ids=["integers", "range", "levels"],
)
def test_index_is_an_identifier_in_a_frame_and_in_parquet(tmp_path, index):
    frame = pd.DataFrame({"x": [0.5, 2.5, 1.5]}, index=index)
    frame.to_parquet(tmp_path / "t.parquet")
    for table in (cv.as_table(frame), cv.read_table(tmp_path / "t.parquet")):
        assert (table.column_names, cv.prepare(table).names) == ([*index.names, "x"], ("x",))


def test_unicode_and_whitespace_variants_form_one_category(read):
    column = read("c", ["Île Verte", "I\u0302le\u00a0Verte", " Île Verte", "Süd"]).get_column("c")
    assert column.categories.legend_names == ["Süd", "Île Verte"]


def test_mixed_sparse_and_object_columns_are_converted():
    frame = pd.DataFrame(
        {
            "code": [1, "A5", 3],
            "s": pd.arrays.SparseArray([0, 0, 2.5]),
            "o": pd.Series([1, "2.5", None], dtype=object),
        }
    )
    table = cv.as_table(frame)
    assert (list(table["code"]), table["s"].tolist()) == (["1", "A5", "3"], [0, 0, 2.5])
    np.testing.assert_array_equal(table["o"], [1, 2.5, NAN])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame({"z": [1j, 2]}), "'z' holds complex"),
        ({"z": [1j, 2, 3, 4]}, "'z'"),
        ({"a": [1, 2], "b": [1]}, "'a' has 2 values and 'b' has 1"),
        ({"a": 3}, "'a' must be a sequence"),
        ({}, "no rows"),
    ],
)
def test_invalid_data_frame_or_dict_is_rejected(data, message):
    with pytest.raises(cv.InputError, match=message):
        cv.KMeans(k=1).fit(data)


@pytest.mark.parametrize("frequency", ["M", "Q", "Y", "D", "W", "W-WED"])
def test_period_formatting_matches_pandas(frequency):
    periods = pd.period_range("2023-12-30", periods=3, freq=frequency)
    assert list(cv.as_table(pd.DataFrame({"p": periods}))["p"]) == list(map(str, periods))


def test_arff_with_spaces_weights_and_comments_is_parsed(write):
    text = "@relation r % name\n@attribute x real % cm\n@attribute s {'50%',NA}\n@data\n"
    table = cv.read_table(write(text + "1 '50%' % a\n{0 2, 1 NA}, {3}\n?,NA,{0.5}\n", "t.arff"))
    np.testing.assert_array_equal(table["x"], [1, 2, NAN])
    assert list(table["s"]) == ["50%", "NA", "NA"]
