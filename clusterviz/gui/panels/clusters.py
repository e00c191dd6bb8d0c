"""The Clusters pane."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, QTimer
from PySide6.QtGui import QKeyEvent, QPixmap, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView, QVBoxLayout

from clusterviz.core.formatting import elide_distinctly
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.common.widgets import ModelIndex, create_label, format_tooltip, set_label_text
from clusterviz.gui.panels.center_table import CenterTable
from clusterviz.gui.plotting.cluster_palette import create_swatch
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.view import View
from clusterviz.workspace.cluster_summary import ClusterSummary
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState

_Role = Qt.ItemDataRole
_MAX_MEASURED_CLUSTERS = 12  # for the column widths
_MAX_CENTER_COLUMNS = 16
_MAX_HEADER_LENGTH = 16
# The table is slow to paint. The delay lets the plots paint first, and skips steps while scrubbing.
_UPDATE_DELAY_MS = 40


class _SummaryModel(QAbstractTableModel):
    """One row per cluster: its label, and then the first `value_count` columns of the summary."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self._view = parent
        self.summary = ClusterSummary()
        self._headers: list[str] = []
        self._swatch_cache_key: object = None
        self._get_swatch: Callable[[int], QPixmap]

    def set_summary(self, summary: ClusterSummary, headers: list[str]) -> None:
        """Replace the summary, resetting the model only if its shape or its headers change."""
        theme = Theme.from_widget(self._view)
        pixel_ratio = self._view.devicePixelRatioF()
        if (theme, pixel_ratio) != self._swatch_cache_key:
            self._swatch_cache_key = (theme, pixel_ratio)
            self._get_swatch = cache(partial(create_swatch, theme=theme, pixel_ratio=pixel_ratio))
        needs_reset = (len(summary), headers) != (len(self.summary), self._headers)
        if needs_reset:
            self.beginResetModel()
        self.summary = summary
        self._headers = headers
        if needs_reset:
            self.endResetModel()
        self._view.viewport().update()

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.summary)

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return 1 + len(self._headers)

    def data(self, index: ModelIndex, role: int = _Role.DisplayRole) -> Any:
        cluster = index.row()
        summary = self.summary
        if role == _Role.ToolTipRole:
            hint = "Click to select it. Double-click or press F2 to name it."
            return format_tooltip(f"Cluster {summary.format_cluster_label(cluster)}. {hint}")
        if index.column() == 0:
            if role == _Role.DecorationRole:
                return self._get_swatch(int(summary.color_indices[cluster]))
            return summary.format_cluster_label(cluster) if role == _Role.DisplayRole else None
        if role == _Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return (
            summary.format_cell(cluster, index.column() - 1) if role == _Role.DisplayRole else None
        )

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == _Role.TextAlignmentRole:
            side = Qt.AlignmentFlag.AlignRight if section else Qt.AlignmentFlag.AlignLeft
            return side | Qt.AlignmentFlag.AlignVCenter
        return ["", *self._headers][section] if role == _Role.DisplayRole else None


class ClustersPanel(View):
    """The name and the size of every cluster, with the centers beside or below them."""

    manual_topic = "exploring.md#naming-clusters"

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "clusters")
        self._executor = context.executors.create_executor("follow")
        self._update_timer = QTimer(self, singleShot=True, interval=_UPDATE_DELAY_MS)
        self._update_timer.timeout.connect(self._request_summary)

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        return *super().select_inputs(state), state.cluster_names

    def build_widgets(self) -> None:
        table_view = self.table_view = QTableView(showGrid=False, wordWrap=False)
        table_view.setAccessibleName("Clusters")
        table_view.setFrameShape(QFrame.Shape.NoFrame)
        table_view.setAlternatingRowColors(True)
        table_view.setTabKeyNavigation(False)
        table_view.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        table_view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        table_view.verticalHeader().hide()
        table_view.verticalHeader().setMinimumSectionSize(1)
        table_view.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        table_view.horizontalHeader().setSectionsClickable(False)
        self._model = _SummaryModel(table_view)
        table_view.setModel(self._model)
        table_view.clicked.connect(lambda index: self.select_cluster(index.row()))
        table_view.doubleClicked.connect(self._rename_cluster)
        self.center_table = CenterTable()
        table_view.selectionModel().currentRowChanged.connect(self._show_current_center)
        self._note_label = create_label(muted=True)
        self._note_label.setContentsMargins(8, 4, 4, 4)
        self._note_label.setAlignment(Qt.AlignmentFlag.AlignTop)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(table_view, 100)
        layout.addWidget(self.center_table, 1)
        layout.addWidget(self._note_label)

    def draw_frame(self, frame: Frame) -> None:
        if not self._update_timer.isActive():
            self._update_timer.start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        index = self.table_view.currentIndex()
        if index.isValid() and event.key() == Qt.Key.Key_F2:
            self._rename_cluster(index)
        elif index.isValid() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.select_cluster(index.row())
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self._is_built:
            self._show_summary(self._model.summary)

    def _show_current_center(self) -> None:
        cluster = max(self.table_view.currentIndex().row(), 0)
        self.center_table.show_center(self._model.summary, cluster)

    def _rename_cluster(self, index: QModelIndex) -> None:
        self.prompt_cluster_name(index.row())

    def _request_summary(self) -> None:
        self._executor.submit(
            partial(ClusterSummary.from_frame, self.frame, self.state.cluster_names),
            self._show_summary,
        )

    def _show_summary(self, summary: ClusterSummary) -> None:
        measure_text = self.fontMetrics().horizontalAdvance
        clusters = range(min(len(summary), _MAX_MEASURED_CLUSTERS))
        headers = elide_distinctly(summary.headers[: _MAX_CENTER_COLUMNS + 1], _MAX_HEADER_LENGTH)
        widths = [
            12
            + max(map(measure_text, [header, *(summary.format_cell(c, column) for c in clusters)]))
            for column, header in enumerate(headers)
        ]
        labels = [str(len(summary)), *map(summary.format_cluster_label, summary.names)]
        available_width = self.width() - max(map(measure_text, labels)) - 26
        row_height = self.table_view.verticalHeader().defaultSectionSize()
        list_height = (len(summary) + 1) * row_height
        if list_height > self.height() - 4 * row_height:
            available_width -= self.table_view.verticalScrollBar().sizeHint().width()
        has_room = len(widths) == len(summary.headers) and sum(widths) <= available_width
        column_count = len(widths) if has_room else 1
        set_label_text(self._note_label, summary.note)
        self.table_view.setVisible(bool(len(summary)))
        self._model.set_summary(summary, headers[:column_count])
        has_spare_height = (
            list_height + 4 * row_height <= self.height() or self.height() > 9 * row_height
        )
        self.center_table.setVisible(column_count < len(summary.headers) and has_spare_height)
        # The list of clusters gets the height that it needs before the center gets any.
        has_center = self.center_table.isVisibleTo(self)
        self.table_view.setMaximumHeight(list_height + 4 if has_center else self.height())
        self._show_current_center()
        self.table_view.horizontalHeader().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        for section, width in enumerate(widths[:column_count], 1):
            self.table_view.setColumnWidth(section, width)
