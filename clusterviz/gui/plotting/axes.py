"""A plot axis with ticks at round values in data units."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter

from clusterviz.core.array_types import Floats
from clusterviz.core.formatting import format_number

_MAX_LABEL_WIDTH = 140  # pixels
_LABEL_FONT_SIZE = 11
_STRIP_HEIGHT = 7


class UnitAxis(pg.AxisItem):
    """An axis that labels plot coordinates in data units, on a log scale or with names."""

    def __init__(self, side: str) -> None:
        super().__init__(side, maxTickLength=4)
        self._offset = 0.0
        self._scale_factor = 1.0
        self._has_integer_ticks = False
        self._min_tick = -np.inf
        self._is_horizontal = side in ("bottom", "top")
        self._get_tick_label: Callable[[int], str] | None = None
        self._available_label_width = 0.0
        self._log_shift = np.nan
        self._paint_strip: Callable[[QPainter, QRectF], None] | None = None
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTickLevel=0, tickTextOffset=4, hideOverlappingLabels=True)
        self.setStyle(textFillLimits=[(0, 2.0)])  # `tickValues` already spaces the labels
        # The labels determine the plot size, which determines the labels. The text space is only
        # allowed to grow, so that the layout cannot oscillate.
        self.setStyle(autoReduceTextSpace=False)

    def set_tick_scale(
        self,
        offset: float = 0.0,
        scale: float = 1.0,
        integer_ticks: bool = False,
        min_tick: float = -np.inf,
    ) -> None:
        """Label each plot coordinate with the value `coordinate * scale + offset`.

        `integer_ticks` restricts the ticks to integer values. Ticks below `min_tick` are omitted.
        """
        if (offset, scale, integer_ticks, min_tick) != (
            self._offset,
            self._scale_factor,
            self._has_integer_ticks,
            self._min_tick,
        ):
            self._offset = offset
            self._scale_factor = scale
            self._has_integer_ticks = integer_ticks
            self._min_tick = min_tick
            self.picture = None
            self.textWidth = 0
            self.update()

    def set_log_shift(self, shift: float) -> None:
        """Treat the axis values as log10(x + `shift`) and label them with x. NaN disables this."""
        self._log_shift = shift
        self.picture = None
        self.update()

    def set_tick_labels(self, get_label: Callable[[int], str] | None) -> None:
        """Label each integer coordinate with `get_label`, or with numbers if it is None.

        The labels from `get_label` are hidden unless all of them fit.
        """
        self._get_tick_label = get_label
        font = QFont()
        font.setPixelSize(_LABEL_FONT_SIZE)
        self.setStyle(tickFont=None if get_label is None else font)

    def add_strip(self, paint_strip: Callable[[QPainter, QRectF], None]) -> None:
        """Reserve a strip for `paint_strip` between the plot and the labels of a bottom axis."""
        self._paint_strip = paint_strip
        self.setStyle(tickTextOffset=_STRIP_HEIGHT)

    def paint(self, painter: QPainter, *args: object) -> None:
        # Without this, SVG export would keep the clip region of the previous item.
        painter.setClipRect(self.boundingRect().adjusted(-2, -2, 2, 2))
        super().paint(painter, *args)
        if self._paint_strip is not None:
            self._paint_strip(painter, QRectF(0, 2, self.width(), _STRIP_HEIGHT))

    def tickValues(self, min_value: float, max_value: float, pixel_length: float) -> list[Any]:
        low, high = sorted(
            limit * self._scale_factor + self._offset for limit in (min_value, max_value)
        )
        if self._get_tick_label is not None:
            self._available_label_width = (
                pixel_length / (high - low or 1) if self._is_horizontal else _MAX_LABEL_WIDTH
            )
            min_name_pixels = 34 if self._is_horizontal else _LABEL_FONT_SIZE
            if (high - low) * min_name_pixels > pixel_length:
                return []
            return [(1.0, np.arange(np.ceil(low), high).tolist())]
        if not high - low > 1e-14 * max(abs(low), abs(high)):
            return []
        label_pixels = 34.0
        min_label_pixels = 14.0  # below which the labels would touch
        if self._is_horizontal:
            sample_label = _format_tick(max(abs(low), abs(high)), (high - low) / 5)
            min_label_pixels = 6 + 8 * len(sample_label)
            label_pixels = 34 + min_label_pixels
        # A short axis has its ticks closer together, so that it still has several.
        spacing_pixels = max(min(label_pixels, 0.22 * pixel_length), min_label_pixels)
        min_spacing = (high - low) * min(spacing_pixels / max(pixel_length, 1), 0.5)
        decade = 10.0 ** np.floor(np.log10(min_spacing))
        spacing = next(
            decade * factor for factor in (1, 2, 5, 10) if decade * factor >= min_spacing
        )
        spacing = max(spacing, 1.0) if self._has_integer_ticks else spacing
        ticks = np.arange(np.ceil(low / spacing), np.floor(high / spacing) + 1) * spacing
        ticks = ticks[ticks >= self._min_tick]
        if not np.isnan(self._log_shift):
            ticks = _compute_log_ticks(low, high, min_spacing, self._log_shift)
        return [(spacing, ((ticks - self._offset) / self._scale_factor).tolist())]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if self._get_tick_label is not None:
            metrics = QFontMetrics(self.style["tickFont"])
            max_width = int(self._available_label_width) - 4
            labels = (self._get_tick_label(round(value)) for value in values)
            return [
                metrics.elidedText(label, Qt.TextElideMode.ElideMiddle, max_width)
                for label in labels
            ]
        if not np.isnan(self._log_shift):
            exponents = np.array(values) * self._scale_factor + self._offset
            data_values = 10**exponents - self._log_shift
            if self._log_shift:
                # Remove the rounding error of the subtraction. Adding 0.0 converts -0.0 to 0.0.
                data_values = data_values.round(9) + 0.0
            return [f"{value:,.9g}" for value in data_values]
        ticks = np.round((np.array(values) * self._scale_factor + self._offset) / spacing) * spacing
        return [_format_tick(tick, spacing) for tick in ticks]


def _compute_log_ticks(low: float, high: float, min_spacing: float, shift: float) -> Floats:
    """Return ticks log10(x + `shift`) between `low` and `high`, at least `min_spacing` apart.

    Candidate values of x are tried in order of preference, with the roundest first.
    """
    low, high = np.clip([low, high], -300, 300)
    decades = 10.0 ** np.arange(0 if shift else np.floor(low), high + 1)
    candidates = np.outer([1, 5, 2, 3, 1.5, 7, 4], decades).ravel().tolist()
    if shift:
        candidates.insert(0, 0.0)
    if high - low < 0.5:
        step = 10 ** np.floor(np.log10(10**high - 10**low or 1) - 0.5)
        multiples = np.arange((10**low - shift) // step, (10**high - shift) / step)[:99].clip(1)
        preference_order = np.lexsort([multiples % 2 > 0, multiples % 5 > 0, multiples % 10 > 0])
        candidates = (multiples[preference_order] * step).tolist()
    ticks: list[float] = []
    for position in np.log10(np.array(candidates) + shift).tolist():
        if low <= position <= high and all(abs(position - tick) >= min_spacing for tick in ticks):
            ticks.append(position)
    return np.sort(ticks)


def _format_tick(value: float, spacing: float) -> str:
    digit_count = (
        int(np.floor(np.log10(max(abs(value), spacing))) - np.floor(np.log10(spacing))) + 1
    )
    return format_number(value, max(digit_count, 3), is_data=True).replace("-", "−")
