"""A crosshair that does with the keyboard whatever the mouse does in a plot."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QKeyEvent, QPainter

from clusterviz.core.array_types import Floats
from clusterviz.gui.common.theme import Theme, with_alpha
from clusterviz.gui.plotting.drawing import create_pen
from clusterviz.gui.plotting.view_box import DragHandler, PlotViewBox

_Key = Qt.Key
_DIRECTIONS = {
    _Key.Key_Left: (-1, 0),
    _Key.Key_Right: (1, 0),
    _Key.Key_Up: (0, -1),
    _Key.Key_Down: (0, 1),
}
_ZOOM_FACTORS = {_Key.Key_Plus: 0.8, _Key.Key_Equal: 0.8, _Key.Key_Minus: 1.25}
_CLICK_KEYS = _Key.Key_Return, _Key.Key_Enter
_DOUBLE_CLICK_KEYS = _Key.Key_F2, _Key.Key_0
_STEP_PIXELS = 10
_HINT = "Arrows move · Enter clicks · Space drags · +/− zoom · Esc leaves"


class KeyboardCursor:
    """It takes keys only while it is active, since the arrows and Space otherwise step a run."""

    def __init__(self, view_box: PlotViewBox) -> None:
        self.is_active = False
        self._view_box = view_box
        self._fractions = np.full(2, 0.5)  # of the width and the height, from the top left
        self._is_dragging = False
        self._drag_handler: DragHandler | None = None  # None during a drag that pans

    @property
    def point(self) -> Floats:
        """The position in plot coordinates."""
        return self._view_box.from_pixel(QPointF(*(self._fractions * self._size).tolist()))

    def set_active(self, *, is_active: bool) -> None:
        self._finish_drag()
        self.is_active = is_active

    def accepts_key(self, event: QKeyEvent) -> bool:
        keys = *_DIRECTIONS, *_ZOOM_FACTORS, *_CLICK_KEYS, *_DOUBLE_CLICK_KEYS
        return self.is_active and event.key() in (*keys, _Key.Key_Space, _Key.Key_Escape)

    def handle_key(self, event: QKeyEvent) -> None:
        """Act on a key that `accepts_key` accepts."""
        key = _Key(event.key())
        view_box = self._view_box
        if key in _DIRECTIONS:
            is_fine = event.modifiers() & Qt.KeyboardModifier.ControlModifier
            self._move(np.array(_DIRECTIONS[key]) * (1.0 if is_fine else _STEP_PIXELS))
        elif key in _ZOOM_FACTORS:
            view_box.zoom_at(self.point, _ZOOM_FACTORS[key])
        elif key == _Key.Key_Escape:
            self.set_active(is_active=False)
        elif self._is_dragging:
            self._finish_drag()
        elif key == _Key.Key_Space:
            self._is_dragging = True
            self._drag_handler = view_box.begin_drag(self.point)
        else:
            view_box.click_at(self.point, is_double=key in _DOUBLE_CLICK_KEYS)

    def paint(self, painter: QPainter, theme: Theme) -> None:
        if not self.is_active:
            return
        center = QPointF(*(self._fractions * self._size).tolist())
        color = theme.warning if self._is_dragging else theme.accent
        for pen_color, width in ((theme.background, 4), (color, 2)):
            painter.setPen(create_pen(pen_color, width))
            for direction in _DIRECTIONS.values():
                painter.drawLine(
                    center + QPointF(*direction) * 4, center + QPointF(*direction) * 14
                )
        area = self._view_box.rect()
        side = (
            Qt.AlignmentFlag.AlignBottom if self._fractions[1] < 0.7 else Qt.AlignmentFlag.AlignTop
        )
        flags = side | Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
        text_rect = painter.boundingRect(area, flags, _HINT)
        painter.fillRect(text_rect, with_alpha(theme.background, 0.88))
        painter.setPen(theme.muted)
        painter.drawText(text_rect, flags, _HINT)

    @property
    def _size(self) -> Floats:
        return np.maximum([self._view_box.width(), self._view_box.height()], 1.0)

    def _move(self, pixel_offset: Floats) -> None:
        """Move by `pixel_offset`. Beyond an edge, or in a drag that pans, move the view."""
        if self._is_dragging and self._drag_handler is None:
            self._view_box.pan_by(-pixel_offset)
            return
        fractions = self._fractions + pixel_offset / self._size
        self._fractions = fractions.clip(0, 1)
        if not np.array_equal(fractions, self._fractions):
            self._view_box.pan_by((fractions - self._fractions) * self._size)
        if self._drag_handler is not None:
            self._drag_handler(self.point, False)

    def _finish_drag(self) -> None:
        drag_handler = self._drag_handler
        self._drag_handler = None
        self._is_dragging = False
        if drag_handler is not None:
            drag_handler(self.point, True)
