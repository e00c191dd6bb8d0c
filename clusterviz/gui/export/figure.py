"""The layout of a plot with its title, cluster legend and caption."""

from dataclasses import dataclass
from functools import cached_property

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPicture

from clusterviz.gui.common.theme import Theme, create_scaled_font
from clusterviz.gui.export.figure_recording import FigureRecording
from clusterviz.gui.plotting.cluster_palette import get_cluster_color, paint_marker
from clusterviz.gui.plotting.plot import Plot
from clusterviz.workspace.frame import Frame

_MARGIN_PIXELS = 14
_MAX_LEGEND_ENTRIES = 24
_WORD_WRAP = Qt.TextFlag.TextWordWrap


def build_cluster_legend(frame: Frame) -> list[tuple[int | None, str]]:
    """Return the legend entries as (color index, label) pairs. None means no marker."""
    names_by_cluster = frame.names_by_cluster
    legend: list[tuple[int | None, str]] = []
    for cluster, (color_index, size) in enumerate(
        zip(frame.color_indices[:_MAX_LEGEND_ENTRIES], frame.cluster_sizes, strict=False)
    ):
        name = names_by_cluster.get(cluster, f"Cluster {cluster + 1}")
        legend.append((int(color_index), f"{name[:40]} ({size:,})"))
    if len(frame.cluster_sizes) > _MAX_LEGEND_ENTRIES:
        legend.append((None, f"and {len(frame.cluster_sizes) - _MAX_LEGEND_ENTRIES:,} more"))
    if frame.has_noise and frame.labels is not None:
        legend.append((None, f"✕ Noise ({len(frame.labels) - frame.cluster_sizes.sum():,})"))
    return legend


@dataclass(frozen=True)
class Figure:
    """A plot with a legend and a caption below it."""

    plot: Plot
    theme: Theme
    legend: list[tuple[int | None, str]]
    caption: str = ""
    # If nonzero, this fixes the caption height, so that all animation frames have the same size.
    caption_line_count: int = 0
    title: str = ""

    @cached_property
    def size(self) -> QSize:
        """The size of the figure in logical pixels, including the legend and the caption."""
        footer_height = self._legend_height + self._caption_rect.height()
        height = self._title_rect.height() + self.plot.height() + footer_height
        return QSize(self.plot.width(), height + (8 if footer_height else 0))

    def record(self) -> FigureRecording:
        """Return the drawing commands, so that a worker thread can do the rendering."""
        picture = QPicture()
        with QPainter(picture) as painter:
            self._paint(painter)
        return FigureRecording(picture, self.size)

    @cached_property
    def _title_font(self) -> QFont:
        font = create_scaled_font(1.3)
        font.setBold(True)
        return font

    @cached_property
    def _title_rect(self) -> QRect:
        rect = QRect(_MARGIN_PIXELS, 0, self.plot.width() - 2 * _MARGIN_PIXELS, 0)
        if self.title:
            metrics = QFontMetrics(self._title_font)
            rect.setHeight(metrics.boundingRect(rect, _WORD_WRAP, self.title).height() + 14)
        return rect

    @cached_property
    def _font_metrics(self) -> QFontMetrics:
        return QFontMetrics(self.plot.font())

    @cached_property
    def _legend_positions(self) -> list[QPointF]:
        """The top-left corner of each legend entry, with rows wrapped at the plot's width."""
        positions = []
        x, y = _MARGIN_PIXELS, 0
        for _, text in self.legend:
            entry_width = self._font_metrics.horizontalAdvance(text) + 34
            if x > _MARGIN_PIXELS and x + entry_width > self.plot.width():
                x, y = _MARGIN_PIXELS, y + self._font_metrics.lineSpacing() + 3
            positions.append(QPointF(x, y))
            x += entry_width
        return positions

    @property
    def _legend_height(self) -> int:
        return (
            round(self._legend_positions[-1].y()) + self._font_metrics.lineSpacing() + 5
            if self.legend
            else 0
        )

    @cached_property
    def _caption_rect(self) -> QRect:
        rect = QRect(_MARGIN_PIXELS, self._legend_height, self.plot.width() - 2 * _MARGIN_PIXELS, 0)
        text_height = (
            self._font_metrics.boundingRect(rect, _WORD_WRAP, self.caption).height()
            if self.caption
            else 0
        )
        rect.setHeight(self.caption_line_count * self._font_metrics.lineSpacing() or text_height)
        return rect

    def _paint(self, painter: QPainter) -> None:
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.TextAntialiasing
        )
        painter.fillRect(
            QRectF(0, 0, self.size.width() + 1, self.size.height() + 1), self.theme.background
        )
        painter.setFont(self._title_font)
        painter.setPen(self.theme.foreground)
        painter.drawText(self._title_rect, _WORD_WRAP | Qt.AlignmentFlag.AlignCenter, self.title)
        painter.translate(0, self._title_rect.height())
        painter.setFont(self.plot.font())
        plot_rect = QRectF(self.plot.rect())
        with self.plot.use_vector_rendering():
            self.plot.scene().render(
                painter, plot_rect, self.plot.mapToScene(self.plot.rect()).boundingRect()
            )
        painter.translate(0, plot_rect.height())
        for (color_index, text), position in zip(self.legend, self._legend_positions, strict=True):
            painter.setPen(self.theme.foreground)
            painter.drawText(
                position + QPointF(0 if color_index is None else 17, self._font_metrics.ascent()),
                text,
            )
            if color_index is not None:
                painter.setPen(Qt.PenStyle.NoPen)
                painter.setBrush(get_cluster_color(color_index, self.theme))
                paint_marker(
                    painter, position + QPointF(6, self._font_metrics.height() / 2), color_index, 10
                )
        painter.setPen(self.theme.foreground)
        painter.drawText(self._caption_rect, _WORD_WRAP, self.caption)
