"""The controllers of one window, and the connections between them."""

from pathlib import Path

from PySide6.QtCore import QObject, Signal

from clusterviz.gui.common.task_executor import ExecutorManager
from clusterviz.gui.controllers.assignment import AssignmentController
from clusterviz.gui.controllers.corrections import CorrectionController
from clusterviz.gui.controllers.data import DatasetController
from clusterviz.gui.controllers.display_mode import DisplayMode
from clusterviz.gui.controllers.document import Document
from clusterviz.gui.controllers.lessons import LessonController
from clusterviz.gui.controllers.loading import TableLoader
from clusterviz.gui.controllers.naming import ClusterNameController
from clusterviz.gui.controllers.notifications import NotificationModel
from clusterviz.gui.controllers.playback import PlaybackController
from clusterviz.gui.controllers.point_editing import PointEditController
from clusterviz.gui.controllers.quiz import QuizController
from clusterviz.gui.controllers.recovery import RecoveryController
from clusterviz.gui.controllers.workspace import WorkspaceController
from clusterviz.workspace.state import WorkspaceState


class Controller(QObject):
    """The handle that panels and menus get. Views get a `ViewContext` instead."""

    close_started = Signal()  # the last chance to queue the writing of a file

    def __init__(self, state: WorkspaceState, parent: QObject) -> None:
        super().__init__(parent)
        self.executors = executors = ExecutorManager(self)
        self.notifications = notifications = NotificationModel(self)
        self.workspace = workspace = WorkspaceController(state, executors, notifications)
        self.display_mode = DisplayMode(self)
        self.document = Document(workspace, executors, notifications)
        self.loader = TableLoader(workspace, notifications, self.document)
        self.data = DatasetController(workspace, notifications)
        self.playback = PlaybackController(workspace, executors)
        self.point_editing = PointEditController(
            workspace, executors, notifications, self.data, self.loader
        )
        self.corrections = CorrectionController(workspace, self.playback)
        self.new_rows = AssignmentController(workspace, self.playback, executors)
        self.naming = ClusterNameController(workspace, executors)
        self.recovery = RecoveryController(workspace, notifications, self.data, self.loader)
        self.quiz = QuizController(workspace, executors, self.playback)
        self.lessons = LessonController(
            workspace, executors, self.document, self.playback, self.quiz, self.display_mode
        )
        self.loader.lesson_requested.connect(self.open_lesson)
        self.loader.workspace_opening.connect(self.lessons.close)
        self.lessons.page_shown.connect(notifications.clear)
        self.lessons.page_shown.connect(self.display_mode.restore_panes)
        self.playback.frame_changed.connect(self.document.schedule_progress_autosave)
        executors.task_failed.connect(notifications.report_error)

    @property
    def state(self) -> WorkspaceState:
        return self.workspace.state

    def open_lesson(self, path: Path) -> None:
        self.notifications.clear()
        self.lessons.open_file(path)

    def start_run(self) -> None:
        self.playback.set_playing(False)
        self.workspace.start_run()

    def cancel_tasks(self) -> None:
        self.workspace.cancel_update()
        self.executors.cancel()

    def close(self) -> None:
        self.playback.set_playing(False)
        if not self.executors.is_closed:
            self.close_started.emit()
            self.workspace.cancel_update()
            self.document.close()
            self.executors.close()
