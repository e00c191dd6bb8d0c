"""The parameters, the steps and the result of latent class analysis."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clusterviz.algorithms.base import (
    Algorithm,
    ClusterCount,
    MaxIterations,
    PseudocodeLine,
    Result,
    create_distinct_rows_error,
)
from clusterviz.algorithms.latent_class.encoding import DiscreteColumn, Encoding
from clusterviz.algorithms.latent_class.model import LatentClassModel
from clusterviz.algorithms.overlays import Overlay
from clusterviz.algorithms.prediction import Classifier
from clusterviz.algorithms.soft_clustering.base import SoftClusteringResult, Tolerance
from clusterviz.algorithms.soft_clustering.steps import (
    SoftClusteringStep,
    append_bic,
    compute_bic,
    generate_soft_clustering_steps,
)
from clusterviz.core.array_types import Floats, Labels
from clusterviz.core.docstrings import document_parameters
from clusterviz.core.formatting import format_change
from clusterviz.core.parameters import Seed
from clusterviz.core.progress import report_progress
from clusterviz.data.preprocessing.pipeline import DataLike, as_features, convert_to_mixed
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features, InputKind

_TRIAL_COUNT = 5
_TRIAL_ITERATION_COUNT = 8
_MAX_TRIAL_CELL_COUNT = 2_000_000  # a larger table gets one trial
_INITIAL_SMOOTHING = 0.1  # the weight of a row in all classes, so that no probability starts at 0


@dataclass(frozen=True, eq=False)
class LatentClassResult(Result):
    """The result of `LatentClass.fit`. Its `memberships` are the posterior probabilities."""

    memberships: Floats
    weights: Floats
    # By discrete column and then by level, the probability of that response in each class.
    response_probabilities: dict[str, dict[str, Floats]]
    log_likelihood: float
    bic: float  # lower is better
    iterations: int


@dataclass(frozen=True, eq=False, kw_only=True)
class LatentClassStep(SoftClusteringStep[LatentClassModel]):
    def get_overlays(self) -> tuple[Overlay, ...]:
        return (self.model,)

    def describe_update(self) -> str:
        assert self.previous is not None
        weight_changes = np.abs(self.model.weights - self.previous.model.weights)
        index = int(weight_changes.argmax())
        return format_change(
            f"The weight of class {index + 1}",
            self.previous.model.weights[index],
            self.model.weights[index],
        )


@document_parameters
@dataclass(frozen=True, kw_only=True)
class LatentClass(Algorithm[SoftClusteringStep[LatentClassModel], LatentClassResult]):
    """Model the rows as k classes, each with its own probability of every response.

    Text columns, and numeric ones with at most 11 distinct values, are categorical. Other numeric
    columns are normal within a class. A missing cell is skipped. The result of `fit` has `labels`,
    `memberships`, `weights`, `response_probabilities`, `log_likelihood`, `bic` and `iterations`.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> answers = {"q1": ["yes"] * 6 + ["no"] * 2, "q2": ["tea"] * 6 + ["coffee", None]}
    >>> sorted(cv.LatentClass(k=2).fit(answers).weights.round(2).tolist())
    [0.25, 0.75]
    """

    name = "latent-class"
    title = "Latent class"
    citation = "Goodman, 1974"
    objective_name = "Log-likelihood"
    maximizes_objective = True
    has_memberships = True
    overlay_types = (LatentClassModel,)
    accepted_feature_kinds = ("mixed",)

    k: ClusterCount = 3
    max_iter: MaxIterations = 500
    tol: Tolerance = 1e-6
    seed: Seed = 0

    @property
    def assumes_compact_clusters(self) -> bool:
        return False

    @property
    def required_feature_kind(self) -> InputKind:
        return "mixed"

    def get_pseudocode(self) -> list[PseudocodeLine]:
        return [
            PseudocodeLine("start", "Pick k classes"),
            PseudocodeLine("expect", "E step: compute each row's class probabilities"),
            PseudocodeLine("maximise", "M step: refit the response probabilities"),
            PseudocodeLine("", "Repeat from 2 until little changes"),
        ]

    def estimate_cost(self, features: Features) -> float:
        return 500.0 * len(features) * self.k * (features.feature_count + 20)

    def prepare_features(self, data: DataLike, *, retain_data: bool = False) -> Features:
        features = as_features(data, "mixed")
        return convert_to_mixed(features) if features.kind == "points" else features

    def generate_steps(self, features: Features) -> Iterator[SoftClusteringStep[LatentClassModel]]:
        encoding = Encoding.from_features(features)
        dissimilarity = Dissimilarity.from_features(features)
        rng = np.random.default_rng(self.seed)
        is_large = features.values.size > _MAX_TRIAL_CELL_COUNT
        models = [
            self._draw_initial_model(encoding, dissimilarity, rng)
            for _ in range(1 if is_large or self.k == 1 else _TRIAL_COUNT)
        ]
        start_step = LatentClassStep(
            features=features,
            phase="start",
            model=max(models, key=_run_trial) if len(models) > 1 else models[0],
            placement_description=(
                "Each class starts from the rows nearest to one of k dissimilar rows. Of several "
                "such starts, this one has the highest likelihood after a few iterations."
            ),
        )
        return map(append_bic, generate_soft_clustering_steps(start_step, self.max_iter, self.tol))

    def build_classifier(
        self, last_step: SoftClusteringStep[LatentClassModel], labels: Labels
    ) -> Classifier:
        return last_step.model.classify_rows

    def build_result(self, last_step: SoftClusteringStep[LatentClassModel]) -> LatentClassResult:
        soft_result = SoftClusteringResult.from_step(last_step)
        model = last_step.model
        response_probabilities = {
            column.name: dict(zip(column.level_names, distribution.T, strict=True))
            for column, distribution in zip(
                model.encoding.columns, model.distributions, strict=True
            )
            if isinstance(column, DiscreteColumn)
        }
        return LatentClassResult(
            soft_result.labels,
            soft_result.memberships,
            model.weights,
            response_probabilities,
            soft_result.objective,
            compute_bic(last_step),
            soft_result.iterations,
        )

    def _draw_initial_model(
        self, encoding: Encoding, dissimilarity: Dissimilarity, rng: np.random.Generator
    ) -> LatentClassModel:
        """Seed the classes as k-means++ does, under Gower's distance."""
        row_count = len(dissimilarity)
        labels = np.zeros(row_count, np.int64)
        min_distances = np.full(row_count, np.inf)
        for index in range(self.k):
            report_progress("Choosing the initial classes", index / self.k)
            weights = min_distances**2 if index else np.ones(row_count)
            if not weights.any():
                raise create_distinct_rows_error(self.k, index)
            seed_row = weights.cumsum().searchsorted(
                weights.sum() * (1 - rng.random()) * (1 - 1e-9)
            )
            distances = dissimilarity.compute_pairwise(np.array([seed_row]))[0]
            labels[distances < min_distances] = index
            min_distances = np.minimum(min_distances, distances)
        memberships = np.full((row_count, self.k), _INITIAL_SMOOTHING / self.k)
        memberships[np.arange(row_count), labels] += 1 - _INITIAL_SMOOTHING
        return LatentClassModel.from_memberships(encoding, memberships)


def _run_trial(model: LatentClassModel) -> float:
    """Return the log-likelihood per row after a few iterations, rounded so that ties stay ties."""
    for _ in range(_TRIAL_ITERATION_COUNT):
        report_progress("Comparing the initial classes")
        log_likelihood, model, _ = model.run_iteration(model.encoding.values)
    return round(log_likelihood / len(model.encoding.values), 4)
