"""A themed pyqtgraph plot with layers that are painted in pixel coordinates."""

import html
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Literal

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QMarginsF, QRectF, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent, QMouseEvent, QPainter, QResizeEvent, QTransform
from PySide6.QtWidgets import QVBoxLayout, QWidget

from clusterviz.gui.common.theme import Theme, create_scaled_font
from clusterviz.gui.plotting.axes import UnitAxis
from clusterviz.gui.plotting.keyboard_cursor import KeyboardCursor
from clusterviz.gui.plotting.view_box import PlotViewBox

type Side = Literal["left", "bottom", "top", "right"]
_TITLE_MARGIN = 36  # pixels reserved for the perpendicular axis


class Layer(pg.GraphicsObject):
    """A graphics item that covers `parent_widget` and is painted by `paint_callback`.

    Painting in pixel coordinates keeps line widths and font sizes constant under zoom.
    """

    def __init__(
        self,
        parent_widget: pg.GraphicsWidget,
        paint_callback: Callable[[QPainter], None],
        z_value: int,
    ) -> None:
        super().__init__()
        self._bounds = QRectF(parent_widget.rect())
        self._paint_callback = paint_callback
        self.setParentItem(parent_widget)
        self.setZValue(z_value)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self._parent_widget = parent_widget
        parent_widget.geometryChanged.connect(self._update_bounds)

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        self._paint_callback(painter)

    def schedule_repaint(self) -> None:
        self.update()

    def _update_bounds(self) -> None:
        self.prepareGeometryChange()
        self._bounds = QRectF(self._parent_widget.rect())


