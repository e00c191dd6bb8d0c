"""Functions that draw arrays of pixel coordinates with a QPainter."""

from collections.abc import Sequence

import numpy as np
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from clusterviz.core.array_types import Floats, Mask
from clusterviz.gui.common.theme import Theme, with_alpha
from clusterviz.gui.plotting.cluster_palette import Colors
from clusterviz.gui.plotting.view_box import PlotViewBox

UNIT_CIRCLE = np.exp(2j * np.pi * np.arange(180) / 180).view(np.float64).reshape(-1, 2)

TOP_MARGIN = 20  # pixels

_MAX_COORDINATE = 1e6  # pixels; Qt's rasterizer overflows at somewhat larger coordinates
_MAX_ANTIALIASED_LINES = 3000
_MIN_DOT_SPACING = 9  # pixels per step, below which the dots of a curve would merge


def create_pen(
    color: QColor, width: float = 1.0, style: Qt.PenStyle = Qt.PenStyle.SolidLine
) -> QPen:
    return QPen(color, width, style, Qt.PenCapStyle.RoundCap, Qt.PenJoinStyle.RoundJoin)


def to_qpoint(pixel: Floats) -> QPointF:
    return QPointF(*pixel.clip(-_MAX_COORDINATE, _MAX_COORDINATE).tolist())


def to_qpolygon(pixels: Floats) -> QPolygonF:
    return QPolygonF(
        [QPointF(x, y) for x, y in pixels.clip(-_MAX_COORDINATE, _MAX_COORDINATE).tolist()]
    )


def draw_lines(
    painter: QPainter, starts: Floats, ends: Floats, line_pen: QPen, *, antialias: bool = True
) -> None:
    """Draw a line from each of `starts` to the corresponding point of `ends` (both n x 2).

    The lines are separate primitives, because one antialiased path of many crossing lines takes
    seconds to draw.
    """
    if not len(starts):
        return
    lines = PrimitiveArray(QLineF, 4)
    lines.resize(len(starts))
    lines.ndarray()[:] = np.hstack([starts, ends]).clip(-_MAX_COORDINATE, _MAX_COORDINATE)
    painter.save()
    if not antialias or len(starts) > _MAX_ANTIALIASED_LINES:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    painter.setPen(line_pen)
    painter.drawLines(*lines.drawargs())
    painter.restore()


def draw_arrow(painter: QPainter, start: Floats, tip: Floats, color: QColor, width: float) -> None:
    """Draw an arrow from `start` to `tip`, with a head that scales with the line `width`."""
    direction = (tip - start) / (np.linalg.norm(tip - start) or 1) * (width + 1)
    head_base = tip - 4 * direction
    head_offset = direction[::-1] * [1.6, -1.6]
    painter.setPen(create_pen(color, width))
    painter.setBrush(color)
    painter.drawLine(to_qpoint(start), to_qpoint(tip))
    painter.drawPolygon(
        to_qpolygon(np.array([tip, head_base + head_offset, head_base - head_offset]))
    )


def draw_image(painter: QPainter, pixels: Colors, corners: Floats) -> QRectF:
    """Draw `pixels` (height x width x 3) between two opposite `corners`, and return that area."""
    area = to_qpolygon(corners).boundingRect()
    height, width, _ = pixels.shape
    is_downscaled = height > area.height() and width > area.width()
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, is_downscaled)
    painter.drawImage(
        area, QImage(pixels.data, width, height, 3 * width, QImage.Format.Format_RGB888)
    )
    return area


def draw_rug(painter: QPainter, xs: Floats, y: float, theme: Theme) -> None:
    """Draw a rug plot: a short vertical tick down from `y` at each pixel coordinate in `xs`."""
    xs = np.unique(xs.clip(-1, 10_000).round())
    starts = np.column_stack([xs, np.full(len(xs), y)])
    draw_lines(
        painter, starts, starts + np.array([0, 6]), create_pen(theme.foreground), antialias=False
    )


def measure_label(painter: QPainter, text: str) -> Floats:
    """Return the width and height in pixels of the label for `text`, including padding."""
    size = painter.fontMetrics().size(0, text)
    return np.array([size.width() + 10.0, size.height() + 4.0])


def _clamp_to_bounds(corners: Floats, size: Floats, bounds: QRectF) -> Floats:
    """Clamp the top left `corners` of a label of `size` so that it lies within `bounds`.

    A label that is larger than `bounds` is aligned to the top left, so that its start is visible.
    """
    left, top, right, bottom = np.array(bounds.getCoords())
    return np.maximum(np.minimum(corners, [right, bottom] - size), [left, top])


def draw_label(
    painter: QPainter, text: str, top_left: QPointF, bounds: QRectF, color: QColor, theme: Theme
) -> QRectF:
    """Draw `text` on a background at `top_left`, clamped to `bounds`, and return its rectangle."""
    size = measure_label(painter, text)
    corner = _clamp_to_bounds(np.array([top_left.x(), top_left.y()]), size, bounds)
    label_rect = QRectF(*corner.tolist(), *size.tolist())
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(with_alpha(theme.background, 0.88))
    painter.drawRoundedRect(label_rect, 3, 3)
    painter.setPen(color)
    painter.drawText(label_rect.adjusted(5, 2, 0, 0), text)
    return label_rect


