"""The Explain pane."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QVBoxLayout

from clusterviz.algorithms.base import PseudocodeLine
from clusterviz.gui.common.widgets import create_label, set_label_text, set_widget_metadata
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState

_Role = QPalette.ColorRole


class _PseudocodeRow(QFrame):
    """One numbered line of pseudocode, which can be highlighted."""

    def __init__(self, line_number: int, line: PseudocodeLine) -> None:
        super().__init__()
        set_widget_metadata(self, "pseudocode_line", line.text)
        self.line = line
        self._labels = (
            QLabel(str(line_number), alignment=Qt.AlignmentFlag.AlignTop),
            create_label(line.text),
        )
        layout = QHBoxLayout(self)
        layout.setContentsMargins(6, 3, 4, 3)
        layout.addWidget(self._labels[0])
        layout.addWidget(self._labels[1], 1)
        self.setBackgroundRole(_Role.Highlight)

    def set_highlighted(self, is_highlighted: bool) -> None:
        self.setAutoFillBackground(is_highlighted)
        self._labels[0].setForegroundRole(
            _Role.HighlightedText if is_highlighted else _Role.PlaceholderText
        )
        self._labels[1].setForegroundRole(
            _Role.HighlightedText if is_highlighted else _Role.WindowText
        )
        self.update()


class ExplanationPanel(View):
    """Shows the pseudocode with the current line highlighted, and explains the current step."""

    manual_topic = "algorithms.md"

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "explain")
        self._pseudocode_rows: list[_PseudocodeRow] = []

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        return *super().select_inputs(state), state.view_settings.tool

    def build_widgets(self) -> None:
        self._pseudocode_layout = QVBoxLayout()
        self._pseudocode_layout.setSpacing(0)
        self._explanation_label = create_label()
        self._stop_reason_label = create_label(bold=True)
        self._explanation_label.setObjectName("explanation")
        self._stop_reason_label.setObjectName("ending")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 6, 4, 6)
        layout.setSpacing(8)
        layout.addLayout(self._pseudocode_layout)
        for label in (self._explanation_label, self._stop_reason_label):
            label.setContentsMargins(6, 0, 4, 0)
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            layout.addWidget(label)
        layout.addStretch()

    def draw_frame(self, frame: Frame) -> None:
        lines = self.state.algorithm.get_pseudocode()
        if lines != [row.line for row in self._pseudocode_rows]:
            for row in self._pseudocode_rows:
                self._pseudocode_layout.removeWidget(row)
                row.setParent(None)
                row.deleteLater()
            self._pseudocode_rows = [
                _PseudocodeRow(line_number, line) for line_number, line in enumerate(lines, 1)
            ]
            for row in self._pseudocode_rows:
                self._pseudocode_layout.addWidget(row)
        for row in self._pseudocode_rows:
            row.set_highlighted(
                frame.step is not None and frame.step.phase in row.line.phases.split()
            )
        step = frame.step
        # The full explanation lists the next-best merges, which would reveal the quiz answer.
        self._explanation_label.setText(
            frame.explanation_summary
            if self.state.view_settings.tool == "predict"
            else frame.explanation
        )
        set_label_text(
            self._stop_reason_label,
            "" if step is None else " ".join([step.stop_reason, *step.notes]).strip(),
        )
