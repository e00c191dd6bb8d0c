"""The advice on preparing the table, with a button that applies each item or undoes it."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtGui import QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QGridLayout, QLabel, QPushButton, QWidget

from clusterviz.data.preprocessing.advice import Advice
from clusterviz.data.preprocessing.options import PreprocessingOptions
from clusterviz.gui.common.theme import Theme, blend_colors
from clusterviz.gui.common.widgets import create_label, set_widget_metadata
from clusterviz.gui.views.context import DataCommands


class AdviceList(QWidget):
    """An applied item keeps its row, so that no other button moves under the pointer."""

    def __init__(self, data: DataCommands) -> None:
        super().__init__()
        set_widget_metadata(self, "advice", "Advice")
        self._data = data
        self._advice_by_label: dict[str, Advice] = {}  # by the label of its action, in row order
        # By the label of each item that was applied here, the options just before that.
        self._earlier_options: dict[str, PreprocessingOptions] = {}
        self._open_labels: set[str] = set()  # of the advice that holds for the current data
        self._rows: list[tuple[QLabel, QPushButton]] = []
        self._layout = QGridLayout(self)
        self._layout.setContentsMargins(10, 5, 6, 5)
        self._layout.setVerticalSpacing(7)
        self._layout.setColumnStretch(0, 1)
        self._layout.setColumnMinimumWidth(1, self.fontMetrics().averageCharWidth() * 21)
        self.hide()

    def clear(self) -> None:
        self._earlier_options = {}
        self.show_advice([])

    def show_advice(self, advice: Sequence[Advice]) -> None:
        """Show `advice`, together with the items that were applied here."""
        current = {item.action.label: item for item in advice}
        self._open_labels = set(current)
        self._advice_by_label = {
            label: item
            for label, item in (self._advice_by_label | current).items()
            if label in current
            or (label in self._earlier_options and self._data.spec.has_changes(item.action.changes))
        }
        while len(self._rows) < len(self._advice_by_label):
            self._add_row()
        items = list(self._advice_by_label.values())
        for index, (label, button) in enumerate(self._rows):
            label.setVisible(index < len(items))
            button.setVisible(index < len(items))
            if index < len(items):
                action_label = items[index].action.label
                is_open = action_label in self._open_labels
                roles = QPalette.ColorRole
                label.setText(items[index].text)
                label.setForegroundRole(roles.WindowText if is_open else roles.PlaceholderText)
                button.setText(action_label if is_open else "✓ Applied. Undo")
        self.setVisible(bool(items))

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = Theme.from_widget(self)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), blend_colors(theme.background, theme.accent, 0.1))

    def _add_row(self) -> None:
        row = len(self._rows)
        label = create_label()
        button = set_widget_metadata(QPushButton(), "apply_advice")
        button.clicked.connect(partial(self._toggle_advice, row))
        self._layout.addWidget(label, row, 0)
        self._layout.addWidget(button, row, 1)
        self._rows.append((label, button))

    def _toggle_advice(self, row: int, *_: object) -> None:
        action = list(self._advice_by_label.values())[row].action
        if action.label in self._open_labels:
            self._earlier_options[action.label] = self._data.spec.preprocessing
            self._data.apply_changes(action.changes)
        else:
            self._data.revert_changes(action.changes, self._earlier_options[action.label])
