"""The table of columns. It paints a histogram in each row, and tracks drags over them."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QEvent, QObject, QPoint, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QHelpEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView, QToolTip

from clusterviz.core.formatting import format_count
from clusterviz.data.table import Column
from clusterviz.gui.common.theme import Theme, blend_colors, with_alpha
from clusterviz.gui.common.widgets import ModelIndex, format_tooltip, set_widget_metadata
from clusterviz.gui.views.columns.model import CheckBoxDelegate, ColumnModel
from clusterviz.gui.views.context import DataCommands
from clusterviz.workspace.column_summary import ColumnSummary

type SummaryGetter = Callable[[str], ColumnSummary | None]

HISTOGRAM_SECTION = 2
_HEADERS = "Column", "Use", "Distribution", "Missing", "Range"
_WIDTH_SAMPLES = {"Use": "low variance", "Missing": "Missing", "Range": "1730 to 666,666"}
_MIN_WIDTH_CHARS = 75  # below which the Use column gives way to the names
_MIN_BAR_HEIGHT = 2  # pixels, so that a single outlier is visible


class _DetailModel(ColumnModel):
    def __init__(self, data: DataCommands, get_summary: SummaryGetter, parent: QObject) -> None:
        super().__init__(data, parent)
        self._get_summary = get_summary

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return len(_HEADERS)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        is_title = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return _HEADERS[section] if is_title else None

    def format_cell(self, column: Column, section: int) -> str:
        if _HEADERS[section] == "Use":
            return self._describe_use(column)
        if section == HISTOGRAM_SECTION or (summary := self._get_summary(column.name)) is None:
            return ""
        if _HEADERS[section] == "Range":
            return summary.range_text
        return f"{summary.missing_count:,}" if summary.missing_count else ""

    def _describe_use(self, column: Column) -> str:
        spec = self.commands.spec
        if not self.commands.dataset.uses_column(column):
            return "identifier" if column.role == "identifier" else column.role
        is_filtered = spec.preprocessing.column_count is not None
        if is_filtered and column.name not in self.commands.dataset.features.column_names:
            return "low variance"
        if column.kind != "number":
            return "categories"
        is_logged = column.name in spec.log_columns
        if column.name in spec.preprocessing.drop_outliers:
            return "log, trim" if is_logged else "trimmed"
        return "log" if is_logged else "number"


class ColumnTable(QTableView):
    """Lists columns with their summaries, which it requests from `get_summary` as it paints."""

    bins_selected = Signal(str, int, int)  # a column's name, and its first and last selected bin

    def __init__(self, data: DataCommands, get_summary: SummaryGetter) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        set_widget_metadata(self, "column_table", "Columns")
        self._get_summary = get_summary
        self._drag: tuple[int, int, int] | None = None  # a row, the pressed bin and the current bin
        self.column_model = _DetailModel(data, get_summary, self)
        self.setModel(self.column_model)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setItemDelegateForColumn(0, CheckBoxDelegate(self))
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 7)
        header = self.horizontalHeader()
        header.setHighlightSections(False)
        header.setSectionsClickable(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for title, sample_text in _WIDTH_SAMPLES.items():
            width = self.fontMetrics().horizontalAdvance(sample_text) + 10
            header.resizeSection(_HEADERS.index(title), width)

    def get_selected_columns(self) -> list[Column]:
        """Return the selected columns. Selection ranges avoid creating an index for each cell."""
        rows = {
            row
            for selection_range in self.selectionModel().selection().toList()
            for row in range(selection_range.top(), selection_range.bottom() + 1)
        }
        return [self.column_model.columns[row] for row in sorted(rows)]

    def get_histogram_rect(self, row: int) -> QRect:
        return self.visualRect(self.column_model.index(row, HISTOGRAM_SECTION)).adjusted(
            3, 2, -7, -2
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_narrow = self.width() < _MIN_WIDTH_CHARS * self.fontMetrics().averageCharWidth()
        self.setColumnHidden(_HEADERS.index("Use"), is_narrow)
        self.setColumnWidth(HISTOGRAM_SECTION, self.width() // 5)
        super().resizeEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        first_row, last_row = self.rowAt(event.rect().top()), self.rowAt(event.rect().bottom())
        if first_row >= 0:
            with QPainter(self.viewport()) as painter:
                for row in range(first_row, last_row + 1 or self.column_model.rowCount()):
                    self._paint_histogram(painter, row)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        position = event.position().toPoint()
        if event.button() == Qt.MouseButton.LeftButton and (hit := self._find_bin(position)):
            row, bin_index = hit
            self._drag = row, bin_index, bin_index
            self.viewport().update()
        else:
            super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._drag is None:
            super().mouseMoveEvent(event)
        else:
            row, pressed_bin, _ = self._drag
            self._drag = row, pressed_bin, self._get_bin_at(row, event.position().x())
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._drag is None:
            super().mouseReleaseEvent(event)
            return
        row, *bins = self._drag
        self._drag = None
        self.viewport().update()
        self.bins_selected.emit(self.column_model.columns[row].name, min(bins), max(bins))

    def reset(self) -> None:
        self._drag = None
        super().reset()

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (hit := self._find_bin(event.pos())):
            row, bin_index = hit
            summary = self._get_row_summary(row)
            assert summary is not None
            row_count_text = format_count(int(summary.bin_counts[bin_index]), "row")
            text = f"{summary.bin_labels[bin_index]}: {row_count_text}. Click or drag to select."
            QToolTip.showText(event.globalPos(), format_tooltip(text), self)
            return True
        return super().viewportEvent(event)

    def _get_row_summary(self, row: int) -> ColumnSummary | None:
        summary = self._get_summary(self.column_model.columns[row].name)
        return summary if summary is not None and summary.bin_labels else None

    def _find_bin(self, position: QPoint) -> tuple[int, int] | None:
        """Return the row and the bin at `position`, or None if no histogram is there."""
        index = self.indexAt(position)
        if index.column() != HISTOGRAM_SECTION or self._get_row_summary(index.row()) is None:
            return None
        return index.row(), self._get_bin_at(index.row(), position.x())

    def _get_bin_at(self, row: int, x: float) -> int:
        summary = self._get_row_summary(row)
        bin_count = 1 if summary is None else len(summary.bin_labels)
        rect = self.get_histogram_rect(row)
        return min(
            max(int((x - rect.left()) * bin_count // max(rect.width(), 1)), 0), bin_count - 1
        )

    def _paint_histogram(self, painter: QPainter, row: int) -> None:
        if (summary := self._get_row_summary(row)) is None:
            return
        theme = Theme.from_widget(self)
        rect = QRectF(self.get_histogram_rect(row))
        bin_width = rect.width() / len(summary.bin_labels)
        gap = min(bin_width / 4, 3) if summary.is_discrete else 0
        painter.fillRect(rect.adjusted(-1, -1, 1, 1), theme.background)
        layers = [(summary.bin_counts, blend_colors(theme.background, theme.foreground, 0.42))]
        if summary.selected_counts is not None:
            layers.append((summary.selected_counts, theme.accent))
        for counts, color in layers:
            heights = counts * (rect.height() / summary.bin_counts.max())
            for bin_index, height in enumerate(heights.tolist()):
                if height:
                    height = max(height, _MIN_BAR_HEIGHT)
                    left = rect.left() + bin_index * bin_width
                    bar = QRectF(left, rect.bottom() - height, bin_width - gap, height)
                    painter.fillRect(bar, color)
        if self._drag is not None and self._drag[0] == row:
            first_bin, last_bin = sorted(self._drag[1:])
            rect.setLeft(rect.left() + first_bin * bin_width)
            rect.setWidth((last_bin - first_bin + 1) * bin_width)
            painter.fillRect(rect, with_alpha(theme.accent, 0.3))
