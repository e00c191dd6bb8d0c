"""The text under the plots: a lesson page or, in a presentation, the step's explanation."""

import re

from PySide6.QtCore import QEvent, QObject, QRect, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from clusterviz.gui.common.formula import Formula
from clusterviz.gui.common.theme import Theme, create_scaled_font
from clusterviz.gui.common.widgets import (
    create_label,
    create_tool_button,
    set_widget_metadata,
    wrap_in_scroll_area,
)
from clusterviz.gui.controllers.controller import Controller

_FONT_SCALES = (1.3, 1.2, 1.1, 1.0, 0.9)  # The largest scale at which the text fits is used.
_LINE_COUNT = 3
_OPERATOR_PATTERN = re.compile(" ([=×−+]) ")  # The spaces are made non-breaking.


class Caption(QWidget):
    """A caption whose height is independent of its text, so that the plots are not resized."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        lessons = controller.lessons
        self._heading_label = set_widget_metadata(create_label(bold=True), "lesson_heading")
        self._heading_label.setWordWrap(False)
        self._text_label = set_widget_metadata(create_label(), "caption")
        self._text_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._scroll_area = wrap_in_scroll_area(self._text_label)
        self._formula = Formula(controller.executors.create_executor("follow"))
        self._back_button = create_tool_button(
            "◀ Back", "lesson_back", "One step or page back (Page Up)", flat=False
        )
        self._next_button = create_tool_button(
            "Next ▶", "lesson_next", "One step or page on (Page Down)", flat=False
        )
        end_button = create_tool_button(
            "End", "end_lesson", "End the lesson, and keep its data.", flat=False
        )
        self._header = QWidget()
        header_layout = QHBoxLayout(self._header)
        body_layout = QHBoxLayout()
        layout = QVBoxLayout(self)
        header_layout.setContentsMargins(0, 0, 0, 0)
        header_layout.addWidget(self._heading_label, 1)
        for button in (self._back_button, self._next_button, end_button):
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            header_layout.addWidget(button)
        body_layout.setSpacing(20)
        body_layout.addWidget(self._scroll_area, 1)
        body_layout.addWidget(self._formula)
        layout.setContentsMargins(12, 4, 12, 2)
        layout.setSpacing(2)
        layout.addWidget(self._header)
        layout.addLayout(body_layout, 1)
        self._back_button.clicked.connect(lambda: lessons.advance(-1))
        self._next_button.clicked.connect(lambda: lessons.advance(1))
        end_button.clicked.connect(lessons.close)
        self._scroll_area.installEventFilter(self)
        for signal in (
            lessons.changed,
            controller.display_mode.changed,
            controller.playback.frame_changed,
            controller.workspace.changed,
        ):
            signal.connect(self._update_content)
        self._update_content()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.FontChange):
            self._fit_text()
        return False

    def _update_content(self) -> None:
        lessons = self._controller.lessons
        frame = self._controller.playback.frame
        lesson = lessons.lesson
        page = lessons.page
        step_range = lessons.step_range
        text = f"{frame.explanation_summary} {frame.step.stop_reason if frame.step else ''}".strip()
        self._header.setVisible(page is not None)
        self._formula.setVisible(bool(page and page.formula))
        if lesson is not None and page is not None:
            page_count = len(lesson.pages)
            has_next_step = frame.step_index in step_range[:-1]
            self._heading_label.setText(
                f"{lessons.page_index + 1} of {page_count}  ·  {lesson.title}"
            )
            self._back_button.setEnabled(
                lessons.page_index > 0 or frame.step_index in step_range[1:]
            )
            self._next_button.setEnabled(lessons.page_index + 1 < page_count or has_next_step)
            self._formula.show_latex(page.formula)
            if lessons.is_page_text_current:
                text = page.text
        self._text_label.setText(_OPERATOR_PATTERN.sub("\u00a0\\1\u00a0", text))
        self._fit_text()

    def _fit_text(self) -> None:
        """Apply the largest of `_FONT_SCALES` at which the text fits, or else the smallest."""
        zoom = Theme.from_widget(self).zoom
        self._scroll_area.setFixedHeight(
            _LINE_COUNT * QFontMetrics(create_scaled_font(zoom * _FONT_SCALES[0])).lineSpacing() + 2
        )
        self._formula.setMaximumSize(self.width() * 2 // 5, self._scroll_area.height())
        available_rect = QRect(0, 0, self._scroll_area.width(), 0)
        for font_scale in _FONT_SCALES:
            font = create_scaled_font(zoom * font_scale)
            text_rect = QFontMetrics(font).boundingRect(
                available_rect, Qt.TextFlag.TextWordWrap, self._text_label.text()
            )
            if text_rect.height() <= self._scroll_area.height():
                break
        self._text_label.setFont(font)