def find_label_position(
    candidate_corners: Floats, size: Floats, bounds: QRectF, obstacles: Floats
) -> QPointF:
    """Return the first of `candidate_corners` at which a label overlaps the fewest `obstacles`.

    The candidates are top left corners of a label of `size`, and are clamped to `bounds`.
    `obstacles` is m x 2 x 2: each is a line or a rectangle, given by two opposite corners.
    """
    candidate_corners = _clamp_to_bounds(candidate_corners, size, bounds)
    starts, ends = obstacles.transpose(1, 2, 0)
    lows, highs = np.minimum(starts, ends) - size[:, None], np.maximum(starts, ends)
    x, y = candidate_corners.T[..., None]
    overlap_mask = (x > lows[0]) & (x < highs[0]) & (y > lows[1]) & (y < highs[1])
    return to_qpoint(candidate_corners[np.count_nonzero(overlap_mask, axis=1).argmin()])


def draw_placeholder(painter: QPainter, text: str, bounds: QRectF, theme: Theme) -> None:
    """Draw `text` centered in `bounds`, as the placeholder of an empty plot."""
    painter.setPen(theme.muted)
    flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
    painter.drawText(bounds.adjusted(12, 0, -12, 0), flags, text)


def draw_curve(
    painter: QPainter,
    view_box: PlotViewBox,
    points: Floats,
    completed_mask: Mask,
    cursor: tuple[float, float],
    cursor_label: str,
    theme: Theme,
    reference_line: tuple[float, str] | None = None,
    marked_xs: Sequence[float] = (),
) -> None:
    """Draw a curve through `points` (n x 2), gray outside `completed_mask`, with a cursor.

    `cursor` is (x, y) in plot coordinates. If y is NaN, only its vertical line is drawn.
    `reference_line` is the x and the label of a dashed vertical line. That label occupies the top
    `TOP_MARGIN` pixels. Each of `marked_xs` gets a fainter line without a label.
    """
    area = view_box.rect()
    reference_xs = []
    if reference_line is not None:
        reference_x, reference_label = reference_line
        reference_pixel = view_box.to_pixels(np.array([reference_x, 0]))
        x = float(reference_pixel[0].clip(-_MAX_COORDINATE, _MAX_COORDINATE))
        if 0 <= x <= area.width():
            top_left = QPointF(x - measure_label(painter, reference_label)[0] / 2, 0)
            draw_label(painter, reference_label, top_left, area, theme.accent, theme)
        area.setTop(TOP_MARGIN)
        painter.setPen(create_pen(theme.accent, 1.2, Qt.PenStyle.DashLine))
        painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
        reference_xs.append(x)
    painter.setPen(create_pen(with_alpha(theme.accent, 0.6), 1, Qt.PenStyle.DotLine))
    for marked_x in marked_xs:
        x = float(view_box.to_pixels(np.array([marked_x, 0]))[0].clip(-1, _MAX_COORDINATE))
        painter.drawLine(QPointF(x, TOP_MARGIN), QPointF(x, area.bottom()))
    pixels = view_box.to_pixels(points)
    for curve_pixels, color in ((pixels, theme.faint), (pixels[completed_mask], theme.accent)):
        draw_lines(painter, curve_pixels[:-1], curve_pixels[1:], create_pen(color, 2))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        if view_box.pixel_size[0] * _MIN_DOT_SPACING < 1:
            for pixel in curve_pixels:
                painter.drawEllipse(to_qpoint(pixel), 3, 3)
    x, y = view_box.to_pixels(np.array(cursor)).clip(-_MAX_COORDINATE, _MAX_COORDINATE)
    painter.setPen(create_pen(theme.warning, 1.5))
    painter.drawLine(QPointF(x, area.top()), QPointF(x, area.bottom()))
    if not np.isnan(y):
        painter.setPen(create_pen(theme.background, 1.5))
        painter.setBrush(theme.warning)
        painter.drawEllipse(QPointF(x, y), 5.5, 5.5)
        size = measure_label(painter, cursor_label)
        directions = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        candidate_corners = [
            [x, y] + direction * (size / 2 + distance) - size / 2
            for distance in (7, 22)
            for direction in directions
        ]
        vertical_lines = [[[line_x, 0], [line_x, area.bottom()]] for line_x in (x, *reference_xs)]
        curve_segments = np.stack([pixels[:-1], pixels[1:]], axis=1)
        obstacles = np.concatenate([curve_segments, vertical_lines])
        top_left = find_label_position(np.array(candidate_corners), size, area, obstacles)
        draw_label(painter, cursor_label, top_left, area, theme.foreground, theme)
