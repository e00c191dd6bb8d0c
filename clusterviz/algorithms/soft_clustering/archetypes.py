"""Archetypal analysis (Cutler and Breiman, 1994).

Each row is approximated by a convex combination of the archetypes, and each archetype is a convex
combination of the rows. Both halves of an iteration are projections onto a convex hull.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.random import Generator

from clusterviz.algorithms.base import PseudocodeLine
from clusterviz.algorithms.overlays import CenterHull, Overlay
from clusterviz.algorithms.soft_clustering.base import SoftClusteringAlgorithm, SoftClusteringResult
from clusterviz.algorithms.soft_clustering.convex_projection import (
    Support,
    project_onto_archetypes,
    project_onto_data_hull,
)
from clusterviz.algorithms.soft_clustering.steps import (
    MembershipModel,
    PhaseDescriptions,
    SoftClusteringStep,
)
from clusterviz.core.array_types import Floats
from clusterviz.core.docstrings import document_parameters
from clusterviz.core.parallel import limit_blas_threads
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.numerics.features import Features

# Over-relaxation speeds up slow convergence. Below 2, the error still decreases monotonically.
_OVERRELAXATION_FACTOR = 1.6


@dataclass(frozen=True, eq=False)
class ArchetypeModel(MembershipModel):
    """A model whose `positions` are the archetypes."""

    descriptions = PhaseDescriptions(
        "The squared error",
        "share",
        "Each point became the convex combination of the archetypes that comes nearest to it.",
        "update",
        "Each archetype moved to lower the error, staying in the convex hull of the data.",
    )

    total_sum_of_squares: float  # of the data about its mean, estimated from a sample
    supports: tuple[Support, ...]  # the warm start for each archetype's next projection

    @classmethod
    def from_positions(cls, positions: Floats, points: Floats) -> Self:
        """Create a model of `points` with archetypes at `positions` and empty supports."""
        sample = points[:: len(points) // 5000 + 1]
        total_sum_of_squares = float(sample.var(axis=0).sum()) * len(points)
        return cls(positions, total_sum_of_squares, (Support(),) * len(positions))

    def compute_memberships(self, points: Floats) -> Floats:
        return project_onto_archetypes(self.positions, points)[0]

    def run_iteration(self, points: Floats) -> tuple[float, Self, float]:
        memberships, residuals = project_onto_archetypes(self.positions, points)
        squared_error = float(np.einsum("ij,ij->", residuals, residuals))
        with limit_blas_threads():
            gram = memberships.T @ memberships
            gradients = memberships.T @ residuals
        positions = self.positions.copy()
        supports = list(self.supports)
        updated_error = squared_error
        for index, curvature in enumerate(gram.diagonal()):
            raise_if_cancelled()
            descent_step = _OVERRELAXATION_FACTOR * gradients[index] / (curvature or 1)
            target = positions[index] - descent_step
            projection, supports[index] = project_onto_data_hull(points, target, supports[index])
            shift = projection - positions[index]
            positions[index] += shift
            updated_error += shift @ (2 * gradients[index] + curvature * shift)
            gradients += np.outer(gram[index], shift)
        updated_model = replace(self, positions=positions, supports=tuple(supports))
        return squared_error, updated_model, max(float(updated_error), 0.0)

    def compute_improvement(
        self, previous_objective: float, objective: float, points: Floats
    ) -> float:
        """Return the decrease relative to `total_sum_of_squares`, as the error may approach 0."""
        return (previous_objective - objective) / (self.total_sum_of_squares or 1)

    def get_overlays(self) -> tuple[Overlay, ...]:
        return (CenterHull(),)


@document_parameters
@dataclass(frozen=True, kw_only=True)
class Archetypes(SoftClusteringAlgorithm[ArchetypeModel, SoftClusteringResult]):
    """Find k extreme profiles whose convex combinations approximate the rows.

    The result of `fit` has `labels`, `memberships` (n x k), `centers`, `objective` and
    `iterations`.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> sorted(cv.Archetypes(k=2).fit([0, 1, 2, 10, 11, 12]).centers.round().ravel().tolist())
    [0.0, 12.0]
    """

    name = "archetypes"
    title = "Archetypes"
    citation = "Cutler and Breiman, 1994"
    objective_name = "Squared error"

    @property
    def assumes_compact_clusters(self) -> bool:
        return False

    def get_pseudocode(self) -> list[PseudocodeLine]:
        return [
            PseudocodeLine("start", "Pick k extreme points as archetypes"),
            PseudocodeLine("share", "Write each point as a convex combination"),
            PseudocodeLine("update", "Move each archetype to lower the error"),
            PseudocodeLine("", "Repeat from 2 until little changes"),
        ]

    def create_model(self, positions: Floats, features: Features) -> ArchetypeModel:
        points = features.values
        projections = [
            project_onto_data_hull(points, position, Support())[0] for position in positions
        ]
        return ArchetypeModel.from_positions(np.array(projections), points)

    def create_initial_model(
        self, features: Features, rng: Generator
    ) -> tuple[ArchetypeModel, str]:
        """Select as each archetype the row farthest from the convex hull of those before it.

        The first archetype is the row farthest from a random row.
        """
        points = features.values
        row_indices = [int(rng.integers(len(points)))]
        for index in range(self.k):
            squared_distances = (project_onto_archetypes(points[row_indices], points)[1] ** 2).sum(
                axis=1
            )
            if index == 0:
                row_indices = []
                squared_scale = squared_distances.max()
            elif squared_distances.max() <= 1e-18 * squared_scale:
                # The hull contains every row, so use the distance to the nearest archetype.
                squared_distances = np.min(
                    [((points - points[row]) ** 2).sum(axis=1) for row in row_indices], axis=0
                )
            is_farthest = squared_distances >= squared_distances.max() * (1 - 1e-9)
            row_indices.append(int(is_farthest.argmax()))
        return ArchetypeModel.from_positions(points[row_indices], points), "on extreme data points"

    def build_result(self, last_step: SoftClusteringStep[ArchetypeModel]) -> SoftClusteringResult:
        return SoftClusteringResult.from_step(last_step)
