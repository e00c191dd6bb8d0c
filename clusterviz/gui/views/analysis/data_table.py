"""The data table with each row's cluster. Sorting and searching run on a background executor."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QObject, Qt
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QHeaderView,
    QLabel,
    QLineEdit,
    QTableView,
)

from clusterviz.core.array_types import Mask
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import elide_distinctly, format_count
from clusterviz.data.table import Table
from clusterviz.gui.common.theme import with_alpha
from clusterviz.gui.common.widgets import ModelIndex, create_tool_button, set_widget_metadata
from clusterviz.gui.plotting.cluster_palette import create_swatch
from clusterviz.gui.views.analysis.layout import arrange_widgets
from clusterviz.gui.views.context import ViewContext, get_selection_mode
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState
from clusterviz.workspace.row_query import (
    RowQuery,
    RowQueryResult,
    find_typical_rows,
    find_unusual_rows,
)

_Role = Qt.ItemDataRole
_MAX_FITTED_COLUMNS = 100
_MAX_COPIED_CELLS = 2_000_000


def _format_selected_rows(query_result: RowQueryResult) -> str:
    """Return the visible selected rows in their sort order, as text that a spreadsheet pastes."""
    from clusterviz.persistence.result_tables import build_rows_table
    from clusterviz.persistence.table_export import format_tab_separated

    assert query_result.selection_mask is not None
    frame = query_result.frame
    table = frame.dataset.table
    selected_mask = frame.dataset.features.scatter_to_table_rows(query_result.selection_mask, False)
    row_indices = query_result.visible_indices[selected_mask[query_result.visible_indices]]
    if (cell_count := len(row_indices) * len(table.columns)) > _MAX_COPIED_CELLS:
        raise InputError(
            f"The selection has {cell_count:,} cells, and the limit for copying is "
            f"{_MAX_COPIED_CELLS:,}. Export it instead."
        )
    if frame.run is not None and frame.step is not None:
        table = build_rows_table(
            table, frame.step, frame.names_by_cluster, algorithm=frame.run.algorithm
        )
    return format_tab_separated(table.replace_columns(c.take(row_indices) for c in table.columns))


class _RowModel(QAbstractTableModel):
    """A table model whose columns are the row number, the cluster and the table's columns."""

    def __init__(self, view: DataTableView) -> None:
        super().__init__(view)
        self.query_result: RowQueryResult | None = None
        self._view = view
        self._headers: list[str] = []

    def set_query_result(self, query_result: RowQueryResult) -> None:
        """Store `query_result`, resetting the model only if its shape or dataset changed."""
        previous_result = self.query_result
        if previous_result is not None:
            previous_key, key = (
                (len(result.visible_indices), len(result.table.columns), result.frame.dataset)
                for result in (previous_result, query_result)
            )
            if previous_key == key:
                self.query_result = query_result
                return
        self.beginResetModel()
        column_names = [column.name for column in query_result.table.columns]
        self._headers = ["Row", "Cluster", *elide_distinctly(column_names, 18)]
        self.query_result = query_result
        self.endResetModel()

    def rowCount(self, parent: ModelIndex | None = None) -> int:
        return 0 if self.query_result is None else len(self.query_result.visible_indices)

    def columnCount(self, parent: ModelIndex | None = None) -> int:
        return len(self._headers)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        is_title = role == _Role.DisplayRole and orientation == Qt.Orientation.Horizontal
        return self._headers[section] if is_title else None

    def data(self, index: ModelIndex, role: int = _Role.DisplayRole) -> Any:
        if self.query_result is None or role not in (
            _Role.DisplayRole,
            _Role.DecorationRole,
            _Role.BackgroundRole,
        ):
            return None
        query_result = self.query_result
        column_index = index.column()
        row_index = int(query_result.visible_indices[index.row()])
        if role == _Role.BackgroundRole:
            is_selected = query_result.is_selected(row_index)
            return with_alpha(self._view.theme.accent, 0.22) if is_selected else None
        if role == _Role.DisplayRole:
            return query_result.format_cell(row_index, column_index)
        if column_index == 1 and (cluster := query_result.labels[row_index]) >= 0:
            return create_swatch(
                int(query_result.frame.color_indices[cluster]),
                self._view.theme,
                self._view.devicePixelRatioF(),
            )
        return None


