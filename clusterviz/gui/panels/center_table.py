"""The center of one cluster as a list, for when the centers do not fit beside the sizes."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtWidgets import QAbstractItemView, QFrame, QHeaderView, QTableView

from clusterviz.gui.common.widgets import ModelIndex, format_tooltip, set_widget_metadata
from clusterviz.workspace.cluster_summary import ClusterSummary

_Role = Qt.ItemDataRole
_VALUE_WIDTH_CHARS = 12


class _CenterModel(QAbstractTableModel):
    """One row for each column of `summary` after the size: its name, and its value in `cluster`."""

    summary = ClusterSummary()
    cluster = 0

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return max(len(self.summary.headers) - 1, 0)

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return 2

    def data(self, index: ModelIndex, role: int = _Role.DisplayRole) -> Any:
        if role == _Role.TextAlignmentRole and index.column():
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        texts = (
            self.summary.headers[index.row() + 1],
            self.summary.format_cell(self.cluster, index.row() + 1),
        )
        return (
            texts[index.column()] if role == _Role.DisplayRole else format_tooltip(": ".join(texts))
        )

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        is_title = (section, orientation, role) == (0, Qt.Orientation.Horizontal, _Role.DisplayRole)
        return f"Centre of {self.cluster + 1}" if is_title else None


class CenterTable(QTableView):
    def __init__(self) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        set_widget_metadata(self, "center", "Centre of the current cluster")
        self._model = _CenterModel(self)
        self.setModel(self._model)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setTabKeyNavigation(False)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        header = self.horizontalHeader()
        header.setSectionsClickable(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, _VALUE_WIDTH_CHARS * self.fontMetrics().averageCharWidth())
        self.setMinimumHeight(3 * self.verticalHeader().defaultSectionSize())
        self.hide()

    def show_center(self, summary: ClusterSummary, cluster: int) -> None:
        """Show the center of `cluster`, and keep the scroll position if the row count is equal."""
        model = self._model
        needs_reset = len(summary.headers) != len(model.summary.headers)
        if needs_reset:
            model.beginResetModel()
        model.summary = summary
        model.cluster = cluster if cluster < len(summary) else 0
        if needs_reset:
            model.endResetModel()
        self.viewport().update()
        self.horizontalHeader().viewport().update()
