"""Small datasets and helper functions that several test modules use."""

import json

import numpy as np
from click.testing import CliRunner

import clusterviz as cv
from clusterviz.algorithms.registry import ALGORITHMS
from clusterviz.cli import main

POINT_ALGORITHMS = [cls for cls in ALGORITHMS if "points" in cls.accepted_feature_kinds]
SIX_POINTS_1D = np.array([0.0, 1, 2, 10, 11, 12])
FIVE_POINTS = np.array([[0.0, 0], [1, 0], [-2, -3], [0, -2], [1, 1]])


def normalize_labels(labels):
    """Renumber `labels` by first appearance, so that equal partitions compare equal.

    The noise label -1 is preserved.
    """
    indices_by_label = {-1: -1}
    return [
        indices_by_label.setdefault(label, len(indices_by_label) - 1)
        for label in np.asarray(labels).tolist()
    ]


def get_feature_values(table):
    return cv.prepare(table).values


def make_blobs(**parameters):
    """Return the feature values and zero-based labels of `cv.generate.blobs(**parameters)`."""
    table = cv.generate.blobs(**parameters)
    return get_feature_values(table), table["label"].astype(int) - 1


def iter_oracle_cases(shared_directory):
    """Yield the name, R's results, the input data and the metric of each R reference case.

    The data is scaled as it was in R, and the metric has its clusterviz name.
    """
    oracle_directory = shared_directory / "r-oracle"
    cases = json.loads((oracle_directory / "expected.json").read_text())["cases"]
    for name, case in cases.items():
        data = cv.read_table(oracle_directory / case["file"])
        metric, _, scaling_suffix = case["dissimilarity"].partition("_")
        if metric == "euclidean":
            data = cv.prepare(data, scale="standardise" if scaling_suffix else "none")
        yield name, case, data, metric


def create_customer_table(row_count=400):
    """Return invented columns: skewed spending, rare flags, two impossible years and a region."""
    rng = np.random.default_rng(7)
    birth_years = rng.integers(1945, 2000, row_count).astype(float)
    birth_years[[17, 230]] = 1801, 1812
    spending = {
        f"spend_{name}": rng.lognormal(3, 1.2, row_count).round(2)
        for name in ("tea", "books", "games")
    }
    return {
        "born": birth_years,
        "region": rng.choice(["north", "south", "east"], row_count, p=[0.6, 0.3, 0.1]),
        "visits": rng.uniform(0, 30, row_count).round(),
        **spending,
        "took_offer": (rng.random(row_count) < 0.08).astype(float),
        "complained": (rng.random(row_count) < 0.03).astype(float),
    }


def create_survey(row_count=300):
    """Return invented answers from three classes with 10% missing, and each row's class."""
    rng = np.random.default_rng(2)
    labels = rng.integers(3, size=row_count)
    columns = {}
    for index in range(9):
        is_typical = rng.random(row_count) < 0.75
        codes = np.where(is_typical, (labels + index) % 3, rng.integers(3, size=row_count))
        answers = np.array(["agree", "neutral", "disagree"], object)[codes]
        answers[rng.random(row_count) < 0.1] = None
        columns[f"q{index + 1}"] = answers.tolist()
    return columns, labels


def format_csv(columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def invoke_cli(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])
