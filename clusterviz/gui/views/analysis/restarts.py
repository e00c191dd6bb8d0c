"""The view of the local optima that random restarts converge to."""

from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QSize
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem

from clusterviz.algorithms.capabilities import SupportsInitialization
from clusterviz.analysis.stability import RESTART_COUNT, LocalOptimum, iter_restart_optima
from clusterviz.core.formatting import format_count, format_number
from clusterviz.gui.common.widgets import set_widget_metadata
from clusterviz.gui.plotting.thumbnail import (
    MAX_THUMBNAIL_POINTS,
    compute_default_points,
    render_thumbnail,
)
from clusterviz.gui.views.analysis.analysis_view import AnalysisView
from clusterviz.gui.views.analysis.layout import arrange_widgets, create_heading
from clusterviz.gui.views.context import ViewContext
from clusterviz.workspace.colors import get_color_indices, match_colors
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState

_THUMBNAIL_SIZE = QSize(120, 100)


class RestartsView(AnalysisView[list[tuple[LocalOptimum, QImage]]]):
    """A thumbnail of each distinct local optimum. Clicking one replays a run that reaches it."""

    title = "Restarts"
    manual_topic = "exploring.md#runs-and-restarts"

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "gallery")

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        return *super().select_inputs(state), state.selected_algorithm

    def is_applicable(self, state: RenderState) -> bool:
        return isinstance(state.algorithm, SupportsInitialization)

    def build_widgets(self) -> None:
        self._summary_label = create_heading("restarts")
        self._optimum_list = set_widget_metadata(QListWidget(), "optima", "Local optima")
        self._optimum_list.setViewMode(QListView.ViewMode.IconMode)
        self._optimum_list.setResizeMode(QListView.ResizeMode.Adjust)
        self._optimum_list.setMovement(QListView.Movement.Static)
        self._optimum_list.setSpacing(8)
        self._optimum_list.itemClicked.connect(self._replay_optimum)
        self._optimum_list.itemActivated.connect(self._replay_optimum)
        arrange_widgets(self, [self._summary_label], self._optimum_list)

    def get_cache_key(self, frame: Frame) -> object:
        algorithm = self.state.selected_algorithm
        parameters = {
            name: value for name, value in vars(algorithm).items() if name not in ("init", "seed")
        }
        return frame.dataset, type(algorithm), parameters, self.theme

    def compute_results(self, frame: Frame) -> Iterator[list[tuple[LocalOptimum, QImage]]]:
        dataset = frame.dataset
        algorithm = self.state.selected_algorithm
        theme = self.theme
        pixel_ratio = self.devicePixelRatioF()

        def iter_thumbnails() -> Iterator[list[tuple[LocalOptimum, QImage]]]:
            row_indices = dataset.features.sample_row_indices(MAX_THUMBNAIL_POINTS)
            points = compute_default_points(dataset)[row_indices]
            image_cache: dict[bytes, QImage] = {}
            for optima in iter_restart_optima(dataset.features, algorithm):
                thumbnails = []
                best_labels = optima[0].labels[row_indices].astype(np.int64)
                for optimum in optima:
                    labels = optimum.labels[row_indices]
                    color_indices = get_color_indices(labels, match_colors(labels, best_labels))
                    if (key := color_indices.tobytes()) not in image_cache:
                        image_cache[key] = render_thumbnail(
                            points, color_indices, _THUMBNAIL_SIZE, theme, pixel_ratio
                        )
                    thumbnails.append((optimum, image_cache[key]))
                yield thumbnails

        return iter_thumbnails()

    def show_result(self) -> None:
        self._optimum_list.clear()
        self._optimum_list.setIconSize(_THUMBNAIL_SIZE * self.theme.zoom)
        for optimum, image in self.result or ():
            text = f"{optimum.algorithm.objective_name} {format_number(optimum.objective, 5)}"
            text += f"\n{format_count(optimum.occurrence_count, 'time')}"
            self._optimum_list.addItem(QListWidgetItem(QPixmap.fromImage(image), text))
        completed_count = sum(optimum.occurrence_count for optimum, _ in self.result or ())
        optimum_count = self._optimum_list.count()
        optimum_count_text = (
            f"{optimum_count} local {'optimum' if optimum_count == 1 else 'optima'}"
        )
        summary = (
            f"{completed_count} of {RESTART_COUNT} random initialisations reached "
            f"{optimum_count_text}. Click one to replay it."
        )
        self._summary_label.setText(
            summary if self.result and not self.is_cancelled else self.status_message
        )

    def _replay_optimum(self, item: QListWidgetItem) -> None:
        if self.result is not None:
            optimum, _ = self.result[self._optimum_list.row(item)]
            self.commands.play_run(optimum.algorithm)
