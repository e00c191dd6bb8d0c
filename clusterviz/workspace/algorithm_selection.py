"""Replacement of an algorithm that cannot run on a table or with a metric."""

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.capabilities import get_cluster_count
from clusterviz.algorithms.kmedoids.algorithm import KMedoids
from clusterviz.algorithms.metric_algorithm import MetricAlgorithm
from clusterviz.algorithms.registry import ALGORITHMS
from clusterviz.numerics.column_names import find_coordinate_pair
from clusterviz.numerics.features import Features, get_feature_kind


def select_compatible_algorithm(algorithm: AnyAlgorithm, features: Features) -> AnyAlgorithm:
    """Return `algorithm` if it can run on the table of `features`, or else one that can."""
    is_mixable = features.kind == "points" and "mixed" in algorithm.accepted_feature_kinds
    if features.kind not in algorithm.accepted_feature_kinds and not is_mixable:
        return next(cls for cls in ALGORITHMS if features.kind in cls.accepted_feature_kinds)()
    if algorithm.required_feature_kind == "geographic":
        is_compatible = find_coordinate_pair(features.names) is not None
    else:
        required_kind = get_feature_kind(algorithm.required_feature_kind)
        is_convertible = (features.kind, required_kind) == ("points", "mixed")
        is_compatible = required_kind in (None, features.kind) or is_convertible
    return algorithm if is_compatible else type(algorithm)()


def select_algorithm_for_metric(algorithm: AnyAlgorithm, metric: str) -> AnyAlgorithm:
    """Return `algorithm` with `metric`, or k-medoids if it supports the Euclidean metric only."""
    if not (isinstance(algorithm, MetricAlgorithm) and algorithm.supports_any_metric):
        k = get_cluster_count(algorithm)
        algorithm = KMedoids() if k is None else KMedoids(k=k)
    return algorithm.replace_parameters(metric=metric)
