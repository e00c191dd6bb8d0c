"""The new rows of the workspace, kept assigned to the clusters on show."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from clusterviz.gui.common.task_executor import ExecutorManager
from clusterviz.gui.controllers.playback import PlaybackController
from clusterviz.gui.controllers.workspace import WorkspaceController
from clusterviz.workspace.assignment import Assignment, read_new_rows


class AssignmentController(QObject):
    changed = Signal()

    def __init__(
        self,
        workspace: WorkspaceController,
        playback: PlaybackController,
        executors: ExecutorManager,
    ) -> None:
        super().__init__(executors)
        self.assignment: Assignment | None = None
        self.error_message = ""  # why the new rows have no assignment
        self.path: Path | None = None
        self._workspace = workspace
        self._playback = playback
        self._executor = executors.create_executor("replace", shows_progress=True)
        self._key: object = None
        playback.frame_changed.connect(self._update_assignment)
        workspace.changed.connect(self._update_assignment)

    def open_file(self, path: Path) -> None:
        """Read the rows at `path`. A table that cannot be assigned is reported, and not adopted."""
        frame = self._playback.frame

        def assign_file() -> Assignment:
            return Assignment.from_table(frame, read_new_rows(path, frame.dataset))

        def show_assignment(assignment: Assignment) -> None:
            self.path = path
            self.assignment = assignment
            self._key = frame, assignment.table
            self._workspace.store.set_new_table(assignment.table)
            self._workspace.store.update_view_settings(view="new_rows")

        self._workspace.load(assign_file, show_assignment)

    def _update_assignment(self) -> None:
        frame = self._playback.frame
        table = self._workspace.state.new_table
        if (frame, table) == self._key:
            return
        self._key = frame, table
        self._executor.cancel()
        if table is not None and frame.is_result:
            self._executor.submit(
                partial(Assignment.from_table, frame, table),
                self._set_outcome,
                lambda error: self._set_outcome(None, str(error)),
            )
        if self.assignment is not None or self.error_message:
            self._set_outcome(None)

    def _set_outcome(self, assignment: Assignment | None, error_message: str = "") -> None:
        self.assignment = assignment
        self.error_message = error_message
        self.changed.emit()
