"""The benchmark cases that need no window, each with its baselines and a check of the results.

A `create_*_case` function takes the points `X` (n x d) and the cluster count `k`. Baselines are
created lazily, so that their libraries are imported after clusterviz's peak memory is measured.
"""

import subprocess
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.testing import assert_allclose

import clusterviz as cv
from clusterviz.analysis.validity_metrics import compute_sums_of_squares


class BenchmarkCase(NamedTuple):
    """One workload, as implemented by clusterviz and by the baseline libraries."""

    run_clusterviz: Callable
    create_baselines: Callable  # returns a dict that maps each baseline's name to its function
    # This asserts that the clusterviz result matches a baseline result, and may return a remark.
    check_results: Callable


class TimedResult(NamedTuple):
    """A result with its elapsed time. A function that times itself returns one."""

    seconds: float
    result: object


def sample_initial_centers(X, k):
    """Sample `k` distinct points from the first 5,000 rows of `X`, with a fixed seed."""
    unique_points = np.unique(X[:5000], axis=0)
    return unique_points[np.random.default_rng(0).choice(len(unique_points), k, replace=False)]


def create_kmeans_case(X, k):
    """Compare up to 50 k-means iterations from the same centers with scikit-learn and faiss."""
    initial_centers = sample_initial_centers(X, k)

    def create_baselines():
        import faiss
        from sklearn.cluster import KMeans

        def run_sklearn(algorithm):
            model = KMeans(
                k, init=initial_centers, n_init=1, max_iter=50, tol=0, algorithm=algorithm
            )
            return model.fit(X).labels_, "labels"

        def run_faiss():
            X_float32 = X.astype(np.float32)
            model = faiss.Kmeans(X.shape[1], k, niter=50, max_points_per_centroid=len(X))
            model.train(X_float32, init_centroids=initial_centers.astype(np.float32))
            # In single precision, a near tie can lead to another local optimum of equal quality,
            # so only the WCSS is compared. faiss relocates an empty cluster by a different rule,
            # after which nothing is comparable.
            has_relocated = any(stats["nsplit"] for stats in model.iteration_stats)
            return model.assign(X_float32)[1], None if has_relocated else "phi"

        return {
            "sklearn lloyd": partial(run_sklearn, "lloyd"),
            "sklearn elkan": partial(run_sklearn, "elkan"),
            "faiss": run_faiss,
        }

    def check_results(actual, expected):
        expected_labels, compared_quantity = expected
        if compared_quantity == "labels":
            np.testing.assert_array_equal(actual.labels, expected_labels)
        elif compared_quantity == "phi":
            actual_wcss = compute_sums_of_squares(X, actual.labels).sum()
            expected_wcss = compute_sums_of_squares(X, expected_labels).sum()
            assert_allclose(actual_wcss, expected_wcss, rtol=1e-3)
        return f"{actual.iterations} iterations"

    kmeans = cv.KMeans(k=k, init=initial_centers, max_iter=50, tol=0)
    return BenchmarkCase(partial(kmeans.fit, X), create_baselines, check_results)


def create_mixture_case(X, k):
    """Compare up to 20 EM iterations from the same initial mixture with scikit-learn."""
    initial_means = sample_initial_centers(X, k)

    def create_baselines():
        from scipy.spatial.distance import cdist
        from sklearn.mixture import GaussianMixture

        initial_labels = cdist(X, initial_means).argmin(axis=1)
        initial_parameters = {
            "means_init": initial_means,
            "weights_init": np.bincount(initial_labels) / len(X),
            "precisions_init": [
                np.linalg.inv(np.cov(X[initial_labels == cluster].T, bias=True))
                for cluster in range(k)
            ],
        }
        model = GaussianMixture(
            k, max_iter=20, tol=0, reg_covar=0, init_params="random_from_data", **initial_parameters
        )
        return {"sklearn": partial(model.fit, X)}

    def check_results(actual, expected):
        assert_allclose(actual.means, expected.means_, atol=1e-6)
        return f"{actual.iterations} iterations"

    mixture = cv.GaussianMixture(k=k, init=initial_means, max_iter=20, tol=0)
    return BenchmarkCase(partial(mixture.fit, X), create_baselines, check_results)


def assert_same_heights(result, expected_heights):
    """Assert that the merge heights of `result.tree` are close to the sorted `expected_heights`."""
    assert_allclose(result.tree.heights, np.sort(expected_heights), rtol=1e-5, atol=1e-6)


def create_linkage_case(linkage, X, k):
    """Compare agglomerative clustering with quitefastmst (single `linkage`) or fastcluster."""

    def create_baselines():
        import fastcluster
        import quitefastmst

        if linkage == "single":
            return {"quitefastmst": lambda: quitefastmst.mst_euclid(X)[0]}
        baselines = {"fastcluster": lambda: fastcluster.linkage(X, linkage)[:, 2]}
        if linkage == "ward":
            baselines["fastcluster vector"] = lambda: fastcluster.linkage_vector(X, linkage)[:, 2]
        return baselines

    return BenchmarkCase(
        partial(cv.Agglomerative(linkage=linkage, k=k).fit, X),
        create_baselines,
        assert_same_heights,
    )


