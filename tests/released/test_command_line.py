"""Tests that pin the commands, flags, JSON keys and exported columns of release 0.1.0."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from clusterviz.cli import main

IRIS_PATH = Path(__file__).parents[2] / "resources" / "samples" / "iris.csv"
IMPORT_FLAGS = "separator decimal header encoding as-text sheet json"
RUN_FLAGS = "scale missing sample square column log output scores centres profiles tree"
ITERATIVE_FLAGS = "k init max-iter tol seed"
SOFT_CLUSTERING_KEYS = "memberships centers objective iterations"


def run_command(*arguments):
    """Run the CLI with `arguments`, assert that it succeeds, and return its stdout."""
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


def list_flags(*arguments):
    """Return the set of long flags, without "--", in the help of the command in `arguments`."""
    return set(re.findall(r"(?m)^  --([\w-]+)", run_command(*arguments, "--help")))


def read_header(path):
    return path.read_text(encoding="utf-8-sig").splitlines()[0].split(",")


@pytest.mark.parametrize(
    ("algorithm_name", "flags", "json_keys"),
    [
        ("kmeans", ITERATIVE_FLAGS, "centers objective iterations"),
        ("kmedoids", "metric k method init seed", "medoids objective"),
        ("agglomerative", "metric k linkage groups", "tree"),
        ("divisive", "metric k method seed", "tree"),
        (
            "gmm",
            f"{ITERATIVE_FLAGS} covariance",
            "memberships weights means covariances log_likelihood bic iterations",
        ),
        ("fuzzy", f"{ITERATIVE_FLAGS} fuzziness", SOFT_CLUSTERING_KEYS),
        ("archetypes", ITERATIVE_FLAGS, SOFT_CLUSTERING_KEYS),
        (
            "spectral",
            "metric k graph neighbors width weighted laplacian seed",
            "eigenvalues embedding",
        ),
        ("dbscan", "metric eps min-points", "eps core"),
    ],
)
def test_run_has_released_flags_and_json_keys(algorithm_name, flags, json_keys):
    assert list_flags("run", IRIS_PATH, algorithm_name) >= set(
        f"{flags} {RUN_FLAGS} {IMPORT_FLAGS}".split()
    )
    result = json.loads(run_command("run", IRIS_PATH, algorithm_name, "--json"))
    assert result.keys() >= {"labels", "notes", "columns", *json_keys.split()}


def test_describe_has_released_flags_and_json_keys():
    assert list_flags("describe") >= set(IMPORT_FLAGS.split())
    description = json.loads(run_command("describe", IRIS_PATH, "--json"))
    assert (description["rows"], description["notes"]) == (150, [])
    expected = {"name": "sepal_length_cm", "kind": "number", "role": "feature", "missing": 0}
    assert description["columns"][0].items() >= expected.items()
    assert description["columns"][0]["mean"] == pytest.approx(5.8433, abs=1e-4)


def test_describe_reports_released_kind_and_role_names(write):
    body = "".join(f"{n},{'ab'[n % 2]},2020-01-0{n},{n * n}.5,\n" for n in range(1, 6))
    path = write(f"id,site,day,x,spare\n{body}6,a,2020-01-06,0.5,1.5\n")
    columns = json.loads(run_command("describe", path, "--json"))["columns"]
    assert [(column["kind"], column["role"]) for column in columns] == [
        ("number", "identifier"),
        ("text", "label"),
        ("date", "label"),
        ("number", "feature"),
        ("number", "ignored"),
    ]


def test_exports_have_released_columns(write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = write("x,y\n0.5,1\n1.5,0\n8.5,9\n9.5,7\n")
    flags = "--output rows.csv --scores --centres centers.csv --profiles means.csv --tree tree.npy"
    run_command("run", path, "agglomerative", "--k", 2, *flags.split())
    assert read_header(tmp_path / "rows.csv") == ["x", "y", "cluster", "PC1", "PC2"]
    assert read_header(tmp_path / "centers.csv") == ["cluster", "size", "x", "y"]
    assert read_header(tmp_path / "means.csv")[2:] == ["x mean", "x sd", "y mean", "y sd"]
    assert np.load(tmp_path / "tree.npy").shape == (3, 4)
