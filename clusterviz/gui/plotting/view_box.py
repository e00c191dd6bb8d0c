"""The view box of a plot, which turns mouse input into clicks and drags in plot coordinates."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, QTimer, Signal

from clusterviz.core.array_types import Floats

# A handler receives each drag position in plot coordinates, and whether the drag finished there.
type DragHandler = Callable[[Floats, bool], None]


@contextmanager
def _report_exceptions() -> Iterator[None]:
    """Pass exceptions to `sys.excepthook`. In a mouse handler, pyqtgraph would only warn."""
    try:
        yield
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)


class PlotViewBox(pg.ViewBox):
    """A view box that pans and zooms, unless `begin_drag` returns a handler for the drag."""

    clicked = Signal(object)
    double_clicked = Signal(object)
    # This is emitted once for all range and size changes in one event loop iteration.
    view_changed = Signal()

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.disableAutoRange()
        self.begin_drag: Callable[[Floats], DragHandler | None] = lambda point: None
        self.intercept_click: Callable[[Floats], bool] = lambda point: False
        self._drag_handler: DragHandler | None = None
        self._debounce_timer = QTimer(self, singleShot=True, interval=0)
        self._debounce_timer.timeout.connect(self.view_changed)
        self.sigRangeChanged.connect(self.schedule_view_changed)
        self.sigResized.connect(self.schedule_view_changed)

    def schedule_view_changed(self) -> None:
        self._debounce_timer.start()

    @property
    def limits(self) -> Floats:
        """Return the view range as [[x_min, x_max], [y_min, y_max]]."""
        return np.array(self.viewRange(), float)

    @property
    def pixel_size(self) -> Floats:
        """Return the width and height of a pixel in plot coordinates."""
        return np.abs(self._get_origin_and_step()[1])

    def to_pixels(self, points: Floats) -> Floats:
        """Convert `points` (... x 2) from plot coordinates to pixel coordinates."""
        origin, step = self._get_origin_and_step()
        return np.asarray((points - origin) / step)

    def from_pixel(self, pixel: QPointF) -> Floats:
        """Convert `pixel` to plot coordinates."""
        origin, step = self._get_origin_and_step()
        return np.asarray(origin + step * [pixel.x(), pixel.y()])

    def click_at(self, point: Floats, *, is_double: bool) -> None:
        if not self.intercept_click(point):
            (self.double_clicked if is_double else self.clicked).emit(point)

    def pan_by(self, pixel_offset: Floats) -> None:
        """Move the view by `pixel_offset`, along the axes on which the mouse can."""
        x, y = (pixel_offset * self._get_origin_and_step()[1]).tolist()
        self._change_range(self.translateBy, x, y)

    def zoom_at(self, point: Floats, factor: float) -> None:
        """Scale the range by `factor` around `point`, along the axes on which the mouse can."""
        self._change_range(partial(self.scaleBy, center=QPointF(*point.tolist())), factor, factor)

    def _change_range(self, transform: Callable[..., None], x: float, y: float) -> None:
        is_x_enabled, is_y_enabled = enabled_axes = self.state["mouseEnabled"]
        if is_x_enabled or is_y_enabled:
            transform(x=x if is_x_enabled else None, y=y if is_y_enabled else None)
            self.sigRangeChangedManually.emit(enabled_axes)

    def _get_origin_and_step(self) -> tuple[Floats, Floats]:
        (left, right), (bottom, top) = self.state["viewRange"]
        if self.yInverted():
            bottom, top = top, bottom
        size = self.size()
        steps = (right - left) / max(size.width(), 1), (bottom - top) / max(size.height(), 1)
        return np.array([left, top]), np.array(steps)

    @_report_exceptions()
    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if event.isStart():
            is_left_drag_in_view = axis is None and event.button() == Qt.MouseButton.LeftButton
            self._drag_handler = (
                self.begin_drag(self.from_pixel(event.buttonDownPos()))
                if is_left_drag_in_view
                else None
            )
        if self._drag_handler is None:
            super().mouseDragEvent(event, axis)
        else:
            event.accept()
            self._drag_handler(self.from_pixel(event.pos()), event.isFinish())

    @_report_exceptions()
    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            event.accept()
            self.click_at(self.from_pixel(event.pos()), is_double=event.double())
