"""Corrections to the clusters on show, and keeping them as a column."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from clusterviz.data.table import Table
from clusterviz.gui.controllers.playback import PlaybackController
from clusterviz.gui.controllers.workspace import WorkspaceController
from clusterviz.workspace.edits import Intervene, ReplaceTable
from clusterviz.workspace.run import ClusterEdit
from clusterviz.workspace.stored_run import StoredRun


class CorrectionController:
    def __init__(self, workspace: WorkspaceController, playback: PlaybackController) -> None:
        self._workspace = workspace
        self._playback = playback

    @property
    def can_edit(self) -> bool:
        """Whether the frame on show is a result of the current run, which has its model."""
        frame = self._playback.frame
        state = self._workspace.state
        is_current = frame.run is state.run and state.activity == "idle"
        return is_current and frame.is_result and not isinstance(frame.run, StoredRun)

    def merge_clusters(self, clusters: Sequence[int]) -> None:
        self._apply_edit(ClusterEdit(self._playback.frame.step_index, "merge", tuple(clusters)))

    def split_cluster(self, cluster: int) -> None:
        self._apply_edit(ClusterEdit(self._playback.frame.step_index, "split", (cluster,)))

    def move_selection(self, cluster: int) -> None:
        frame = self._playback.frame
        if (selection_mask := self._workspace.state.selection_mask) is not None and self.can_edit:
            rows = np.flatnonzero(
                frame.dataset.features.scatter_to_table_rows(selection_mask, False)
            )
            self._apply_edit(
                ClusterEdit(frame.step_index, "move", (cluster,), tuple(rows.tolist()))
            )

    def keep_as_column(self) -> None:
        """Append the clusters on show to the table, as a column that is not a feature."""
        from clusterviz.persistence.result_tables import append_cluster_column

        frame = self._playback.frame

        def replace_table(table: Table) -> None:
            if self._workspace.state.dataset is frame.dataset:
                self._workspace.dispatch(ReplaceTable(table))

        if frame.run is not None and frame.is_result:
            name = f"{frame.run.algorithm.title} cluster"
            self._workspace.load(partial(append_cluster_column, frame, name), replace_table)

    def _apply_edit(self, edit: ClusterEdit) -> None:
        if self.can_edit:
            self._playback.set_playing(False)
            self._workspace.dispatch(Intervene(edit))
            self._workspace.store.clear_selection()
