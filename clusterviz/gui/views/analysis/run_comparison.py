"""The view that compares two runs on the current table."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QAbstractItemView, QListWidget, QListWidgetItem

from clusterviz.core.array_types import Indices
from clusterviz.core.formatting import format_count
from clusterviz.gui.common.dialogs import prompt_text
from clusterviz.gui.common.widgets import create_tool_button, set_widget_metadata
from clusterviz.gui.views.analysis.analysis_view import AnalysisView
from clusterviz.gui.views.analysis.layout import (
    AdaptiveBox,
    arrange_widgets,
    create_heading,
    create_table,
    fill_table,
)
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.scatter.view import ScatterView
from clusterviz.numerics.comparison_metrics import (
    compute_adjusted_rand_index,
    compute_contingency_table,
)
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState
from clusterviz.workspace.run_summary import RunSummary, build_comparison_frames

_SHOW_DELAY_MS = 100
_MAX_TABLE_SIZE = 30


class _Comparison(NamedTuple):
    left: Frame
    right: Frame
    summary: str
    counts: Indices  # the rows in each pair of their first clusters


class _RunScatterView(ScatterView):
    """A scatter without a toolbar, in a context of its own that holds the frame of one run."""

    def __init__(self, parent_context: ViewContext, name: str, title: str) -> None:
        state = RenderState(Frame(parent_context.state.frame.dataset))
        context = ViewContext(state, parent_context.commands, parent_context.executors)
        super().__init__(context, name)
        self.title = title

    def build_widgets(self) -> None:
        super().build_widgets()
        self.toolbar.hide()


class RunComparisonView(AnalysisView[_Comparison]):
    """A list of runs, with scatter plots of the two selected runs side by side."""

    title = "Runs"
    manual_topic = "exploring.md#runs-and-restarts"

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "runs")
        self._run_summaries: tuple[RunSummary, ...] = ()
        self._selected_indices: list[int] = []

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        return *super().select_inputs(state), state.run_summaries, state.selection_mask

    def build_widgets(self) -> None:
        self._summary_label = create_heading("comparison")
        self._run_list = set_widget_metadata(QListWidget(), "run_list", "Runs")
        self._run_list.setToolTip(
            "Click runs to compare them, or double-click one to rerun its algorithm."
        )
        self._run_list.setWordWrap(True)
        self._run_list.setSpacing(2)
        self._run_list.setSelectionMode(QAbstractItemView.SelectionMode.MultiSelection)
        self._run_list.itemClicked.connect(self._on_clicked)
        self._run_list.itemDoubleClicked.connect(self._rerun_algorithm)
        self._scatter_views = [
            _RunScatterView(self.context, f"{side}_run", f"{side.capitalize()} run")
            for side in ("left", "right")
        ]
        scatters = AdaptiveBox([(view, 1) for view in self._scatter_views], 0.8)
        self._pin_button = create_tool_button(
            "Pin…",
            "pin_run",
            "Name the run clicked last, so that it stays. No name unpins it.",
            flat=False,
        )
        self._pin_button.clicked.connect(self._prompt_run_name)
        self._contingency_table = create_table("run_contingency")
        lists = AdaptiveBox([(self._run_list, 3), (self._contingency_table, 2)], 1.0)
        body = AdaptiveBox([(lists, 3), (scatters, 4)], 2.5)
        arrange_widgets(self, [self._summary_label, self._pin_button], body)
        # Stagger the views, because building both at once blocks the event loop noticeably.
        for view_number, view in enumerate(self._scatter_views, 1):
            view.hide()
            QTimer.singleShot(_SHOW_DELAY_MS * view_number, view, view.show)

    def draw_frame(self, frame: Frame) -> None:
        if (run_summaries := self.state.run_summaries) != self._run_summaries:
            has_same_runs = [id(s.labels) for s in run_summaries] == [
                id(s.labels) for s in self._run_summaries
            ]
            self._run_summaries = run_summaries
            if not has_same_runs:
                self._selected_indices = list(range(len(run_summaries)))[-2:]
            self._run_list.clear()
            for number, summary in enumerate(run_summaries, 1):
                prefix = f"★ {summary.name}: " if summary.name else ""
                self._run_list.addItem(f"{number}. {prefix}{summary.title}")
            self._sync_list_selection()
            self._run_list.scrollToBottom()
        self._pin_button.setEnabled(bool(run_summaries))
        super().draw_frame(frame)

    def get_cache_key(self, frame: Frame) -> object:
        if self._run_summaries:
            return frame.dataset, *(self._run_summaries[index] for index in self._selected_indices)
        return None

    def compute_results(self, frame: Frame) -> Iterator[_Comparison]:
        run_numbers = min(self._selected_indices) + 1, max(self._selected_indices) + 1
        first_run, second_run = (self._run_summaries[number - 1] for number in run_numbers)

        def iter_comparison() -> Iterator[_Comparison]:
            left, right = build_comparison_frames(frame.dataset, first_run, second_run)
            assert left.reassigned_mask is not None
            assert left.labels is not None
            assert right.labels is not None
            common_row_count = int(((left.labels >= 0) & (right.labels >= 0)).sum())
            rand_index = compute_adjusted_rand_index(left.labels, right.labels)
            rand_index_text = f"{rand_index:.3f}".replace("nan", "not defined")
            reassigned_text = format_count(int(left.reassigned_mask.sum()), "row")
            summary = (
                f"Runs {run_numbers[0]} and {run_numbers[1]} disagree on "
                f"{reassigned_text} (outlined) of the {common_row_count:,} that both "
                f"cluster; adjusted Rand index {rand_index_text}. "
                f"The table has run {run_numbers[0]} in its rows."
            )
            if first_run is second_run:
                summary = "Make another run to compare."
            labels = (
                np.where(f.labels < _MAX_TABLE_SIZE, f.labels, -1)
                for f in (left, right)
                if f.labels is not None
            )
            yield _Comparison(left, right, summary, compute_contingency_table(*labels))

        return iter_comparison()

    def show_result(self) -> None:
        self._summary_label.setText(self.status_message if self.result is None else self.result[2])
        counts = self.result.counts if self.result else np.zeros((0, 0), np.int64)
        row_labels, column_labels = (
            [str(index + 1) for index in range(size)] for size in counts.shape
        )
        cells = [[f"{count:,}" for count in row] for row in counts.tolist()]
        fill_table(self._contingency_table, column_labels, row_labels, cells)
        frames = self.result[:2] if self.result else (None, None)
        for view, frame in zip(self._scatter_views, frames, strict=True):
            frame = frame or Frame(self.frame.dataset)
            view.context.set_state(RenderState(frame, self.state.selection_mask))

    def _prompt_run_name(self) -> None:
        index = self._selected_indices[-1]
        summary = self._run_summaries[index]
        pin_run = partial(self.commands.pin_run, summary)
        prompt_text(self, "Pin", f"A name for run {index + 1}", summary.name, pin_run)

    def _sync_list_selection(self) -> None:
        for run_index in range(self._run_list.count()):
            self._run_list.item(run_index).setSelected(run_index in self._selected_indices)

    def _on_clicked(self, item: QListWidgetItem) -> None:
        """Select the run of `item` together with the most recently selected other run."""
        clicked_index = self._run_list.row(item)
        other_indices = [index for index in self._selected_indices if index != clicked_index]
        self._selected_indices = [*other_indices, clicked_index][-2:]
        self._sync_list_selection()
        self.refresh()

    def _rerun_algorithm(self, item: QListWidgetItem) -> None:
        self.commands.show_result(self._run_summaries[self._run_list.row(item)].algorithm)
