"""The tab that combines the dendrogram and the stopping curve."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QSplitter, QVBoxLayout, QWidget

from clusterviz.algorithms.hierarchical.cut import DendrogramCut
from clusterviz.gui.common.widgets import CompactComboBox, create_label, set_widget_metadata
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.hierarchy.dendrogram import Dendrogram
from clusterviz.gui.views.hierarchy.stopping_curve import MEASURE_TITLES, StoppingCurve
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame

_MIN_STACKED_HEIGHT = 560  # pixels


class HierarchyView(View):
    """The dendrogram and stopping curve side by side, under the reason for the suggested cut."""

    title = "Dendrogram"
    manual_topic = "exploring.md#dendrogram"
    overlay_type = DendrogramCut

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "tree")
        self._executor = context.executors.create_executor("follow")
        self._tree: object = None
        self._dendrogram = Dendrogram(context)
        self._stopping_curve = StoppingCurve(context)
        self._splitter = QSplitter(self, childrenCollapsible=False)
        self._splitter.addWidget(self._dendrogram)
        self._splitter.addWidget(self._stopping_curve)
        self._header = QWidget(self)
        self._active_pane = "dendrogram"  # the only visible pane in presentation mode
        context.state_changed.connect(lambda: self.show_pane(self._active_pane))

    @property
    def pane_names(self) -> tuple[str, ...]:
        return "dendrogram", "stopping_curve", "tree"

    @property
    def active_pane(self) -> str:
        return self._active_pane

    def show_pane(self, name: str) -> None:
        """Activate the pane `name`. Presentation mode hides the other pane and the header."""
        self._active_pane = "stopping_curve" if name == "stopping_curve" else "dendrogram"
        shows_all_panes = not self.state.is_presenting
        self._header.setVisible(shows_all_panes)
        for view in (self._dendrogram, self._stopping_curve):
            view.setVisible(shows_all_panes or view.objectName() == self._active_pane)

    def build_widgets(self) -> None:
        self._reason_label = set_widget_metadata(create_label(), "suggestion")
        # The plots keep their size when the reason arrives, unless it needs more lines.
        self._reason_label.setMinimumHeight(3 * self.fontMetrics().lineSpacing())
        measure_combo = CompactComboBox("measure", "What the stopping curve measures.", 11)
        measure_combo.set_items(MEASURE_TITLES, 0)
        measure_combo.activated.connect(self._stopping_curve.set_measure)
        header_layout = QHBoxLayout(self._header)
        header_layout.setContentsMargins(8, 2, 4, 2)
        header_layout.addWidget(self._reason_label, 1)
        header_layout.addWidget(measure_combo)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self._header)
        layout.addWidget(self._splitter, 1)
        self._splitter.setSizes([5600, 4400])

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_tall = self.height() > max(0.9 * self.width(), _MIN_STACKED_HEIGHT)
        self._splitter.setOrientation(
            Qt.Orientation.Vertical if is_tall else Qt.Orientation.Horizontal
        )

    def draw_frame(self, frame: Frame) -> None:
        tree = frame.tree
        if tree is not self._tree:
            self._tree = tree
            self._executor.cancel()
            self._reason_label.clear()
            if tree is not None:
                self._executor.submit(
                    lambda: tree.cut_suggestion.reason, self._reason_label.setText
                )
