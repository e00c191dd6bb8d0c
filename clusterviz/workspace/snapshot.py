"""Comparing a workspace with an earlier state, to tell whether there is anything to save."""

from dataclasses import dataclass

import numpy as np

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.data.table import Table
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.run import ClusterEdit, Intervention
from clusterviz.workspace.state import WorkspaceState


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The user's choices in one state. The results follow from them, and are not compared."""

    spec: DatasetSpec
    algorithm: AnyAlgorithm
    interventions: tuple[Intervention, ...]
    name_fingerprints: frozenset[object]  # of clusters and of pinned runs

    @classmethod
    def from_workspace(cls, workspace: WorkspaceState) -> Snapshot:
        return cls(
            workspace.dataset.spec,
            workspace.algorithm,
            () if workspace.run is None else workspace.run.interventions,
            frozenset(name.fingerprint for name in workspace.cluster_names)
            | {(run.name, run.title) for run in workspace.run_summaries if run.name},
        )

    def has_same_cells(self, other: Snapshot) -> bool:
        if self.spec.added_column_names != other.spec.added_column_names:
            return False
        if (
            self.spec.generator is not None
            and not self.spec.type_conversions
            and not other.spec.type_conversions
        ):
            return self.spec.generator == other.spec.generator
        return _has_same_arrays(self.spec.table, other.spec.table)

    def has_same_manual_edits(self, other: Snapshot) -> bool:
        """Compare names, painting, corrections and, unless the table is an example, the columns."""
        if (
            self.name_fingerprints != other.name_fingerprints
            or self.spec.edited_row_ids is not other.spec.edited_row_ids
            or self.spec.added_column_names != other.spec.added_column_names
            or any(
                isinstance(edit, ClusterEdit)
                for edit in {*self.interventions} ^ {*other.interventions}
            )
        ):
            return False
        is_example = self.spec.generator is not None or bool(self.spec.table.credit)
        return is_example or self._has_same_data(other)

    def has_same_state(self, other: Snapshot) -> bool:
        return (
            (self.name_fingerprints, self.algorithm, self.interventions)
            == (other.name_fingerprints, other.algorithm, other.interventions)
            and self.spec.preprocessing == other.spec.preprocessing
            and self._has_same_data(other)
        )

    def _has_same_data(self, other: Snapshot) -> bool:
        first, second = self.spec, other.spec
        if first is second:
            return True
        return (
            self.has_same_cells(other)
            and [c.role for c in first.table.columns] == [c.role for c in second.table.columns]
            and set(first.log_columns) == set(second.log_columns)
            and np.array_equal(np.asarray(first.row_mask), np.asarray(second.row_mask))
        )


def _has_same_arrays(table: Table, other: Table) -> bool:
    """Compare by identity, which suffices because an unchanged column keeps its arrays."""
    return len(table.columns) == len(other.columns) and all(
        first.numbers is second.numbers and first.text is second.text and first.kind == second.kind
        for first, second in zip(table.columns, other.columns, strict=True)
    )
