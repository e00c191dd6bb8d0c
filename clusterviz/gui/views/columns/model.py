"""The table model that lists columns, each with a check box that makes it a feature."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QApplication, QStyledItemDelegate, QStyleOptionViewItem

from clusterviz.data.table import Column
from clusterviz.gui.common.widgets import ModelIndex, format_tooltip
from clusterviz.gui.views.context import DataCommands

_Role = Qt.ItemDataRole


class ColumnModel(QAbstractTableModel):
    """One row per column of the table. Subclasses supply the cells after the name."""

    def __init__(self, data: DataCommands, parent: QObject) -> None:
        super().__init__(parent)
        self.commands = data
        self.columns: Sequence[Column] = ()

    def set_columns(self, columns: Sequence[Column]) -> None:
        """List `columns`, keeping the selection and the scroll position if the names are equal."""
        if [column.name for column in columns] == [column.name for column in self.columns]:
            self.columns = columns
            self.dataChanged.emit(
                self.index(0, 0), self.index(len(columns) - 1, self.columnCount() - 1)
            )
        else:
            self.beginResetModel()
            self.columns = columns
            self.endResetModel()

    def format_cell(self, column: Column, section: int) -> str:
        """Return the text of `column` in the model's column `section`, which is at least 1."""
        raise NotImplementedError

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return len(self.columns)

    def flags(self, index: ModelIndex) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        if index.column() == 0 and self.commands.dataset.can_use_column(self.columns[index.row()]):
            flags |= Qt.ItemFlag.ItemIsUserCheckable
        return flags

    def data(self, index: ModelIndex, role: int = _Role.DisplayRole) -> Any:
        column = self.columns[index.row()]
        dataset = self.commands.dataset
        is_name = index.column() == 0
        if role == _Role.DisplayRole:
            return column.name if is_name else self.format_cell(column, index.column())
        if role == _Role.CheckStateRole and is_name:
            return Qt.CheckState.Checked if dataset.uses_column(column) else Qt.CheckState.Unchecked
        if role == _Role.ForegroundRole and not (
            is_name and (dataset.can_use_column(column) or dataset.uses_column(column))
        ):
            return QApplication.palette().color(QPalette.ColorRole.PlaceholderText)
        if role == _Role.ToolTipRole:
            return format_tooltip(f"{column.name}: {column.kind}, {column.role}.")
        return None

    def setData(self, index: ModelIndex, value: Any, role: int = _Role.EditRole) -> bool:
        is_checked = Qt.CheckState(value) == Qt.CheckState.Checked
        names = [self.columns[index.row()].name]
        self.commands.set_column_role(names, "feature" if is_checked else "ignored")
        return True


class CheckBoxDelegate(QStyledItemDelegate):
    """An item delegate that keeps check boxes visible in the dark color scheme."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        """Lighten the Window color, from which the Fusion style derives the check box outline."""
        super().initStyleOption(option, index)
        option.palette.setColor(QPalette.ColorRole.Window, "#c4c8ce")
