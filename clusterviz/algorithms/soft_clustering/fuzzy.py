"""Fuzzy c-means (Bezdek, 1981)."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import numpy as np

from clusterviz.algorithms.base import PseudocodeLine
from clusterviz.algorithms.soft_clustering.base import SoftClusteringAlgorithm, SoftClusteringResult
from clusterviz.algorithms.soft_clustering.steps import (
    MembershipModel,
    PhaseDescriptions,
    SoftClusteringStep,
)
from clusterviz.core.array_types import Floats
from clusterviz.core.docstrings import document_parameters
from clusterviz.core.parallel import limit_blas_threads, map_slices
from clusterviz.core.parameters import ParameterMetadata
from clusterviz.numerics.features import Features


@dataclass(frozen=True, eq=False)
class FuzzyModel(MembershipModel):
    """The centers of fuzzy c-means, with the membership exponent `fuzziness`."""

    descriptions = PhaseDescriptions(
        "The weighted sum of squares",
        "share",
        "Each point got a membership weight for each centre, larger for a nearer one.",
        "update",
        "Each centre moved to the mean of all points, weighted by their memberships.",
    )

    fuzziness: float

    def compute_memberships(self, points: Floats) -> Floats:
        membership_chunks = map_slices(
            lambda row_slice: self._compute_memberships_and_distances(points[row_slice])[0].T,
            len(points),
            self._cost_per_point,
        )
        return np.concatenate(membership_chunks)

    def run_iteration(self, points: Floats) -> tuple[float, Self, float]:
        reference_point = self.positions[0]

        def accumulate_slice(row_slice: slice) -> Floats:
            memberships, squared_distances = self._compute_memberships_and_distances(
                points[row_slice]
            )
            weights = memberships**self.fuzziness
            costs = np.einsum("kn,kn->k", weights, squared_distances)
            offset_sums = weights @ (points[row_slice] - reference_point)
            return np.column_stack([offset_sums, weights.sum(axis=1), costs])

        with limit_blas_threads():
            sums = np.sum(map_slices(accumulate_slice, len(points), self._cost_per_point), axis=0)
        weight_sums = sums[:, -2:-1]
        objective = float(sums[:, -1].sum())
        old_offsets = self.positions - reference_point
        # A center with zero total weight does not move.
        offsets = np.divide(
            sums[:, :-2], weight_sums, out=old_offsets.copy(), where=weight_sums > 0
        )
        objective_decrease = float((weight_sums * (offsets - old_offsets) ** 2).sum())
        updated_model = replace(self, positions=reference_point + offsets)
        return objective, updated_model, max(objective - objective_decrease, 0.0)

    def get_warnings(self, features: Features) -> tuple[str, ...]:
        """Return a warning if two of the first 200 centers nearly coincide."""
        sample = features.values[:: len(features) // 2000 + 1]
        k = len(self.positions)
        rms_radius = np.sqrt(sample.var(axis=0).sum())
        center_distances = np.linalg.norm(self.positions[:200, None] - self.positions[:200], axis=2)
        if (
            k == 1
            or center_distances[np.triu_indices(len(center_distances), 1)].min() > 0.02 * rms_radius
        ):
            return ()
        return (
            "Some centres have converged to one point, as they do in many dimensions. Lower the "
            "fuzziness.",
        )

    @property
    def _cost_per_point(self) -> float:
        return 4 * self.positions.size + 150 * len(self.positions)

    def _compute_memberships_and_distances(self, points: Floats) -> tuple[Floats, Floats]:
        """Return the memberships and the squared distances, each with shape (k, n)."""
        from clusterviz.numerics.tile_kernels import fill_squared_distances

        squared_distances = np.empty((len(self.positions), len(points)))
        fill_squared_distances(points, self.positions, squared_distances, 0)
        memberships = np.divide(
            squared_distances.min(axis=0),
            squared_distances,
            out=np.ones_like(squared_distances),
            where=squared_distances > 0,
        )
        memberships **= 1 / (self.fuzziness - 1)
        memberships /= memberships.sum(axis=0)
        return memberships, squared_distances


@document_parameters
@dataclass(frozen=True, kw_only=True)
class FuzzyCMeans(SoftClusteringAlgorithm[FuzzyModel, SoftClusteringResult]):
    """Like k-means, but give each point a membership weight in every cluster.

    The result of `fit` has `labels`, `memberships` (n x k), `centers`, `objective` and
    `iterations`.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> cv.FuzzyCMeans(k=2).fit([0, 1, 2, 10, 11, 12]).memberships.shape
    (6, 2)
    """

    name = "fuzzy"
    title = "Fuzzy c-means"
    citation = "Bezdek, 1981"
    objective_name = "Weighted Φ"

    fuzziness: Annotated[
        float,
        ParameterMetadata(
            "Fuzziness",
            "Near 1 this is k-means; higher values make memberships more even.",
            minimum=1.01,
            maximum=20,
        ),
    ] = 2.0

    def get_pseudocode(self) -> list[PseudocodeLine]:
        return [
            PseudocodeLine("start", "Pick k centres"),
            PseudocodeLine("share", "Compute memberships from the distances"),
            PseudocodeLine("update", "Move each centre to the weighted mean"),
            PseudocodeLine("", "Repeat from 2 until little changes"),
        ]

    def create_model(self, positions: Floats, features: Features) -> FuzzyModel:
        return FuzzyModel(positions, self.fuzziness)

    def build_result(self, last_step: SoftClusteringStep[FuzzyModel]) -> SoftClusteringResult:
        return SoftClusteringResult.from_step(last_step)
