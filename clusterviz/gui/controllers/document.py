"""Saving the workspace, and keeping unsaved work from being lost."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from platformdirs import user_state_path
from PySide6.QtCore import QObject, QTimer, Signal

from clusterviz.core.errors import InputError
from clusterviz.data.readers.format_detection import FileSignature, get_file_signature
from clusterviz.gui.common.settings import add_recent_file
from clusterviz.gui.common.state_files import StateFile, acquire_orphan
from clusterviz.gui.common.task_executor import ExecutorManager, SerialExecutor
from clusterviz.gui.controllers.notifications import Notification, NotificationModel
from clusterviz.gui.controllers.workspace import WorkspaceController
from clusterviz.persistence.atomic_write import check_not_input
from clusterviz.persistence.workspace_file import WORKSPACE_SUFFIX, save_workspace
from clusterviz.workspace.snapshot import Snapshot

_EDIT_AUTOSAVE_DELAY_MS = 1500
_PROGRESS_AUTOSAVE_DELAY_MS = 15_000


def get_recovery_directory() -> Path:
    return user_state_path("clusterviz") / "recovery"


class Document(QObject):
    """Modified work is copied to the recovery directory until it is saved or discarded."""

    changed = Signal()
    discard_confirmation_requested = Signal(object)  # a callback that would lose unsaved work
    save_conflict_detected = Signal(object)  # the `on_success` of a save whose file has changed

    def __init__(
        self,
        workspace: WorkspaceController,
        executors: ExecutorManager,
        notifications: NotificationModel,
    ) -> None:
        super().__init__(executors)
        self.path: Path | None = None
        self._workspace = workspace
        self._notifications = notifications
        self._save_executor = executors.create_executor("queue", shows_progress=True)
        self._autosave_executor = executors.create_executor("queue")
        # As saved or as opened. None if the work exists nowhere else, as pasted data does not.
        self._baseline: Snapshot | None = Snapshot.from_workspace(workspace.state)
        self._autosaved_snapshot: Snapshot | None = None  # what the recovery copy holds
        self._save_failure: Notification | None = None  # a successful save clears it
        self._file_stamps: dict[Path, FileSignature | None] = {}  # as last read or written
        self._recovery_file = StateFile.create(get_recovery_directory(), "", WORKSPACE_SUFFIX)
        self._autosave_timer = QTimer(self, singleShot=True)
        self._autosave_timer.timeout.connect(self._on_autosave_timeout)
        workspace.changed.connect(self._update_modified_state)

    @property
    def is_modified(self) -> bool:
        """Whether the workspace differs from its file or, without one, has work to lose."""
        if not len(self._workspace.state.dataset.table):
            return False
        if self._baseline is None:
            return True
        current = Snapshot.from_workspace(self._workspace.state)
        if self.path is None:
            return not current.has_same_manual_edits(self._baseline)
        return not current.has_same_state(self._baseline)

    def get_table_path(self) -> Path | None:
        """Return the workspace file, if it holds the cells that the table has now."""
        if self.path is None or self._baseline is None:
            return None
        is_current = get_file_signature(self.path) == self._file_stamps.get(self.path)
        return (
            self.path
            if is_current
            and Snapshot.from_workspace(self._workspace.state).has_same_cells(self._baseline)
            else None
        )

    def _update_modified_state(self) -> None:
        if not self.is_modified:
            self._autosave_timer.stop()
            if self._autosaved_snapshot is not None:
                self._autosaved_snapshot = None
                self._autosave_executor.submit(self._recovery_file.delete)
        elif not self._is_autosave_current():
            self._schedule_autosave(_EDIT_AUTOSAVE_DELAY_MS)
        self.changed.emit()

    def schedule_progress_autosave(self) -> None:
        """Update the recovery copy after a change, such as a step, that is not a modification."""
        if self._autosaved_snapshot is not None:
            self._schedule_autosave(_PROGRESS_AUTOSAVE_DELAY_MS)

    def confirm_discard(self, on_confirm: Callable[[], object]) -> None:
        if self.is_modified:
            self.discard_confirmation_requested.emit(on_confirm)
        else:
            on_confirm()

    def reset_baseline(self, path: Path | None = None, *, is_unsaved: bool = False) -> None:
        """Make the current state the unmodified state of a new document, read from `path`."""
        is_recovered = path is not None and path.parent == get_recovery_directory()
        self.path = None if is_recovered else path
        self._baseline = (
            None if is_unsaved or is_recovered else Snapshot.from_workspace(self._workspace.state)
        )
        if path is not None:
            self._file_stamps[path] = self._workspace.state.dataset.spec.file_stamp
            if is_recovered:
                self._autosaved_snapshot = Snapshot.from_workspace(self._workspace.state)
                self._autosave_executor.submit(partial(self._acquire_recovery_file, path))
        self._update_modified_state()

    def save(
        self,
        path: Path,
        on_success: Callable[[], object] = lambda: None,
        *,
        overwrite: bool = False,
    ) -> None:
        """Save to `path`. Without `overwrite`, the open file is kept if it has changed on disk."""
        workspace = self._workspace.state
        checks_disk = path == self.path and not overwrite
        input_path = workspace.dataset.spec.input_path

        def write() -> bool:
            if input_path is not None and input_path.suffix.lower() != WORKSPACE_SUFFIX:
                check_not_input(path, [input_path])
            if checks_disk and get_file_signature(path) not in (None, self._file_stamps.get(path)):
                return False
            save_workspace(workspace, path)
            self._file_stamps[path] = get_file_signature(path)
            return True

        def finish(is_written: bool) -> None:
            if not is_written:
                self.save_conflict_detected.emit(on_success)
                return
            if self._notifications.current is self._save_failure:
                self._notifications.clear()
            self.add_recent_file(path)
            is_same_document = self._baseline is baseline or self.path == path
            if is_same_document:
                self.path = path
                self._baseline = Snapshot.from_workspace(workspace)
            self._update_modified_state()
            on_success()

        def report_failure(error: InputError) -> None:
            self._notifications.report_error(error)
            self._save_failure = self._notifications.current

        baseline = self._baseline
        if self.is_modified and not self._is_autosave_current():  # in case the save never ends
            self._write_autosave(self._save_executor)
        self._save_executor.submit(write, finish, report_failure)

    def add_recent_file(self, path: Path) -> None:
        """Record `path` on a worker thread, since writing the settings waits for the disk."""
        self._autosave_executor.submit(partial(add_recent_file, path))

    def offer_recovery(self, open_file: Callable[[Path], None]) -> None:
        """Offer the newest recovery copy that no window owns. The next launch offers another."""
        if (orphan := acquire_orphan(get_recovery_directory(), f"*{WORKSPACE_SUFFIX}")) is not None:
            orphan.release()
            recovery_actions: dict[str, Callable[[], object]] = {
                "Recover it": partial(open_file, orphan.path),
                "Discard it": orphan.delete,
            }
            self._notifications.report_error(
                InputError("Unsaved work was left when clusterviz last ended."), recovery_actions
            )

    def close(self) -> None:
        """Queue the last tasks, which the executors complete as they close."""
        if self._autosave_timer.isActive():
            self._write_autosave(self._autosave_executor)
        self._autosave_executor.submit(self._recovery_file.release)

    def _is_autosave_current(self) -> bool:
        return self._autosaved_snapshot is not None and Snapshot.from_workspace(
            self._workspace.state
        ).has_same_state(self._autosaved_snapshot)

    def _schedule_autosave(self, delay_ms: int) -> None:
        """Start the timer, but never postpone it, or continuous work would never be saved."""
        if not self._autosave_timer.isActive() or self._autosave_timer.remainingTime() > delay_ms:
            self._autosave_timer.start(delay_ms)

    def _on_autosave_timeout(self) -> None:
        if self._autosave_executor.is_idle:
            self._write_autosave(self._autosave_executor)
        else:
            self._autosave_timer.start(_EDIT_AUTOSAVE_DELAY_MS)

    def _write_autosave(self, executor: SerialExecutor) -> None:
        def write() -> None:
            self._recovery_file.acquire()
            save_workspace(workspace, self._recovery_file.path, is_private=True)

        def report_failure(error: InputError) -> None:
            self._notifications.report_error(InputError(f"No recovery copy could be kept. {error}"))

        self._autosave_timer.stop()
        workspace = self._workspace.state
        self._autosaved_snapshot = Snapshot.from_workspace(workspace)
        executor.submit(write, on_error=report_failure)

    def _acquire_recovery_file(self, path: Path) -> None:
        self._recovery_file.acquire()
        with suppress(OSError):
            path.replace(self._recovery_file.path)
