"""The line under the scatter that says how faithful its projection is."""

from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QMenu, QToolButton, QWidget, QWidgetAction

from clusterviz.core.formatting import format_percent
from clusterviz.gui.common.form import ParameterForm
from clusterviz.gui.common.widgets import (
    create_label,
    create_tool_button,
    set_widget_metadata,
)
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.scatter.projection_loader import ProjectionLoader
from clusterviz.gui.views.scatter.scene import Scene
from clusterviz.numerics.features import Features
from clusterviz.numerics.neighbor_graph import get_neighbor_index
from clusterviz.projections.base import Projection, ProjectionMethod
from clusterviz.projections.layout import LayoutCoordinateSystem
from clusterviz.projections.linear import LinearProjection
from clusterviz.projections.neighbor_embedding import UMAP, NeighborEmbedding
from clusterviz.projections.preservation import get_compared_neighbor_count, measure_preservation

_MIN_FAITHFUL_FRACTION = 0.4  # below this, UMAP is offered
_MIN_ROWS_FOR_OFFER = 30
_PRESERVATION_HELP = (
    "Of each point's nearest neighbours in this picture, the fraction that are also its nearest in "
    "the data. Click a point to see its true neighbours."
)


def is_exact_view(projection: Projection, metric: str) -> bool:
    """Test whether the distances in the picture have the same order as those under `metric`."""
    return (
        isinstance(projection, LinearProjection)
        and projection.preserves_distances
        and metric in ("euclidean", "sqeuclidean")
    )


def _measure_projection(features: Features, metric: str, projection: Projection) -> float:
    return measure_preservation(
        get_neighbor_index(features, metric).dissimilarity, projection.points
    )


class ProjectionBar(QWidget):
    """The fraction of neighbors preserved, with an offer of UMAP or the controls of a layout."""

    def __init__(self, context: ViewContext, loader: ProjectionLoader) -> None:
        super().__init__()
        self._context = context
        self._executor = context.executors.create_executor("replace")
        self._measured_key: object = None
        self._label = set_widget_metadata(
            create_label(muted=True), "preservation", tooltip=_PRESERVATION_HELP
        )
        self._label.setWordWrap(False)
        self._offer_button = create_tool_button(
            "Show UMAP",
            "offer_umap",
            "Lay the points out so that neighbours stay together.",
            flat=False,
        )
        self._replay_button = create_tool_button(
            "Replay",
            "replay_layout",
            "Watch the points move from their principal components.",
            flat=False,
        )
        self._options_button = create_tool_button(
            "Options  ", "layout_options", "The parameters of this projection.", flat=False
        )
        self._options_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._options_button.setMenu(QMenu(self._options_button))
        self._options_button.menu().aboutToShow.connect(self._show_options)
        self._form: ParameterForm | None = None
        self._loader = loader
        self._method: ProjectionMethod | None = None
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addWidget(self._label, 1)
        for button in (self._offer_button, self._replay_button, self._options_button):
            layout.addWidget(button)
            button.hide()
        self._offer_button.clicked.connect(
            lambda: context.commands.update_view_settings(projection=UMAP.name, axes=None)
        )
        self._replay_button.clicked.connect(lambda: loader.restart())

    def show_projection(self, method: ProjectionMethod, scene: Scene) -> None:
        """Describe the projection of `scene`, which is on show while `method` is selected."""
        projection = scene.projection
        state = self._context.state
        features = scene.frame.dataset.features
        system = scene.request.coordinate_system
        self._method = method
        is_layout = isinstance(method, NeighborEmbedding)
        self._replay_button.setVisible(is_layout)
        self._options_button.setVisible(is_layout)
        text = None
        if is_layout and not (isinstance(system, LayoutCoordinateSystem) and system.step.is_final):
            text = f"{method.title}: {self._describe_progress(system)}"
        elif state.view_settings.tool == "paint":
            text = ""
        elif features.source is not None:
            text = "This embedding is what is clustered. Gaps in it are exaggerated."
        elif len(features) < 3 or is_exact_view(projection, state.metric):
            text = "All neighbours are preserved. Shift-drag selects rows."
        key = (projection, state.metric) if text is None else text
        if key == self._measured_key:
            return
        self._executor.cancel()
        self._offer_button.hide()
        self._label.setText(text or "")
        # A measurement waits for the end of a run, so that it does not compete for the cores.
        self._measured_key = None if text is None and state.is_running else key
        if text is None and not state.is_running:
            can_offer = (
                not is_layout
                and len(features) >= _MIN_ROWS_FOR_OFFER
                and UMAP().is_applicable(features)
            )
            self._executor.submit(
                partial(_measure_projection, features, state.metric, projection),
                partial(self._show_preservation, len(features), can_offer=can_offer),
                on_error=lambda _: None,  # the run reports a metric that does not suit the data
            )

    def _describe_progress(self, system: object) -> str:
        if not isinstance(system, LayoutCoordinateSystem):
            return "starting…" if self._loader.is_active else "not computed."
        progress_text = f"iteration {system.step.iteration} of {system.step.iteration_count}"
        return progress_text if self._loader.is_active else f"stopped at {progress_text}."

    def _show_preservation(self, row_count: int, fraction: float, *, can_offer: bool) -> None:
        neighbor_count = get_compared_neighbor_count(row_count)
        self._label.setText(
            f"{format_percent(fraction)} of the {neighbor_count} nearest neighbours are preserved."
        )
        self._offer_button.setVisible(can_offer and fraction < _MIN_FAITHFUL_FRACTION)

    def _show_options(self) -> None:
        assert isinstance(self._method, NeighborEmbedding)
        if self._form is None:
            self._form = ParameterForm(self._method)
            self._form.omitted_fields = ["metric"]  # which is the algorithm's
            self._form.setContentsMargins(8, 6, 8, 6)
            self._form.setMinimumWidth(36 * self.fontMetrics().averageCharWidth())
            self._form.edited.connect(self._apply_options)
            action = QWidgetAction(self)
            action.setDefaultWidget(self._form)
            self._options_button.menu().addAction(action)
        self._form.show_value(self._method)

    def _apply_options(self, method: NeighborEmbedding) -> None:
        parameters = self._context.state.view_settings.projection_parameters | vars(method)
        del parameters["metric"]
        self._context.commands.update_view_settings(projection_parameters=parameters)
