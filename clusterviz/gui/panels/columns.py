"""The compact list of columns in the Data dock."""

from typing import Any

from PySide6.QtCore import QModelIndex, QPoint, Qt
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QMenu, QSizePolicy, QTableView

from clusterviz.data.table import Column
from clusterviz.gui.common.widgets import ModelIndex, set_widget_metadata
from clusterviz.gui.controllers.data import DatasetController
from clusterviz.gui.views.columns.menus import add_column_actions
from clusterviz.gui.views.columns.model import CheckBoxDelegate, ColumnModel


class _AnnotatedModel(ColumnModel):
    """Each name is followed by a short annotation, which opens the column's menu."""

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return 2

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.TextAlignmentRole and index.column():
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return super().data(index, role)

    def format_cell(self, column: Column, section: int) -> str:
        is_used = self.commands.dataset.uses_column(column)
        if column.role == "identifier" and not is_used:
            return "id ▾"
        if column.kind != "number":
            return f"{column.kind} ▾"
        if is_used:
            return "log ▾" if column.name in self.commands.spec.log_columns else " ▾"
        return "label ▾" if column.role == "label" else " ▾"


class ColumnList(QTableView):
    """Lists the table's columns, with a menu for the role, type and transform of each."""

    def __init__(self, dataset_controller: DatasetController) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        set_widget_metadata(self, "columns", "Columns to cluster by")
        self._dataset_controller = dataset_controller
        self._model = _AnnotatedModel(dataset_controller, self)
        self.setModel(self._model)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        header = self.horizontalHeader()
        header.hide()
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, self.fontMetrics().horizontalAdvance("label ▾") + 14)
        self.setMinimumHeight(70)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setItemDelegateForColumn(0, CheckBoxDelegate(self))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_column_menu)
        self.clicked.connect(self._on_clicked)
        dataset_controller.spec_changed.connect(self._show_columns)
        self._show_columns()

    def _show_columns(self) -> None:
        self._model.set_columns(self._dataset_controller.spec.table.columns)

    def _on_clicked(self, index: QModelIndex) -> None:
        if index.column() == 1:
            self._show_column_menu(self.visualRect(index).center())

    def _show_column_menu(self, position: QPoint) -> None:
        if (row := self.rowAt(position.y())) >= 0:
            menu = set_widget_metadata(QMenu(self), "column_menu")
            add_column_actions(menu, self._dataset_controller, [self._model.columns[row]])
            menu.aboutToHide.connect(menu.deleteLater)
            menu.popup(self.viewport().mapToGlobal(position))
