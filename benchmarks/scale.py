"""Measure the time and peak memory on the largest inputs, and on a tenth of their rows."""

import re

import clusterviz as cv
from benchmarks.timing import get_peak_memory_megabytes, make_blobs, run_in_subprocess, time_call


def run_kmeans_with_history(X):
    """Run k-means on `X`, retain every step, and return the labels of the middle step."""
    steps = list(cv.KMeans(k=10).steps(X))
    return steps[len(steps) // 2].labels


def compute_stopping_curve(linkage, X):
    """Build the `linkage` tree of `X`, and return the mean cluster diameter at each cut."""
    return cv.Agglomerative(linkage=linkage, k=10).fit(X).tree.mean_diameters


# Each name maps to a function of the points, a row count and a column count.
CASES = {
    "k-means with its history": (run_kmeans_with_history, 10_000_000, 2),
    "single link with the curve": (lambda X: compute_stopping_curve("single", X), 1_000_000, 2),
    "Ward with the curve": (lambda X: compute_stopping_curve("ward", X), 1_000_000, 2),
    "average link with the curve": (lambda X: compute_stopping_curve("average", X), 100_000, 2),
    "complete link with the curve": (lambda X: compute_stopping_curve("complete", X), 100_000, 2),
    "k-medoids": (cv.KMedoids(k=10).fit, 100_000, 8),
    "find_clusters": (lambda X: cv.find_clusters(X).labels, 1_000_000, 50),
    "predict by centres": (lambda X: cv.KMeans(k=10).fit(X[:4000]).predict(X), 10_000_000, 10),
    "predict by neighbours": (
        lambda X: cv.Lumbermark(k=10).fit(X[:4000]).predict(X),
        10_000_000,
        10,
    ),
}


def measure_case(name, row_count, seed):
    """Return the seconds and the peak megabytes of case `name` on `row_count` rows."""
    function, _, column_count = CASES[name]
    X = make_blobs(row_count, column_count, 10, seed=seed)
    function(X[:5000])  # warm-up
    return time_call(lambda: function(X))[0], get_peak_memory_megabytes()


def main(options):
    """Print a row for each case whose name matches the pattern `options.only`."""
    for name, (_, row_count, column_count) in CASES.items():
        if re.search(options.only, name):
            tenth_seconds, tenth_megabytes = run_in_subprocess(
                measure_case, name, row_count // 10, options.seed
            )
            seconds, megabytes = run_in_subprocess(measure_case, name, row_count, options.seed)
            label = f"{name}, {row_count:,} x {column_count}"
            print(
                f"{label:46}{seconds:6.1f} s {megabytes:5.0f} MB; "
                f"a tenth {tenth_seconds:5.2f} s {tenth_megabytes:4.0f} MB",
                flush=True,
            )
