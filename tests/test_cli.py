"""Tests for the command-line interface and for process startup and exit."""

import csv
import json
import os
import shlex
import subprocess
import sys

import click
import pytest

from clusterviz.cli import main
from clusterviz.persistence.workspace_file import load_workspace
from tests.helpers import format_csv, invoke_cli, make_blobs, normalize_labels

CSV_TEXT = "name,x,y\n=1+1,0,0\nb,1,0\nc,,5\nd,10,-10\ne,11,-10\n"


def run_python(code, **overrides):
    """Run `code` in a subprocess with environment `overrides`; an empty value unsets a variable."""
    environment = {name: value for name, value in (os.environ | overrides).items() if value}
    command = [sys.executable, "-c", code]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def test_describe_reports_row_count_and_column_summary(write):
    description = json.loads(invoke_cli("describe", write(CSV_TEXT), "--json").stdout)
    assert description["rows"] == 5
    expected = {"name": "x", "kind": "number", "role": "feature", "missing": 1, "mean": 5.5}
    assert description["columns"][1] == expected


def test_run_prints_the_result_and_writes_the_rows(write, tmp_path):
    output_path = tmp_path / "out.csv"
    options = "--k", 2, "--scale", "none", "--init", "[[0,0],[9,-9]]", "--output", output_path
    result = json.loads(invoke_cli("run", write(CSV_TEXT), "kmeans", *options, "--json").stdout)
    assert (result["labels"], result["objective"]) == ([0, 0, -1, 1, 1], 1)
    assert result["centers"] == [[0.5, 0], [10.5, -10]]
    rows = list(csv.reader(output_path.read_text().splitlines()))
    assert [row[-1] for row in rows] == ["cluster", "1", "1", "", "2", "2"]
    assert (rows[1][0], rows[4][2]) == ("'=1+1", "-10")


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--k", 9], "4 distinct rows"), (["--k", "x"], "whole number"), (["--column", "z"], "'z'")],
)
def test_invalid_input_exits_with_status_2(write, options, message):
    result = invoke_cli("run", write(CSV_TEXT), "kmeans", *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_importing_loads_neither_qt_nor_numba():
    code = "import sys, clusterviz.cli; print({'PySide6', 'numba', 'pyarrow'} & set(sys.modules))"
    assert run_python(code).stdout.strip() == "set()"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_missing_display_prints_single_line_error():
    unset_variables = dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"], "")
    result = run_python("from clusterviz.cli import main; main([])", **unset_variables)
    assert result.returncode == 2
    assert result.stderr.count("\n") == 1
    assert "no display" in result.stderr


CLOSE_DURING_RUN_SCRIPT = """
import numpy as np, clusterviz as cv
window = cv.show(np.random.rand(400_000, 8), cv.KMeans(k=200, tol=0), block=False)
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication
window.controller.start_run()
while window.controller.state.step_count < 2:
    QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
window.close()
print(window.controller.state.run.is_finished)
"""


def test_closing_window_during_run_exits_cleanly(tmp_path):
    result = run_python(CLOSE_DURING_RUN_SCRIPT, XDG_CONFIG_HOME=str(tmp_path))
    assert (result.returncode, result.stdout.strip()) == (0, "False")
    assert "Traceback" not in result.stderr


def test_run_reports_dropped_rows_iteration_limit_and_noise(write):
    output = invoke_cli(
        "run", write(CSV_TEXT), "kmeans", "--k", 2, "--init", "[[0,0],[1,0]]", "--max-iter", 1
    ).stdout
    assert "1 row left out for missing values. (Fill with the median: --missing median)" in output
    assert "before converging" in output
    output = invoke_cli(
        "run", write(CSV_TEXT + "f,50,50\n"), "dbscan", "--eps", 0.5, "--min-points", 2
    ).stdout
    assert output.endswith("noise: 1 row\n")


def test_each_suggested_flag_resolves_the_error(write):
    path = write("site,lead\nA,<0.05\nB,0.4\nC,4.1\nD,4.3\n")
    recovery_lines = invoke_cli("describe", path).stderr.splitlines()[1:]
    columns = []
    for line in recovery_lines:
        suggested_arguments = line.split(": ")[1].split()
        output = invoke_cli("describe", path, "--json", *suggested_arguments).stdout
        columns.append(json.loads(output)["columns"][1])
    assert [(column["kind"], column["missing"]) for column in columns] == [
        ("number", 0),
        ("number", 1),
        ("text", 0),
    ]


def test_transpose_missing_value_and_column_flags_are_applied(write):
    path = write("gene,a,b,c\nyear,2001,2002,2003\nx,1,-1,3\ny,n.b.,5,6\nz,7,8,1\n")
    options = (
        "--transpose",
        "--missing-values",
        "-1,n.b.",
        "--missing",
        "median",
        "--include",
        "year",
        "--exclude",
        "z",
    )
    result = json.loads(invoke_cli("run", path, "kmeans", "--json", *options).stdout)
    assert result["columns"] == ["year", "x", "y"]
    assert result["notes"] == ["2 missing cells filled with the median."]


def test_centers_of_log_columns_are_labeled_as_back_transformed(write):
    output = invoke_cli("run", write(CSV_TEXT), "kmeans", "--k", 2, "--log", "x").stdout
    assert "back-transformed" in output


def test_redirected_output_is_utf_8_under_a_legacy_code_page(write):
    command = [sys.executable, "-m", "clusterviz", "describe", write("Δt,b\n1.5,2\n3,4\n")]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Δt" in output.decode()


def test_glob_expansion_of_arguments_is_disabled_on_windows(monkeypatch):
    captured_kwargs = {}
    monkeypatch.setattr(click.Group, "main", lambda group, **kwargs: captured_kwargs.update(kwargs))
    main()
    assert captured_kwargs == {"windows_expand_args": False}


def test_find_reports_candidates_and_writes_the_best(write, tmp_path):
    X, labels = make_blobs(n=90, k=3, separation=12)
    path = write(format_csv({"x": X[:, 0], "y": X[:, 1]}))
    output_path, workspace_path = tmp_path / "out.csv", tmp_path / "model.clusterviz"
    options = "--json", "--output", output_path, "--workspace", workspace_path
    search = json.loads(invoke_cli("find", path, *options).stdout)
    assert search["has_structure"]
    assert normalize_labels(search["labels"]) == normalize_labels(labels)
    rows = csv.DictReader(output_path.read_text().splitlines())
    assert [int(row["cluster"]) - 1 for row in rows] == search["labels"]
    assert load_workspace(workspace_path).run.steps[-1].labels.tolist() == search["labels"]
    lines = invoke_cli("find", path).stdout.splitlines()
    commands = [shlex.split(line.partition(": ")[2]) for line in lines if "Run it:" in line]
    for command, candidate in zip(commands, search["candidates"], strict=True):
        result = json.loads(invoke_cli("run", path, *command, "--json").stdout)
        assert result["labels"] == candidate["labels"]
