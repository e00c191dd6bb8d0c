"""The Profiles view: every column by cluster, each group's markers, and a rule for each cluster."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QFrame,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QScrollArea,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from clusterviz.core.array_types import Mask
from clusterviz.core.formatting import elide_text
from clusterviz.gui.common.widgets import (
    CompactComboBox,
    create_label,
    create_tool_button,
    set_widget_metadata,
)
from clusterviz.gui.common.wrapping_delegate import WrappingDelegate
from clusterviz.gui.plotting.cluster_palette import create_swatch
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.views.analysis.analysis_view import AnalysisView
from clusterviz.gui.views.analysis.chart import Chart, Series
from clusterviz.gui.views.analysis.layout import AdaptiveBox, arrange_widgets
from clusterviz.gui.views.analysis.profile_plot import ProfilePlot
from clusterviz.gui.views.context import ViewContext
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.profile_table import MAX_CLUSTER_COUNT, ProfileRow, ProfileTable
from clusterviz.workspace.render_state import RenderState

_BIN_COUNT = 30
_HINT = "Cells are arithmetic means or percentages. Effect: η² or Cramér's V."


def _compute_histograms(
    frame: Frame, column_name: str, masks_by_color: list[tuple[int | None, Mask]]
) -> list[Series]:
    """Return a histogram of the column for each mask, with shared bins, in percent of its rows."""
    values = frame.dataset.features.gather_from_table_rows(frame.dataset.table[column_name])
    is_valid = np.isfinite(values)
    bin_edges = np.histogram_bin_edges(values[is_valid], _BIN_COUNT)
    histograms = []
    for color_index, mask in masks_by_color:
        bin_counts = np.histogram(values[is_valid & mask], bin_edges)[0]
        percentages = 100 * bin_counts / max(int(bin_counts.sum()), 1)
        xs = np.repeat(bin_edges, 2)[1:-1]
        histograms.append(Series(xs, np.repeat(percentages, 2), "area", color_index))
    return histograms


class ProfilesView(AnalysisView[ProfileTable]):
    """The table, beside the clusters in words or one column's distributions."""

    title = "Profiles"
    manual_topic = "exploring.md#profiles"

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "profiles")
        self._histogram_executor = context.executors.create_executor("replace")
        self._table_executor = context.executors.create_executor("replace")
        self._table: ProfileTable | None = None  # the result with the selection

    @property
    def figure_plot(self) -> Plot | None:
        return self.plot if self.isVisible() else None

    @property
    def caption(self) -> str:
        return _HINT

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        return *super().select_inputs(state), state.selection_mask

    def build_widgets(self) -> None:
        self._order_combo = CompactComboBox(
            "profile_order", "A group's markers are the columns that best tell it from the rest."
        )
        self._order_combo.activated.connect(self._show_from_top)
        self._search_edit = set_widget_metadata(
            QLineEdit(placeholderText="Search", clearButtonEnabled=True), "profile_search", "Search"
        )
        self._search_edit.setToolTip("Show the columns whose names contain this text.")
        self._search_edit.setMaximumWidth(16 * self.fontMetrics().averageCharWidth())
        self._search_edit.textChanged.connect(self._show_from_top)
        self._back_button = create_tool_button(
            "Back", "back", "Return to the descriptions of the clusters.", flat=False
        )
        self._description_list = set_widget_metadata(
            QListWidget(), "sentences", "Each cluster in words"
        )
        self._description_list.setWordWrap(True)
        self._description_list.setItemDelegate(WrappingDelegate(self._description_list))
        self._description_list.setResizeMode(QListWidget.ResizeMode.Adjust)
        self._description_list.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self._description_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._description_list.setToolTip(
            "Click a cluster to select it, or double-click to name it."
        )
        self._description_list.setSpacing(1)
        self._description_list.itemClicked.connect(
            lambda item: self.select_cluster(self._description_list.row(item))
        )
        self._description_list.itemDoubleClicked.connect(
            lambda item: self.prompt_cluster_name(self._description_list.row(item))
        )
        self._histogram_chart = Chart(self.context, "distribution", "Distribution")
        self._detail_stack = QStackedWidget()
        self._detail_stack.addWidget(self._description_list)
        self._detail_stack.addWidget(self._histogram_chart)
        self._detail_stack.currentChanged.connect(
            lambda index: self._back_button.setEnabled(index == 1)
        )
        self._back_button.clicked.connect(lambda: self._detail_stack.setCurrentIndex(0))
        self._back_button.setEnabled(False)
        body = AdaptiveBox([(self._build_table_area(), 5), (self._detail_stack, 3)], 1.9)
        arrange_widgets(self, [self._order_combo, self._search_edit, self._back_button], body)

    def _build_table_area(self) -> QWidget:
        self.plot = ProfilePlot(self)
        self.plot.cell_clicked.connect(self._show_distributions)
        scroll_area = QScrollArea(widgetResizable=True)
        scroll_area.setFrameShape(QFrame.Shape.NoFrame)
        scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroll_area.setWidget(self.plot)
        self._hint_label = set_widget_metadata(create_label(muted=True), "profiles_hint")
        self._hint_label.setContentsMargins(8, 0, 4, 0)
        area = QWidget()
        layout = QVBoxLayout(area)
        plot_layout = QHBoxLayout()
        for box_layout in (layout, plot_layout):
            box_layout.setContentsMargins(0, 0, 0, 0)
            box_layout.setSpacing(0)
        plot_layout.addWidget(scroll_area)
        plot_layout.addWidget(self.plot.scroll_bar)
        layout.addLayout(plot_layout, 1)
        layout.addWidget(self._hint_label)
        return area

    def compute_results(self, frame: Frame) -> Iterator[ProfileTable]:
        table = ProfileTable.from_frame(frame)
        yield table
        yield table.with_rules()

    def show_result(self) -> None:
        result = self.result
        self._table_executor.cancel()
        self._list_clusters()
        if result is None:
            self._histogram_executor.cancel()
            self._detail_stack.setCurrentIndex(0)
            self._show_table((None, []))
            return
        selection_mask = self.state.selection_mask
        order_index = self._order_combo.currentIndex()
        search_text = self._search_edit.text().strip()
        previous = self._table

        def build_rows() -> tuple[ProfileTable, list[ProfileRow]]:
            table = result
            if selection_mask is not None:
                is_known = previous is not None and previous.profiles is result.profiles
                if previous is not None and is_known and previous.selection_mask is selection_mask:
                    table = previous
                else:
                    table = result.with_selection(selection_mask)
            has_group = 0 < order_index <= len(table.group_labels)
            return table, table.list_rows(order_index - 1 if has_group else None, search_text)

        self._table_executor.submit(build_rows, self._show_table)

    def _show_from_top(self) -> None:
        self.plot.scroll_bar.setValue(0)
        self.show_result()

    def _list_clusters(self) -> None:
        result = self.result
        cluster_count = len(result.descriptions) if result else 0
        while self._description_list.count() > cluster_count:
            self._description_list.takeItem(cluster_count)
        for cluster in range(cluster_count):
            assert result is not None
            text = f"{self.frame.format_cluster_label(cluster)}: {result.descriptions[cluster]}"
            if rule := result.rules[cluster]:
                text += f"\nRule: {rule}"
            # Items are reused, so that a click does not interrupt a double click.
            if cluster == self._description_list.count():
                self._description_list.addItem(QListWidgetItem())
            item = self._description_list.item(cluster)
            item.setText(text)
            color_index = int(result.frame.color_indices[cluster])
            item.setIcon(create_swatch(color_index, self.theme, self.devicePixelRatioF()))

    def _show_table(self, outcome: tuple[ProfileTable | None, list[ProfileRow]]) -> None:
        self._table, rows = outcome
        group_labels = self._table.group_labels if self._table else []
        if self._table is not None:
            titles = [f"Markers of {elide_text(label, 30)}" for label in group_labels]
            order_index = self._order_combo.currentIndex()
            self._order_combo.set_items(
                ["By effect size", *titles], order_index if 0 <= order_index <= len(titles) else 0
            )
        hint = _HINT
        if len(self.frame.cluster_sizes) > MAX_CLUSTER_COUNT:
            hint += f" The first {MAX_CLUSTER_COUNT} clusters."
        self._hint_label.setText(hint)
        self.plot.set_theme(self.theme)
        self.plot.show_rows(
            rows, group_labels, "No such column." if self._table else self.status_message
        )

    def _show_distributions(self, row: ProfileRow, group: int) -> None:
        """Compare `group` with the rest or, for -1, show every cluster."""
        table = self._table
        if table is None or row.is_fraction:
            return
        frame = table.frame
        colors: list[int | None] = [
            int(frame.color_indices[c]) for c in range(len(table.descriptions))
        ]
        x_title = row.profile.name
        if group < 0:
            masks = [(color, table.get_group_mask(cluster)) for cluster, color in enumerate(colors)]
        else:
            mask = table.get_group_mask(group)
            masks = [(-1, ~mask), (colors[group] if group < len(colors) else None, mask)]
            x_title += f": {table.group_labels[group]}, and the rest in grey"

        def show_histograms(histograms: list[Series]) -> None:
            self._detail_stack.setCurrentIndex(1)
            self._histogram_chart.show_series(histograms, y_title="%", x_title=x_title)

        self._histogram_executor.submit(
            partial(_compute_histograms, frame, row.profile.name, masks), show_histograms
        )
