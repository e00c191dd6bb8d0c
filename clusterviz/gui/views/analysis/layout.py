"""Layout and widget helpers for the analysis views."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
    QVBoxLayout,
    QWidget,
)

from clusterviz.core.formatting import elide_distinctly
from clusterviz.gui.common.widgets import create_label, set_widget_metadata


def create_heading(name: str) -> QLabel:
    """Create a header label with selectable text and the object name `name`."""
    label = set_widget_metadata(create_label(), name)
    label.setContentsMargins(8, 4, 8, 4)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return label


def arrange_widgets(view: QWidget, header_widgets: Sequence[QWidget], body: QWidget) -> None:
    """Lay out `view` as a row of `header_widgets`, of which the first stretches, above `body`."""
    layout = QVBoxLayout(view)
    header_layout = QHBoxLayout()
    layout.setContentsMargins(0, 2, 0, 0)
    layout.setSpacing(2)
    for widget in header_widgets:
        header_layout.addWidget(widget, 1 if widget is header_widgets[0] else 0)
    layout.addLayout(header_layout)
    layout.addWidget(body, 1)


class AdaptiveBox(QWidget):
    """A row of widgets, or a column if its width to height is below `min_aspect_ratio`.

    Each of `children` is paired with its stretch factor.
    """

    def __init__(self, children: Sequence[tuple[QWidget, int]], min_aspect_ratio: float) -> None:
        super().__init__()
        self._min_aspect_ratio = min_aspect_ratio
        self._layout = QBoxLayout(QBoxLayout.Direction.LeftToRight, self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(2)
        self._layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for widget, stretch_factor in children:
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
            self._layout.addWidget(widget, stretch_factor)

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_wide = self.width() >= self._min_aspect_ratio * self.height()
        directions = QBoxLayout.Direction
        self._layout.setDirection(directions.LeftToRight if is_wide else directions.TopToBottom)


def create_table(name: str) -> QTableWidget:
    """Create a read-only table without selection, with the object name `name`."""
    table = set_widget_metadata(QTableWidget(), name, name.replace("_", " "))
    table.setFrameShape(QFrame.Shape.NoFrame)
    table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
    table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
    table.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
    table.setTabKeyNavigation(False)
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 8)
    return table


def fill_table(
    table: QTableWidget,
    column_labels: Sequence[str],
    row_labels: Sequence[str],
    cells: Sequence[Sequence[str]],
) -> None:
    """Replace the headers and contents of `table`. `cells` holds one sequence of texts per row."""
    table.clear()
    table.setColumnCount(len(column_labels))
    table.setRowCount(len(row_labels))
    table.setHorizontalHeaderLabels(elide_distinctly(column_labels, 24))
    table.setVerticalHeaderLabels(elide_distinctly(row_labels, 16))
    for row_index, row_texts in enumerate(cells):
        for column_index, text in enumerate(row_texts):
            item = QTableWidgetItem(text)
            item.setTextAlignment(Qt.AlignmentFlag.AlignCenter)
            table.setItem(row_index, column_index, item)
    table.resizeColumnsToContents()
