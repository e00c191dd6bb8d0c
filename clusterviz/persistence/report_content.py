"""What a report says about a clustering, apart from its figures and its layout."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from clusterviz.algorithms.capabilities import get_metric
from clusterviz.algorithms.structure.assessment import assess_structure
from clusterviz.analysis.validity_metrics import ValidityMetrics
from clusterviz.core.array_types import Floats
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_count, format_list
from clusterviz.persistence.methods_text import describe_methods, list_corrections
from clusterviz.persistence.script_export import build_python_script
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.profile_table import ProfileRow, ProfileTable
from clusterviz.workspace.quality import compute_cluster_stability

_MAX_PROFILE_COLUMNS = 40  # of the features, and again of the others
_WEAK_SILHOUETTE = 0.25  # Kaufman and Rousseeuw (1990)
_DOUBTFUL_STABILITY = 0.6  # Hennig (2007)


@dataclass(frozen=True, eq=False)
class ReportContent:
    frame: Frame
    profile_table: ProfileTable
    methods: str
    metrics: ValidityMetrics
    stability: Floats
    structure_text: str
    has_structure: bool
    script: str

    @classmethod
    def from_frame(cls, frame: Frame, workspace_path: Path | None) -> ReportContent:
        """Analyze `frame`. `workspace_path` is a saved workspace with the same table."""
        if frame.run is None or frame.labels is None or not frame.is_result:
            raise InputError("A report needs a finished run that has found at least one cluster.")
        dataset = frame.dataset
        metric = get_metric(frame.run.algorithm)
        profile_table = ProfileTable.from_frame(frame).with_rules()
        has_tests = not all(profile.is_feature for profile in profile_table.profiles.values())
        assessment = assess_structure(dataset.features, metric)
        # A table without a file is not written into the script: the report would disclose it.
        table_path = workspace_path or Path(f"{dataset.file_stem}.clusterviz")
        try:
            script = build_python_script(frame.run, frame.step_index, table_path, is_portable=True)
        except InputError as error:
            script = f"# {error}"
        return cls(
            frame,
            profile_table,
            describe_methods(frame, has_tests=has_tests),
            ValidityMetrics.from_labels(dataset.features, metric, frame.labels),
            compute_cluster_stability(frame),
            assessment.reason,
            assessment.has_structure,
            script,
        )

    @property
    def mean_silhouette(self) -> float:
        widths = self.metrics.silhouette_widths
        return np.nan if widths is None else float(np.nanmean(widths))

    def get_silhouette(self, cluster: int) -> float:
        """Return the mean silhouette width of `cluster`, or NaN if it has none."""
        assert self.frame.labels is not None
        is_member = self.frame.labels[self.metrics.silhouette_indices] == cluster
        if self.metrics.silhouette_widths is None or not is_member.any():
            return np.nan
        return float(self.metrics.silhouette_widths[is_member].mean())

    def list_profile_rows(self, *, is_feature: bool) -> tuple[list[ProfileRow], int]:
        """Return the rows of the top markers and largest effects, and the omitted column count."""
        profiles = self.profile_table.profiles
        names = [name for name in profiles if profiles[name].is_feature == is_feature]
        marker_names = [
            name
            for cluster in self.profile_table.cluster_indices
            for name in profiles.get_markers(cluster, 3)
            if profiles[name].is_feature == is_feature
        ]
        shown_names = set(list(dict.fromkeys(marker_names + names))[:_MAX_PROFILE_COLUMNS])
        rows = [row for row in self.profile_table.list_rows() if row.profile.name in shown_names]
        return rows, len(names) - len(shown_names)

    def iter_data_notes(self) -> Iterator[str]:
        """Yield a sentence for each thing that was left out, inferred or changed."""
        dataset = self.frame.dataset
        if (row_mask := dataset.spec.row_mask) is not None:
            yield f"Excluded by hand: {format_count(int((~row_mask).sum()), 'row')}."
        if dataset.spec.edited_row_ids is not None:
            yield "Rows were added or removed by painting."
        yield from dataset.features.notes
        used_names = {*dataset.features.column_names, *dataset.features.unembedded.names}
        if names := [name for name in dataset.table.column_names if name not in used_names]:
            yield f"All unused columns: {format_list(names, _MAX_PROFILE_COLUMNS)}."

    def iter_caveats(self) -> Iterator[str]:
        frame = self.frame
        assert frame.step is not None
        if not self.has_structure and len(frame.cluster_sizes) > 1:
            yield "These clusters are segments of one cloud, and not separate groups."
        if self.mean_silhouette < _WEAK_SILHOUETTE:
            yield (
                f"The mean silhouette width is below {_WEAK_SILHOUETTE}: the clusters overlap, or "
                "are not compact."
            )
        if numbers := (np.flatnonzero(self.stability < _DOUBTFUL_STABILITY) + 1).tolist():
            yield (
                f"Stability is below {_DOUBTFUL_STABILITY} for cluster {format_list(numbers, 12)}: "
                "other rows from the same source might not give it again."
            )
        if self.metrics.is_sampled:
            yield f"Silhouettes are of a sample of {len(self.metrics.silhouette_indices):,} rows."
        if list_corrections(frame.step):
            yield (
                "The clusters were corrected by hand. Stability compares them with uncorrected "
                "runs, and the p-values do not allow for the corrections."
            )
        yield from frame.step.get_warnings()
        yield "Features have no p-values, because clustering on them made them differ."
