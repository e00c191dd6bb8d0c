"""The benchmark cases of the methods that start from the nearest-neighbor graph."""

import os

import numpy as np

import clusterviz as cv
from benchmarks.cases import BenchmarkCase

THREAD_COUNT = os.process_cpu_count()
MIN_POINTS = 10
# fast_hdbscan is not exact beyond this many dimensions.
MAX_FAST_HDBSCAN_DIMENSIONS = 10


def measure_recall(X, embedding):
    """Return the mean fraction of a row's 10 nearest neighbors that `embedding` keeps."""
    from sklearn.neighbors import NearestNeighbors

    rows = np.arange(0, len(X), len(X) // 4000 + 1)
    true_distances = NearestNeighbors(n_neighbors=11).fit(X).kneighbors(X[rows])[0]
    shown_indices = NearestNeighbors(n_neighbors=11).fit(embedding).kneighbors(embedding[rows])[1]
    shown_distances = np.linalg.norm(X[shown_indices[:, 1:]] - X[rows, None], axis=2)
    return np.mean(shown_distances <= true_distances[:, -1:] + 1e-6)


def create_embedding_case(X, method, create_baselines, min_recall_ratio):
    def check_results(embedding, expected_embedding):
        recall, expected_recall = (measure_recall(X, Y) for Y in (embedding, expected_embedding))
        remark = f"recall {recall:.3f} against {expected_recall:.3f}"
        assert recall >= min_recall_ratio * expected_recall, remark
        return remark

    return BenchmarkCase(lambda: method.fit(X).embedding, create_baselines, check_results)


def create_umap_case(X, k):
    def create_baselines():
        import umap

        umap.UMAP().fit(X[:5000])  # compiles its kernels
        return {"umap-learn": lambda: umap.UMAP().fit_transform(X)}

    return create_embedding_case(X, cv.UMAP(), create_baselines, 0.9)


def create_tsne_case(X, k):
    def create_baselines():
        from openTSNE import TSNE

        return {"openTSNE": lambda: np.asarray(TSNE(n_jobs=THREAD_COUNT).fit(X))}

    return create_embedding_case(X, cv.TSNE(), create_baselines, 0.95)


def create_hdbscan_case(X, k):
    algorithm = cv.HDBSCAN(min_cluster_size=round(len(X) ** 0.5), min_points=MIN_POINTS)

    def create_baselines():
        # Neither library counts a point among its own neighbors.
        if X.shape[1] > MAX_FAST_HDBSCAN_DIMENSIONS:
            from quitefastmst import mst_euclid

            return {"quitefastmst tree": lambda: mst_euclid(X, M=MIN_POINTS - 1)[0]}
        from fast_hdbscan import HDBSCAN

        peer = HDBSCAN(min_cluster_size=algorithm.min_cluster_size, min_samples=MIN_POINTS - 1)
        peer.fit(X[:3000])  # compiles its kernels
        return {"fast_hdbscan": lambda: peer.fit_predict(X)}

    def check_results(last_step, expected):
        from sklearn.metrics import adjusted_rand_score

        if X.shape[1] > MAX_FAST_HDBSCAN_DIMENSIONS:
            np.testing.assert_allclose(last_step.tree.edges.heights.sum(), expected.sum(), 1e-6)
            return "same tree weight"
        return f"adjusted Rand index {adjusted_rand_score(last_step.labels, expected):.3f}"

    def run_clusterviz():
        last_step = algorithm.run_to_last_step(X)
        algorithm.build_result(last_step)
        return last_step

    return BenchmarkCase(run_clusterviz, create_baselines, check_results)


def create_leiden_case(X, k):
    def create_baselines():
        import igraph
        from scipy.sparse import triu
        from sklearn.neighbors import kneighbors_graph

        def run_igraph():
            directed = kneighbors_graph(X, 15, n_jobs=THREAD_COUNT)
            edges = triu(directed + directed.T).tocoo()
            graph = igraph.Graph(len(X), np.column_stack([edges.row, edges.col]))
            return graph.community_leiden("modularity").modularity

        return {"sklearn, igraph": run_igraph}

    def check_results(modularity, expected_modularity):
        remark = f"modularity {modularity:.4f} against {expected_modularity:.4f}"
        assert modularity >= 0.99 * expected_modularity, remark
        return remark

    return BenchmarkCase(lambda: cv.Leiden().fit(X).modularity, create_baselines, check_results)
