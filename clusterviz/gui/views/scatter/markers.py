"""Markers for up to a few thousand points. Each style is rendered once, as a sprite."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, isqrt
from typing import Any

import numpy as np
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPixmap

from clusterviz.core.array_types import Floats, Indices
from clusterviz.gui.common.theme import Theme, with_alpha
from clusterviz.gui.plotting.cluster_palette import paint_symbol
from clusterviz.gui.plotting.color_mapping import DIMMED, HIGHLIGHTED, MINOR, ColorMapping
from clusterviz.gui.plotting.drawing import create_pen, to_qpoint
from clusterviz.gui.plotting.view_box import PlotViewBox

# The depth of each emphasis level: HIGHLIGHTED (0) is on top, and DIMMED (3) is at the bottom.
_Z_ORDER = np.array([2, 0, 3, 1])


@dataclass(frozen=True)
class MarkerStyle:
    """The symbol, size in pixels, fill and outline of a marker."""

    marker_index: int
    size: float
    fill_color: int  # ARGB
    outline_color: int
    outline_width: float

    def paint(self, painter: QPainter, center: QPointF) -> None:
        painter.setPen(create_pen(QColor.fromRgba(self.outline_color), self.outline_width))
        painter.setBrush(QColor.fromRgba(self.fill_color))
        paint_symbol(painter, center, self.marker_index, self.size)


class Markers:
    """The styled markers of the rows `row_indices`, in painting order."""

    def __init__(
        self,
        points: Floats,
        row_indices: Indices,
        color_mapping: ColorMapping,
        theme: Theme,
        *,
        compact: bool,
    ) -> None:
        """Build the styles. `compact` shrinks the markers so that graph edges stay visible."""
        emphasis = (
            np.zeros(len(row_indices), int)
            if color_mapping.emphasis is None
            else color_mapping.emphasis[row_indices]
        )
        paint_order = np.argsort(-_Z_ORDER[emphasis], kind="stable")
        style_keys = (color_mapping.codes[row_indices] + 1).astype(np.int64) * len(
            _Z_ORDER
        ) + emphasis
        unique_keys, self._style_indices = np.unique(style_keys[paint_order], return_inverse=True)
        effective_count = 6 * len(row_indices) if compact else len(row_indices)
        log_count = np.log10(max(effective_count, 1))
        size = round(float(np.interp(log_count, [1, 2.5, 3.5], [14, 8, 5])))
        style_codes, style_emphasis = np.divmod(unique_keys, len(_Z_ORDER))
        self._styles = _build_styles(color_mapping, style_codes, style_emphasis, size, theme)
        self._points = points[row_indices[paint_order]]
        self._radius = 0.7 * (size + 2) + 1
        self._sprite_sheets: dict[float, QPixmap] = {}

    def paint_paths(self, painter: QPainter, view_box: PlotViewBox) -> None:
        """Paint the visible markers as vector paths, for figure export."""
        for pixel, style_index in zip(*self._get_visible_markers(view_box), strict=True):
            self._styles[style_index].paint(painter, to_qpoint(pixel))

    def paint_sprites(self, painter: QPainter, view_box: PlotViewBox) -> None:
        """Paint the visible markers from a cached sprite sheet, in one draw call."""
        pixels, style_indices = self._get_visible_markers(view_box)
        if not len(style_indices):
            return
        scale = painter.deviceTransform().m11()
        column_count = isqrt(len(self._styles)) + 1
        sprite_size = 2 * ceil(self._radius * scale)
        if scale not in self._sprite_sheets:
            self._sprite_sheets = {
                scale: _render_sprite_sheet(self._styles, column_count, sprite_size, scale)
            }
        fragments = PrimitiveArray(QPainter.PixmapFragment, 10)
        fragments.resize(len(style_indices))
        fields = fragments.ndarray()
        # The fields are x, y, sourceLeft, sourceTop, width, height, scaleX, scaleY, rotation
        # and opacity.
        fields[:, :2] = pixels
        sheet_rows, sheet_columns = np.divmod(style_indices, column_count)
        fields[:, 2] = sprite_size * sheet_columns
        fields[:, 3] = sprite_size * sheet_rows
        fields[:, 4:] = sprite_size, sprite_size, 1 / scale, 1 / scale, 0, 1
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        arguments: list[Any] = [*fragments.drawargs(), self._sprite_sheets[scale]]
        painter.drawPixmapFragments(*arguments)

    def _get_visible_markers(self, view_box: PlotViewBox) -> tuple[Floats, Indices]:
        pixels = view_box.to_pixels(self._points)
        half_size = np.array([view_box.width(), view_box.height()]) / 2
        visible_mask = (np.abs(pixels - half_size) < half_size + self._radius).all(axis=1)
        return pixels[visible_mask], self._style_indices[visible_mask]


def _build_styles(
    color_mapping: ColorMapping, codes: Indices, emphasis: Indices, size: int, theme: Theme
) -> list[MarkerStyle]:
    """Return a style for each pair of lookup table index in `codes` and level in `emphasis`."""
    rgb_colors = color_mapping.colors[codes].astype(int) @ [1 << 16, 1 << 8, 1]
    fill_colors = np.where(emphasis == DIMMED, 56, 225) << 24 | rgb_colors
    sizes = size * np.where(emphasis == MINOR, 0.6, 1) + np.where(emphasis == HIGHLIGHTED, 2, 0)
    normal_outline = with_alpha(theme.background, 0.6).rgba(), 0.6
    highlighted_outline = theme.foreground.rgba(), 1.5
    outlines = [
        highlighted_outline if level == HIGHLIGHTED else normal_outline
        for level in emphasis.tolist()
    ]
    marker_indices = color_mapping.marker_indices[codes]
    return [
        MarkerStyle(marker_index, marker_size, fill_color, *outline)
        for marker_index, marker_size, fill_color, outline in zip(
            marker_indices.tolist(), sizes.tolist(), fill_colors.tolist(), outlines, strict=True
        )
    ]


def _render_sprite_sheet(
    styles: list[MarkerStyle], column_count: int, sprite_size: int, scale: float
) -> QPixmap:
    sprite_sheet = QPixmap(column_count * sprite_size, column_count * sprite_size)
    sprite_sheet.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite_sheet) as painter:
        for index, style in enumerate(styles):
            sprite_rect = QRectF(
                index % column_count * sprite_size,
                index // column_count * sprite_size,
                sprite_size,
                sprite_size,
            )
            painter.drawImage(sprite_rect, _render_sprite(style, sprite_size, scale))
    return sprite_sheet


@lru_cache(maxsize=4096)
def _render_sprite(style: MarkerStyle, sprite_size: int, scale: float) -> QImage:
    sprite = QImage(sprite_size, sprite_size, QImage.Format.Format_ARGB32_Premultiplied)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.scale(scale, scale)
        style.paint(painter, QPointF(sprite_size, sprite_size) / (2 * scale))
    return sprite
