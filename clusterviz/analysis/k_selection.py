"""The choice of the cluster count k for one algorithm, by a sweep over k.

Whether there is structure and which k is best are answered separately.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.capabilities import HasBIC, SupportsClusterCount, get_metric
from clusterviz.algorithms.step import Step
from clusterviz.algorithms.structure.assessment import assess_structure
from clusterviz.analysis.gap_statistic import GapStatistic
from clusterviz.analysis.search.boundaries import PartitionShape
from clusterviz.analysis.search.space import MAX_CLUSTER_COUNT, SAMPLE_SIZE, SearchSpace
from clusterviz.analysis.stability import compute_mean_stability
from clusterviz.analysis.validity_metrics import (
    compute_silhouette_widths,
    compute_sums_of_squares,
    draw_silhouette_sample,
)
from clusterviz.core.array_types import Indices, Labels
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_list
from clusterviz.core.progress import report_progress
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features

INITIAL_MAX_K = 12
_MIN_GROUP_SIZE = 3
_EXTENSION = 4  # how many more values of k are tried at a time
_MAX_SWEEP_COST = 1e11  # total multiply-adds, above which the sweep runs on a sample
_RANKED_COUNT = 3
_MIN_GAP_DIFFERENCE = 0.1


@dataclass(frozen=True)
class KEvaluation:
    """The metrics of the run for one k. A metric that does not apply is NaN."""

    k: int
    objective: float
    silhouette: float
    stability: float
    gap: float
    gap_error: float
    bic: float
    score: float  # ranks the values of k for an algorithm without a BIC
    row_count: int  # the number of rows that the run used


@dataclass(frozen=True)
class KRecommendation:
    """The recommended `k`, the reason for it, and the evaluation of every k that was tried."""

    k: int  # 1 if the data has no structure
    reason: str
    trials: tuple[KEvaluation, ...]
    ranking: tuple[int, ...] = ()  # the best three values above 1, with or without structure


def sweep_k(
    features: Features, algorithm: AnyAlgorithm, max_k: int | None = None, *, min_max_k: int = 0
) -> Iterator[KEvaluation]:
    """Yield the evaluation of `algorithm` for each k from 1 to `max_k`.

    Without `max_k`, go to `INITIAL_MAX_K` or `min_max_k`, and on while the scores improve. k is
    also limited to the number of distinct rows and to half the row count.
    """
    if not isinstance(algorithm, SupportsClusterCount):
        raise InputError(
            f"{algorithm.title} has no parameter k: it finds the number of clusters by itself."
        )
    if max_k is not None and (not isinstance(max_k, int | np.integer) or max_k < 2):
        raise InputError(f"max_k must be a whole number of at least 2, not {max_k!r}.")
    algorithm = algorithm.reset_data_dependent_parameters()
    last_k = max_k or max(INITIAL_MAX_K, min_max_k)
    all_features = features
    if (
        last_k * algorithm.replace_parameters(k=last_k // 2).estimate_cost(features)
        > _MAX_SWEEP_COST
    ):
        features = features.select_rows(features.sample_row_indices(SAMPLE_SIZE))
    evaluator = _KEvaluator(features, algorithm)
    k_limit = max_k or max(MAX_CLUSTER_COUNT, last_k)
    k_limit = min(k_limit, _count_distinct_rows(features, k_limit), max(1, len(features) // 2))
    evaluations: list[KEvaluation] = []
    previous_run: tuple[AnyAlgorithm, Step] | None = None
    for k in range(1, k_limit + 1):
        if k > last_k:
            has_structure = assess_structure(all_features, get_metric(algorithm)).has_structure
            if not (has_structure and _is_improving(evaluations)):
                return
            last_k += _EXTENSION
        report_progress(f"Trying k = {k}", k / last_k)
        algorithm_for_k = algorithm.replace_parameters(k=k)
        reused_steps = None if previous_run is None else algorithm_for_k.reuse_run(*previous_run)
        last_step = (
            list(reused_steps)[-1] if reused_steps else algorithm_for_k.run_to_last_step(features)
        )
        assert isinstance(last_step, Step)
        previous_run = algorithm_for_k, last_step
        evaluations.append(evaluator.evaluate_run(k, algorithm_for_k, last_step))
        yield evaluations[-1]


def recommend_k(
    features: Features, algorithm: AnyAlgorithm, evaluations: Sequence[KEvaluation]
) -> KRecommendation:
    """Recommend a k from the `evaluations` that `sweep_k` yielded for the same arguments."""
    assessment = assess_structure(features, get_metric(algorithm))
    partitions = evaluations[1:]
    ranking = _rank_k(partitions, [-evaluation.bic for evaluation in partitions])
    criterion = "has the lowest BIC"
    if not ranking:
        ranking = _rank_k(partitions, [evaluation.score for evaluation in partitions])
        measure = "silhouette" if algorithm.assumes_compact_clusters else "boundaries"
        criterion = f"scores best on {measure}, stability and detail"
    if assessment.has_structure and ranking:
        k = ranking[0]
        reason = f"k = {k} {criterion}"
        reason += f"; next are {format_list(ranking[1:])}." if ranking[1:] else "."
        reason += _describe_disagreement(partitions, k)
    else:
        k = 1
        reason = assessment.reason
        if ranking:
            reason += f" To segment it anyway, k = {ranking[0]} {criterion}."
    if evaluations[0].row_count < len(features):
        reason += f" Every value is that of a sample of {evaluations[0].row_count:,} rows."
    return KRecommendation(k, reason, tuple(evaluations), ranking)


def _rank_k(evaluations: Sequence[KEvaluation], scores: Sequence[float]) -> tuple[int, ...]:
    """Return the values of k with the highest `scores` that are not NaN."""
    indices = np.argsort(np.negative(scores), kind="stable")[:_RANKED_COUNT]
    return tuple(evaluations[index].k for index in indices if not np.isnan(scores[index]))


def _describe_disagreement(evaluations: Sequence[KEvaluation], k: int) -> str:
    silhouette_ranking = _rank_k(evaluations, [e.silhouette for e in evaluations])
    # The gap statistic proposes the smallest k that is about as good as its best.
    min_gap = max(e.gap - max(2 * e.gap_error, _MIN_GAP_DIFFERENCE) for e in evaluations)
    rankings = {
        "the silhouette": silhouette_ranking,
        "the gap statistic": tuple(e.k for e in evaluations if e.gap >= min_gap),
    }
    preferences = [
        f"{measure} prefers {ranking[0]}"
        for measure, ranking in rankings.items()
        if ranking and ranking[0] != k
    ]
    return f" The measures disagree: {format_list(preferences)}." if preferences else ""


def _is_improving(evaluations: Sequence[KEvaluation]) -> bool:
    """Test whether the last few values of k beat the few before them."""
    recent = evaluations[-2 * _EXTENSION :]
    scores = [-evaluation.bic for evaluation in recent]
    if np.isnan(scores).all():
        scores = [evaluation.silhouette for evaluation in recent]
    return bool(np.nan_to_num(scores, nan=-np.inf).argmax() >= _EXTENSION)


def _count_distinct_rows(features: Features, sufficient_count: int) -> int:
    """Return the distinct row count, or a lower bound on it of at least `sufficient_count`."""
    sample = features.values[features.sample_row_indices(SAMPLE_SIZE)]
    sample_distinct_count = len(np.unique(sample, axis=0))
    if sample_distinct_count >= sufficient_count:
        return sample_distinct_count
    return len(np.unique(features.values, axis=0))


class _KEvaluator:
    """Evaluates runs on one set of features, with the same metrics as the Quality view."""

    def __init__(self, features: Features, algorithm: AnyAlgorithm) -> None:
        metric = get_metric(algorithm)
        dissimilarity = Dissimilarity.from_features(features, metric)
        self._features = features
        self._silhouette_indices: Indices = draw_silhouette_sample(dissimilarity)
        self._dissimilarity = dissimilarity.select_rows(self._silhouette_indices)
        if len(self._silhouette_indices) <= SAMPLE_SIZE:
            self._dissimilarity = self._dissimilarity.precompute_matrix(10)
        self._sample_indices = features.sample_row_indices(SAMPLE_SIZE)
        self._space = SearchSpace(features.select_rows(self._sample_indices), {}, metric)
        is_euclidean = metric in ("auto", "euclidean", "sqeuclidean") or features.globe is not None
        has_gap = algorithm.assumes_compact_clusters and is_euclidean and features.kind == "points"
        self._gap_statistic = GapStatistic(features) if has_gap else None

    def evaluate_run(self, k: int, algorithm: AnyAlgorithm, last_step: Step) -> KEvaluation:
        """Return the metrics of the run of `algorithm` that ended with `last_step`."""
        labels = last_step.compute_labels()
        features = self._features
        objective = last_step.objective if algorithm.objective_name else None
        if objective is None:
            objective = np.nan
            if features.kind == "points":
                objective = float(compute_sums_of_squares(features.values, labels).sum())
        result = None if last_step.notes else algorithm.build_result(last_step)
        gap, gap_error = np.nan, np.nan
        if self._gap_statistic is not None:
            gap, gap_error = self._gap_statistic.evaluate_labels(k, labels)
        silhouette = self._compute_mean_silhouette(labels)
        stability = score = np.nan
        if k > 1:
            stability = compute_mean_stability(algorithm, last_step)
            shape = PartitionShape.from_labels(
                self._space.boundary_graph, labels[self._sample_indices]
            )
            score = shape.score
            if algorithm.assumes_compact_clusters:
                score = 0.1 * (shape.entropy - shape.boundary_ratio)
                # One cluster and some outliers have a silhouette near 1, whatever is inside it.
                if np.sort(np.bincount(labels + 1, minlength=3)[1:])[-2] >= _MIN_GROUP_SIZE:
                    score += silhouette
            # Resamples that are too small to cluster are no evidence against k.
            score += 0.5 * float(np.nan_to_num(stability, nan=1))
        return KEvaluation(
            k=k,
            objective=objective,
            silhouette=silhouette,
            stability=stability,
            gap=gap,
            gap_error=gap_error,
            bic=result.bic if isinstance(result, HasBIC) else np.nan,
            score=score,
            row_count=len(features),
        )

    def _compute_mean_silhouette(self, labels: Labels) -> float:
        labels = labels[self._silhouette_indices]
        non_noise_labels = labels[labels >= 0]
        if not 1 < len(np.unique(non_noise_labels)) < len(non_noise_labels):
            return np.nan
        return float(np.nanmean(compute_silhouette_widths(self._dissimilarity, labels)[0]))
