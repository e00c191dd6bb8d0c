"""The open lesson, and movement between its pages."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import msgspec
from PySide6.QtCore import QObject, Signal

from clusterviz.gui.common.task_executor import ExecutorManager
from clusterviz.gui.controllers.display_mode import DisplayMode
from clusterviz.gui.controllers.document import Document
from clusterviz.gui.controllers.playback import PlaybackController
from clusterviz.gui.controllers.quiz import QuizController
from clusterviz.gui.controllers.workspace import WorkspaceController
from clusterviz.teaching.lesson_files import load_lesson
from clusterviz.teaching.lessons import Lesson, Page, resolve_step_index
from clusterviz.workspace.edits import LoadState
from clusterviz.workspace.run import Run
from clusterviz.workspace.state import WorkspaceState


@dataclass(frozen=True)
class _PageRequest:
    lesson: Lesson
    page_index: int
    is_backward: bool = False  # if so, the page opens at the end of its step range

    @property
    def page(self) -> Page:
        return self.lesson.pages[self.page_index]


class LessonController(QObject):
    """A lesson ends when another table is opened."""

    page_shown = Signal()
    changed = Signal()  # a page was shown, or the lesson ended

    def __init__(
        self,
        workspace: WorkspaceController,
        executors: ExecutorManager,
        document: Document,
        playback: PlaybackController,
        quiz: QuizController,
        display_mode: DisplayMode,
    ) -> None:
        super().__init__(executors)
        self.lesson: Lesson | None = None
        self.page_index = 0
        self.path: Path | None = None  # of the last lesson that was opened
        self._workspace = workspace
        self._document = document
        self._playback = playback
        self._quiz = quiz
        self._display_mode = display_mode
        self._executor = executors.create_executor("replace", shows_progress=True)
        self._pending_request: _PageRequest | None = None  # lets quick presses each turn a page
        self._loaded_setup: tuple[Lesson, str | None] | None = None
        self._loaded_run: Run | None = None
        self._table_id: object = None
        workspace.dataset_changed.connect(self._on_dataset_changed)

    @property
    def page(self) -> Page | None:
        return None if self.lesson is None else self.lesson.pages[self.page_index]

    @property
    def step_range(self) -> range:
        """The steps that the page goes through, while its own run is shown."""
        page = self.page
        run = self._get_lesson_run()
        if page is None or run is None or page.step is None or page.until is None:
            return range(0)
        return range(resolve_step_index(run, page.step), resolve_step_index(run, page.until) + 1)

    @property
    def is_page_text_current(self) -> bool:
        """Whether the window still shows what the page describes."""
        page = self.page
        state = self._workspace.state
        if page is None:
            return False
        if page.setup is None or state.run is None or page.view_settings.tool == "paint":
            return True
        run = self._get_lesson_run()
        if run is None or page.step is None:
            return False
        return state.step_index == resolve_step_index(run, page.step)

    def open_file(self, path: Path) -> None:
        self._pending_request = None
        self.path = path
        self._executor.submit(
            partial(load_lesson, path), lambda lesson: self._open_page(_PageRequest(lesson, 0))
        )

    def close(self) -> None:
        """End the lesson, and reset the display options that its pages set."""
        self._executor.cancel()
        if self.lesson is None:
            return
        self.lesson = self._loaded_setup = self._loaded_run = self._pending_request = None
        self._workspace.store.update_view_settings(
            view="", equal_axes=True, spokes=False, arrows=False, tool=""
        )
        self.changed.emit()

    def advance(self, offset: int) -> None:
        """Handle a clicker: go one step within the page's step range, or else one page."""
        step_index = self._workspace.state.step_index
        if self.lesson is None:
            if self._display_mode.experiment is not None:
                return
            if offset > 0:
                self._playback.step_forward()
            else:
                self._playback.step_back()
            return
        is_within_range = step_index in self.step_range and step_index + offset in self.step_range
        should_step = is_within_range or (offset > 0 and self._should_step_forward())
        if should_step and self._executor.is_idle:
            self._playback.seek(step_index + offset)
            return
        current = _PageRequest(self.lesson, self.page_index)
        if self._executor.monitor is not None and self._pending_request is not None:
            current = self._pending_request
        page_index = current.page_index + offset
        if 0 <= page_index < len(current.lesson.pages):
            self._open_page(_PageRequest(current.lesson, page_index, is_backward=offset < 0))

    def _should_step_forward(self) -> bool:
        """Test whether the class has guessed the next step, or the teacher started another run."""
        state = self._workspace.state
        if self._display_mode.experiment is not None or state.run is None or state.is_at_last_step:
            return False
        return self._quiz.has_guess or self._get_lesson_run() is None

    def _get_lesson_run(self) -> Run | None:
        """Return the page's run, unless the user has since changed the data or the algorithm."""
        state = self._workspace.state
        is_unchanged = state.run is self._loaded_run and not state.is_run_stale
        return state.run if is_unchanged and not state.is_running else None

    def _open_page(self, request: _PageRequest) -> None:
        page = request.page
        is_loaded = self._loaded_setup == (request.lesson, page.setup)
        if page.setup is None or (is_loaded and page.step is not None and self._get_lesson_run()):
            self._executor.cancel()
            self._show_page(request, None)
            return

        def confirm_and_show(state: WorkspaceState) -> None:
            self._document.confirm_discard(partial(self._show_page, request, state))

        self._pending_request = request
        build_state = partial(request.lesson.build_workspace, page, self._workspace.state.run)
        self._executor.submit(build_state, confirm_and_show)

    def _show_page(self, request: _PageRequest, new_state: WorkspaceState | None) -> None:
        """Show the page on `new_state` or, if that is None, on the current data and run."""
        page = request.page
        store = self._workspace.store
        self._playback.set_playing(False)
        state = new_state or store.state
        step = page.until if request.is_backward and page.until is not None else page.step
        step_index = 0 if state.run is None or step is None else resolve_step_index(state.run, step)
        view_settings = store.state.view_settings
        if page.lab is None:  # a lab's page names one of its own plots
            view_settings = msgspec.structs.replace(
                page.view_settings, drag_tool=view_settings.drag_tool
            )
        self._table_id = state.dataset.spec.table_id
        if new_state is None:
            store.set_view_settings(view_settings)
            if page.setup is not None:
                store.seek(step_index)
        else:
            self._loaded_setup = request.lesson, page.setup
            self._loaded_run = state.run
            state = replace(state, step_index=step_index, view_settings=view_settings)
            self._workspace.dispatch(LoadState(state))
            self._document.reset_baseline()
        self.lesson = request.lesson
        self.page_index = request.page_index
        self._display_mode.show_lab(page.create_experiment())
        self.page_shown.emit()
        self.changed.emit()

    def _on_dataset_changed(self) -> None:
        if self._workspace.state.dataset.spec.table_id is not self._table_id:
            self.close()
            self._display_mode.show_lab(None)
