"""A summary table of the clusters of one frame, in the original units."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from clusterviz.core.array_types import Indices
from clusterviz.core.formatting import elide_text, format_count, format_list, format_number
from clusterviz.numerics.features import Features
from clusterviz.numerics.group_means import compute_group_means
from clusterviz.workspace.cluster_names import ClusterName
from clusterviz.workspace.frame import Frame

_MAX_CLUSTERS = 1000


def _format_empty_cell(cluster: int, column: int) -> str:
    return ""


@dataclass(frozen=True, eq=False)
class ClusterSummary:
    """The size, color, name and center of each of the first `_MAX_CLUSTERS` clusters."""

    headers: tuple[str, ...] = ()
    sizes: Indices = field(default_factory=lambda: np.zeros(0, np.int64))
    color_indices: Indices = field(default_factory=lambda: np.zeros(0, np.int64))
    # The arguments are the cluster index and the column index, not counting the size column.
    format_center: Callable[[int, int], str] = _format_empty_cell
    note: str = "Each cluster's size and centre appear here."
    names: Mapping[int, str] = field(default_factory=dict)

    @classmethod
    def from_frame(cls, frame: Frame, names: Sequence[ClusterName] = ()) -> ClusterSummary:
        """Summarize `frame`. The note lists the `names` that are not assigned to any cluster."""
        matched_names = frame.get_named_clusters().values()
        unmatched_texts = [elide_text(name.text, 20) for name in names if name not in matched_names]
        notes = []
        if unmatched_texts:
            notes.append(
                f"Names kept until their rows form a cluster: {format_list(unmatched_texts)}."
            )
        if frame.run is None or frame.labels is None or not len(frame.cluster_sizes):
            return cls(note=notes[0]) if notes else cls()
        if not frame.run.is_finished:
            notes = []
        displayed_count = min(len(frame.cluster_sizes), _MAX_CLUSTERS)
        if displayed_count < len(frame.cluster_sizes):
            notes.append(f"The first {displayed_count} of {len(frame.cluster_sizes):,} clusters.")
        if frame.has_noise:
            noise_count = len(frame.labels) - int(frame.cluster_sizes.sum())
            notes.append(f"Noise: {format_count(noise_count, 'row')}.")
        exemplar_indices = frame.exemplar_indices
        center_headers, format_center = (
            _build_mean_columns(frame, displayed_count)
            if exemplar_indices is None
            else _build_exemplar_columns(frame, exemplar_indices)
        )
        if exemplar_indices is None and frame.dataset.features.unembedded.basis is not None:
            notes.append("Centres are PCA reconstructions.")
        elif exemplar_indices is None and describe_centers(frame.dataset.features):
            notes.append("Logs are back-transformed.")
        sizes = frame.cluster_sizes[:displayed_count]
        color_indices = frame.color_indices[:displayed_count]
        return cls(
            ("Size", *center_headers),
            sizes,
            color_indices,
            format_center,
            " ".join(notes),
            frame.names_by_cluster,
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def format_cluster_label(self, cluster: int) -> str:
        return f"{cluster + 1} {self.names.get(cluster, '')}".strip()

    def format_cell(self, cluster: int, column: int) -> str:
        return self.format_center(cluster, column - 1) if column else f"{self.sizes[cluster]:,}"


def describe_centers(features: Features) -> str:
    """Return a note on why centers are not the means of the columns, or "" if they are."""
    features = features.unembedded
    if features.basis is not None:
        return "The centres are reconstructed from the principal components, and are not means."
    if features.kind != "points" or features.log_shifts is None:
        return ""
    names = [features.names[index] for index in np.flatnonzero(~np.isnan(features.log_shifts))]
    return (
        f"For {format_list(names)}, the centre is back-transformed from the log scale, not a mean."
    )


def _build_mean_columns(
    frame: Frame, cluster_count: int
) -> tuple[Sequence[str], Callable[[int, int], str]]:
    """Return the headers and the cell formatter for the first `cluster_count` centers or means."""
    features = frame.dataset.features.unembedded
    centers = frame.center_positions if frame.dataset.features.source is None else None
    if features.kind != "points" or frame.labels is None:
        return (), _format_empty_cell
    if centers is None:
        centers = compute_group_means(
            features.values, np.where(frame.labels < cluster_count, frame.labels, -1), cluster_count
        )
    values = features.to_display_values(centers[:cluster_count])

    def format_cell(cluster: int, column: int) -> str:
        return format_number(values[cluster, column], is_data=True).replace("nan", "")

    return features.names, format_cell


def _build_exemplar_columns(
    frame: Frame, exemplar_indices: Indices
) -> tuple[Sequence[str], Callable[[int, int], str]]:
    """Return the headers and the cell formatter for each exemplar's row name and values."""
    features = frame.dataset.features
    table = frame.dataset.table
    column_names = features.column_names if features.kind in ("points", "mixed") else ()

    def format_cell(cluster: int, column: int) -> str:
        if column == 0:
            return features.get_row_name(exemplar_indices[cluster])
        row_index = features.get_table_row_index(exemplar_indices[cluster])
        return table.get_column(column_names[column - 1]).format_cell(row_index)[:40]

    return ("Medoid", *column_names), format_cell
