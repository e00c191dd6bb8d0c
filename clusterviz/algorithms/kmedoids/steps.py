"""The steps of k-medoids."""

from dataclasses import dataclass, field

import numpy as np

from clusterviz.algorithms.overlays import OrderedMatrix, Overlay, VoronoiCells
from clusterviz.algorithms.step import LabelGetter, Step
from clusterviz.core.array_types import Indices, Labels, Mask
from clusterviz.core.formatting import format_change
from clusterviz.numerics.dissimilarity import Dissimilarity


@dataclass(frozen=True, eq=False, kw_only=True)
class MedoidStep(Step):
    """A step of k-medoids, whose `phase` is "start", "assign", "swap" or "update"."""

    dissimilarity: Dissimilarity = field(repr=False)
    medoid_indices: Indices  # indices of rows of `features`
    previous: MedoidStep | None = field(default=None, repr=False)
    heading: str = "Start"
    description: str = ""

    @property
    def medoids(self) -> Indices:
        """The medoids as indices of input rows."""
        if self.features.table_row_indices is None:
            return self.medoid_indices
        return self.features.table_row_indices[self.medoid_indices]

    @property
    def exemplar_indices(self) -> Indices:
        return self.medoid_indices

    @property
    def cluster_count(self) -> int:
        return len(self.medoid_indices)

    @property
    def title(self) -> str:
        return self.heading

    def compute_labels(self) -> Labels:
        from clusterviz.algorithms.kmedoids.swap_search import find_two_nearest_medoids

        if self.previous is None:
            return np.full(len(self.features), -1, np.int32)
        medoids = self.previous.medoid_indices if self.phase == "update" else self.medoid_indices
        row_indices = np.arange(len(self.features))
        labels, _ = find_two_nearest_medoids(self.dissimilarity, medoids, row_indices)
        labels[medoids] = np.arange(len(medoids))
        return labels.astype(np.int32)

    def compute_reassigned_mask(self, get_labels: LabelGetter) -> Mask | None:
        if self.previous is None or self.previous.previous is None or self.phase == "update":
            return None
        return np.asarray(get_labels(self.previous) != get_labels(self))

    def get_overlays(self) -> tuple[Overlay, ...]:
        is_euclidean = self.dissimilarity.metric in ("euclidean", "sqeuclidean")
        matrix = OrderedMatrix(self.dissimilarity)
        return (matrix, VoronoiCells()) if is_euclidean else (matrix,)

    def explanation(self) -> str:
        previous_objective = None if self.previous is None else self.previous.objective
        change_text = format_change(
            "The total dissimilarity", previous_objective, self.objective, self.dissimilarity.unit
        )
        return f"{self.description} {change_text}".strip()
