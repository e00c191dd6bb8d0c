"""Painting of a heat map with its dendrograms, tracks, names and keys, in a view or a report."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QMarginsF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from clusterviz.core.array_types import Floats
from clusterviz.core.formatting import format_number
from clusterviz.gui.common.theme import Theme, with_alpha
from clusterviz.gui.plotting.cluster_palette import Colors
from clusterviz.gui.plotting.color_mapping import ColorMapping
from clusterviz.gui.plotting.drawing import create_pen, draw_image, draw_lines
from clusterviz.gui.plotting.heat_map_image import HeatMap, HeatMapImage, get_value_colors

_FONT_SIZE = 10
_MIN_NAME_SPACING = 8.5  # pixels, like the other lengths here
_TRACK_WIDTH = 14
_ROW_TREE_WIDTH = 48
_COLUMN_TREE_HEIGHT = 32
_ROW_NAME_WIDTH = 84
_COLUMN_NAME_HEIGHT_RANGE = 52, 128
_CHARACTER_WIDTH = 6.2
_KEY_LINE_HEIGHT = 14
_KEY_LINES_PER_TRACK = 2
_Alignment = Qt.AlignmentFlag


def compute_margins(heat_map: HeatMap, height: float) -> QMarginsF:
    """Return the room that the heat map needs around its cells, in a figure of `height`."""
    names = [*heat_map.columns.names, *(track.title for track in heat_map.tracks)]
    name_height = min(_CHARACTER_WIDTH * max(map(len, names)) + 8, height / 4)
    tree_width = 0 if heat_map.row_layout is None else _ROW_TREE_WIDTH
    return QMarginsF(
        8 + tree_width + _TRACK_WIDTH * len(heat_map.tracks),
        4 + _COLUMN_TREE_HEIGHT,
        _ROW_NAME_WIDTH,
        float(np.clip(name_height, *_COLUMN_NAME_HEIGHT_RANGE)) + _compute_key_height(heat_map),
    )


def _compute_key_height(heat_map: HeatMap) -> int:
    key_count = sum(track.color_mapping.legend is not None for track in heat_map.tracks)
    return key_count * _KEY_LINES_PER_TRACK * _KEY_LINE_HEIGHT


@dataclass(frozen=True)
class HeatMapPainter:
    """Paints `image` so that `limits`, the ranges of the columns and the rows, fill `area`."""

    painter: QPainter
    image: HeatMapImage
    limits: Floats
    area: QRectF
    theme: Theme
    height: float  # of the whole figure

    @property
    def _key_top(self) -> float:
        return self.height - _compute_key_height(self.image.heat_map)

    def paint_figure(self) -> None:
        font = self.painter.font()
        font.setPixelSize(_FONT_SIZE)
        self.painter.setFont(font)
        self._paint_cells()
        self._paint_dendrograms()
        self.painter.setPen(self.theme.foreground)
        self._paint_names()
        self._paint_keys()

    def _to_pixels(self, positions: Floats, axis: int) -> Floats:
        area = self.area
        start, length = (area.top(), area.height()) if axis else (area.left(), area.width())
        low, high = self.limits[axis]
        return np.asarray(start + (positions - low) / (high - low) * length)

    def _paint_cells(self) -> None:
        painter, image, area = self.painter, self.image, self.area
        xs, ys = (self._to_pixels(image.index_ranges[axis] - 0.5, axis) for axis in (0, 1))
        painter.save()
        painter.setClipRect(QRectF(0, area.top(), area.right(), area.height()))
        for index, pixels in enumerate(reversed(image.track_pixels)):
            right = area.left() - 2 - index * _TRACK_WIDTH
            draw_image(painter, pixels, np.column_stack([[right - _TRACK_WIDTH + 2, right], ys]))
        painter.setClipRect(area)
        draw_image(painter, image.pixels, np.column_stack([xs, ys]))
        if image.selected_mask is not None:
            edges = np.linspace(ys[0], ys[1], len(image.selected_mask) + 1)
            changes = np.flatnonzero(np.diff(image.selected_mask, prepend=True, append=True))
            for top, bottom in edges[changes].reshape(-1, 2).tolist():
                band = QRectF(area.left(), top, area.width(), bottom - top)
                painter.fillRect(band, with_alpha(self.theme.background, 0.72))
        painter.restore()

    def _paint_dendrograms(self) -> None:
        painter, image, area = self.painter, self.image, self.area
        pen = create_pen(self.theme.muted)
        base = area.left() - 3 - _TRACK_WIDTH * len(image.track_pixels)
        ends = image.row_lines.reshape(-1, 2)
        points = np.column_stack(
            [base - ends[:, 1] * _ROW_TREE_WIDTH, self._to_pixels(ends[:, 0], 1)]
        )
        painter.save()
        painter.setClipRect(QRectF(0, area.top(), base + 1, area.height()))
        draw_lines(painter, points[::2], points[1::2], pen, antialias=False)
        ends = image.column_lines.reshape(-1, 2)
        ys = area.top() - 1 - ends[:, 1] * _COLUMN_TREE_HEIGHT
        points = np.column_stack([self._to_pixels(ends[:, 0], 0), ys])
        painter.setClipRect(QRectF(area.left(), 0, area.width(), area.top()))
        draw_lines(painter, points[::2], points[1::2], pen, antialias=False)
        painter.restore()

    def _list_named_positions(self, axis: int) -> list[tuple[int, float]]:
        """Return each visible index along `axis` with its pixel, or none if names would overlap."""
        low, high = self.limits[axis]
        length = self.area.height() if axis else self.area.width()
        if (high - low) * _MIN_NAME_SPACING > length:
            return []
        positions = np.arange(
            np.ceil(max(low, 0)), min(high, self.image.heat_map.full_limits[axis, 1])
        )
        return list(
            zip(map(int, positions), self._to_pixels(positions, axis).tolist(), strict=True)
        )

    def _paint_names(self) -> None:
        heat_map, area = self.image.heat_map, self.area
        features = heat_map.frame.dataset.features
        row_positions = self._list_named_positions(1)
        for position, y in row_positions:
            name = features.get_row_name(int(heat_map.row_order[position]))
            self._draw_text(QRectF(area.right() + 3, y - 7, _ROW_NAME_WIDTH - 5, 14), name)
        if not row_positions:
            self._paint_cluster_names()
        column_positions = self._list_named_positions(0)
        names = [(heat_map.columns.names[position], x) for position, x in column_positions]
        for index, track in enumerate(reversed(heat_map.tracks)):
            names.append((track.title, area.left() - 1 - (index + 0.5) * _TRACK_WIDTH))
        for name, x in names:
            self.painter.save()
            self.painter.translate(x, area.bottom() + 3)
            self.painter.rotate(90)
            self._draw_text(QRectF(0, -7, self._key_top - area.bottom() - 4, 14), name)
            self.painter.restore()
        if not column_positions:
            text = f"{np.ptp(self.image.index_ranges[0]):,} columns"
            self._draw_text(
                QRectF(area.left(), area.bottom(), area.width(), 20), text, _Alignment.AlignHCenter
            )

    def _paint_cluster_names(self) -> None:
        """Name each block of rows that has room for it."""
        heat_map, area = self.image.heat_map, self.area
        if (labels := heat_map.frame.labels) is None:
            return
        low, high = self.limits[1].tolist()
        positions = np.linspace(low, high, int(area.height())).round().astype(np.int64)
        pixel_labels = labels[heat_map.row_order.take(positions, mode="clip")]
        boundaries = np.flatnonzero(np.diff(pixel_labels, prepend=-2, append=-2)).tolist()
        for top, bottom in pairwise(boundaries):
            if bottom - top >= _FONT_SIZE and (cluster := int(pixel_labels[top])) >= 0:
                rect = QRectF(area.right() + 3, area.top() + top, _ROW_NAME_WIDTH - 5, bottom - top)
                self._draw_text(rect, heat_map.frame.format_cluster_label(cluster))

    def _paint_keys(self) -> None:
        area = self.area
        columns = self.image.heat_map.columns
        bar = QRectF(area.right() + 8, area.bottom() + 24, _ROW_NAME_WIDTH - 16, 9)
        title = "Value" if columns.scaling == "none" else f"{columns.scaling[:-1].capitalize()} z"
        self._draw_text(bar.adjusted(0, -15, 0, -9), title, _Alignment.AlignHCenter)
        self._draw_gradient(bar, get_value_colors(is_diverging=columns.scaling != "none"))
        for value, side in zip(
            columns.value_range, (_Alignment.AlignLeft, _Alignment.AlignRight), strict=True
        ):
            self._draw_text(
                bar.adjusted(-4, 10, 6, 14), format_number(value, 2, is_data=True), side
            )
        top = self._key_top
        for track in self.image.heat_map.tracks:
            if track.color_mapping.legend is not None:
                self._paint_track_key(track.color_mapping, top)
                top += _KEY_LINES_PER_TRACK * _KEY_LINE_HEIGHT

    def _paint_track_key(self, mapping: ColorMapping, top: float) -> None:
        legend = mapping.legend
        assert legend is not None
        measure_text = self.painter.fontMetrics().horizontalAdvance
        right = self.area.right() + _ROW_NAME_WIDTH
        colors = mapping.colors[1:] if legend.gradient is None else legend.gradient[[0, -1]]
        entries = [
            (None, f"{legend.title[:20]}:"),
            *zip(colors.tolist(), legend.names, strict=False),
        ]
        x, line = 8.0, 0
        for color, name in entries:
            width = min(measure_text(name), 120) + (8 if color is None else 19)
            if x + width > right - 12 * (line == _KEY_LINES_PER_TRACK - 1):
                if line == _KEY_LINES_PER_TRACK - 1:
                    self._draw_text(QRectF(x, top + line * _KEY_LINE_HEIGHT, 14, 14), "…")
                    return
                x, line = 8.0, line + 1
            rect = QRectF(x, top + line * _KEY_LINE_HEIGHT, width, _KEY_LINE_HEIGHT)
            if color is not None:
                self.painter.fillRect(QRectF(x, rect.top() + 3, 9, 9), QColor(*color))
            self._draw_text(rect.adjusted(0 if color is None else 12, 0, 0, 0), name)
            x += width

    def _draw_gradient(self, rect: QRectF, colors: Colors) -> None:
        draw_image(self.painter, colors[None], np.array(rect.getCoords()).reshape(2, 2))

    def _draw_text(
        self, rect: QRectF, text: str, side: Qt.AlignmentFlag = _Alignment.AlignLeft
    ) -> None:
        metrics = self.painter.fontMetrics()
        elided_text = metrics.elidedText(
            " ".join(text.split()), Qt.TextElideMode.ElideMiddle, int(rect.width())
        )
        self.painter.drawText(
            rect, side | _Alignment.AlignVCenter | Qt.TextFlag.TextDontClip, elided_text
        )
