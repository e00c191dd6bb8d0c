"""The base class of the views of the current frame."""

from functools import partial

import numpy as np
from PySide6.QtCore import QEvent
from PySide6.QtGui import QContextMenuEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from clusterviz.algorithms.overlays import Overlay
from clusterviz.gui.common.dialogs import prompt_text
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.common.widgets import set_widget_metadata
from clusterviz.gui.plotting.plot import Plot
from clusterviz.gui.views.context import ViewCommands, ViewContext, get_selection_mode
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState


class View(QWidget):
    """A view that builds its widgets when first shown and skips refreshes while hidden."""

    title = ""  # the title of the tab and of the exported figure
    manual_topic = ""  # the link that F1 opens, relative to `docs`
    overlay_type: type[Overlay] | None = None  # the overlay that the view draws, if any
    is_analysis = False  # whether it is about the result, and not about how the algorithm works
    is_preparation = False  # whether it is about the input, so that the first run takes its place

    def __init__(self, context: ViewContext, name: str) -> None:
        super().__init__()
        set_widget_metadata(self, name, name.replace("_", " "))
        self.context = context
        self._is_built = False
        self._drawn_inputs: tuple[object, ...] | None = None
        context.state_changed.connect(self._on_state_changed)

    @property
    def state(self) -> RenderState:
        return self.context.state

    @property
    def commands(self) -> ViewCommands:
        return self.context.commands

    @property
    def frame(self) -> Frame:
        return self.state.frame

    @property
    def pane_names(self) -> tuple[str, ...]:
        """The values of `ViewSettings.view` that bring this view to the front."""
        return (self.objectName(),)

    @property
    def active_pane(self) -> str:
        return self.objectName()

    @property
    def theme(self) -> Theme:
        return Theme.from_widget(self)

    @property
    def figure_plot(self) -> Plot | None:
        """The plot to export: the first visible `Plot` among the direct children, or None."""
        plots = [child for child in self.children() if isinstance(child, Plot)]
        return next((plot for plot in plots if plot.isVisible()), None)

    @property
    def shows_clusters(self) -> bool:
        """Whether the exported figure needs a legend of the cluster colors."""
        return False

    @property
    def caption(self) -> str:
        return ""

    def is_applicable(self, state: RenderState) -> bool:
        """Test whether the view gets a tab. By default, the algorithm must produce its overlay."""
        return self.overlay_type is None or self.overlay_type in state.algorithm.overlay_types

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        """Return the parts of `state` whose change requires `draw_frame`."""
        return state.frame, state.named_clusters

    def show_pane(self, name: str) -> None:
        """Activate the pane `name`, if the view has more than one."""

    def build_widgets(self) -> None:
        """Create the child widgets and the layout. This is called once, on the first show event."""
        raise NotImplementedError

    def draw_frame(self, frame: Frame) -> None:
        """Update the view to display `frame`."""
        raise NotImplementedError

    def refresh(self) -> None:
        """Draw the current frame if the view is built and visible."""
        if self._is_built and self.isVisible():
            self._draw_state()

    def select_cluster(self, cluster: int) -> None:
        if (labels := self.frame.labels) is not None:
            self.commands.select_rows(self.frame.dataset, labels == cluster, get_selection_mode())

    def select_row(self, row_index: int, dataset: Dataset) -> None:
        row_mask = np.arange(len(dataset.features)) == row_index
        self.commands.select_rows(dataset, row_mask, get_selection_mode())

    def prompt_cluster_name(self, cluster: int) -> None:
        """Ask for a name for `cluster`, if the frame belongs to a run."""
        frame = self.frame
        if frame.run is not None:
            prompt_text(
                self,
                "Name",
                f"A name for cluster {cluster + 1}",
                frame.names_by_cluster.get(cluster, ""),
                partial(self.commands.rename_cluster, frame, cluster),
            )

    def showEvent(self, event: QShowEvent) -> None:
        if not self._is_built:
            self.build_widgets()
            self._is_built = True
            layout = self.layout()
            assert layout is not None
            layout.activate()
        self._draw_state()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        if self.figure_plot is not None:
            self.commands.show_figure_menu(self, event.globalPos())

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.PaletteChange, QEvent.Type.FontChange):
            self.refresh()

    def _draw_state(self) -> None:
        self._drawn_inputs = self.select_inputs(self.state)
        self.draw_frame(self.frame)

    def _on_state_changed(self) -> None:
        if self._drawn_inputs is None or not self.isVisible():
            return
        if not all(
            map(_is_same_input, self.select_inputs(self.state), self._drawn_inputs, strict=True)
        ):
            self._draw_state()


def _is_same_input(first: object, second: object) -> bool:
    """Compare arrays by identity, since those in a state are never modified."""
    if isinstance(first, np.ndarray) or isinstance(second, np.ndarray):
        return first is second
    return first == second
