"""The steps of k-means and their explanations."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from clusterviz.algorithms.overlays import CenterTrajectories, Overlay, VoronoiCells
from clusterviz.algorithms.step import CenterStep, LabelGetter, Step
from clusterviz.core.array_types import Floats, Indices, Labels, Mask
from clusterviz.core.formatting import (
    format_change,
    format_count,
    format_list,
    format_quantity,
    format_squared_unit,
)


@dataclass(frozen=True, eq=False)
class Partition:
    """A compact representation of labels.

    Each row belongs to the nearest of `centers`, unless it is in `refilled_labels_by_row`.
    """

    centers: Floats
    cluster_sizes: Indices
    refilled_labels_by_row: Mapping[int, int] = field(default_factory=dict)
    cached_labels: Labels | None = field(default=None, repr=False)  # set when iteration stops

    def compute_labels(self, points: Floats) -> Labels:
        from clusterviz.algorithms.kmeans.assignment import find_nearest_centers

        if self.cached_labels is not None:
            return self.cached_labels.copy()
        labels = find_nearest_centers(points, self.centers)
        labels[list(self.refilled_labels_by_row)] = list(self.refilled_labels_by_row.values())
        return labels


@dataclass(frozen=True, eq=False, kw_only=True)
class KMeansStep(CenterStep):
    """A step of k-means, whose `phase` is "start", "assign", "update" or "relocate".

    The first step of a run has no `partition`.
    """

    positions: Floats  # the centers in the feature space
    partition: Partition | None = None
    reassigned_count: int = 0  # the number of labels that an assignment changed

    @property
    def center_positions(self) -> Floats:
        return self.positions

    @property
    def title(self) -> str:
        return "Relocate a centroid" if self.phase == "relocate" else super().title

    def compute_labels(self) -> Labels:
        if self.partition is None:
            return np.full(len(self.features), -1, np.int32)
        return self.partition.compute_labels(self.features.values)

    def compute_cluster_sizes(self, labels: Labels) -> Indices:
        if self.partition is None:
            return np.zeros(self.cluster_count, np.int64)
        return self.partition.cluster_sizes

    def has_same_labels(self, other: Step) -> bool:
        return (
            isinstance(other, KMeansStep)
            and self.partition is not None
            and other.partition is self.partition
        )

    def compute_reassigned_mask(self, get_labels: LabelGetter) -> Mask | None:
        if self.previous is None or self.previous.partition is None or self.partition is None:
            return None
        if (
            self.reassigned_count
            or self.phase == "relocate"
            or self.partition.refilled_labels_by_row
        ):
            return np.asarray(get_labels(self.previous) != get_labels(self))
        return None

    def get_overlays(self) -> tuple[Overlay, ...]:
        return VoronoiCells(), CenterTrajectories(self.get_center_trajectories())

    def explanation(self) -> str:
        if self.phase == "assign":
            description = self._describe_assignment()
        elif self.phase == "update":
            description = self._describe_update()
        else:
            description = self.placement_description
        sentences = [
            description,
            self._describe_objective(),
            self._describe_empty_clusters(),
        ]
        return " ".join(filter(None, sentences))

    def _describe_assignment(self) -> str:
        if self.previous is None or self.previous.partition is None:
            point_count_text = format_count(len(self.features), "point")
            return f"Each of the {point_count_text} joined its nearest centroid."
        if not self.reassigned_count:
            return "Every point is already with its nearest centroid."
        return f"{format_count(self.reassigned_count, 'point')} changed cluster."

    def _describe_update(self) -> str:
        assert self.previous is not None
        assert self.partition is not None
        refill_text = "".join(
            f"Empty cluster {cluster + 1} took the worst-fitted point, "
            f"row {self.features.get_table_row_index(row) + 1:,}. "
            for row, cluster in self.partition.refilled_labels_by_row.items()
        )
        shifts = np.linalg.norm(self.positions - self.previous.positions, axis=1)
        if not shifts.any():
            return f"{refill_text}Each centroid is already at the mean of its points."
        distance_text = format_quantity(shifts.max(), self.features.distance_unit, 3)
        return (
            f"{refill_text}Each centroid moved to the mean of its points; "
            f"centroid {shifts.argmax() + 1} went farthest, by {distance_text}."
        )

    def _describe_objective(self) -> str:
        previous_objective = None if self.previous is None else self.previous.objective
        objective_name = (
            "Φ, the within-cluster sum of squares (WCSS)," if previous_objective is None else "Φ"
        )
        return format_change(
            objective_name,
            previous_objective,
            self.objective,
            format_squared_unit(self.features.distance_unit),
        )

    def _describe_empty_clusters(self) -> str:
        if self.partition is None or self.partition.cluster_sizes.all():
            return ""
        empty_cluster_numbers = (np.flatnonzero(self.partition.cluster_sizes == 0) + 1).tolist()
        subject_template = "Cluster {} is" if len(empty_cluster_numbers) == 1 else "Clusters {} are"
        return f"{subject_template.format(format_list(empty_cluster_numbers))} empty."
