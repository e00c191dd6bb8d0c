"""The base classes of the Gaussian mixture, fuzzy c-means and archetypal analysis."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from numpy.random import Generator

from clusterviz.algorithms.base import Algorithm, ClusterCount, MaxIterations, Result
from clusterviz.algorithms.kmeans.algorithm import KMeans, transform_initial_centers
from clusterviz.algorithms.prediction import Classifier
from clusterviz.algorithms.soft_clustering.steps import (
    MembershipModel,
    SoftClusteringStep,
    generate_soft_clustering_steps,
)
from clusterviz.core.array_types import Floats, Labels
from clusterviz.core.parameters import ParameterMetadata, Seed, Vectors
from clusterviz.numerics.features import Features

type Tolerance = Annotated[
    float,
    ParameterMetadata(
        "Tolerance",
        "Stop when an update gains less than this fraction of the objective, or this much "
        "log-likelihood per row.",
        minimum=0,
        maximum=1,
        advanced=True,
    ),
]


@dataclass(frozen=True, eq=False)
class SoftClusteringResult(Result):
    """The result of a soft clustering. Each label is the cluster of highest membership."""

    memberships: Floats  # shape (input row count, k); NaN for excluded rows
    centers: Floats  # in the original units of the data
    objective: float
    iterations: int

    @classmethod
    def from_step(cls, last_step: SoftClusteringStep[Any]) -> SoftClusteringResult:
        memberships = last_step.compute_memberships()
        scatter_to_table_rows = last_step.features.scatter_to_table_rows
        assert memberships is not None
        assert last_step.objective is not None
        labels = scatter_to_table_rows(last_step.compute_hard_labels(memberships))
        return cls(
            labels,
            scatter_to_table_rows(memberships, np.nan),
            last_step.centers,
            last_step.objective,
            last_step.iteration - 1,
        )


@dataclass(frozen=True, kw_only=True)
class SoftClusteringAlgorithm[ModelType: MembershipModel, ResultType: Result](
    Algorithm[SoftClusteringStep[ModelType], ResultType]
):
    """An algorithm that alternates between computing memberships and updating a model."""

    has_memberships = True
    result_retains_data = False

    k: ClusterCount = 3
    init: Annotated[
        Literal["auto", "random"] | Vectors,
        ParameterMetadata(
            "Initialisation",
            "The initial centres.",
            choice_labels={"auto": "Automatic", "random": "Random points"},
            is_set_by_clicking=True,
        ),
    ] = "auto"
    max_iter: MaxIterations = 300
    tol: Tolerance = 1e-7
    seed: Seed = 0

    @abstractmethod
    def create_model(self, positions: Floats, features: Features) -> ModelType:
        """Create a model from the (k, d) initial centers `positions`, in the feature space."""

    def create_initial_model(self, features: Features, rng: Generator) -> tuple[ModelType, str]:
        """Return the model for `init="auto"` and a phrase that describes its centers."""
        *_, last_step = KMeans(k=self.k, tol=1e-4, seed=self.seed).generate_steps(features)
        return self.create_model(last_step.positions, features), "where k-means ends"

    def estimate_cost(self, features: Features) -> float:
        return 300.0 * len(features) * self.k * (features.feature_count + 20)

    def generate_steps(self, features: Features) -> Iterator[SoftClusteringStep[ModelType]]:
        from clusterviz.algorithms.kmeans import initialization

        points = features.values
        rng = np.random.default_rng(self.seed)
        # This raises InputError if there are fewer than k distinct rows.
        initialization.select_distinct_rows(points, self.k)
        if self.init == "auto":
            model, init_description = self.create_initial_model(features, rng)
        elif self.init == "random":
            row_indices = initialization.select_random_rows(points, self.k, rng)
            model = self.create_model(points[row_indices], features)
            init_description = "on random data points"
        else:
            positions = transform_initial_centers(self.init, self.k, features)
            model = self.create_model(positions, features)
            init_description = "where they were placed"
        start_step = SoftClusteringStep(
            features=features,
            phase="start",
            model=model,
            placement_description=f"The centres start {init_description}.",
        )
        return generate_soft_clustering_steps(start_step, self.max_iter, self.tol)

    def build_classifier(
        self, last_step: SoftClusteringStep[ModelType], labels: Labels
    ) -> Classifier:
        return last_step.model.classify_rows

    def resume(
        self, step: SoftClusteringStep[ModelType], centre: int, position: Floats
    ) -> Iterator[SoftClusteringStep[ModelType]]:
        """Generate the steps that follow `step` after moving center `centre` to `position`."""
        positions = step.model.positions.copy()
        positions[centre] = step.features.check_position(position)
        start_step = replace(
            step,
            phase="start",
            objective=None,
            stop_reason="",
            notes=(),
            reached_max_iter=False,
            model=replace(step.model, positions=positions),
            previous=step,
            placement_description=f"You moved centre {centre + 1}, and the run goes on from here.",
        )
        return generate_soft_clustering_steps(start_step, self.max_iter, self.tol)
