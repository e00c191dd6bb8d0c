"""The public functions that combine several packages."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.kmeans.algorithm import KMeans
from clusterviz.algorithms.metric_algorithm import Metric, get_required_feature_kind
from clusterviz.analysis.k_selection import KRecommendation, recommend_k, sweep_k
from clusterviz.analysis.profiles import Profiles, compute_column_profiles
from clusterviz.analysis.search.search import ClusterSearch, Searcher
from clusterviz.analysis.search.source import SearchSource
from clusterviz.analysis.validity_metrics import compute_silhouette_widths
from clusterviz.core.array_types import Floats
from clusterviz.core.errors import InputError
from clusterviz.data.preprocessing.advice import Advice, find_advice
from clusterviz.data.preprocessing.column_selection import select_columns
from clusterviz.data.preprocessing.pipeline import DataLike, as_features, as_table, prepare
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features
from clusterviz.numerics.pca import PCAResult, compute_pca

if TYPE_CHECKING:
    from PySide6.QtWidgets import QMainWindow


def advise(table: Any, features: Features | None = None) -> list[Advice]:
    """Suggest preprocessing for skew, outliers, rare 0/1 columns, a shared unit or missing cells.

    Parameters
    ----------
    table : Table, data frame, dict or array_like
        The data.
    features : Features or None, default=None
        The result of `prepare` on `table`. None means that of its defaults.

    Returns
    -------
    list of Advice
        Each has a `text`, and an `action` whose `changes` are keywords of `prepare`.

    Examples
    --------
    >>> table = {"spend": np.geomspace(1, 1e4, 50), "age": np.linspace(20, 70, 50)}
    >>> [advice.action.changes for advice in cv.advise(table)]
    [{'log': ['spend']}]
    """
    table = as_table(table)
    if features is None:
        features = prepare(table)
    elif features.table_row_count != len(table):
        raise InputError(
            f"features were prepared from {features.table_row_count:,} rows, "
            f"but table has {len(table):,}."
        )
    return find_advice(table, features)


def pca(X: DataLike, q: int | None = None) -> PCAResult:
    """Compute the principal components of the rows.

    Parameters
    ----------
    X : array_like, Table, data frame or Features
        The rows. An array is used as given, and a table is prepared with the defaults.
    q : int or None, default=None
        The number of components. None means all of them.

    Returns
    -------
    PCAResult
        Has `components` (q x d), `singular_values`, `explained` (the proportions of variance)
        and `scores` (n x q, NaN for a row that was left out).

    Examples
    --------
    >>> cv.pca([[0, 0], [1, 1], [2, 2]], q=1).explained.round(3)
    array([1.])
    """
    features = as_features(X, "points")
    if features.globe is not None and features.prepare_again is not None:
        # The components refer to the user's columns, and not to coordinates on the globe.
        features = features.prepare_again(scale="standardise")
    result = compute_pca(features, q)
    _ = result.scores  # computed now, before the caller can modify X
    return result


def dissimilarity(X: DataLike, metric: Metric = "auto") -> Floats:
    """Compute the dissimilarity between every two rows.

    Parameters
    ----------
    X : array_like, Table, data frame or Features
        The rows.
    metric : str, default="auto"
        One of the values of the `metric` parameter of `KMedoids`.

    Returns
    -------
    ndarray of shape (n, n)
        The row and the column of an input row that was left out are NaN.

    Examples
    --------
    >>> cv.dissimilarity([[0, 0], [3, 4]], "manhattan")
    array([[0., 7.],
           [7., 0.]])
    """
    features = as_features(X, get_required_feature_kind(metric))
    matrix = Dissimilarity.from_features(features, metric).compute_matrix()
    all_rows = features.scatter_to_table_rows(matrix, np.nan)
    return features.scatter_to_table_rows(all_rows.T, np.nan).T


def silhouette(X: DataLike, labels: ArrayLike, metric: Metric = "auto") -> Floats:
    """Compute the exact silhouette width of each row.

    Parameters
    ----------
    X : array_like, Table, data frame or Features
        The rows.
    labels : array_like of shape (n,)
        The cluster of each input row. -1 marks noise.
    metric : str, default="auto"
        One of the values of the `metric` parameter of `KMedoids`.

    Returns
    -------
    ndarray of shape (n,)
        Widths from -1 to 1, with NaN for noise and for rows that were left out.

    Examples
    --------
    >>> cv.silhouette([0, 1, 10, 11], [0, 0, 1, 1]).round(2)
    array([0.9 , 0.89, 0.89, 0.9 ])
    """
    features = as_features(X, get_required_feature_kind(metric))
    table_labels = np.asarray(labels)
    if table_labels.shape != (features.table_row_count,):
        raise InputError(
            f"labels must have one entry for each of the {features.table_row_count:,} rows."
        )
    feature_labels = features.gather_from_table_rows(table_labels)
    _, codes = np.unique(feature_labels, return_inverse=True)
    if feature_labels.dtype.kind in "if":
        codes[(feature_labels == -1) | np.isnan(feature_labels)] = -1
    widths = compute_silhouette_widths(Dissimilarity.from_features(features, metric), codes)[0]
    return features.scatter_to_table_rows(widths, np.nan)


def compute_profiles(
    table: Any, labels: ArrayLike, features: Features | Sequence[str] | None = None
) -> Profiles:
    """Compare every column between the clusters, whether it was clustered on or not.

    Parameters
    ----------
    table : Table, data frame, dict or array_like
        The data. Identifiers, dates, and text that is mostly unique or has over 100 different
        values are skipped.
    labels : array_like of shape (n,)
        The cluster index of each row. The rows with -1 are left out of the statistics.
    features : list of str, Features or None, default=None
        The columns that were clustered on. None means those whose role is feature.

    Returns
    -------
    Profiles
        By column name, largest effect first, a profile with `effect_size` (eta squared, or
        Cramér's V for text), `values` by cluster and `overall_values`. A column that is not a
        feature also has the `p_value` of an ANOVA or a chi-squared test, and its
        `adjusted_p_value`. `get_markers(cluster_index, count)` lists a cluster's strongest columns.

    Examples
    --------
    >>> table = {"x": [0.5, 1.5, 8.5, 9.5], "age": [30.5, 34.5, 33.5, 31.5]}
    >>> profiles = cv.compute_profiles(table, [0, 0, 1, 1], features=["x"])
    >>> profiles.get_markers(0, count=1), profiles["x"].p_value, profiles["age"].p_value
    (['x'], None, 1.0)
    """
    table = as_table(table)
    indices = np.asarray(labels)
    if indices.shape != (len(table),) or not (
        indices.dtype.kind in "iu" and indices.min() >= -1 and indices.max() < len(table)
    ):
        raise InputError(
            f"labels must have a cluster index or -1 for each of the {len(table):,} rows."
        )
    if isinstance(features, Features):
        features = features.column_names
    if features is None:
        columns = select_columns(table, None, None)
    else:
        columns = [
            table.get_column(name)
            for name in ([features] if isinstance(features, str) else features)
        ]
    feature_names = {column.name for column in columns}
    return compute_column_profiles(
        table, indices.astype(np.int32), int(indices.max()) + 1, feature_names
    )


def choose_k(
    X: DataLike, algorithm: AnyAlgorithm | None = None, max_k: int | None = None
) -> KRecommendation:
    """Recommend a number of clusters by running an algorithm for each k.

    Parameters
    ----------
    X : array_like, Table, data frame or Features
        The rows.
    algorithm : algorithm or None, default=None
        Any algorithm with a parameter `k`. None means `KMeans()`.
    max_k : int or None, default=None
        The largest k to try. None means 12, and then up to 60 while the scores improve.

    Returns
    -------
    KRecommendation
        Has `k`, which is 1 if the data has no cluster structure, its `reason`, the `ranking` of the
        best three values above 1, and one of `trials` for each k.

    Examples
    --------
    >>> cv.choose_k(cv.generate.blobs(k=4, separation=8)).k
    4
    """
    algorithm = algorithm or KMeans()
    features = algorithm.prepare_features(X)
    return recommend_k(features, algorithm, list(sweep_k(features, algorithm, max_k)))


def find_clusters(data: DataLike, seed: int = 0) -> ClusterSearch:
    """Choose the method and the number of clusters, and give the evidence for the choice.

    Parameters
    ----------
    data : array_like, Table, data frame or Features
        Numeric or mixed rows, or a matrix of dissimilarities. Above 4,000 rows a sample is
        searched, and each choice is then applied to every row.
    seed : int, default=0
        The seed of the algorithms that use random numbers.

    Returns
    -------
    ClusterSearch
        `has_structure` is False if the data cannot be told from one unimodal cloud, and `reason`
        says why. `candidates` are up to six distinct clusterings, best first, each with its
        `algorithm`, `preparation`, `labels`, `cluster_count`, `evidence` and `result`. `labels`
        are those of the first.

    Examples
    --------
    >>> search = cv.find_clusters(cv.generate.moons())
    >>> search.has_structure, search.candidates[0].cluster_count
    (True, 2)
    """
    seed = KMeans(seed=seed).seed  # validates it
    return Searcher(SearchSource.from_data(data), seed).find_result()


def show(
    X: DataLike | None = None, algorithm: AnyAlgorithm | None = None, block: bool = True
) -> "QMainWindow":  # noqa: UP037 (unquoted, it would break `inspect.signature`)
    """Open the window. Call this from the main thread.

    Parameters
    ----------
    X : array_like, Table, data frame or None, default=None
        The rows. None opens the demonstration.
    algorithm : algorithm or None, default=None
        The algorithm to select. None means `KMeans()`, or another if the data has no means.
    block : bool, default=True
        Whether to return only when the window has been closed.

    Returns
    -------
    QMainWindow
        The window.

    Examples
    --------
    >>> cv.show(cv.generate.moons(), cv.DBSCAN())  # doctest: +SKIP
    """
    from clusterviz.gui.app.launch import show_window

    return show_window(X, algorithm, block=block)
