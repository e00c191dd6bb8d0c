"""The steps of DBSCAN: one for each breadth-first frontier of each cluster."""

from dataclasses import dataclass, field

import numpy as np

from clusterviz.algorithms.density.cluster_expansion import ClusterExpansion
from clusterviz.algorithms.overlays import EpsCircles, EpsNeighborhood, OrderedMatrix, Overlay
from clusterviz.algorithms.step import LabelGetter, Step
from clusterviz.core.array_types import Indices, Labels, Mask
from clusterviz.core.formatting import format_count

_MAX_CIRCLE_COUNT = 150
_MAX_PLAYBACK_STEPS = 60


@dataclass(frozen=True, eq=False, kw_only=True)
class DBSCANStep(Step):
    """The state of DBSCAN after `frontier_count` frontiers have been visited.

    `phase` is "start", "seed", "grow" or "noise".
    """

    expansion: ClusterExpansion = field(repr=False)
    neighborhood: EpsNeighborhood = field(repr=False)
    eps_reason: str  # why eps was chosen, or "" if the user set it
    frontier_count: int

    @property
    def cluster_count(self) -> int:
        if not self.frontier_count:
            return 0
        return int(self.expansion.visited_labels[self._visited_count - 1]) + 1

    @property
    def title(self) -> str:
        titles = {"start": "Find the core points", "noise": "The rest is noise"}
        return titles.get(self.phase, f"{self.phase.capitalize()} cluster {self.cluster_count:,}")

    @property
    def core_mask(self) -> Mask:
        return self.expansion.core_mask

    @property
    def has_noise(self) -> bool:
        return self.phase == "noise"

    @property
    def playback_stride(self) -> int:
        return len(self.expansion.frontier_offsets) // _MAX_PLAYBACK_STEPS + 1

    @property
    def _visited_count(self) -> int:
        return int(self.expansion.frontier_offsets[self.frontier_count])

    def compute_labels(self) -> Labels:
        return self.expansion.compute_labels(self._visited_count)

    def compute_reassigned_mask(self, get_labels: LabelGetter) -> Mask | None:
        """Return the mask of the rows that this step adds to a cluster, if it adds any."""
        if self.phase in ("start", "noise"):
            return None
        frontier_mask = np.zeros(len(self.features), bool)
        frontier_mask[self._get_frontier_indices(self.frontier_count)] = True
        return frontier_mask

    def get_overlays(self) -> tuple[Overlay, ...]:
        """Return the overlays, with eps circles around the seed or the expanded core points."""
        dissimilarity = self.neighborhood.dissimilarity
        overlays = self.neighborhood, OrderedMatrix(dissimilarity)
        if self.phase not in ("seed", "grow") or dissimilarity.metric != "euclidean":
            return overlays
        frontier_number = self.frontier_count - 1 if self.phase == "grow" else self.frontier_count
        row_indices = self._get_frontier_indices(frontier_number)
        circle_indices = row_indices[self.core_mask[row_indices]][:_MAX_CIRCLE_COUNT]
        return *overlays, EpsCircles(circle_indices, self.neighborhood.eps)

    def explanation(self) -> str:
        core_mask = self.expansion.core_mask
        core_count = int(core_mask.sum())
        eps_text = self.neighborhood.dissimilarity.format_value(self.neighborhood.eps)
        if self.phase == "start":
            reason_suffix = f", {self.eps_reason}" if self.eps_reason else ""
            return (
                f"{core_count:,} of {format_count(len(core_mask), 'point')} are core points "
                f"(large): each has at least {self.neighborhood.min_points}, itself included, "
                f"within ε = {eps_text}{reason_suffix}."
            )
        if self.phase == "noise":
            noise_count = len(core_mask) - self._visited_count
            return (
                f"With ε = {eps_text} there are {format_count(core_count, 'core point')} "
                f"(large), {format_count(self._visited_count - core_count, 'border point')} "
                f"(small) and {format_count(noise_count, 'point')} of noise (grey)."
            )
        cluster_number = self.cluster_count
        row_indices = self._get_frontier_indices(self.frontier_count)
        if self.phase == "seed":
            seed_name = self.features.get_row_name(row_indices[0])
            return (
                f"Cluster {cluster_number:,} starts at {seed_name}, "
                "the first core point that is still unassigned."
            )
        added_core_count = int(core_mask[row_indices].sum())
        added_border_count = len(row_indices) - added_core_count
        return (
            f"{format_count(len(row_indices), 'unassigned point')} within ε of the last core "
            f"points "
            f"joined cluster {cluster_number:,}: {added_core_count:,} core, to carry it on, "
            f"and {added_border_count:,} border."
        )

    def _get_frontier_indices(self, frontier_number: int) -> Indices:
        """Return the row indices of a frontier. `frontier_number` counts from 1."""
        offsets = self.expansion.frontier_offsets
        start, stop = offsets[frontier_number - 1], offsets[frontier_number]
        return self.expansion.visited_indices[start:stop]
