"""The shapes and the auxiliary data that a step asks to have drawn.

Each type has one renderer, in the scatter or in a view of its own, so views do not depend on
algorithms. Positions are in feature space, and row indices refer to the step's features.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from clusterviz.core.array_types import Floats, Indices
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features


class Overlay:
    """The base class of overlays. A step has at most one of each type."""


def find_overlay[OverlayT: Overlay](
    overlays: Iterable[Overlay], overlay_type: type[OverlayT]
) -> OverlayT | None:
    """Return the overlay of type `overlay_type` among `overlays`, if there is one."""
    return next((overlay for overlay in overlays if isinstance(overlay, overlay_type)), None)


@dataclass(frozen=True, eq=False)
class CenterTrajectories(Overlay):
    """The successive positions of the centers."""

    positions: Floats  # m x k x d, oldest first


class VoronoiCells(Overlay):
    """The regions in which each center is the nearest."""


class CenterHull(Overlay):
    """The convex hull of the centers."""


@dataclass(frozen=True, eq=False)
class GaussianComponents(Overlay):
    """The normal distributions around the centers."""

    weights: Floats
    covariances: Floats  # k x d x d or, if diagonal, k x d

    def project_covariances(self, directions: Floats) -> Floats:
        """Return the k x 2 x 2 covariances of the projections onto `directions` (2 x d)."""
        if self.covariances.ndim == 2:
            return np.asarray(directions * self.covariances[:, None] @ directions.T)
        return np.asarray(directions @ self.covariances @ directions.T)


@dataclass(frozen=True, eq=False)
class GraphEdges(Overlay):
    """The weighted edges of a graph over the rows."""

    endpoint_indices: Indices  # m x 2
    weights: Floats  # from 0 to 1


@dataclass(frozen=True, eq=False)
class GroupOutlines(Overlay):
    """Two groups of rows, each with a line around it."""

    groups: tuple[Indices, Indices]


@dataclass(frozen=True, eq=False)
class LinkedPair(Overlay):
    """The two rows whose dissimilarity decides the step."""

    row_indices: tuple[int, int]


@dataclass(frozen=True, eq=False)
class AveragedPairs(Overlay):
    """The pairs of rows whose mean dissimilarity decides the step."""

    row_indices: Indices  # m x 2


@dataclass(frozen=True, eq=False)
class HighlightedRows(Overlay):
    """Rows with a ring around each."""

    row_indices: Indices


@dataclass(frozen=True, eq=False)
class EpsCircles(Overlay):
    """The Euclidean balls of radius `eps` around some rows."""

    row_indices: Indices
    eps: float | Floats  # one for all rows, or one for each


class GraySingletons(Overlay):
    """Clusters of one row get no color."""


class PairwiseMatrix(Protocol):
    """A number for each pair of rows, which is never stored in full."""

    @property
    def title(self) -> str: ...

    def compute_downsampled_matrix(
        self, row_indices: Indices, column_indices: Indices, max_size: int
    ) -> Floats:
        """Return the given rows and columns, reduced to at most `max_size` of each."""


@dataclass(frozen=True, eq=False)
class OrderedMatrix(Overlay):
    """A pairwise matrix, whose rows are sorted by `block_labels` or else by cluster."""

    matrix: PairwiseMatrix
    block_labels: Indices | None = None


@dataclass(frozen=True, eq=False)
class Spectrum(Overlay):
    """The smallest eigenvalues of a Laplacian, of which the first `used_count` are used."""

    eigenvalues: Floats
    used_count: int


@dataclass(frozen=True, eq=False)
class Embedding(Overlay):
    """The rows in another space, with the centers and the overlays in that space."""

    features: Features
    center_positions: Floats | None = None
    overlays: tuple[Overlay, ...] = ()


@dataclass(frozen=True, eq=False)
class EpsNeighborhood(Overlay):
    """The parameters of a density threshold, and the k-distance curve that explains them."""

    eps: float
    min_points: int
    # Returns the sorted distances to each row's `min_points`-th nearest. The first call is slow.
    get_k_distances: Callable[[], Floats]
    dissimilarity: Dissimilarity
