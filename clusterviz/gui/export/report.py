"""Writing a report as one HTML file or as a PDF document."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
from PySide6.QtCore import QBuffer, QEventLoop, QMarginsF, QRectF, Qt
from PySide6.QtGui import (
    QPageLayout,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextCursor,
    QTextDocument,
    QTextFormat,
)

from clusterviz.core import formatting
from clusterviz.core.progress import report_progress
from clusterviz.gui.common.theme import LIGHT_THEME
from clusterviz.gui.export.report_figures import FigureSources, ReportFigure
from clusterviz.gui.plotting.cluster_palette import get_cluster_color, get_z_score_color
from clusterviz.persistence.atomic_write import open_atomic_writer
from clusterviz.persistence.report_content import ReportContent
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.view_settings import ViewSettings

_DOTS_PER_INCH = 96  # the lengths here are in these dots
_IMAGE_WIDTH = 640
_FOOTER_HEIGHT = 36
_MIN_SECTION_HEIGHT = 170


@dataclass(frozen=True)
class PendingReport:
    """A report that lacks only its figures, which `figure_sources` records on the GUI thread."""

    content: ReportContent
    figure_sources: FigureSources

    @classmethod
    def from_frame(
        cls, frame: Frame, settings: ViewSettings, workspace_path: Path | None
    ) -> PendingReport:
        content = ReportContent.from_frame(frame, workspace_path)
        return cls(content, FigureSources.from_frame(frame, settings))

    def write_file(self, figures: Sequence[ReportFigure], path: Path) -> None:
        """Write a PDF document if `path` ends in .pdf, and otherwise HTML."""
        report_progress("Writing the report", 0)
        is_paged = path.suffix.lower() == ".pdf"
        title = f"Clusters in {self.content.frame.dataset.table.name}"
        html = _render_html(self.content, figures, title, is_paged)
        document = _convert_to_pdf(html, title) if is_paged else html.encode(errors="replace")
        with open_atomic_writer(path) as stream:
            stream.write(document)


def _render_html(
    content: ReportContent, figures: Sequence[ReportFigure], title: str, is_paged: bool
) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("clusterviz.gui.export", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters |= {
        "count": formatting.format_count,
        "elide": formatting.elide_text,
        "p_value": formatting.format_p_value,
        "percent": formatting.format_percent,
        "score": lambda value: f"{value:.2f}".replace("nan", "–"),
    }
    color_indices = [*content.frame.color_indices.tolist(), -1]  # the last is that of noise
    html = environment.get_template("report_template.html").render(
        title=title,
        content=content,
        frame=content.frame,
        table=content.profile_table,
        figures=figures,
        image_width=_IMAGE_WIDTH,
        is_paged=is_paged,
        get_cluster_color=lambda index: get_cluster_color(color_indices[index], LIGHT_THEME).name(),
        get_shade=lambda z_score: get_z_score_color(z_score, LIGHT_THEME).name(),
    )
    return html.lstrip()


def _convert_to_pdf(html: str, title: str) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setTitle(title)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setResolution(_DOTS_PER_INCH)
    writer.setPageMargins(QMarginsF(18, 18, 18, 10), QPageLayout.Unit.Millimeter)
    page = QRectF(0, 0, writer.width(), writer.height() - _FOOTER_HEIGHT)
    QEventLoop()  # gives this thread the event dispatcher that the timers of a layout need
    document = QTextDocument()
    document.documentLayout().setPaintDevice(writer)
    document.setUseDesignMetrics(True)
    document.setHtml(html)
    document.setPageSize(page.size())
    _keep_headings_with_text(document)
    with QPainter(writer) as painter:
        for index in range(page_count := document.pageCount()):
            report_progress("Writing the report", index / page_count)
            if index:
                writer.newPage()
            painter.resetTransform()
            footer = QRectF(0, page.bottom(), page.width(), _FOOTER_HEIGHT)
            painter.drawText(footer, Qt.AlignmentFlag.AlignCenter, f"{index + 1} / {page_count}")
            painter.translate(0, -index * page.height())
            document.drawContents(painter, page.translated(0, index * page.height()))
    return bytes(buffer.data().data())


def _keep_headings_with_text(document: QTextDocument) -> None:
    """Start a new page at each heading that is near the bottom of one."""
    page_height = document.pageSize().height()
    block = document.begin()
    while block.isValid():
        block_format = block.blockFormat()
        top = document.documentLayout().blockBoundingRect(block).top()
        if block_format.headingLevel() and top % page_height > page_height - _MIN_SECTION_HEIGHT:
            block_format.setPageBreakPolicy(QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore)
            QTextCursor(block).setBlockFormat(block_format)
            # Qt would lay out only as far as the next table, and drop what follows it.
            document.markContentsDirty(0, document.characterCount())
        block = block.next()
