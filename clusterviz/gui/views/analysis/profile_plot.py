"""The shaded table of the Profiles view, which paints only the rows that are scrolled to."""

from functools import partial

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QWheelEvent
from PySide6.QtWidgets import QScrollBar, QWidget

from clusterviz.core.array_types import Floats
from clusterviz.core.formatting import (
    elide_distinctly,
    format_compact_number,
    format_p_value,
)
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.plotting.cluster_palette import get_z_score_color
from clusterviz.gui.plotting.drawing import draw_placeholder, to_qpolygon
from clusterviz.gui.plotting.plot import Plot
from clusterviz.workspace.profile_table import ProfileRow

_CELL_SIZE = QSize(44, 17)  # the least width, and the height
_AXIS_WIDTH = 160
_STATISTIC_TITLES = "Effect", "p", "FDR p"


class ProfilePlot(Plot):
    """Its columns are the overall value, each group, and then the statistics."""

    cell_clicked = Signal(object, int)  # a `ProfileRow`, and a group or -1

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, ("left", "top"))
        self.rows: list[ProfileRow] = []
        self.scroll_bar = QScrollBar()
        self._group_count = 0
        self._placeholder_text = ""
        self.add_layer(self._paint_cells)
        self.view_box.invertY()
        self.view_box.setMouseEnabled(x=False, y=False)
        self.view_box.clicked.connect(self._on_clicked)
        self.view_box.sigResized.connect(self._update_range)
        self.scroll_bar.valueChanged.connect(self._update_range)

    def show_rows(
        self, rows: list[ProfileRow], group_labels: list[str], placeholder_text: str
    ) -> None:
        self.rows = rows
        self._group_count = len(group_labels)
        self._placeholder_text = placeholder_text
        theme = Theme.from_widget(self.parentWidget() or self)
        titles = ["All", *group_labels, *_STATISTIC_TITLES]
        labels = elide_distinctly([row.label for row in rows], 24) or [""]
        self.set_empty(not rows)
        self.setMinimumWidth(round((_AXIS_WIDTH + _CELL_SIZE.width() * len(titles)) * theme.zoom))
        self.axes["left"].set_tick_labels(
            lambda index: labels[index] if 0 <= index < len(labels) else ""
        )
        self.axes["top"].set_tick_labels(partial(self._fit_title, titles))
        self._update_range()

    def _fit_title(self, titles: list[str], index: int) -> str:
        """Return a column's title, cut at its end so that a cluster keeps its number."""
        metrics = QFontMetrics(self.axes["top"].style["tickFont"])
        width = int(self.view_box.width() / len(titles)) - 6
        return metrics.elidedText(titles[index % len(titles)], Qt.TextElideMode.ElideRight, width)

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.scroll_bar.setValue(self.scroll_bar.value() - round(event.angleDelta().y() / 40))

    def _update_range(self) -> None:
        visible_count = max(int(self.view_box.height() // _CELL_SIZE.height()), 1)
        self.scroll_bar.setPageStep(visible_count)
        self.scroll_bar.setMaximum(max(len(self.rows) - visible_count, 0))
        first = self.scroll_bar.value()
        # A few rows are stretched, but to no more than twice their height.
        visible_count = int(np.clip(len(self.rows), (visible_count + 1) // 2, visible_count))
        self.view_box.setRange(
            xRange=(-0.5, self._group_count + len(_STATISTIC_TITLES) + 0.5),
            yRange=(first - 0.5, first + visible_count - 0.5),
        )
        self.redraw()

    def _on_clicked(self, point: Floats) -> None:
        group, row_index = round(point[0]) - 1, round(point[1])
        if 0 <= row_index < len(self.rows):
            self.cell_clicked.emit(self.rows[row_index], group if group < self._group_count else -1)

    def _paint_cells(self, painter: QPainter) -> None:
        theme = self._theme
        assert theme is not None
        if not self.rows:
            draw_placeholder(painter, self._placeholder_text, self.view_box.rect(), theme)
            return
        font = painter.font()
        font.setPixelSize(11)
        painter.setFont(font)
        corners = self.view_box.to_pixels(np.array([[-0.5, -0.5], [0.5, 0.5]]))
        first_cell = to_qpolygon(corners).boundingRect()
        start, stop = np.ceil(self.view_box.limits[1]).astype(int).tolist()
        for row_index, row in enumerate(self.rows[start:stop], start):
            texts = [
                _format_value(row, value, painter.fontMetrics(), first_cell.width())
                for value in (row.overall_value, *row.values)
            ]
            if row.is_first:
                profile = row.profile
                texts.append(f"{profile.effect_size:.2f}")
                texts += map(format_p_value, (profile.p_value, profile.adjusted_p_value))
            for column, text in enumerate(texts):
                offset = column * first_cell.width(), row_index * first_cell.height()
                cell = QRectF(first_cell.translated(*offset)).adjusted(1, 1, -1, -1)
                is_group = 1 <= column <= self._group_count
                if is_group:
                    painter.fillRect(cell, get_z_score_color(row.z_scores[column - 1], theme))
                painter.setPen(theme.foreground if is_group else theme.muted)
                painter.drawText(
                    cell, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text
                )


def _format_value(row: ProfileRow, value: float, metrics: QFontMetrics, width: float) -> str:
    """Format `value` with as many significant digits, up to four, as fit in `width` pixels."""
    texts = [row.format_value(value)]
    if row.is_fraction or row.profile.is_binary or np.isnan(value):
        return texts[0]
    texts += [format_compact_number(value, digit_count) for digit_count in (3, 2, 1)]
    return next((text for text in texts if metrics.horizontalAdvance(text) < width - 5), texts[-1])
