"""Tests of `--workspace`, `--report` and `clusterviz assign`."""

import html
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import clusterviz as cv
from clusterviz.algorithms.registry import ALGORITHMS
from tests.helpers import invoke_cli


@pytest.fixture
def data_path(tmp_path):
    rng = np.random.default_rng(0)
    groups = np.repeat([0, 1, 2], 40)
    columns = {name: rng.normal(8 * (groups == index)) for index, name in enumerate("abc")}
    columns["plan"] = np.where(groups == 0, "basic", "plus")
    pd.DataFrame(columns).round(3).to_csv(path := tmp_path / "data.csv", index=False)
    return path


def assign_rows(tmp_path, frame):
    frame.to_csv(tmp_path / "new.csv", index=False)
    arguments = tmp_path / "model.clusterviz", tmp_path / "new.csv"
    return invoke_cli("assign", *arguments, "--output", tmp_path / "assigned.csv")


@pytest.mark.parametrize("name", [algorithm_class.name for algorithm_class in ALGORITHMS])
def test_assigning_the_clustered_rows_repeats_their_clusters(data_path, tmp_path, name):
    arguments = "run", data_path, name, "--column", "c", "--column", "a", "--json"
    outputs = "--workspace", tmp_path / "model.clusterviz", "--output", tmp_path / "out.csv"
    assert invoke_cli(*arguments, *outputs).stdout == invoke_cli(*arguments).stdout
    assert assign_rows(tmp_path, pd.read_csv(data_path).iloc[::-1, ::-1]).exit_code == 0
    actual = pd.read_csv(tmp_path / "assigned.csv")["cluster"][::-1]
    assert actual.tolist() == pd.read_csv(tmp_path / "out.csv")["cluster"].tolist()


def test_assign_flags_rows_and_names_a_missing_column(data_path, tmp_path):
    workspace_path = tmp_path / "model.clusterviz"
    invoke_cli("run", data_path, "kmeans", "--include", "plan", "--workspace", workspace_path)
    frame = pd.read_csv(data_path).head(4)
    frame.loc[1, "plan"] = "trial"
    frame.loc[2, "a"] = 500
    frame.loc[3, "b"] = None
    assert "3 of 4 rows assigned" in assign_rows(tmp_path, frame).stdout
    flags = pd.read_csv(tmp_path / "assigned.csv")["flag"].fillna("").tolist()
    assert (flags[0], *flags[2:]) == ("", "far from every cluster", "left out")
    assert "unseen category in plan" in flags[1]
    result = assign_rows(tmp_path, frame.drop(columns="plan"))
    assert (result.exit_code, "plan" in result.stderr) == (2, True)
    result = invoke_cli("assign", workspace_path, data_path, "--output", data_path)
    assert (result.exit_code, len(pd.read_csv(data_path))) == (2, 120)


def test_report_needs_no_display_and_its_script_gives_the_labels(data_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    outputs = ["--report", "report.html", "--output", "out.csv"]
    subprocess.run([sys.executable, "-m", "clusterviz", "find", data_path, *outputs], check=True)
    text = (tmp_path / "report.html").read_text()
    assert str(tmp_path) not in text
    assert set(re.findall(r'(?:src|href)="(\w+)', text)) == {"data"}
    namespace = {}
    exec(html.unescape(re.search(r"(?s)<pre>(.*)</pre>", text)[1]), namespace)
    assert (namespace["labels"] + 1).tolist() == cv.read_table("out.csv")["cluster"].tolist()


def test_report_of_another_format_is_rejected_before_the_run(data_path, tmp_path):
    result = invoke_cli("run", data_path, "kmeans", "--report", tmp_path / "report.docx")
    assert (result.exit_code, ".html or .pdf" in result.stderr) == (2, True)


def test_row_scores_are_added_to_the_rows(data_path, tmp_path):
    invoke_cli("run", data_path, "kmeans", "--row-scores", "--output", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["silhouette"].between(0.3, 1).all()


@pytest.mark.parametrize(
    ("new_text", "exit_code", "expected_text"),
    [
        ("mass,code\n5 kg,1\n6 kg,2\n7 kg,3\n8 kg,4\n9 kg,5\n4 kg,A1\n", 0, "6 of 6 rows"),
        ("mass,code\n,A1\n", 0, "0 of 1 row assigned; 1 left out"),
        ("mass,code\n2 kg,Z9\n", 0, "1 with an unseen category"),
        ("mass,code\n15 lb,A1\n", 2, "is in lb, but the fit had it in kg"),
        ("mass,code\n5.5,A1\nabc,A1\n", 2, "mass"),
    ],
)
def test_new_rows_are_read_as_the_fitted_ones(tmp_path, new_text, exit_code, expected_text):
    rows = [f"{index}.5 kg,{'A1' if index < 2 else index % 6}" for index in range(30)]
    (data_path := tmp_path / "data.csv").write_text("\n".join(["mass,code", *rows, ",Z9"]))
    workspace_path = tmp_path / "model.clusterviz"
    options = "--as-text", "code", "--include", "code", "--workspace", workspace_path
    assert invoke_cli("run", data_path, "kmeans", *options).exit_code == 0
    (new_path := tmp_path / "new.csv").write_text(new_text)
    result = invoke_cli("assign", workspace_path, new_path, "--output", tmp_path / "out.csv")
    assert (result.exit_code, expected_text in result.output) == (exit_code, True), result.output
    assert "--exclude" not in result.output
    assert invoke_cli("assign", workspace_path, new_path, "--output", data_path).exit_code == 2


def test_code_that_the_fit_inferred_is_missing_in_a_single_new_row(data_path, tmp_path):
    frame = pd.read_csv(data_path)
    frame.loc[:3, "a"] = -999
    frame.to_csv(data_path, index=False)
    invoke_cli("run", data_path, "kmeans", "--workspace", tmp_path / "model.clusterviz")
    assert "0 of 1 row assigned; 1 left out" in assign_rows(tmp_path, frame.head(1)).stdout
