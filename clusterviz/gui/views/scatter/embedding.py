"""The scatter plot of the space in which an algorithm has embedded the rows."""

from typing import Any

import msgspec
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter, QPaintEvent

from clusterviz.algorithms.overlays import Embedding
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.scatter.view import ScatterView
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState
from clusterviz.workspace.view_settings import ViewSettings


class EmbeddingView(ScatterView):
    """A scatter of `Frame.embedded_frame`, whose axes and colors are apart from the main one's."""

    title = "Embedding"
    manual_topic = "exploring.md#views-of-the-algorithm"
    overlay_type = Embedding

    def __init__(self, context: ViewContext) -> None:
        super().__init__(context, "embedding")
        self._own_settings = ViewSettings()

    @property
    def view_settings(self) -> ViewSettings:
        return self._own_settings

    def update_view_settings(self, changes: dict[str, Any]) -> None:
        self._own_settings = msgspec.structs.replace(self._own_settings, **changes)
        self.refresh()

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        return *super().select_inputs(state), state.is_presenting

    def draw_frame(self, frame: Frame) -> None:
        self.plot.setVisible(frame.embedded_frame is not None)
        self.toolbar.setVisible(frame.embedded_frame is not None and not self.state.is_presenting)
        if frame.embedded_frame is not None:
            super().draw_frame(frame.embedded_frame)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.frame.embedded_frame is None:
            with QPainter(self) as painter:
                painter.fillRect(self.rect(), self.theme.background)
                painter.setPen(self.theme.muted)
                text = "The points appear here once the eigenvectors have placed them."
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, text)
