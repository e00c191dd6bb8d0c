"""The parameters and the result of k-means."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

import numpy as np

from clusterviz.algorithms.base import (
    Algorithm,
    ClusterCount,
    MaxIterations,
    PseudocodeLine,
    Result,
)
from clusterviz.algorithms.kmeans.steps import KMeansStep
from clusterviz.algorithms.prediction import Classifier
from clusterviz.core.array_types import Floats, Labels
from clusterviz.core.docstrings import document_parameters
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_count
from clusterviz.core.parameters import ParameterMetadata, Seed, Vectors
from clusterviz.numerics.features import Features, check_magnitude

_INIT_DISPLAY_NAMES = {
    "auto": "Automatic",
    "kmeans++": "k-means++",
    "random": "Random points",
    "farthest": "Farthest point",
}
_INIT_DESCRIPTIONS = {
    "auto": "by k-means++, which favours points far from those already picked",
    "kmeans++": "by k-means++, which favours points far from those already picked",
    "random": "at random",
    "farthest": "in turn, each the farthest from those before it",
}


@dataclass(frozen=True, eq=False)
class KMeansResult(Result):
    """The result of `KMeans.fit`."""

    centers: Floats  # in the original units of the data
    objective: float  # the within-cluster sum of squares, in the feature space
    iterations: int


@document_parameters
@dataclass(frozen=True, kw_only=True)
class KMeans(Algorithm[KMeansStep, KMeansResult]):
    """Minimise Phi, the sum of squared distances from each point to its cluster's centre.

    The result of `fit` has `labels`, `centers` in the user's units, `objective` and `iterations`.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> cv.KMeans(k=2, init=[[0], [5]]).fit([0, 1, 2, 10, 11, 12]).centers
    array([[ 1.],
           [11.]])
    """

    name = "kmeans"
    title = "k-means"
    citation = "Lloyd, 1982"
    objective_name = "Φ (WCSS)"
    result_retains_data = False

    k: ClusterCount = 3
    init: Annotated[
        Literal["auto", "kmeans++", "random", "farthest"] | Vectors,
        ParameterMetadata(
            "Initialisation",
            "The initial centroids. Each choice is followed by Lloyd's algorithm. Automatic is "
            "k-means++, with relocation afterwards.",
            choice_labels=_INIT_DISPLAY_NAMES,
            automatic_text="k-means++, with relocation of centroids after convergence",
            is_set_by_clicking=True,
        ),
    ] = "auto"
    max_iter: MaxIterations = 300
    tol: Annotated[
        float,
        ParameterMetadata(
            "Tolerance",
            "Stop when an update lowers Φ by less than this fraction; 0 runs until nothing "
            "changes.",
            minimum=0,
            maximum=1,
            advanced=True,
        ),
    ] = 1e-6
    seed: Seed = 0

    def is_parameter_active(self, name: str) -> bool:
        return name != "seed" or isinstance(self.init, str)

    def get_pseudocode(self) -> list[PseudocodeLine]:
        lines = [
            PseudocodeLine("start", "Pick k centroids"),
            PseudocodeLine("assign", "Assign each point to its nearest centroid"),
            PseudocodeLine("update", "Move each centroid to its points' mean"),
            PseudocodeLine("", "Repeat from 2 until nothing changes"),
        ]
        if self.init == "auto":
            lines.append(PseudocodeLine("relocate", "Relocate a centroid if that lowers Φ"))
        return lines

    def estimate_cost(self, features: Features) -> float:
        return 30.0 * len(features) * self.k * (features.feature_count + 4)

    def generate_steps(self, features: Features) -> Iterator[KMeansStep]:
        from clusterviz.algorithms.kmeans import initialization, iteration

        rng = np.random.default_rng(self.seed)
        # This raises InputError if there are fewer than k distinct rows.
        initialization.select_distinct_rows(features.values, self.k)
        if isinstance(self.init, str):
            select_rows = initialization.INITIALIZERS[self.init]
            positions = features.values[select_rows(features.values, self.k, rng)]
            description = (
                f"The centroids start on {format_count(self.k, 'data point')}, "
                f"picked {_INIT_DESCRIPTIONS[self.init]}."
            )
        else:
            positions = transform_initial_centers(self.init, self.k, features)
            description = "The centroids start where they were placed."
        start_step = KMeansStep(
            features=features, phase="start", positions=positions, placement_description=description
        )
        relocation_rng = rng if self.init == "auto" else None
        return iteration.generate_kmeans_steps(start_step, self.max_iter, self.tol, relocation_rng)

    def resume(self, step: KMeansStep, centre: int, position: Floats) -> Iterator[KMeansStep]:
        """Generate the steps that follow `step` after moving center `centre` to `position`."""
        from clusterviz.algorithms.kmeans import iteration

        start_step = iteration.create_center_move_step(step, centre, position)
        return iteration.generate_kmeans_steps(start_step, self.max_iter, self.tol)

    def build_classifier(self, last_step: KMeansStep, labels: Labels) -> Classifier:
        return partial(_assign_to_centers, last_step.positions)

    def build_result(self, last_step: KMeansStep) -> KMeansResult:
        assert last_step.objective is not None
        # If the run stopped before a fixed point, its final assignment is not an iteration.
        iteration_count = (
            last_step.iteration if last_step.reassigned_count == 0 else last_step.iteration - 1
        )
        return KMeansResult(
            last_step.labels,
            last_step.centers,
            last_step.objective,
            min(iteration_count, self.max_iter),
        )


def transform_initial_centers(init: Vectors, k: int, features: Features) -> Floats:
    """Validate the centers `init` and transform them from original units to the feature space."""
    centers = np.array(init, dtype=np.float64, ndmin=2)
    if centers.shape != (k, len(features.names)):
        raise InputError(
            f"init must have {format_count(k, 'row')}, one for each cluster, and "
            f"{format_count(len(features.names), 'column')}, one for each feature, "
            f"but it is {centers.shape[0]} × {centers.shape[1]}."
        )
    positions = features.transform(centers)
    check_magnitude(positions)
    return positions


def _assign_to_centers(positions: Floats, features: Features) -> Labels:
    from clusterviz.algorithms.kmeans.assignment import find_nearest_centers

    return find_nearest_centers(features.values, positions)
