"""The view that recommends the number of clusters from a sweep over k."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtWidgets import QPushButton

from clusterviz.algorithms.capabilities import SupportsClusterCount, get_cluster_count
from clusterviz.analysis.k_selection import (
    INITIAL_MAX_K,
    KEvaluation,
    KRecommendation,
    recommend_k,
    sweep_k,
)
from clusterviz.gui.common.widgets import set_widget_metadata
from clusterviz.gui.views.analysis.analysis_view import AnalysisView
from clusterviz.gui.views.analysis.chart import Chart, Series
from clusterviz.gui.views.analysis.layout import AdaptiveBox, arrange_widgets, create_heading
from clusterviz.gui.views.context import ViewContext
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState

_METRIC_TITLES = {
    "objective": "Objective",
    "silhouette": "Silhouette",
    "stability": "Stability",
    "gap": "Gap statistic",
    "bic": "BIC",
}


class ChooseKView(AnalysisView[KRecommendation]):
    """Charts of the metrics by k, updated during the sweep. Clicking a k shows its clustering.

    `result.k` is 0 until the sweep is complete.
    """

    title = "Choose k"
    manual_topic = "exploring.md#choose-k"

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "choose_k")
        self._max_k = INITIAL_MAX_K

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        return *super().select_inputs(state), state.selected_algorithm

    def is_applicable(self, state: RenderState) -> bool:
        return isinstance(state.algorithm, SupportsClusterCount)

    def build_widgets(self) -> None:
        self._reason_label = create_heading("recommendation")
        self._use_k_button = set_widget_metadata(
            QPushButton("Use k"), "use_k", tooltip="Run with the recommended k."
        )
        self._charts = {
            metric_name: Chart(self.context, f"{metric_name}_by_k", title, "k")
            for metric_name, title in _METRIC_TITLES.items()
        }
        for chart in self._charts.values():
            chart.x_clicked.connect(self._show_clustering)
        self._use_k_button.clicked.connect(
            lambda: self._show_clustering(self.result.k if self.result else 1)
        )
        objective, silhouette, stability, gap, bic = ((chart, 1) for chart in self._charts.values())
        groups = [objective, gap, bic], [silhouette, stability]
        halves = [(AdaptiveBox(group, 1.5), 1) for group in groups]
        arrange_widgets(self, [self._reason_label, self._use_k_button], AdaptiveBox(halves, 3))

    def get_cache_key(self, frame: Frame) -> object:
        """Return a key without the current k, and extend the sweep if that k exceeds its range."""
        algorithm = self.state.selected_algorithm.reset_data_dependent_parameters()
        tried_count = max(self._max_k, len(self.result.trials) if self.result else 0)
        if (k := get_cluster_count(algorithm) or 0) > tried_count:
            self._max_k = min(k + 4, 60)
        return (
            frame.dataset,
            self._max_k,
            algorithm.replace_parameters(k=1)
            if isinstance(algorithm, SupportsClusterCount)
            else algorithm,
        )

    def compute_results(self, frame: Frame) -> Iterator[KRecommendation]:
        features = frame.dataset.features
        algorithm = self.state.selected_algorithm
        max_k = self._max_k

        def iter_recommendations() -> Iterator[KRecommendation]:
            evaluations: list[KEvaluation] = []
            for evaluation in sweep_k(features, algorithm, min_max_k=max_k):
                evaluations.append(evaluation)
                yield KRecommendation(0, f"Tried up to k = {evaluation.k}…", tuple(evaluations))
            yield recommend_k(features, algorithm, evaluations)

        return iter_recommendations()

    def show_result(self) -> None:
        recommendation = self.result or KRecommendation(0, self.status_message, ())
        evaluations = recommendation.trials
        self._reason_label.setText(
            self.status_message if self.is_cancelled else recommendation.reason
        )
        self._use_k_button.setText(f"Use k = {recommendation.k}")
        self._use_k_button.setVisible(recommendation.k > 0)
        k_values = np.array([evaluation.k for evaluation in evaluations], float)
        for metric_name, chart in self._charts.items():
            metric_values = np.array(
                [getattr(evaluation, metric_name) for evaluation in evaluations], float
            )
            y_title = "Gap" if metric_name == "gap" else ""
            if metric_name == "objective":
                y_title = self.state.selected_algorithm.objective_name or "Φ"
                if evaluations and evaluations[0].row_count < len(self.frame.dataset.features):
                    y_title += " of the sample"
            chart.show_series(
                [Series(k_values, metric_values)],
                reference_x=recommendation.k or None,
                y_title=y_title,
            )
            chart.setVisible(bool(chart.series) or metric_name == "silhouette")
        if self._charts["bic"].series:  # it takes the place of the gap, which ignores the model
            self._charts["gap"].hide()

    def _show_clustering(self, k: float) -> None:
        algorithm = self.state.selected_algorithm
        if isinstance(algorithm, SupportsClusterCount):
            self.commands.show_result(
                algorithm.reset_data_dependent_parameters().replace_parameters(k=max(1, round(k)))
            )
