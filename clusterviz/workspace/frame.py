"""One step, evaluated for drawing. Every view draws from the same frame."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from clusterviz.algorithms.capabilities import get_metric
from clusterviz.algorithms.hierarchical.cut import DendrogramCut
from clusterviz.algorithms.hierarchical.linkage_tree import LinkageTree
from clusterviz.algorithms.overlays import (
    AveragedPairs,
    CenterTrajectories,
    Embedding,
    GraySingletons,
    GroupOutlines,
    LinkedPair,
    Overlay,
    find_overlay,
)
from clusterviz.algorithms.step import Step
from clusterviz.analysis.row_scores import RowScores
from clusterviz.core.array_types import Floats, Indices, Labels, Mask
from clusterviz.data.table import Column
from clusterviz.projections.base import Projection
from clusterviz.projections.geometry import compute_cluster_medians
from clusterviz.projections.linear import LinearProjection
from clusterviz.workspace.cluster_names import ClusterName, match_cluster_names
from clusterviz.workspace.colors import get_color_indices
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.run import Run

_MAX_QUICK_SCORE_COST = 3e10  # multiply-adds
_MAX_WORKED_EXAMPLE_ROWS = 30
_MAX_DESCRIBED_MEMBERSHIPS = 5
_MIN_DESCRIBED_MEMBERSHIP = 0.005  # a smaller one would be shown as 0%


def _create_empty_indices() -> Indices:
    return np.zeros(0, np.int64)


def _drop_transient_overlays(overlays: tuple[Overlay, ...], row_count: int) -> tuple[Overlay, ...]:
    """Remove the overlays that show how a step was reached, so that a result is drawn plain.

    In a worked example of a few rows, the last merge is still part of the arithmetic.
    """
    transient_types: tuple[type[Overlay], ...] = (CenterTrajectories,)
    if row_count > _MAX_WORKED_EXAMPLE_ROWS:
        transient_types += GroupOutlines, LinkedPair, AveragedPairs
    return tuple(overlay for overlay in overlays if not isinstance(overlay, transient_types))


@dataclass(frozen=True, eq=False)
class Frame:
    """The labels, colors, model data and overlays of a step. Without a run, it is the bare data."""

    dataset: Dataset
    run: Run | None = None
    step_index: int = 0
    step: Step | None = None
    labels: Labels | None = None  # one per row of the features
    memberships: Floats | None = None
    reassigned_mask: Mask | None = None
    cluster_sizes: Indices = field(default_factory=_create_empty_indices)
    color_indices: Indices = field(default_factory=_create_empty_indices)  # one per cluster
    center_positions: Floats | None = None  # in the space of `dataset.features`
    overlays: tuple[Overlay, ...] = ()
    explanation: str = ""
    embedded_frame: Frame | None = None  # the same step, in the algorithm's own embedding
    _name_match_cache: dict[tuple[ClusterName, ...], dict[int, ClusterName]] = field(
        default_factory=dict, repr=False
    )

    @classmethod
    def from_step(cls, run: Run, step_index: int, previous_frame: Frame | None = None) -> Frame:
        """Evaluate a step, which can take passes over the data unless `previous_frame` has them."""
        labels_by_step: dict[Step, Labels] = {}
        if previous_frame and previous_frame.step and previous_frame.labels is not None:
            labels_by_step[previous_frame.step] = previous_frame.labels

        def get_labels(requested_step: Step) -> Labels:
            for known_step, labels in labels_by_step.items():
                if requested_step is known_step or requested_step.has_same_labels(known_step):
                    return labels
            return labels_by_step.setdefault(requested_step, requested_step.compute_labels())

        step = run.steps[step_index]
        memberships = step.compute_memberships()
        overlays = step.get_overlays()
        is_result = bool(step.stop_reason)
        if is_result:
            overlays = _drop_transient_overlays(overlays, len(run.dataset.features))
        labels = get_labels(step) if memberships is None else step.compute_hard_labels(memberships)
        cluster_sizes = step.compute_cluster_sizes(labels)
        color_indices = get_color_indices(np.arange(step.cluster_count), run.color_indices)
        if find_overlay(overlays, GraySingletons):
            color_indices[cluster_sizes == 1] = -1
        frame = cls(
            dataset=run.dataset,
            run=run,
            step_index=step_index,
            step=step,
            labels=labels,
            memberships=memberships,
            reassigned_mask=None if is_result else step.compute_reassigned_mask(get_labels),
            cluster_sizes=cluster_sizes,
            color_indices=color_indices,
            center_positions=step.center_positions,
            overlays=overlays,
            explanation=step.explanation(),
        )
        frame.get_named_clusters()  # fills the cache on this thread
        if (embedding := find_overlay(overlays, Embedding)) is None:
            return frame
        embedded_frame = replace(
            frame,
            dataset=run.get_embedded_dataset(embedding.features),
            center_positions=embedding.center_positions,
            overlays=_drop_transient_overlays(embedding.overlays, len(labels))
            if is_result
            else embedding.overlays,
        )
        return replace(frame, embedded_frame=embedded_frame)

    @property
    def exemplar_indices(self) -> Indices | None:
        return None if self.step is None else self.step.exemplar_indices

    @property
    def core_mask(self) -> Mask | None:
        return None if self.step is None else self.step.core_mask

    @property
    def has_noise(self) -> bool:
        return self.step is not None and self.step.has_noise

    @property
    def cut(self) -> DendrogramCut | None:
        return self.find_overlay(DendrogramCut)

    @property
    def tree(self) -> LinkageTree | None:
        return None if self.cut is None else self.cut.tree

    @property
    def is_non_final_cut(self) -> bool:
        """Whether this is a level of a hierarchy whose clusters are not those of its final cut."""
        return self.cut is not None and self.step is not None and not self.step.stop_reason

    @property
    def is_result(self) -> bool:
        """Whether this is a complete clustering: the last step, or any level of a hierarchy."""
        is_complete = self.step is not None and bool(self.step.stop_reason or self.cut)
        return is_complete and bool(self.cluster_sizes.any())

    @cached_property
    def row_scores(self) -> RowScores:
        """The scores of a result's rows. The first access can take long."""
        assert self.run is not None
        assert self.step is not None
        assert self.labels is not None
        return RowScores.from_step(self.step, self.labels, get_metric(self.run.algorithm))

    @property
    def has_quick_scores(self) -> bool:
        """Whether `row_scores` is known already, or takes at most a few seconds."""
        features = self.dataset.features
        cost = len(features) ** 2 * (min(features.feature_count, 1000) + 8)
        return "row_scores" in vars(self) or cost <= _MAX_QUICK_SCORE_COST

    def compute_score_columns(self) -> list[Column]:
        """Return `row_scores` as columns of the table, or none if this is not a result."""
        return self.row_scores.to_columns(self.dataset.features) if self.is_result else []

    @property
    def names_by_cluster(self) -> dict[int, str]:
        """The user's name for each cluster that has one."""
        return {cluster: name.text for cluster, name in self.get_named_clusters().items()}

    @property
    def explanation_summary(self) -> str:
        """The first line of the explanation, which omits its tables."""
        return self.explanation.partition("\n")[0]

    def find_overlay[OverlayT: Overlay](self, overlay_type: type[OverlayT]) -> OverlayT | None:
        return find_overlay(self.overlays, overlay_type)

    def locate_centers(self, projection: Projection) -> Floats:
        """Return the k x 2 plot coordinates of the centers, or none if the step has none.

        A projection that cannot map a center shows it at the median of its members.
        """
        if self.exemplar_indices is not None:
            return projection.points[self.exemplar_indices]
        if self.center_positions is None:
            return np.empty((0, 2))
        if isinstance(projection, LinearProjection):
            return projection.project(self.center_positions)
        values = self.dataset.features.values
        center_count = len(self.center_positions)
        labels = np.zeros(0, np.int32) if self.labels is None else self.labels
        centers = compute_cluster_medians(projection.points, labels, center_count)
        for cluster in np.flatnonzero(np.isnan(centers[:, 0])):  # without members, use the nearest
            squared_distances = np.square(values - self.center_positions[cluster]).sum(axis=1)
            centers[cluster] = projection.points[squared_distances.argmin()]
        return centers

    def get_named_clusters(self) -> Mapping[int, ClusterName]:
        if self.run is None or self.labels is None:
            return {}
        if not self.is_non_final_cut:
            return self.run.named_clusters
        if (names := self.run.matched_names) not in self._name_match_cache:
            self._name_match_cache[names] = match_cluster_names(names, self.dataset, self.labels)
        return self._name_match_cache[names]

    def describe_membership(self, row_index: int) -> str:
        """Return the cluster, or the largest memberships, of a row of the features."""
        if self.labels is None:
            return ""
        cluster = int(self.labels[row_index])
        if cluster < 0:
            return "noise" if self.has_noise else ""
        if self.memberships is not None:
            weights = self.memberships[row_index]
            return ", ".join(
                f"{weights[index]:.0%} cluster {index + 1}"
                for index in np.argsort(-weights)[:_MAX_DESCRIBED_MEMBERSHIPS]
                if weights[index] >= _MIN_DESCRIBED_MEMBERSHIP
            )
        description = f"cluster {cluster + 1:,}"
        if name := self.names_by_cluster.get(cluster):
            description += f" ({name})"
        if self.core_mask is None:
            return description
        return f"{'core' if self.core_mask[row_index] else 'border'} of {description}"

    def format_cluster_label(self, cluster: int) -> str:
        """Return the number of `cluster`, followed by its name if it has one."""
        return f"{cluster + 1} {self.names_by_cluster.get(cluster, '')}".strip()