def create_diana_case(X, k):
    """Compare DIANA with R's `cluster::diana`, which is timed in R to exclude startup and I/O."""
    script = """x <- as.matrix(read.table(file("stdin"))); library(cluster)
    seconds <- system.time(tree <- diana(x))[["elapsed"]]
    cat(format(c(seconds, tree$height), digits = 15))"""

    def run_r_script():
        table_text = "\n".join(" ".join(map(repr, row)) for row in X.tolist())
        output = subprocess.check_output(["Rscript", "-e", script], input=table_text, text=True)
        seconds, *heights = map(float, output.split())
        return TimedResult(seconds, heights)

    return BenchmarkCase(
        partial(cv.Divisive(k=k).fit, X), lambda: {"R": run_r_script}, assert_same_heights
    )


def create_kmedoids_case(X, k):
    """Compare k-medoids with FasterPAM, whose time includes computing the distance matrix."""

    def create_baselines():
        import kmedoids
        from sklearn.metrics import pairwise_distances

        return {"fasterpam": lambda: kmedoids.fasterpam(pairwise_distances(X), k, random_state=0)}

    def check_results(actual, expected):
        objective_ratio = actual.objective / expected.loss
        assert actual.objective <= 1.005 * expected.loss, objective_ratio
        return f"total {objective_ratio - 1:+.2%}"

    return BenchmarkCase(partial(cv.KMedoids(k=k).fit, X), create_baselines, check_results)


def create_spectral_case(X, k):
    """Compare spectral clustering with scikit-learn's algebraic multigrid (AMG) solver."""

    def create_baselines():
        from sklearn.cluster import SpectralClustering

        model = SpectralClustering(
            k, affinity="nearest_neighbors", eigen_solver="amg", random_state=0
        )
        return {"sklearn AMG": partial(model.fit_predict, X)}

    def check_results(actual, expected_labels):
        from sklearn.metrics import adjusted_rand_score

        # The two graphs differ, so the labels must agree only if the clusterviz graph has exactly
        # k connected components.
        rand_index = adjusted_rand_score(actual.labels, expected_labels)
        component_count = np.sum(actual.eigenvalues < 1e-12)
        assert rand_index > 0.99 or component_count != k, rand_index
        return f"adjusted Rand {rand_index:.2f}"

    return BenchmarkCase(partial(cv.Spectral(k=k).fit, X), create_baselines, check_results)


def create_silhouette_case(X, k):
    """Compare the silhouette widths of a k-means clustering with scikit-learn's."""
    labels = cv.KMeans(k=k).fit(X).labels

    def create_baselines():
        from sklearn.metrics import silhouette_samples

        return {"sklearn": partial(silhouette_samples, X, labels)}

    return BenchmarkCase(
        partial(cv.silhouette, X, labels), create_baselines, partial(assert_allclose, atol=1e-6)
    )


def create_dbscan_case(X, k):
    """Compare DBSCAN with scikit-learn, at an `eps` that gives a median of 60 neighbors."""
    from scipy.spatial import KDTree

    eps = float(np.median(KDTree(X).query(X[:500], [60])[0])) * 1.0001

    def create_baselines():
        from sklearn.cluster import DBSCAN

        return {"sklearn": partial(DBSCAN(eps, n_jobs=-1).fit_predict, X)}

    def check_results(actual, expected_labels):
        assert_allclose(actual.labels, expected_labels)

    return BenchmarkCase(partial(cv.DBSCAN(eps=eps).fit, X), create_baselines, check_results)


def create_pca_case(X, k):
    """Compare the first two principal components with scikit-learn's."""

    def create_baselines():
        from sklearn.decomposition import PCA

        return {"sklearn": partial(PCA(2).fit_transform, X)}

    def check_results(actual, expected_scores):
        assert_allclose(np.abs(actual.scores), np.abs(expected_scores), atol=1e-6)
        # A large offset must not cause catastrophic cancellation.
        assert_allclose(cv.pca(X + 1e8, 2).explained, actual.explained, rtol=1e-6)

    return BenchmarkCase(partial(cv.pca, X, 2), create_baselines, check_results)


def write_csv(X, path):
    """Write `X` to `path`, rounded to four decimals, with the column names x0, x1 and so on."""
    import pyarrow as pa
    import pyarrow.csv

    columns = {f"x{index}": column.round(4) for index, column in enumerate(X.T)}
    pyarrow.csv.write_csv(pa.table(columns), path)


def create_read_csv_case(X, k):
    """Compare reading `X` from a CSV file with pandas."""
    directory = tempfile.TemporaryDirectory()

    def get_csv_path():
        # This closure keeps `directory` alive. It is deleted when it is garbage collected.
        return Path(directory.name, "table.csv")

    def create_baselines():
        import pandas as pd

        return {"pandas": lambda: pd.read_csv(get_csv_path())}

    def check_results(actual, expected):
        assert_allclose(actual["x1"], expected["x1"], rtol=1e-12)

    write_csv(X, get_csv_path())
    return BenchmarkCase(lambda: cv.read_table(get_csv_path()), create_baselines, check_results)
