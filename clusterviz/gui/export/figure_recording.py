"""The drawing commands of a figure, which any thread can turn into an image, SVG or PDF."""

import re
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRect, QSize, QSizeF
from PySide6.QtGui import (
    QImage,
    QImageWriter,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
    QPicture,
)
from PySide6.QtSvg import QSvgGenerator

from clusterviz.persistence.atomic_write import open_atomic_writer

PNG_SCALE = 2.5  # image pixels per logical pixel
# Control characters, U+FFFE and U+FFFF, which Qt copies from the user's text.
_INVALID_IN_XML = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]")
_INCHES_PER_METER = 1 / 0.0254


def encode_png(image: QImage) -> bytes:
    buffer = QBuffer()
    QImageWriter(buffer, b"png").write(image)
    return bytes(buffer.data().data())


@dataclass(frozen=True, eq=False)
class FigureRecording:
    """Only one thread at a time may play `picture`."""

    picture: QPicture
    size: QSize  # in logical pixels

    def to_image(self, scale: float) -> QImage:
        """Render the figure with `scale` pixels per logical pixel."""
        image = QImage(self.size * scale, QImage.Format.Format_RGB32)
        self._play(image, scale)
        dots_per_meter = round(self.picture.logicalDpiX() * scale * _INCHES_PER_METER)
        image.setDotsPerMeterX(dots_per_meter)
        image.setDotsPerMeterY(dots_per_meter)
        return image

    def to_svg(self) -> bytes:
        """Render the figure as an SVG 1.1 document."""
        buffer = QBuffer()
        svg_generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)
        svg_generator.setOutputDevice(buffer)
        svg_generator.setSize(self.size)
        svg_generator.setViewBox(QRect(0, 0, self.size.width(), self.size.height()))
        svg_generator.setResolution(self.picture.logicalDpiX())
        self._play(svg_generator, 1)
        return _INVALID_IN_XML.sub(b" ", bytes(buffer.data().data()))

    def to_pdf(self) -> bytes:
        """Render the figure as a PDF document with one page of the figure's size."""
        buffer = QBuffer()
        dpi = self.picture.logicalDpiX()
        buffer.open(QBuffer.OpenModeFlag.WriteOnly)
        pdf_writer = QPdfWriter(buffer)
        pdf_writer.setResolution(dpi)
        size_inches = QSizeF(self.size) / dpi
        match_policy = QPageSize.SizeMatchPolicy.ExactMatch
        pdf_writer.setPageSize(QPageSize(size_inches, QPageSize.Unit.Inch, "", match_policy))
        pdf_writer.setPageMargins(QMarginsF())
        self._play(pdf_writer, 1)
        return bytes(buffer.data().data())

    def write_file(self, path: Path) -> None:
        """Write the figure as SVG or PDF if the suffix of `path` says so, and otherwise as PNG."""
        render = {".svg": self.to_svg, ".pdf": self.to_pdf}.get(path.suffix.lower())
        document = render() if render else encode_png(self.to_image(PNG_SCALE))
        with open_atomic_writer(path) as stream:
            stream.write(document)

    def _play(self, device: QPaintDevice, scale: float) -> None:
        with QPainter(device) as painter:
            painter.scale(scale, scale)
            painter.drawPicture(0, 0, self.picture)
