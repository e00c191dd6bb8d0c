"""Tests that exports preserve the exact values, types and units of the source cells."""

import csv
import datetime
import os
import subprocess
import sys
from decimal import Decimal

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import clusterviz as cv
from clusterviz.cli import main
from clusterviz.persistence.table_export import write_table
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.point_editing import AddPoints, apply_point_edits

LONG_IDS = [Decimal("1234567890123456789"), Decimal("1234567890123456790")]
SOURCE_TABLE = pa.table(
    {
        "id": pa.array(LONG_IDS, pa.decimal128(38, 0)),
        "ean": [4006381333931, 9007199254740993],
        "amount": [4006381333931.0, 0.1],
        "single": pa.array([5.1, 2.5], pa.float32()),
        "wait": pa.array([datetime.timedelta(hours=1), datetime.timedelta(days=2, seconds=0.5)]),
        "code": [-999, 3],
    }
)


@pytest.fixture
def export(tmp_path):
    """Return a function that exports a table and reads the file back as cells by column name."""

    def export_columns(table, suffix):
        write_table(table, path := tmp_path / f"out.{suffix}")
        if suffix == "parquet":
            return pq.read_table(path).to_pydict()
        if suffix == "csv":
            rows = csv.reader(path.read_text("utf-8-sig").splitlines())
            return {name: cells for name, *cells in zip(*rows, strict=True)}
        return {name.value: cells for name, *cells in openpyxl.load_workbook(path).active.columns}

    return export_columns


def test_typed_values_are_preserved_in_every_export_format(export, tmp_path):
    pq.write_table(SOURCE_TABLE, tmp_path / "in.parquet")
    table = cv.read_table(tmp_path / "in.parquet")
    assert export(table, "parquet") == SOURCE_TABLE.to_pydict()
    assert export(table, "csv") == {
        "id": list(map(str, LONG_IDS)),
        "ean": ["4006381333931", "9007199254740993"],
        "amount": ["4006381333931", "0.1"],
        "single": ["5.1", "2.5"],
        "wait": ["1:00:00", "48:00:00.5"],
        "code": ["-999", "3"],
    }
    xlsx_columns = export(table, "xlsx")
    xlsx_values = {name: [cell.value for cell in cells] for name, cells in xlsx_columns.items()}
    assert xlsx_values == SOURCE_TABLE.to_pydict() | {
        "id": list(map(str, LONG_IDS)),
        "ean": [4006381333931, "9007199254740993"],
        "single": [5.1, 2.5],
    }
    assert xlsx_columns["ean"][0].number_format == "0"


def test_parquet_period_is_read_without_registered_extension_type(tmp_path):
    path = tmp_path / "in.parquet"
    pd.DataFrame({"month": pd.period_range("2024-01", periods=2, freq="M")}).to_parquet(path)
    code = f"import clusterviz; print(*clusterviz.read_table({str(path)!r})['month'])"
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output.split() == ["2024-01", "2024-02"]


def test_export_preserves_units_and_annotations_of_numbers(export, write):
    columns = {
        "rate": ["12%", "7.5%", "1%"],
        "temp": ["-3.5 °C", "2 °C", "9 °C"],
        "price": ["$1,200.50", "-$3.00", "$4"],
        "lead": ["<0.05", "0.4", "0.7"],
        "mood": ["1 - Low", "2", "3"],
    }
    table = cv.as_table(columns, invalid_cells="number")
    assert export(table, "csv") == export(table, "parquet") == columns
    xlsx_columns = export(table, "xlsx")
    assert [(cells[0].value, cells[0].number_format) for cells in xlsx_columns.values()] == [
        (0.12, "0%"),
        (-3.5, 'General" °C"'),
        (1200.5, '"$"General'),
        ("<0.05", "General"),
        ("1 - Low", "General"),
    ]


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_zero_padded_and_percent_formats_round_trip(export, tmp_path, suffix):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Customers"])
    for row in [[], [None, "area", "rate", "v"], [None, 501, 0.125, 1.5], [None, 10115, 0.07, 2.5]]:
        workbook.active.append(row)
    for row_number in (4, 5):
        workbook.active.cell(row_number, 2).number_format = "00000"
        workbook.active.cell(row_number, 3).number_format = "0%"
    workbook.save(tmp_path / "in.xlsx")
    source_table = cv.read_table(tmp_path / "in.xlsx")
    export(source_table, suffix)
    for table in (source_table, cv.read_table(tmp_path / f"out.{suffix}")):
        assert (list(table["area"]), table["rate"].tolist()) == (["00501", "10115"], [12.5, 7])


def test_adding_points_preserves_text_of_existing_rows(export, write):
    table = cv.read_table(
        write("x,y\n9007199254740993,1.50\n9000000000000000,2.250\n8000000000000000,7\n")
    )
    dataset = apply_point_edits(
        Dataset.from_spec(DatasetSpec.from_table(table)), [AddPoints(np.zeros((1, 2)))]
    )
    columns = export(dataset.table, "csv")
    assert (columns["x"][0], columns["y"]) == ("9007199254740993", ["1.50", "2.250", "7", "3.583"])


@pytest.mark.parametrize("create_link", [os.link, os.symlink])
@pytest.mark.parametrize("flag", ["--output", "--centres", "--profiles"])
def test_link_to_the_input_is_rejected_as_an_output(write, tmp_path, create_link, flag):
    text = "x,y\n1,2\n3,5\n9,9\n"
    input_path = write(text)
    link_path = tmp_path / "other.csv"
    create_link(input_path, link_path)
    result = CliRunner().invoke(main, ["run", str(input_path), "kmeans", flag, str(link_path)])
    assert (result.exit_code, link_path.read_text()) == (2, text)
