"""The color and the marker for each color index.

Nine hues, distinguishable under the common types of color blindness, cycle independently of seven
markers, which gives 63 distinct combinations. Successive cycles of the hues use the base, darker
and lighter shades.
"""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from pyqtgraph import colormap
from pyqtgraph.graphicsItems.ScatterPlotItem import Symbols
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPixmap, QTransform

from clusterviz.core.array_types import Indices
from clusterviz.gui.common.theme import Theme, blend_colors

type Colors = NDArray[np.uint8]  # the last axis is red, green and blue

_MARKERS = ("o", "s", "t1", "d", "t", "p", "star", "x")
_MARKER_SCALES = (1.0, 0.9, 1.2, 1.3, 1.2, 1.1, 1.4, 1.1)  # these equalize the apparent sizes
CROSS_MARKER = 7  # reserved for noise; clusters use the lower marker indices

# These are based on the palettes of Okabe and Ito, and of Paul Tol.
_HUES_ON_LIGHT = "0072b2 e69f00 009e73 cc79a7 d55e00 56b4e9 5e3c99 999933 882255"
_HUES_ON_DARK = "3d9be9 f0a81c 1fbf8f e08cba f0702a 9ad6f7 9d86e9 d9d554 c9507f"


def _build_palette(hues: str, gray_level: int) -> Colors:
    base = np.frombuffer(bytes.fromhex(hues), np.uint8).reshape(-1, 3).astype(float)
    shades = [base, base * 0.7, base * 0.65 + 255 * 0.35]
    return np.vstack([*shades, [gray_level, gray_level + 4, gray_level + 12]]).astype(np.uint8)


_LIGHT_PALETTE = _build_palette(_HUES_ON_LIGHT, 134)
_DARK_PALETTE = _build_palette(_HUES_ON_DARK, 128)

COLOR_COUNT = len(_LIGHT_PALETTE) - 1  # excludes the last entry, which is gray


def _get_palette(theme: Theme) -> Colors:
    return _DARK_PALETTE if theme.is_dark else _LIGHT_PALETTE


def get_cluster_colors(color_indices: Indices, theme: Theme) -> Colors:
    """Return the RGB color (n x 3) of each of `color_indices`. A negative index is gray."""
    return _get_palette(theme)[np.where(color_indices < 0, -1, color_indices % COLOR_COUNT)]


@cache
def sample_colormap(start: float, stop: float, color_count: int) -> Colors:
    """Return `color_count` viridis colors from `start` to `stop`, both between 0 and 1."""
    return np.asarray(colormap.get("viridis").getLookupTable(start, stop, color_count, alpha=False))


def get_marker_indices(color_indices: Indices) -> Indices:
    """Return the marker index of each of `color_indices`. A negative index has marker 0."""
    return np.maximum(color_indices, 0) % CROSS_MARKER


def get_cluster_color(color_index: int, theme: Theme) -> QColor:
    """Return the color of `color_index`. A negative index is gray."""
    palette_index = -1 if color_index < 0 else color_index % COLOR_COUNT
    return QColor(*_get_palette(theme)[palette_index].tolist())


def paint_marker(painter: QPainter, center: QPointF, color_index: int, size: float) -> None:
    """Paint the marker of `color_index` at `center` with the painter's pen and brush."""
    paint_symbol(painter, center, max(color_index, 0) % CROSS_MARKER, size)


def paint_symbol(painter: QPainter, center: QPointF, marker_index: int, size: float) -> None:
    """Paint the marker `marker_index` at `center` with the painter's pen and brush."""
    size *= _MARKER_SCALES[marker_index]
    transform = QTransform.fromScale(size, size) * QTransform.fromTranslate(center.x(), center.y())
    painter.drawPath(transform.map(Symbols[_MARKERS[marker_index]]))


def paint_color_strip(
    painter: QPainter, area: QRectF, color_indices: Indices, theme: Theme
) -> None:
    """Fill `area` with equal-width bands in the colors of `color_indices`, from left to right."""
    colors = get_cluster_colors(color_indices, theme)
    image = QImage(colors.data, len(colors), 1, colors.size, QImage.Format.Format_RGB888)
    painter.drawImage(area, image)


def create_swatch(color_index: int, theme: Theme, pixel_ratio: float) -> QPixmap:
    """Return an icon of 16 x 16 logical pixels with the marker and color of `color_index`."""
    pixmap = QPixmap(round(16 * pixel_ratio), round(16 * pixel_ratio))
    pixmap.setDevicePixelRatio(pixel_ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(Qt.PenStyle.NoPen))
        painter.setBrush(get_cluster_color(color_index, theme))
        paint_marker(painter, QPointF(8, 8), color_index, 11)
    return pixmap


def get_z_score_color(z_score: float, theme: Theme) -> QColor:
    """Return a shade of orange for a high value and of blue for a low one, to put text on."""
    base_color = QColor("#e66101" if z_score > 0 else "#3d7fd9")
    return blend_colors(theme.background, base_color, min(abs(z_score) / 2, 0.8))
