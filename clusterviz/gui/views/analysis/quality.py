"""The cluster validity view: metrics, tendency, silhouettes, stability and contingency tables."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from clusterviz.algorithms.capabilities import get_metric
from clusterviz.algorithms.structure.assessment import assess_structure
from clusterviz.analysis.descriptions import find_class_columns
from clusterviz.analysis.stability import RESAMPLE_COUNT, compute_resample_size
from clusterviz.analysis.validity_metrics import ValidityMetrics
from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.formatting import format_count, format_number
from clusterviz.gui.common.widgets import CompactComboBox, format_tooltip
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
from clusterviz.numerics.comparison_metrics import (
    compute_adjusted_rand_index,
    compute_contingency_table,
)
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.quality import compute_cluster_stability
from clusterviz.workspace.render_state import RenderState

_MAX_CLUSTERS = 24
_MAX_CLASSES = 20
_MAX_BARS = 700


@dataclass(frozen=True, eq=False)
class ContingencyTable:
    """The cross-tabulation of the clusters against the classes of one column."""

    class_names: list[str]
    counts: Indices  # shape (clusters, classes), truncated to `_MAX_CLUSTERS` and `_MAX_CLASSES`
    adjusted_rand_index: float


@dataclass(frozen=True, eq=False)
class QualityReport:
    """The validity results. The fields with defaults are filled in by later stages."""

    metrics: ValidityMetrics
    row_order: Indices  # the row index at each x of the silhouette plot
    bars: list[Series]
    mean_silhouettes: Floats  # the mean silhouette width of each cluster
    contingency_tables: dict[str, ContingencyTable] = field(default_factory=dict)
    cluster_tendency: str = ""
    stability: Floats | None = None


def _compute_quality_report(frame: Frame, metric: str) -> QualityReport:
    """Compute the validity metrics and the silhouette plot of `frame` under `metric`."""
    assert frame.labels is not None
    metrics = ValidityMetrics.from_labels(frame.dataset.features, metric, frame.labels)
    cluster_count = len(frame.cluster_sizes)
    mean_silhouettes = np.full(cluster_count, np.nan)
    if metrics.silhouette_widths is None:
        return QualityReport(metrics, metrics.silhouette_indices[:0], [], mean_silhouettes)
    labels = frame.labels[metrics.silhouette_indices]
    # Sort by cluster and then by descending width, and drop the unassigned rows, which sort first.
    sort_order = np.lexsort((-metrics.silhouette_widths, labels))[np.sum(labels < 0) :]
    cluster_offsets = labels[sort_order].searchsorted(np.arange(cluster_count + 1))
    bars = []
    for cluster in np.flatnonzero(np.diff(cluster_offsets))[: 5 * _MAX_CLUSTERS]:
        start, stop = cluster_offsets[cluster : cluster + 2]
        edge_count = _MAX_BARS * (stop - start) // len(sort_order) + 2
        bar_edges = np.unique(np.linspace(start, stop, edge_count).astype(int))
        xs = np.repeat(bar_edges, 2)[1:-1].astype(float)
        ys = np.repeat(metrics.silhouette_widths[sort_order[bar_edges[:-1]]], 2)
        bars.append(Series(xs, ys, "area", int(frame.color_indices[cluster])))
        mean_silhouettes[cluster] = metrics.silhouette_widths[sort_order[start:stop]].mean()
    return QualityReport(metrics, metrics.silhouette_indices[sort_order], bars, mean_silhouettes)


def _compute_contingency_tables(frame: Frame) -> dict[str, ContingencyTable]:
    """Compute a contingency table for each class column, keyed by the column name."""
    assert frame.labels is not None
    tables_by_column = {}
    for column in find_class_columns(frame.dataset.table):
        class_codes = frame.dataset.features.gather_from_table_rows(column.categories.codes)
        counts = compute_contingency_table(frame.labels, class_codes)[:_MAX_CLUSTERS, :_MAX_CLASSES]
        class_names = list(column.categories.legend_names[: counts.shape[1]])
        tables_by_column[column.name] = ContingencyTable(
            class_names, counts, compute_adjusted_rand_index(frame.labels, class_codes)
        )
    return tables_by_column


class QualityView(AnalysisView[QualityReport]):
    """A summary of the validity metrics, a silhouette plot and a table with a row per cluster."""

    title = "Quality"
    manual_topic = "exploring.md#quality"

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "quality")

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        return *super().select_inputs(state), state.selection_mask

    def build_widgets(self) -> None:
        self._summary_label = create_heading("verdict")
        self._reference_combo = CompactComboBox(
            "against", "The column to compare the clusters with."
        )
        self._chart = Chart(self.context, "silhouette", "Silhouette", "Rows, by cluster")
        self._table = create_table("cluster_quality")
        self._reference_combo.activated.connect(self.show_result)
        self._chart.x_clicked.connect(self._select_bar)
        self._table.cellClicked.connect(lambda cluster, _: self.select_cluster(cluster))
        body = AdaptiveBox([(self._chart, 4), (self._table, 5)], 1.3)
        arrange_widgets(self, [self._summary_label, self._reference_combo], body)

    def compute_results(self, frame: Frame) -> Iterator[QualityReport]:
        assert frame.run is not None
        assert frame.labels is not None
        algorithm = frame.run.algorithm
        features = frame.dataset.features
        report = _compute_quality_report(frame, get_metric(algorithm))
        yield report
        report = replace(report, contingency_tables=_compute_contingency_tables(frame))
        yield report
        assessment = assess_structure(features, get_metric(algorithm))
        caveat = "" if assessment.has_structure else " These clusters are segments of one cloud."
        report = replace(report, cluster_tendency=assessment.reason + caveat)
        yield report
        yield replace(report, stability=compute_cluster_stability(frame))

    def show_result(self) -> None:
        report = self.result
        previous_name = self._reference_combo.currentText()
        column_names = [] if report is None else list(report.contingency_tables)
        if column_names:
            column_index = column_names.index(previous_name) if previous_name in column_names else 0
            self._reference_combo.set_items(column_names, column_index)
        self._reference_combo.setVisible(bool(column_names))
        if report is None:
            self._summary_label.setText(self.status_message)
            self._chart.show_series([])
            fill_table(self._table, [], [], [])
            return

        reference_name = self._reference_combo.currentText()
        contingency_table = report.contingency_tables.get(reference_name)
        metrics_text = _format_metrics(report.metrics)
        if contingency_table:
            rand_index_text = (
                f" Adjusted Rand index against {reference_name}: "
                f"{contingency_table.adjusted_rand_index:.3f}."
            )
            metrics_text += rand_index_text.replace(": nan", ": not defined")
        summary_parts = [
            f"{report.cluster_tendency}\n{metrics_text}",
            *self._iter_caveats(contingency_table),
        ]
        self._summary_label.setText(" ".join(summary_parts).strip())

        selection_mask = self.state.selection_mask
        if selection_mask is not None:
            selected_bar_mask = selection_mask[report.row_order]
        else:
            selected_bar_mask = np.zeros(0, bool)
        self._chart.rug_positions = np.flatnonzero(selected_bar_mask).astype(float) + 0.5
        self._chart.show_series(report.bars, "The silhouette is not defined for these clusters.")
        self._fill_table(report, contingency_table)

    def _iter_caveats(self, contingency_table: ContingencyTable | None) -> Iterator[str]:
        """Yield a sentence for each way in which the displayed report is incomplete."""
        frame = self.frame
        if unassigned_count := len(frame.dataset.features) - int(frame.cluster_sizes.sum()):
            yield f"All this leaves out the {format_count(unassigned_count, 'row')} in no cluster."
        if len(frame.cluster_sizes) > _MAX_CLUSTERS:
            yield f"The table has the first {_MAX_CLUSTERS} clusters."
        if contingency_table and len(contingency_table.class_names) == _MAX_CLASSES:
            yield f"It stops at {_MAX_CLASSES} classes."
        if self.is_cancelled:
            yield self.status_message

    def _fill_table(
        self, report: QualityReport, contingency_table: ContingencyTable | None
    ) -> None:
        frame = self.frame
        cells = []
        clusters = range(min(len(frame.cluster_sizes), _MAX_CLUSTERS))
        for cluster in clusters:
            silhouette_text = f"{report.mean_silhouettes[cluster]:.2f}"
            stability_text = "…" if report.stability is None else f"{report.stability[cluster]:.2f}"
            class_counts = (
                contingency_table.counts[cluster].tolist()
                if contingency_table and cluster < len(contingency_table.counts)
                else []
            )
            metric_cells = [text.replace("nan", "–") for text in (silhouette_text, stability_text)]
            cells.append(metric_cells + [f"{class_count:,}" for class_count in class_counts])
        column_labels = [
            "Silhouette",
            "Stability",
            *(contingency_table.class_names if contingency_table else ()),
        ]
        row_labels = list(map(frame.format_cluster_label, clusters))
        fill_table(self._table, column_labels, row_labels, cells)
        self._table.setToolTip(
            format_tooltip(
                f"Stability is the mean overlap with the best match in {RESAMPLE_COUNT} "
                f"resamples of {compute_resample_size(frame.dataset.features):,} rows. "
                "Below 0.6 a cluster is in doubt."
            )
        )

    def _select_bar(self, x: float) -> None:
        if self.result is not None and 0 <= x < len(self.result.row_order):
            self.select_row(int(self.result.row_order[int(x)]), self.frame.dataset)


def _format_metrics(metrics: ValidityMetrics) -> str:
    """Format the mean silhouette width and the available within-cluster sums as one sentence."""
    mean_text = (
        "not defined"
        if metrics.silhouette_widths is None
        else f"{np.nanmean(metrics.silhouette_widths):.3f}"
    )
    silhouette_text = f"Silhouette {mean_text}"
    if metrics.is_sampled:
        silhouette_text += f" (a sample of {len(metrics.silhouette_indices):,} rows)"
    parts = [silhouette_text]
    totals = {"Φ (WCSS)": metrics.wcss, "pairwise score": metrics.within_pair_sum}
    parts += [
        f"{name} {format_number(value)}" for name, value in totals.items() if value is not None
    ]
    return f"{', '.join(parts)}."