class DataTableView(View):
    """A sortable, searchable table of the rows, in which rows are selected as in a spreadsheet."""

    title = "Table"
    manual_topic = "exploring.md#table"
    is_analysis = True

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "rows")
        self._executor = context.executors.create_executor("replace")
        self._copy_executor = context.executors.create_executor("replace", shows_progress=True)
        self._extreme_executor = context.executors.create_executor("replace", shows_progress=True)
        self._table_id: object = None
        self._anchor_row = -1  # the table row from which Shift extends a range

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        return *super().select_inputs(state), state.selection_mask

    def build_widgets(self) -> None:
        self._search_edit = set_widget_metadata(
            QLineEdit(placeholderText="Search", clearButtonEnabled=True),
            "search",
            "Search",
            "Show only the rows that have this text.",
        )
        self._selected_only_checkbox = set_widget_metadata(
            QCheckBox("Selected only"), "selected_only", tooltip="Hide the other rows."
        )
        self._extreme_buttons = [
            create_tool_button(
                "Typical", "typical_rows", "The rows nearest to each centre.", flat=False
            ),
            create_tool_button("Unusual", "unusual_rows", "The most isolated rows.", flat=False),
        ]
        for button, find_rows in zip(
            self._extreme_buttons, (find_typical_rows, find_unusual_rows), strict=True
        ):
            button.clicked.connect(lambda _=False, find_rows=find_rows: self._show_rows(find_rows))
        self._row_count_label = set_widget_metadata(QLabel(), "row_count")
        self._row_count_label.setContentsMargins(4, 0, 8, 0)
        self.model = _RowModel(self)
        self.table = QTableView(wordWrap=False, showGrid=False)
        self.table.setModel(self.model)
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.table.setTabKeyNavigation(False)
        row_header = self.table.verticalHeader()
        column_header = self.table.horizontalHeader()
        row_header.hide()
        row_header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        row_header.setDefaultSectionSize(self.fontMetrics().height() + 8)
        column_header.setDefaultSectionSize(self.fontMetrics().averageCharWidth() * 20)
        column_header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        column_header.setSortIndicatorShown(True)
        column_header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        for signal in (
            column_header.sortIndicatorChanged,
            self._search_edit.textChanged,
            self._selected_only_checkbox.toggled,
        ):
            signal.connect(self.refresh)
        self.table.clicked.connect(self._select_rows_up_to)
        self.table.installEventFilter(self)
        arrange_widgets(
            self,
            [
                self._search_edit,
                *self._extreme_buttons,
                self._selected_only_checkbox,
                self._row_count_label,
            ],
            self.table,
        )

    def draw_frame(self, frame: Frame) -> None:
        if self._table_id is not frame.dataset.spec.table_id:
            self._table_id = frame.dataset.spec.table_id
            self._anchor_row = -1
            self._search_edit.clear()
            self._selected_only_checkbox.setChecked(False)
        column_header = self.table.horizontalHeader()
        query = RowQuery(
            sort_column=column_header.sortIndicatorSection(),
            is_descending=column_header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder,
            search_text=self._search_edit.text().strip(),
            selected_only=self._selected_only_checkbox.isChecked(),
            has_scores=frame.has_quick_scores,
        )
        for button in self._extreme_buttons:
            button.setEnabled(frame.is_result)
        selection_mask = self.state.selection_mask
        previous_result = self.model.query_result
        self._executor.submit(
            partial(RowQueryResult.from_query, frame, selection_mask, query, previous_result),
            self._show_query_result,
        )

    def _show_rows(self, find_rows: Callable[[Frame], Mask]) -> None:
        """Select the rows that `find_rows` marks, and hide the others."""
        frame = self.frame

        def select_rows(row_mask: Mask) -> None:
            self.commands.select_rows(frame.dataset, row_mask, "replace")
            self._search_edit.clear()
            self._selected_only_checkbox.setChecked(True)

        self._extreme_executor.submit(partial(find_rows, frame), select_rows)

    def _show_query_result(self, query_result: RowQueryResult) -> None:
        previous_result = self.model.query_result
        self.model.set_query_result(query_result)
        dataset = query_result.frame.dataset
        if previous_result is None or previous_result.frame.dataset is not dataset:
            self._fit_column_widths(dataset.table)
        self.table.viewport().update()
        self._row_count_label.setText(format_count(len(query_result.visible_indices), "row"))

    def _fit_column_widths(self, table: Table) -> None:
        """Narrow the first numeric columns. Measuring their cells would read every row."""
        metrics = self.fontMetrics()
        self.table.setColumnWidth(0, metrics.horizontalAdvance(f"{max(len(table), 999):,}") + 26)
        for section, column in enumerate(table.columns[:_MAX_FITTED_COLUMNS], 2):
            header = self.model.headerData(section, Qt.Orientation.Horizontal)
            sample_text = "0" * (9 if column.kind == "number" else 14)
            self.table.setColumnWidth(
                section, max(map(metrics.horizontalAdvance, (header, sample_text))) + 16
            )

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Handle the keys that copy and select, for which Qt would use its own selection."""
        query_result = self.model.query_result
        if event.type() != QEvent.Type.KeyPress or query_result is None:
            return False
        assert isinstance(event, QKeyEvent)
        index = self.table.currentIndex()
        is_shift_down = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        if event.matches(QKeySequence.StandardKey.Copy) and query_result.selection_mask is not None:
            format_rows = partial(_format_selected_rows, query_result)
            self._copy_executor.submit(format_rows, QGuiApplication.clipboard().setText)
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            mask = query_result.compute_range_mask(0, len(query_result.visible_indices))
            self.commands.select_rows(query_result.frame.dataset, mask, "replace")
        elif index.isValid() and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._select_rows_up_to(index)
        elif index.isValid() and is_shift_down and event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            if self._anchor_row < 0:
                self._anchor_row = int(query_result.visible_indices[index.row()])
            self.table.keyPressEvent(event)
            self._select_rows_up_to(self.table.currentIndex())
        else:
            return False
        return True

    def _select_rows_up_to(self, index: QModelIndex) -> None:
        """Select the row of `index` or, with Shift, the range from the previously clicked row."""
        query_result = self.model.query_result
        if query_result is None:
            return
        modifiers = QGuiApplication.keyboardModifiers()
        table_row = int(query_result.visible_indices[index.row()])
        anchor_positions = np.flatnonzero(query_result.visible_indices == self._anchor_row)
        mode = get_selection_mode()
        if modifiers & Qt.KeyboardModifier.ShiftModifier and len(anchor_positions):
            first, last = sorted((int(anchor_positions[0]), index.row()))
            if modifiers == Qt.KeyboardModifier.ShiftModifier:
                mode = "replace"
        else:
            first = last = index.row()
            self._anchor_row = table_row
            if modifiers & Qt.KeyboardModifier.ControlModifier and query_result.is_selected(
                table_row
            ):
                mode = "subtract"
        if (mask := query_result.compute_range_mask(first, last + 1)).any():
            self.commands.select_rows(query_result.frame.dataset, mask, mode)
