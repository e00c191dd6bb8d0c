"""The lesson editor. Each page holds notes and the window state captured for it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from platformdirs import user_state_path
from PySide6.QtCore import QSignalBlocker, QTimer
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QPlainTextEdit,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from clusterviz.core.errors import InputError
from clusterviz.gui.common.dialogs import confirm_discard, prompt_save_path
from clusterviz.gui.common.formula import Formula
from clusterviz.gui.common.state_files import StateFile, acquire_orphan
from clusterviz.gui.common.widgets import create_label, set_widget_metadata
from clusterviz.gui.controllers.controller import Controller
from clusterviz.persistence.atomic_write import check_not_input
from clusterviz.teaching.labs.registry import AnyExperiment
from clusterviz.teaching.lesson_draft import LessonDraft
from clusterviz.teaching.lesson_files import load_lesson, save_lesson
from clusterviz.teaching.lessons import (
    LESSON_SUFFIX,
    MAX_FORMULA_LENGTH,
    MAX_PAGES,
    MAX_TEXT_LENGTH,
    MAX_TITLE_LENGTH,
    Lesson,
)
from clusterviz.workspace.state import WorkspaceState
from clusterviz.workspace.view_settings import ViewSettings

_AUTOSAVE_DELAY_MS = 1500
_DEFAULT_STATUS_TEXT = (
    "Set the window up, then add a page. The file holds only the data that its pages use."
)
_DRAFT_PREFIX = "draft"


class LessonEditor(QDialog):
    """A dialog that edits a lesson draft and autosaves it to one file per window.

    A new editor resumes an orphaned draft file if there is one.
    """

    def __init__(
        self, controller: Controller, get_view_settings: Callable[[], ViewSettings], parent: QWidget
    ) -> None:
        super().__init__(parent)
        set_widget_metadata(self, "lesson_editor").setWindowTitle("Write a lesson")
        self._controller = controller
        self._get_view_settings = get_view_settings
        self._executor = controller.executors.create_executor("queue")
        self._draft = LessonDraft()
        self._is_saved = True
        self._needs_autosave = False
        self._autosave_timer = QTimer(self, singleShot=True, interval=_AUTOSAVE_DELAY_MS)
        self._autosave_timer.timeout.connect(self._autosave_draft)
        controller.close_started.connect(self._close_draft)
        self._build_widgets()
        state_directory = user_state_path("clusterviz")
        orphaned_file = acquire_orphan(state_directory, f"{_DRAFT_PREFIX}*{LESSON_SUFFIX}")
        self._draft_file = orphaned_file or StateFile.create(
            state_directory, f"{_DRAFT_PREFIX}-", LESSON_SUFFIX
        )
        if orphaned_file is None:
            self._start_draft()
        else:
            self.setEnabled(False)
            self._executor.submit(
                partial(load_lesson, orphaned_file.path),
                self._start_draft,
                lambda _: self._start_draft(),
            )

    def _build_widgets(self) -> None:
        self._title_edit = set_widget_metadata(
            QLineEdit(maxLength=MAX_TITLE_LENGTH), "lesson_title", "Title", "The lesson's title."
        )
        self._page_list = set_widget_metadata(
            QListWidget(), "pages", "Pages", "Choose a page to edit it."
        )
        self._notes_edit = set_widget_metadata(
            QPlainTextEdit(tabChangesFocus=True), "notes", "Notes", "Shown under the plots."
        )
        self._latex_edit = QLineEdit(
            maxLength=MAX_FORMULA_LENGTH, placeholderText=r"Optional, such as \sum x^2"
        )
        set_widget_metadata(
            self._latex_edit, "latex", "Formula", "In LaTeX. It is typeset beside the notes."
        )
        self._step_through_checkbox = set_widget_metadata(
            QCheckBox("Next first steps on through the run"),
            "walks",
            tooltip="Before the page turns.",
        )
        self._formula_preview = Formula(self._controller.executors.create_executor("follow"))
        self._formula_preview.setFixedHeight(3 * self.fontMetrics().height())
        self._status_label = set_widget_metadata(
            create_label(_DEFAULT_STATUS_TEXT), "editor_status"
        )
        sidebar_layout = QVBoxLayout()
        form_layout = QFormLayout()
        footer_layout = QHBoxLayout()
        sidebar_layout.addWidget(self._page_list)
        footer_layout.addWidget(self._status_label, 1)
        for layout, text, object_name, tooltip, on_click in (
            (
                sidebar_layout,
                "Add a page",
                "add_page",
                "After this one, with what is on show.",
                self._add_page,
            ),
            (
                sidebar_layout,
                "Retake",
                "retake_page",
                "Give this page what is on show now.",
                self._recapture_page,
            ),
            (sidebar_layout, "Remove", "remove_page", "Remove this page.", self._remove_page),
            (
                footer_layout,
                "Start over",
                "new_lesson",
                "From the open lesson, if there is one.",
                self._reset_draft,
            ),
            (
                footer_layout,
                "Save…",
                "save_lesson",
                "Save the lesson as one file.",
                self._save_lesson_as,
            ),
        ):
            button = set_widget_metadata(
                QPushButton(text, autoDefault=False), object_name, tooltip=tooltip
            )
            layout.addWidget(button)
            button.clicked.connect(on_click)
        for label, field in (
            ("Title", self._title_edit),
            ("Notes", self._notes_edit),
            ("Formula", self._latex_edit),
            ("", self._formula_preview),
            ("", self._step_through_checkbox),
        ):
            form_layout.addRow(label, field)
        body_layout = QHBoxLayout()
        main_layout = QVBoxLayout(self)
        body_layout.addLayout(sidebar_layout, 1)
        body_layout.addLayout(form_layout, 2)
        main_layout.addLayout(body_layout, 1)
        main_layout.addLayout(footer_layout)
        self.resize(720, 360)
        self._page_list.currentRowChanged.connect(self._show_page)
        for signal in (
            self._title_edit.textEdited,
            self._notes_edit.textChanged,
            self._latex_edit.textEdited,
            self._step_through_checkbox.clicked,
        ):
            signal.connect(self._on_page_edited)

    def _start_draft(self, lesson: Lesson | None = None) -> None:
        """Edit the recovered `lesson`, or else the open lesson, or else a new one-page lesson."""
        self._is_saved = lesson is None
        lesson = lesson or self._controller.lessons.lesson
        self._draft = LessonDraft() if lesson is None else LessonDraft.from_lesson(lesson)
        if lesson is None:
            table_name = self._controller.state.dataset.table.name
            self._draft.title = Path(table_name).stem[:MAX_TITLE_LENGTH]
            self._draft.insert_page(0, *self._get_displayed_state())
        self._title_edit.setText(self._draft.title)
        self.setEnabled(True)
        self._populate_page_list(0)

    def _get_displayed_state(self) -> tuple[WorkspaceState, AnyExperiment | None, ViewSettings]:
        return (
            self._controller.state,
            self._controller.display_mode.experiment,
            self._get_view_settings(),
        )

    def _populate_page_list(self, current_index: int) -> None:
        with QSignalBlocker(self._page_list):
            self._page_list.clear()
            self._page_list.addItems(
                [self._draft.format_page_summary(index) for index in range(len(self._draft.pages))]
            )
        self._page_list.setCurrentRow(min(current_index, self._page_list.count() - 1))

    def _show_page(self, index: int) -> None:
        page = self._draft.pages[index]
        with QSignalBlocker(self._notes_edit):
            self._notes_edit.setPlainText(page.text)
        self._latex_edit.setText(page.formula)
        self._step_through_checkbox.setChecked(page.until is not None)
        self._formula_preview.show_latex(page.formula)

    def _on_page_edited(self) -> None:
        index = self._page_list.currentRow()
        self._draft.title = self._title_edit.text()
        if len(self._notes_edit.toPlainText()) > MAX_TEXT_LENGTH:
            self._show_page(index)
            self._status_label.setText(
                f"That is too long: a page has room for {MAX_TEXT_LENGTH:,} characters."
            )
            return
        self._draft.update_page(
            index,
            self._notes_edit.toPlainText(),
            self._latex_edit.text(),
            has_step_range=self._step_through_checkbox.isChecked(),
        )
        self._page_list.item(index).setText(self._draft.format_page_summary(index))
        self._formula_preview.show_latex(self._latex_edit.text())
        self._mark_modified()

    def _add_page(self) -> None:
        if len(self._draft.pages) == MAX_PAGES:
            self._status_label.setText(f"A lesson has at most {MAX_PAGES} pages.")
            return
        index = self._page_list.currentRow() + 1
        self._draft.insert_page(index, *self._get_displayed_state())
        self._populate_page_list(index)
        self._mark_modified()
        self._notes_edit.setFocus()

    def _recapture_page(self) -> None:
        self._draft.capture_page(self._page_list.currentRow(), *self._get_displayed_state())
        self._mark_modified()

    def _remove_page(self) -> None:
        def delete_page() -> None:
            del self._draft.pages[index]
            self._populate_page_list(index)
            self._mark_modified()

        index = self._page_list.currentRow()
        if len(self._draft.pages) > 1:
            confirm_discard(self, f"Discard page {index + 1} and its notes?", delete_page)

    def _reset_draft(self) -> None:
        def restart_draft() -> None:
            self._delete_draft_file()
            self._start_draft()

        if self._is_saved:
            restart_draft()
        else:
            confirm_discard(self, "Discard this draft, which is not saved?", restart_draft)

    def _mark_modified(self) -> None:
        self._is_saved = False
        self._needs_autosave = True
        self._status_label.setText(_DEFAULT_STATUS_TEXT)
        self._autosave_timer.start()

    def _autosave_draft(self) -> None:
        if self._needs_autosave:
            self._needs_autosave = False
            self._executor.submit(
                partial(self._write_draft, self._draft.to_lesson()), on_error=self._show_error
            )

    def _write_draft(self, lesson: Lesson) -> None:
        self._draft_file.acquire()
        save_lesson(lesson, self._draft_file.path, is_private=True)

    def _close_draft(self) -> None:
        self._autosave_draft()
        self._executor.submit(self._draft_file.release)

    def _delete_draft_file(self) -> None:
        self._needs_autosave = False
        self._executor.submit(self._draft_file.delete)

    def _save_lesson_as(self) -> None:
        def save_to_path(path: Path) -> None:
            def on_saved(_: None) -> None:
                if (lesson.title, lesson.pages) == (self._draft.title, tuple(self._draft.pages)):
                    self._is_saved = True
                    self._delete_draft_file()
                self._status_label.setText(f"Saved as {path.name}.")

            def write_file() -> None:
                check_not_input(path, [input_path])
                save_lesson(lesson, path)

            lesson = self._draft.to_lesson()
            input_path = self._controller.state.dataset.spec.input_path
            self._executor.submit(write_file, on_saved, self._show_error)

        file_stem = "".join(
            character for character in self._draft.title if character not in r'\/:*?"<>|'
        )
        prompt_save_path(
            self,
            "Save the lesson",
            file_stem or "Lesson",
            {LESSON_SUFFIX[1:]: "Lesson"},
            save_to_path,
        )

    def _show_error(self, error: InputError) -> None:
        self._status_label.setText(str(error))
