"""Tests for the CSV, XLSX, Parquet and NPY exports."""

import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner

import clusterviz as cv
from clusterviz.cli import main
from clusterviz.data.synthetic.blobs import Blobs
from clusterviz.persistence.script_export import build_python_script
from clusterviz.persistence.table_export import write_table
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.state import WorkspaceState

EDGE_CASE_STRINGS = ["=1+1", "<img src=x>", "<r>a</r>", "@SUM(A1)", "-2+3", 'say "hi", twice']
IDS = ["007", "008", "012", "100", "101", "102"]


@pytest.fixture
def run(tmp_path):
    """Return a function that runs `clusterviz run` on a small table with one export flag.

    The function returns the output path on success, and the text of stderr on failure.
    """
    frame = pd.DataFrame(
        {"id": IDS, "=note": EDGE_CASE_STRINGS, "age<limit": [-1.5, -2, None, 10, 11, 12]}
    )
    input_path = tmp_path / "in.csv"
    frame.assign(site=list("ppqqrr")).to_csv(input_path, index=False)

    def run_export(algorithm_name, flag, file_name, *extra_arguments):
        output_path = tmp_path / file_name
        arguments = ["run", input_path, algorithm_name, flag, output_path, *extra_arguments]
        if algorithm_name != "dbscan":
            arguments += ["--k", 2]
        result = CliRunner().invoke(main, list(map(str, arguments)))
        return output_path if result.exit_code == 0 else result.stderr

    return run_export


def test_csv_escapes_formulas_but_not_negative_numbers(run):
    header, *rows = csv.reader(run("kmeans", "--output", "o.csv").read_text().splitlines())
    assert header == ["id", "'=note", "age<limit", "site", "cluster"]
    expected_cells = [f"'{text}" if text[0] in "=@-" else text for text in EDGE_CASE_STRINGS]
    assert [row[1] for row in rows] == expected_cells
    assert (rows[0][0], rows[0][2], rows[2][4]) == ("007", "-1.5", "")


def test_excel_cells_are_text_or_numbers_and_never_formulas(run):
    sheet = openpyxl.load_workbook(run("fuzzy", "--output", "o.xlsx", "--scores")).active
    header, *rows = sheet.values
    assert header == (
        "id",
        "=note",
        "age<limit",
        "site",
        "cluster",
        "membership_1",
        "membership_2",
        "PC1",
    )
    assert {cell.data_type for row in sheet.iter_rows() for cell in row} == {"s", "n"}
    assert [row[:2] for row in rows] == list(zip(IDS, EDGE_CASE_STRINGS, strict=True))
    assert rows[0][2] == -1.5
    assert rows[2][4:] == (None,) * 4
    assert sum(rows[0][5:7]) == pytest.approx(1)


def test_parquet_export_distinguishes_noise_from_dropped_rows(run):
    frame = pd.read_parquet(run("dbscan", "--output", "o.parquet", "--min-points", 3, "--eps", 0.5))
    assert frame["=note"].tolist() == EDGE_CASE_STRINGS
    np.testing.assert_array_equal(frame["cluster"], [0, 0, np.nan, 1, 1, 1])


def test_centers_and_profiles_are_in_original_units(run):
    centers = pd.read_csv(run("kmeans", "--centres", "c.csv")).sort_values("size")
    assert centers["age<limit"].tolist() == pytest.approx([-1.75, 11])
    medoids = pd.read_csv(run("kmedoids", "--centres", "m.csv")).sort_values("size")
    assert medoids["row"].tolist()[1] == 5
    first_profile = pd.read_csv(run("agglomerative", "--profiles", "p.csv")).iloc[0]
    column_names = ["size", "age<limit mean", "age<limit sd", "site mode"]
    assert first_profile[column_names].tolist() == [3, 11, 1, "r"]


def test_tree_is_exported_as_scipy_linkage_matrix(run, tmp_path):
    expected = cv.Agglomerative().fit(cv.read_table(tmp_path / "in.csv")).tree.linkage
    assert np.array_equal(np.load(run("agglomerative", "--tree", "t.npy")), expected)
    assert np.array_equal(
        np.loadtxt(run("agglomerative", "--tree", "t.csv"), delimiter=","), expected
    )


@pytest.mark.parametrize(
    ("flag", "file_name", "message"),
    [
        ("--output", "in.csv", "not the input"),
        ("--output", "o.xls", "not .xls"),
        ("--output", "absent/o.csv", "No such file"),
        ("--tree", "t.npy", "Only a hierarchy"),
    ],
)
def test_invalid_output_is_rejected_with_cause(run, flag, file_name, message):
    assert message in run("kmeans", flag, file_name)


@pytest.mark.parametrize("file_name", ["o.csv", "o.xlsx", "o.parquet"])
def test_export_above_file_size_limit_preserves_existing_file(run, tmp_path, file_name):
    resource = pytest.importorskip("resource")
    path = run("kmeans", "--output", file_name)
    original_contents = path.read_bytes()
    original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, original_limits[1]))
    try:
        message = run("fuzzy", "--output", file_name)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)
    assert f"Cannot write {file_name}" in message
    assert path.read_bytes() == original_contents
    assert {file.name for file in tmp_path.iterdir()} == {"in.csv", file_name}


@pytest.mark.parametrize("file_name", ["o.xlsx", "o.parquet"])
def test_dates_and_booleans_keep_their_types(tmp_path, file_name):
    frame = pd.DataFrame({"on": pd.to_datetime(["2020-01-01 10:30"]), "ok": [True], "x": [0.5]})
    write_table(cv.as_table(frame), path := tmp_path / file_name)
    exported_frame = (
        pd.read_parquet(path) if "parquet" in file_name else pd.read_excel(path, engine="openpyxl")
    )
    assert exported_frame.to_numpy().tolist() == frame.to_numpy().tolist()


def test_script_of_a_wide_table_names_only_the_unused_columns():
    generator = Blobs(n=30, d=150)
    spec = DatasetSpec.from_table(generator.generate_table(), generator)
    dataset = Dataset.from_spec(spec.apply_changes({"exclude": ["x7"]}))
    state = WorkspaceState(dataset, cv.KMeans()).with_finished_run(None)
    exec(script := build_python_script(state.run, state.step_index), namespace := {})
    assert namespace["features"].names == dataset.features.names
    assert len(script) < 500
