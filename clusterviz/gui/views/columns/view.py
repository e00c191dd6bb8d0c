"""The Columns tab."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtWidgets import QHBoxLayout, QLineEdit, QMenu, QToolButton, QVBoxLayout

from clusterviz.core.formatting import format_count
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.data.preprocessing.advice import find_advice
from clusterviz.data.table import Column
from clusterviz.gui.common.widgets import create_tool_button, set_widget_metadata
from clusterviz.gui.views.columns import menus
from clusterviz.gui.views.columns.advice_list import AdviceList
from clusterviz.gui.views.columns.table import ColumnTable
from clusterviz.gui.views.context import DataCommands, ViewContext, get_selection_mode
from clusterviz.gui.views.view import View
from clusterviz.workspace.column_summary import ColumnSummary, compute_bin_mask
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState

_MAX_CACHED_SUMMARIES = 2000


class ColumnsView(View):
    """Every column of the table, summarized only when its row is painted."""

    title = "Columns"
    manual_topic = "exploring.md#columns"
    is_analysis = True
    is_preparation = True

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "column_details")
        self._summary_executor = context.executors.create_executor("replace")
        self._advice_executor = context.executors.create_executor("replace")
        self._selection_executor = context.executors.create_executor("replace")
        self._dataset: Dataset | None = None
        self._summaries: dict[str, ColumnSummary] = {}
        self._outdated_summaries: dict[str, ColumnSummary] = {}  # shown until they are replaced
        self._requested_names: set[str] = set()  # painted without a summary since the last task
        self._request_timer = QTimer(self, singleShot=True, interval=0)
        self._request_timer.timeout.connect(self._compute_requested_summaries)

    def is_applicable(self, state: RenderState) -> bool:
        return state.frame.dataset.features.kind in ("points", "mixed")

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        return state.frame.dataset, state.selection_mask

    def build_widgets(self) -> None:
        self._advice_list = AdviceList(self.commands.data)
        self._search_edit = set_widget_metadata(
            QLineEdit(clearButtonEnabled=True),
            "column_search",
            "Search columns",
            "List only the columns whose names contain this text.",
        )
        self._search_edit.textChanged.connect(self._show_columns)
        self.table = ColumnTable(self.commands.data, self._get_summary)
        self.table.bins_selected.connect(self._select_bins)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.table.customContextMenuRequested.connect(self._show_context_menu)
        header_layout = QHBoxLayout()
        header_layout.setContentsMargins(6, 4, 6, 4)
        header_layout.addWidget(self._search_edit, 1)
        for text, add_actions in (
            ("Role", menus.add_role_actions),
            ("Type", menus.add_type_actions),
            ("Transform", menus.add_transform_actions),
        ):
            header_layout.addWidget(self._create_menu_button(text, add_actions))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addLayout(header_layout)
        layout.addWidget(self.table, 1)
        layout.addWidget(self._advice_list)  # below the table, which it must not push down

    def draw_frame(self, frame: Frame) -> None:
        dataset = frame.dataset
        previous_dataset = self._dataset
        self._dataset = dataset
        self._summary_executor.cancel()
        self._requested_names = set()
        self._outdated_summaries = self._summaries or self._outdated_summaries
        self._summaries = {}
        if previous_dataset is None or previous_dataset.spec.table_id is not dataset.spec.table_id:
            self._outdated_summaries = {}
            self._advice_list.clear()
            self._search_edit.clear()
        if dataset is not previous_dataset:
            self._advice_executor.submit(
                partial(find_advice, dataset.table, dataset.features), self._advice_list.show_advice
            )
            column_count_text = format_count(len(dataset.table.columns), "column")
            self._search_edit.setPlaceholderText(f"Search {column_count_text}")
            self._show_columns()
        self.table.viewport().update()

    def _show_columns(self) -> None:
        search_text = self._search_edit.text().strip().casefold()
        columns = self.frame.dataset.table.columns
        self.table.column_model.set_columns(
            [c for c in columns if search_text in c.name.casefold()]
        )

    def _get_target_columns(self) -> Sequence[Column]:
        """Return the selected columns or, if there are none, those that match a search."""
        if columns := self.table.get_selected_columns():
            return columns
        return self.table.column_model.columns if self._search_edit.text().strip() else ()

    def _create_menu_button(
        self, text: str, add_actions: Callable[[QMenu, DataCommands, Sequence[Column]], None]
    ) -> QToolButton:
        def populate_menu() -> None:
            menu.clear()
            columns = self._get_target_columns()
            heading = (
                format_count(len(columns), "column") if columns else "Select or search columns"
            )
            menu.addAction(heading).setEnabled(False)
            add_actions(menu, self.commands.data, columns)

        tooltip = (
            f"Change the {text.lower()} of the selected columns, or of all that match a search."
        )
        button = create_tool_button(f"{text}  ", f"column_{text.lower()}", tooltip, flat=False)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        menu = QMenu(button)
        menu.aboutToShow.connect(populate_menu)
        button.setMenu(menu)
        return button

    def _show_context_menu(self, position: QPoint) -> None:
        if not (columns := self.table.get_selected_columns()):
            return
        menu = set_widget_metadata(QMenu(self), "column_menu")
        menus.add_column_actions(menu, self.commands.data, columns)
        name = columns[0].name
        if len(columns) == 1 and (summary := self._summaries.get(name)) is not None:
            bin_menu = menu.addMenu("Select rows")
            for index, label in enumerate(summary.bin_labels):
                if row_count := summary.bin_counts[index]:
                    text = f"{' '.join(label.split()).replace('&', '&&')}\t{row_count:,}"
                    bin_menu.addAction(text, partial(self._select_bins, name, index, index))
        menu.aboutToHide.connect(menu.deleteLater)
        menu.popup(self.table.viewport().mapToGlobal(position))

    def _select_bins(self, name: str, first_bin: int, last_bin: int) -> None:
        dataset = self.frame.dataset
        self._selection_executor.submit(
            partial(compute_bin_mask, dataset, name, first_bin, last_bin),
            partial(self.commands.select_rows, dataset, mode=get_selection_mode()),
        )

    def _get_summary(self, name: str) -> ColumnSummary | None:
        """Return the best summary of column `name` so far, and request it if it is not current."""
        if name in self._summaries:
            return self._summaries[name]
        self._requested_names.add(name)
        self._request_timer.start()
        return self._outdated_summaries.get(name)

    def _compute_requested_summaries(self) -> None:
        if self._summary_executor.monitor is not None or self._dataset is None:
            return  # the repaint after that task renews the requests that still matter
        dataset = self._dataset
        selection_mask = self.state.selection_mask if dataset is self.frame.dataset else None
        names = self._requested_names
        self._requested_names = set()

        def compute_summaries() -> dict[str, ColumnSummary]:
            summaries = {}
            for name in names:
                raise_if_cancelled()
                summaries[name] = ColumnSummary.from_column(dataset, name, selection_mask)
            return summaries

        if names:
            self._summary_executor.submit(compute_summaries, self._add_summaries)

    def _add_summaries(self, summaries: dict[str, ColumnSummary]) -> None:
        if len(self._summaries) > _MAX_CACHED_SUMMARIES:
            self._summaries = {}
        self._summaries |= summaries
        self._requested_names = set()
        self.table.viewport().update()
