"""The principal component analysis (PCA) view."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import Qt

from clusterviz.core.errors import InputError
from clusterviz.core.parallel import run_in_daemon_thread
from clusterviz.gui.views.analysis.analysis_view import AnalysisView
from clusterviz.gui.views.analysis.chart import Chart, Series
from clusterviz.gui.views.analysis.layout import (
    AdaptiveBox,
    arrange_widgets,
    create_heading,
    create_table,
    fill_table,
)
from clusterviz.gui.views.context import ViewContext
from clusterviz.numerics.pca import PCAResult, compute_pca
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState

_MAX_COMPONENTS = 50
_MAX_LOADINGS = 30
_LOADING_COLUMN_COUNT = 2


class PCAView(AnalysisView[PCAResult]):
    """A scree plot, a plot of the reconstruction error and a table of the largest loadings."""

    title = "PCA"
    manual_topic = "exploring.md#pca"

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "components")
        self._component_index = 0

    def is_applicable(self, state: RenderState) -> bool:
        features = state.frame.dataset.features
        return features.kind == "points" and features.feature_count > 1 and not features.globe

    def build_widgets(self) -> None:
        self._summary_label = create_heading("components_summary")
        self._loadings_table = create_table("loadings")
        self._scree_chart = Chart(self.context, "scree", "Variance (%)", "Component")
        self._error_chart = Chart(self.context, "reconstruction", "Error", "Components kept, q")
        self._scree_chart.x_clicked.connect(self._select_component)
        self._loadings_table.verticalHeader().setTextElideMode(Qt.TextElideMode.ElideMiddle)
        charts = AdaptiveBox([(self._scree_chart, 1), (self._error_chart, 1)], 1.7)
        body = AdaptiveBox([(charts, 1), (self._loadings_table, 1)], 0.9)
        arrange_widgets(self, [self._summary_label], body)

    def get_cache_key(self, frame: Frame) -> object:
        return frame.dataset

    def compute_results(self, frame: Frame) -> Iterator[PCAResult]:
        features = frame.dataset.features
        if features.kind != "points":
            raise InputError("Principal components need columns of numbers.")
        if (basis := features.basis) is None:
            component_count = min(_MAX_COMPONENTS, *features.values.shape)
            yield run_in_daemon_thread(lambda: compute_pca(features, component_count))
        else:  # the features are already the scores of the components to describe
            singular_values = np.linalg.norm(features.values, axis=0)
            yield PCAResult(
                basis.components,
                singular_values,
                basis.explained_fractions,
                basis.mean,
                basis.column_space,
            )

    def show_result(self) -> None:
        result = self.result
        if result is None:
            self._summary_label.setText(self.status_message)
            for chart in (self._scree_chart, self._error_chart):
                chart.show_series([])
            fill_table(self._loadings_table, [], [], [])
            return
        component_count = len(result.explained)
        variance_ratios = result.explained
        feature_names = result.features.axis_names
        component_numbers = np.arange(1.0, component_count + 1)
        cumulative_ratios = variance_ratios.cumsum()
        selected_index = min(self._component_index, component_count - 1)
        total_sum_of_squares = result.singular_values[0] ** 2 / (variance_ratios[0] or 1)
        self._scree_chart.show_series(
            [
                Series(component_numbers, 100 * variance_ratios, "bars"),
                Series(component_numbers, 100 * cumulative_ratios),
            ],
            reference_x=selected_index + 1,
        )
        reconstruction_errors = total_sum_of_squares * (1 - np.append(0, cumulative_ratios)).clip(0)
        self._error_chart.show_series(
            [Series(np.arange(component_count + 1.0), reconstruction_errors)]
        )

        component_indices = range(
            selected_index, min(selected_index + _LOADING_COLUMN_COUNT, component_count)
        )
        max_abs_loadings = np.abs(result.components[component_indices]).max(axis=0)
        feature_indices = np.argsort(-max_abs_loadings, kind="stable")[:_MAX_LOADINGS]
        cells = [
            [f"{result.components[component, feature]:+.3f}" for component in component_indices]
            for feature in feature_indices
        ]
        fill_table(
            self._loadings_table,
            [f"PC{component + 1}" for component in component_indices],
            [feature_names[feature] for feature in feature_indices],
            cells,
        )
        self._summary_label.setText(
            f"Up to PC{selected_index + 1}, {cumulative_ratios[selected_index]:.1%} "
            "of the variance is explained. "
            "Click a component for its loadings."
        )

    def _select_component(self, component_number: float) -> None:
        self._component_index = max(0, round(component_number) - 1)
        self.show_result()
