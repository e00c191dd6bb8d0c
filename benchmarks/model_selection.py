"""The adjusted Rand index of each way to choose the method and k, and the search's speed.

`--suite-directory` holds Gagolewski's benchmark suite for clustering algorithms, version 1.1.0.
"""

import re
import sys
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn import datasets
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture

import clusterviz as cv
from benchmarks.timing import time_call

PENGUINS_PATH = Path(__file__).parents[1] / "resources" / "samples" / "penguins.csv"
REAL_SUITE_NAMES = "ecoli", "glass", "statlog"
GROUPS = "development", "held out", "real"


class LabeledSet(NamedTuple):
    group: str
    X: np.ndarray
    references: list  # label arrays, in which 0 is noise

    def score_labels(self, labels):
        return max(
            adjusted_rand_score(reference[reference > 0], labels[reference > 0])
            for reference in self.references
        )


def standardize(X):
    X = X[:, X.std(axis=0) > 0]
    return (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)


def iter_labeled_sets(suite_directory):
    """Yield the suite's sets, alternately for development and held out, and the real tables."""
    for index, path in enumerate(sorted(suite_directory.rglob("*.data.gz"), key=str)):
        name = path.name.removesuffix(".data.gz")
        X = np.loadtxt(path, ndmin=2)
        references = [np.loadtxt(p, int) for p in path.parent.glob(f"{name}.labels*.gz")]
        yield LabeledSet(GROUPS[index % 2], X, references)
        if name in REAL_SUITE_NAMES:
            yield LabeledSet("real", standardize(X), references)
    for name in ("iris", "wine", "breast_cancer", "digits"):
        X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
        yield LabeledSet("real", standardize(X), [y + 1])
    table = cv.read_table(PENGUINS_PATH)
    features = cv.prepare(table)
    species = features.gather_from_table_rows(table.get_column("species").categories.codes)
    yield LabeledSet("real", features.values, [species + 1])


def fit_chosen_k(algorithm, X):
    return algorithm.replace_parameters(k=cv.choose_k(X, algorithm).k).fit(X).labels


def sweep_silhouette(X):
    runs = (KMeans(k, random_state=0).fit_predict(X) for k in range(2, 13))
    return max(runs, key=lambda y: silhouette_score(X, y, sample_size=2000, random_state=0))


def sweep_bic(X):
    models = (GaussianMixture(k, random_state=0).fit(X) for k in range(1, 13))
    return min(models, key=lambda model: model.bic(X)).predict(X)


def find_clusters(X):
    search = cv.find_clusters(X)
    _ = search.labels  # applies the first choice to every row
    return search


METHODS = {
    "find_clusters": find_clusters,
    "scikit-learn k-means, highest silhouette": sweep_silhouette,
    "scikit-learn mixture, lowest BIC": sweep_bic,
    "scikit-learn HDBSCAN, minimum size 15": lambda X: HDBSCAN(15, copy=True).fit_predict(X),
    "choose_k, then k-means": lambda X: fit_chosen_k(cv.KMeans(), X),
    "choose_k with a mixture": lambda X: fit_chosen_k(cv.GaussianMixture(tol=1e-4), X),
    "Ward's suggested cut": lambda X: cv.Agglomerative(linkage="ward").fit(X).labels,
    "default DBSCAN": lambda X: cv.DBSCAN().fit(X).labels,
}


def iter_outcomes(name, result, labeled_set):
    """Yield the row name, the index and whether the answer is one cluster."""
    if name != "find_clusters":
        yield name, labeled_set.score_labels(result), result.max() < 1
        return
    scores = [labeled_set.score_labels(candidate.labels) for candidate in result.candidates]
    for row_name, count in (("first", 1), ("best of three", 3), ("best of all", None)):
        yield f"{name}: {row_name}", max(scores[:count]), not result.has_structure


def main(options):
    if options.suite_directory is None:
        sys.exit("model_selection needs --suite-directory.")
    methods = {name: method for name, method in METHODS.items() if re.search(options.only, name)}
    for method in methods.values():  # warm-up
        method(np.random.default_rng(0).random((300, 20)))
    scores = defaultdict(lambda: defaultdict(list))
    one_cluster_counts = defaultdict(int)
    suite_seconds = defaultdict(float)
    for labeled_set in iter_labeled_sets(options.suite_directory):
        is_suite_set = labeled_set.group != "real"
        for name, method in methods.items():
            seconds, result = time_call(lambda: method(labeled_set.X))  # noqa: B023
            suite_seconds[name] += seconds * is_suite_set
            for row_name, score, is_one_cluster in iter_outcomes(name, result, labeled_set):
                scores[row_name][labeled_set.group].append(score)
                one_cluster_counts[row_name] += is_one_cluster and is_suite_set
    print(f"{'':42}  suite  development  held out  one cluster  real tables")
    for row_name, by_group in scores.items():
        development, held_out, real = (np.mean(by_group[group]) for group in GROUPS)
        suite = np.mean(by_group["development"] + by_group["held out"])
        print(
            f"{row_name:42}{suite:7.3f}{development:13.3f}{held_out:10.3f}"
            f"{one_cluster_counts[row_name]:13}{real:13.3f}"
        )
    for name, seconds in suite_seconds.items():
        print(f"{name}: {seconds:.0f} s on the suite")
    search_seconds, *sweep_seconds = (suite_seconds[name] for name in list(METHODS)[:3])
    if search_seconds and all(sweep_seconds):
        speedup = sum(sweep_seconds) / search_seconds
        print(f"find_clusters is {speedup:.2f} times as fast as both sweeps")
