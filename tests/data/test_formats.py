"""Tests for reading workbooks and Parquet, NPY and ARFF files."""

import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import clusterviz as cv
from clusterviz.data import table as table_module

CLEAN_CSV_PATH = Path(__file__).parent / "tables" / "clean.csv"


def summarize_table(table):
    """Return the name, type, role and cell strings of each column, with "" for a missing cell."""
    summaries = []
    for column in table.columns:
        cells = [
            str(table[column.name][row_index]) if column.format_cell(row_index) else ""
            for row_index in range(len(column))
        ]
        summaries.append((column.name, column.kind, column.role, cells))
    return summaries


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_workbook_table_is_detected_among_sheets_and_totals_row_is_dropped(tmp_path, suffix):
    frame = pd.read_csv(CLEAN_CSV_PATH)
    frame.loc[8] = ["Total", None, None, 321.2, 22975, 7]
    with pd.ExcelWriter(path := tmp_path / f"birds.{suffix}") as writer:
        pd.DataFrame({"About": ["Field notes"] * 30}).to_excel(
            writer, sheet_name="Read me", index=False
        )
        frame.to_excel(writer, sheet_name="Birds", index=False, startrow=3, startcol=1)
    table = cv.read_table(path)
    assert summarize_table(table) == summarize_table(cv.read_table(CLEAN_CSV_PATH))
    assert table.format_description == "Sheet 'Birds', one of 2"
    assert cv.read_table(path, sheet="Read me").column_names == ["About"]
    with pytest.raises(cv.InputError, match="no sheet 'x'"):
        cv.read_table(path, sheet="x")


def test_decimal_comma_in_text_cells_does_not_affect_numeric_cells(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Survey of 2026"])
    for row in [
        ["a", "b", "when", "c"],
        *[[1.234, "2,5", pd.Timestamp("2026-01-31"), "#DIV/0!"]] * 2,
        [7.125, "3", None, 4],
    ]:
        workbook.active.append(row)
    workbook.save(path := tmp_path / "mixed.xlsx")
    table = cv.read_table(path)
    assert (table["a"].tolist(), table["b"].tolist()) == ([1.234, 1.234, 7.125], [2.5, 2.5, 3])
    assert (table.get_column("when").kind, table.get_column("c").missing_count) == ("date", 2)


def test_sparse_sheet_with_oversized_cell_range_is_rejected(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"] = workbook.active["XFD1048576"] = 1
    workbook.save(path := tmp_path / "far.xlsx")
    with pytest.raises(cv.InputError, match="XFD1048576 needs"):
        cv.read_table(path)


def test_parquet_and_csv_with_xls_suffix_match_csv(tmp_path, write):
    expected = summarize_table(cv.read_table(CLEAN_CSV_PATH))
    pd.read_csv(CLEAN_CSV_PATH).to_parquet(path := tmp_path / "birds.parquet")
    assert summarize_table(cv.read_table(path)) == expected
    assert summarize_table(cv.read_table(write(CLEAN_CSV_PATH.read_bytes(), "b.xls"))) == expected
    pd.read_csv(CLEAN_CSV_PATH).iloc[[5, 0, 3, 7]].to_parquet(path)
    assert cv.prepare(cv.read_table(path)).names == ("bill_mm", "mass_g", "temp_c")


@pytest.mark.parametrize("dtype", [">f4", "<i2", "f8"])
def test_npy_values_are_read_for_each_dtype(tmp_path, dtype):
    X = np.asfortranarray([[1, 5], [3, 2], [8, 8]], dtype)
    np.save(path := tmp_path / "x.npy", X)
    assert np.array_equal(cv.prepare(cv.read_table(path), scale="none").values, X)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([{}, []], object), "Python objects"),
        (np.ones((2, 2, 2)), "shape"),
        (np.ones(3, complex), "neither"),
    ],
)
def test_non_tabular_npy_is_rejected(tmp_path, array, message):
    np.save(path := tmp_path / "x.npy", array)
    with pytest.raises(cv.InputError, match=message):
        cv.read_table(path)


def test_arff_dense_and_sparse_rows_are_parsed(write):
    header = "% note\n@RELATION r\n@attribute 'wing, cm' NUMERIC\n"
    header += "@attribute k {1,2}\n@attribute s string\n@data\n"
    table = cv.read_table(
        write(header + "1.250, 2, 'a, \\'b\\''\n\n?,1,\"c\"\n{0 7, 2 'd, e'}\n", "t.arff")
    )
    np.testing.assert_array_equal(table["wing, cm"], [1.25, np.nan, 7])
    assert (list(table["k"]), list(table["s"])) == (["2", "1", "1"], ["a, 'b'", "c", "d, e"])
    with pytest.raises(cv.InputError, match="Line 7 has 2 fields"):
        cv.read_table(write(header + "1,2\n", "t.arff"))


@pytest.mark.parametrize("method_name", ["to_excel", "to_parquet"])
def test_truncated_file_and_file_above_row_limit_are_rejected(write, monkeypatch, method_name):
    stream = io.BytesIO()
    getattr(pd.read_csv(CLEAN_CSV_PATH), method_name)(stream)
    with pytest.raises(cv.InputError, match="damaged"):
        cv.read_table(write(stream.getvalue()[:-200]))
    monkeypatch.setattr(table_module, "MAX_ROWS", 5)
    with pytest.raises(cv.InputError, match="limit is 5"):
        cv.read_table(write(stream.getvalue()))


def test_size_limit_applies_to_uncompressed_archive_size(tmp_path, monkeypatch):
    with zipfile.ZipFile(path := tmp_path / "b.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 5_000_000)
    monkeypatch.setattr(table_module, "MAX_BYTES", 1_000_000)
    with pytest.raises(cv.InputError, match="holds 5 MB"):
        cv.read_table(path)


def test_mostly_missing_column_is_dropped_instead_of_rows(write):
    features = cv.prepare(cv.read_table(write("a,rare\n1.5,\n2,\n4,7\n8,\n")))
    assert (len(features), features.notes) == (4, ("Mostly empty, and so not used: rare.",))