class Plot(pg.GraphicsView):
    """A plot widget with a view box, axes and layers.

    The graphics scene is scaled by `Theme.zoom`, so layers do not need to apply that factor.
    """

    hovered = Signal(object)  # the cursor position in plot coordinates, or None
    _zoom = 1.0

    def __init__(self, parent: QWidget, sides: tuple[Side, ...] = ("left", "bottom")) -> None:
        # This must be set first, because the pyqtgraph constructor calls `resizeEvent`.
        self._titles: dict[Side, str] = {}
        super().__init__(parent)
        self.setFont(create_scaled_font(1))
        self.view_box = PlotViewBox()
        self.keyboard_cursor = KeyboardCursor(self.view_box)
        self.axes = {side: UnitAxis(side) for side in sides}
        self._theme: Theme | None = None
        self._layers: list[Layer] = []
        grid = pg.GraphicsWidget()
        layout = pg.QtWidgets.QGraphicsGridLayout(grid)
        layout.setContentsMargins(4, 8, 12, 4)
        layout.setSpacing(0)
        layout.addItem(self.view_box, 1, 1)
        grid_positions = {"left": (1, 0), "bottom": (2, 1), "top": (0, 1), "right": (1, 2)}
        for side, axis in self.axes.items():
            layout.addItem(axis, *grid_positions[side])
            axis.linkToView(self.view_box)
        self.setCentralItem(grid)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)  # the parent view handles it
        self.setAcceptDrops(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName(parent.accessibleName())
        self._cursor_layer = self.add_layer(self._paint_keyboard_cursor, z_value=20)
        self.setMinimumSize(160, 110)
        self.set_theme(Theme.from_widget(parent))

    def add_layer(
        self,
        paint_callback: Callable[[QPainter], None],
        z_value: int = 1,
        *,
        covers_margins: bool = False,
    ) -> Layer:
        """Add and return a layer above the view box's items, or below them if `z_value` < 0."""
        layer = Layer(
            self.centralWidget if covers_margins else self.view_box, paint_callback, z_value
        )
        self.view_box.sigRangeChanged.connect(layer.schedule_repaint)
        self._layers.append(layer)
        return layer

    def set_margins(self, margins: QMarginsF) -> None:
        """Set the room around the view box and its axes."""
        self.centralWidget.layout().setContentsMargins(
            margins.left(), margins.top(), margins.right(), margins.bottom()
        )

    def redraw(self) -> None:
        for layer in self._layers:
            layer.update()

    def set_theme(self, theme: Theme) -> None:
        """Apply the colors and the zoom of `theme`."""
        if theme != self._theme:
            self._theme = theme
            self.setBackground(theme.background)
            if theme.zoom != self._zoom:
                self._zoom = theme.zoom
                self.resizeEvent(None)
            for axis in self.axes.values():
                # More SVG renderers support non-cosmetic pens than cosmetic ones.
                axis.setPen(pg.mkPen(theme.faint, cosmetic=False))
                axis.setTextPen(theme.muted)

    def use_vector_rendering(self) -> AbstractContextManager[None]:
        """Return a context manager within which nothing is painted from cached bitmaps."""
        return nullcontext()

    def set_empty(self, is_empty: bool) -> None:
        """Hide the ticks and their labels if `is_empty`, as they are meaningless without data."""
        for axis in self.axes.values():
            if axis.style["showValues"] == is_empty:
                axis.setStyle(showValues=not is_empty, tickLength=0 if is_empty else 4)

    def install_in_widget(self, widget: QWidget, *header_widgets: QWidget) -> None:
        """Give `widget` a vertical layout with `header_widgets` above this plot."""
        layout = QVBoxLayout(widget)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for header_widget in header_widgets:
            layout.addWidget(header_widget)
        layout.addWidget(self, 1)

    def set_title(self, side: Side, title: str) -> None:
        """Set the `title` of the axis on `side`, elided to fit."""
        if title != self._titles.get(side, ""):
            self._titles[side] = title
            self._elide_title(side)

    def _elide_title(self, side: Side) -> None:
        length = (self.width() if side in ("bottom", "top") else self.height()) / self._zoom
        title = " ".join(self._titles[side].split())
        elided_title = self.fontMetrics().elidedText(
            title, Qt.TextElideMode.ElideMiddle, int(length) - _TITLE_MARGIN
        )
        if html.escape(elided_title) != self.axes[side].labelText:
            self.axes[side].setLabel(html.escape(elided_title))

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        if not self.closed:
            area = QRectF(0, 0, self.width() / self._zoom, self.height() / self._zoom)
            self.setRange(area, padding=0, disableAutoPixel=False)
            for side in self._titles:
                self._elide_title(side)

    def updateMatrix(self, propagate: bool = True) -> None:
        self.setSceneRect(self.range)
        self.setTransform(QTransform.fromScale(self._zoom, self._zoom))
        self.sigDeviceTransformChanged.emit(self)

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self._set_keyboard_cursor_active(is_active=True)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        if event.reason() not in (
            Qt.FocusReason.PopupFocusReason,
            Qt.FocusReason.ActiveWindowFocusReason,
        ):
            self._set_keyboard_cursor_active(is_active=False)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride:
            assert isinstance(event, QKeyEvent)
            if self.keyboard_cursor.accepts_key(event):
                event.accept()
                return True
        return bool(super().event(event))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        cursor = self.keyboard_cursor
        if cursor.accepts_key(event):
            cursor.handle_key(event)
            self.hovered.emit(cursor.point if cursor.is_active else None)
            self._cursor_layer.update()
        else:
            event.ignore()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Ignore the right button. Its menu takes the release, so pyqtgraph would keep it down."""
        self._set_keyboard_cursor_active(is_active=False)
        if event.button() == Qt.MouseButton.RightButton:
            event.accept()
        else:
            super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.RightButton:
            super().mouseReleaseEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.RightButton:
            super().mouseDoubleClickEvent(event)

    def _set_keyboard_cursor_active(self, *, is_active: bool) -> None:
        if is_active != self.keyboard_cursor.is_active:
            self.keyboard_cursor.set_active(is_active=is_active)
            self.hovered.emit(self.keyboard_cursor.point if is_active else None)
            self._cursor_layer.update()

    def _paint_keyboard_cursor(self, painter: QPainter) -> None:
        assert self._theme is not None
        self.keyboard_cursor.paint(painter, self._theme)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        pixel = self.view_box.mapFromScene(self.mapToScene(event.position().toPoint()))
        is_hovering = (
            self.view_box.rect().contains(pixel) and event.buttons() == Qt.MouseButton.NoButton
        )
        self.hovered.emit(self.view_box.from_pixel(pixel) if is_hovering else None)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.hovered.emit(None)
