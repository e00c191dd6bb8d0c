"""Summaries of finished runs, for listing and comparing them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.core.array_types import Indices, Labels
from clusterviz.core.formatting import format_count, format_number
from clusterviz.core.parameters import get_parameter_specs
from clusterviz.workspace.colors import get_color_indices, match_colors
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.run import Run

_MAX_UNPINNED_COUNT = 20


@dataclass(frozen=True, eq=False)
class RunSummary:
    """The title, algorithm, final labels and colors of a finished run."""

    title: str
    algorithm: AnyAlgorithm
    labels: Labels  # There is one label per table row.
    color_indices: Indices  # This may cover only the first clusters.
    name: str = ""  # A run with a name is pinned.

    def get_row_colors(self, spec: DatasetSpec) -> Indices | None:
        """Return each row's color index, or None if `spec` has a different row count."""
        return (
            get_color_indices(self.labels, self.color_indices)
            if len(self.labels) == len(spec.table)
            else None
        )

    def is_duplicate_of(self, other: RunSummary) -> bool:
        return self.title == other.title and np.array_equal(self.labels, other.labels)

    @classmethod
    def from_run(cls, run: Run) -> RunSummary:
        """Summarize the last step of `run`. The title lists the non-default parameters."""
        algorithm = run.algorithm
        last_step = run.steps[-1]
        features = run.dataset.features.unembedded
        parameter_values = vars(algorithm)
        title_parts = [format_count(last_step.cluster_count, "cluster")]
        for parameter in get_parameter_specs(type(algorithm)):
            value = parameter_values[parameter.name]
            if parameter.name != "k" and value != parameter.default:
                title_parts.append(
                    f"{parameter.name} {'given' if isinstance(value, tuple) else value}"
                )
        if run.center_moves:
            title_parts.append("steered")
        if run.cluster_edits:
            title_parts.append(format_count(len(run.cluster_edits), "edit"))
        column_count = features.feature_count if features.basis else len(features.column_names)
        title_parts.append(f"{len(features):,} × {column_count:,}")
        if features.kind == "points" and features.globe is None:
            title_parts.append(f"scaling {features.scale}")
        if run.dataset.features.source is not None:
            title_parts.append("on UMAP")
        if last_step.objective is not None:
            title_parts.append(f"{algorithm.objective_name} {format_number(last_step.objective)}")
        return cls(
            f"{algorithm.title}: {', '.join(title_parts)}",
            algorithm,
            last_step.labels,
            run.color_indices,
        )


def append_summary(summaries: Sequence[RunSummary], summary: RunSummary) -> tuple[RunSummary, ...]:
    """Return `summaries` with `summary`, and without the oldest unpinned ones beyond the limit."""
    unpinned = [item for item in (*summaries, summary) if not item.name]
    expired = set(unpinned[:-_MAX_UNPINNED_COUNT])
    return tuple(item for item in (*summaries, summary) if item not in expired)


def build_frame_from_labels(dataset: Dataset, labels: Labels, color_indices: Indices) -> Frame:
    """Return a frame without a run for `labels`, which has one element per feature row."""
    sizes = np.bincount(labels + 1)[1:]
    return Frame(
        dataset,
        labels=labels,
        cluster_sizes=sizes,
        color_indices=get_color_indices(np.arange(len(sizes)), color_indices),
    )


def build_comparison_frames(
    dataset: Dataset, first: RunSummary, second: RunSummary
) -> tuple[Frame, Frame]:
    """Return a frame for each summary, with the colors of `second` matched to those of `first`.

    Rows that have a cluster in both, but with different colors, are marked as reassigned.
    """
    first_labels = dataset.features.gather_from_table_rows(first.labels)
    second_labels = dataset.features.gather_from_table_rows(second.labels)
    first_row_colors = get_color_indices(first_labels, first.color_indices)
    second_color_indices = match_colors(second_labels, first_row_colors)
    second_row_colors = get_color_indices(second_labels, second_color_indices)
    reassigned_mask = (
        (first_row_colors != second_row_colors) & (first_labels >= 0) & (second_labels >= 0)
    )
    first_frame = build_frame_from_labels(dataset, first_labels, first.color_indices)
    second_frame = build_frame_from_labels(dataset, second_labels, second_color_indices)
    return replace(first_frame, reassigned_mask=reassigned_mask), replace(
        second_frame, reassigned_mask=reassigned_mask
    )
