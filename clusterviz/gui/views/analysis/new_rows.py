"""The view that compares the clusters' proportions between the clustered rows and new ones."""

from PySide6.QtWidgets import QHeaderView

from clusterviz.core.formatting import format_percent
from clusterviz.gui.common.widgets import create_tool_button
from clusterviz.gui.views.analysis.layout import (
    arrange_widgets,
    create_heading,
    create_table,
    fill_table,
)
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState

_MAX_CLUSTER_COUNT = 100


class NewRowsView(View):
    title = "New rows"
    manual_topic = "exploring.md#assigning-new-rows"
    is_analysis = True

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "new_rows")

    def is_applicable(self, state: RenderState) -> bool:
        return state.has_new_rows

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        return *super().select_inputs(state), state.assignment, state.assignment_error

    def build_widgets(self) -> None:
        self._summary_label = create_heading("assignment")
        self._export_button = create_tool_button(
            "Export…",
            "export_new_rows",
            "Save these rows with their clusters and flags.",
            flat=False,
        )
        self._export_button.clicked.connect(lambda: self.commands.export_new_rows())
        remove_button = create_tool_button(
            "Remove", "remove_new_rows", "Stop showing them.", flat=False
        )
        remove_button.clicked.connect(lambda: self.commands.remove_new_rows())
        self._table = create_table("cluster_proportions")
        self._table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        arrange_widgets(
            self, [self._summary_label, self._export_button, remove_button], self._table
        )

    def draw_frame(self, frame: Frame) -> None:
        assignment = self.state.assignment
        self._export_button.setEnabled(assignment is not None)
        if assignment is None:
            hint = "The new rows are assigned at the last step of a run."
            self._summary_label.setText(self.state.assignment_error or hint)
            fill_table(self._table, [], [], [])
            return
        self._summary_label.setText(
            f"{assignment.table.name}: {assignment.describe_rows()} The plot shows them as rings."
        )
        old_fractions, new_fractions = assignment.compute_fractions()
        clusters = range(min(len(old_fractions), _MAX_CLUSTER_COUNT))
        cells = [
            [
                format_percent(old_fractions[cluster]),
                format_percent(new_fractions[cluster]),
                f"{100 * (new_fractions[cluster] - old_fractions[cluster]):+.1f} points",
                f"{size:,}",
            ]
            for cluster, size in zip(clusters, assignment.cluster_sizes, strict=False)
        ]
        titles = ["Clustered rows", "New rows", "Change", "Count"]
        fill_table(self._table, titles, list(map(frame.format_cluster_label, clusters)), cells)
