"""The dialog for import options."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractTableModel, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QTableView,
    QVBoxLayout,
    QWidget,
)

from clusterviz.core.errors import InputError
from clusterviz.core.formatting import elide_text, format_count
from clusterviz.data.import_options import COLUMN_OPTIONS, ImportOptions
from clusterviz.data.readers.format_detection import TableSource
from clusterviz.data.table import Table
from clusterviz.gui.common.form import ParameterForm
from clusterviz.gui.common.widgets import (
    CompactComboBox,
    ModelIndex,
    create_label,
    set_widget_metadata,
)
from clusterviz.gui.controllers.controller import Controller

_MAX_PREVIEW_ROWS = 100
_MAX_PREVIEW_COLUMNS = 200
_LAYOUT_OPTIONS = {"separator", "header", "skip_rows", "header_rows", "footer_rows", "keep_rows"}


class _PreviewModel(QAbstractTableModel):
    """A table model that shows numbers as parsed, so that the user can verify the options."""

    table: Table | None = None

    def set_table(self, table: Table | None) -> None:
        self.beginResetModel()
        self.table = table
        self.endResetModel()

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return 0 if self.table is None else min(len(self.table), _MAX_PREVIEW_ROWS)

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return 0 if self.table is None else min(len(self.table.columns), _MAX_PREVIEW_COLUMNS)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if self.table is None or role != Qt.ItemDataRole.DisplayRole:
            return None
        column = self.table.columns[index.column()]
        if column.numbers is None:
            return column.format_cell(index.row())[:200]
        return f"{column.numbers[index.row()]:.15g}".replace("nan", "")

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> Any:
        if self.table is None or role != Qt.ItemDataRole.DisplayRole:
            return None
        if orientation == Qt.Orientation.Vertical:
            return str(section + 1)
        column = self.table.columns[section]
        return f"{elide_text(column.name, 40)}\n{column.kind}"


class ImportDialog(QDialog):
    """Edits the import options of a file, with a preview of the resulting table."""

    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__(parent)
        set_widget_metadata(self, "import_dialog").setWindowTitle("Import options")
        self._controller = controller
        self._preview_executor = controller.executors.create_executor("replace")
        self._sheet_names_executor = controller.executors.create_executor("replace")
        self._source = TableSource("")
        self._form = ParameterForm(ImportOptions())
        self._sheet_combo = CompactComboBox("sheet", "The sheet to read.")
        self._status_label = set_widget_metadata(create_label(), "import_status")
        self._preview_model = _PreviewModel(self)
        self._preview_view = set_widget_metadata(QTableView(wordWrap=False), "preview", "Preview")
        self._preview_view.setModel(self._preview_model)
        self._preview_view.horizontalHeader().setResizeContentsPrecision(20)
        standard_button = QDialogButtonBox.StandardButton
        button_box = QDialogButtonBox(standard_button.Ok | standard_button.Cancel)
        self._ok_button = set_widget_metadata(button_box.button(standard_button.Ok), "import_now")
        self._sheet_layout = QFormLayout()
        self._sheet_layout.addRow("Sheet", self._sheet_combo)
        options_layout = QVBoxLayout()
        body_layout = QHBoxLayout()
        layout = QVBoxLayout(self)
        options_layout.addLayout(self._sheet_layout)
        options_layout.addWidget(self._form)
        options_layout.addSpacing(8)
        options_layout.addWidget(self._status_label)
        options_layout.addStretch()
        body_layout.addLayout(options_layout, 3)
        body_layout.addWidget(self._preview_view, 7)
        layout.addLayout(body_layout)
        layout.addWidget(button_box)
        self.resize(920, 480)
        button_box.accepted.connect(self.accept)
        button_box.rejected.connect(self.reject)
        self.finished.connect(self._on_finished)
        self._form.edited.connect(lambda options: self._reload_preview(options=options))
        self._sheet_combo.activated.connect(
            lambda index: self._reload_preview(
                sheet=self._sheet_combo.itemText(index) if index else None
            )
        )

    def open_for_source(self, source: TableSource) -> None:
        """Open the dialog, and read the sheet names and preview of `source` in the background."""
        self._source = source
        self._show_form(is_workbook=False)
        self._sheet_layout.setRowVisible(0, False)
        self._sheet_names_executor.submit(
            source.read_sheet_names, self._show_sheet_names, self._show_error
        )
        self._reload_preview()
        self.open()

    def _show_sheet_names(self, sheet_names: list[str]) -> None:
        selected_sheet = self._source.sheet
        self._sheet_combo.set_items(
            ["Automatic", *sheet_names],
            sheet_names.index(selected_sheet) + 1 if selected_sheet in sheet_names else 0,
        )
        self._sheet_layout.setRowVisible(0, bool(sheet_names))
        self._show_form(is_workbook=bool(sheet_names))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Ignore Enter while reloading, so that committing a field accepts no stale preview."""
        is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if not is_enter or self._preview_executor.is_idle:
            super().keyPressEvent(event)

    def _show_form(self, *, is_workbook: bool) -> None:
        omitted_fields = set(COLUMN_OPTIONS)
        if is_workbook:
            omitted_fields |= {"separator", "encoding"}
        if not self._source.has_layout:
            omitted_fields |= _LAYOUT_OPTIONS
        self._form.omitted_fields = omitted_fields
        self._form.show_value(self._source.options)

    def _reload_preview(self, **changes: Any) -> None:
        self._source = replace(self._source, **changes)
        self._ok_button.setEnabled(False)
        self._status_label.setText("Reading…")
        self._preview_executor.submit(self._source.read, self._show_preview, self._show_error)

    def _show_preview(self, table: Table) -> None:
        self._preview_model.set_table(table)
        self._preview_view.resizeColumnsToContents()
        shape_text = (
            f"{format_count(len(table), 'row')}, {format_count(len(table.columns), 'column')}."
        )
        self._status_label.setText(
            " ".join([f"{table.format_description}: {shape_text}", *table.notes])
        )
        self._ok_button.setEnabled(True)

    def _show_error(self, error: InputError) -> None:
        self._preview_model.set_table(None)
        self._status_label.setText(str(error))

    def _on_finished(self, result_code: int) -> None:
        self._preview_executor.cancel()
        if result_code and self._preview_model.table is not None:
            self._controller.loader.load_table(self._preview_model.table, self._source)
        self._preview_model.set_table(None)
