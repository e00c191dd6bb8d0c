"""The manual: the Markdown pages of `docs`, shown inside the application."""

import re
from collections.abc import Iterator

from PySide6.QtCore import QSignalBlocker, QSize, Qt, QUrl
from PySide6.QtGui import (
    QImage,
    QKeySequence,
    QResizeEvent,
    QShortcut,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextTable,
)
from PySide6.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QLineEdit,
    QListWidget,
    QTextBrowser,
    QToolTip,
    QVBoxLayout,
    QWidget,
)

from clusterviz.data.example_datasets import RESOURCE_DIRECTORY
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.common.widgets import set_widget_metadata

MANUAL_DIRECTORY = RESOURCE_DIRECTORY.with_name("docs")
_PAGE_NAMES = [
    f"{stem}.md"
    for stem in (
        "exploring",
        "importing",
        "algorithms",
        "teaching",
        "files",
        "scripting",
        "performance",
    )
]


def _iter_blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    block = document.begin()
    while block.isValid():
        yield block
        block = block.next()


class _PageBrowser(QTextBrowser):
    """Adds to Qt's Markdown rendering: anchors at headings, spacing, and images that fit."""

    def __init__(self) -> None:
        super().__init__(openLinks=False)
        set_widget_metadata(self, "manual_page", "Manual page")
        self.document().setDocumentMargin(18)

    def show_page(self, page_name: str, anchor: str) -> None:
        self.setSearchPaths([str(MANUAL_DIRECTORY)])
        self.setMarkdown((MANUAL_DIRECTORY / page_name).read_text(encoding="utf-8"))
        self._apply_style()
        self._fit_images()
        for block in _iter_blocks(self.document()):
            slug = re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-")
            if block.blockFormat().headingLevel() and slug == anchor:
                self.moveCursor(QTextCursor.MoveOperation.End)  # so that the heading ends on top
                self.setTextCursor(QTextCursor(block))
                break

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_images()

    def _apply_style(self) -> None:
        theme = Theme.from_widget(self)
        for block in _iter_blocks(self.document()):
            block_format = block.blockFormat()
            if block_format.headingLevel() and block.position():
                block_format.setTopMargin(22)
                block_format.setBottomMargin(6)
            elif block_format.nonBreakableLines():  # a line of code
                block_format.setBackground(self.palette().window())
            QTextCursor(block).setBlockFormat(block_format)
        for frame in self.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                table_format = frame.format()
                table_format.setBorderBrush(theme.faint)
                table_format.setCellPadding(4)
                table_format.setBottomMargin(8)
                frame.setFormat(table_format)

    def _fit_images(self) -> None:
        cursor = QTextCursor(self.document())
        width = max(self.viewport().width() - 2 * self.document().documentMargin() - 4, 100)
        while not (cursor := self.document().find("\ufffc", cursor)).isNull():
            image_format = cursor.charFormat().toImageFormat()
            image_format.setWidth(width)
            # Qt would scale the image without filtering.
            image = QImage(str(MANUAL_DIRECTORY / image_format.name())).scaledToWidth(
                round(width * self.devicePixelRatioF()), Qt.TransformationMode.SmoothTransformation
            )
            self.document().addResource(
                QTextDocument.ResourceType.ImageResource, QUrl(image_format.name()), image
            )
            cursor.setCharFormat(image_format)


class ManualWindow(QDialog):
    """A list of the pages and a search field, beside the current page."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        set_widget_metadata(self, "manual")
        self.setWindowTitle("clusterviz manual")
        self._texts = [
            (MANUAL_DIRECTORY / name).read_text(encoding="utf-8") for name in _PAGE_NAMES
        ]
        self._browser = _PageBrowser()
        self._page_list = set_widget_metadata(QListWidget(), "manual_pages", "Pages")
        self._page_list.setWordWrap(True)
        self._page_list.setSpacing(3)
        self._page_list.addItems([text.partition("\n")[0].lstrip("# ") for text in self._texts])
        self._search_edit = set_widget_metadata(
            QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True),
            "manual_search",
            "Search the manual",
            "Enter finds the next match.",
        )
        sidebar = QWidget()
        sidebar.setFixedWidth(self.fontMetrics().averageCharWidth() * 30)
        sidebar_layout = QVBoxLayout(sidebar)
        sidebar_layout.setContentsMargins(0, 0, 0, 0)
        sidebar_layout.addWidget(self._search_edit)
        sidebar_layout.addWidget(self._page_list)
        layout = QHBoxLayout(self)
        layout.addWidget(sidebar)
        layout.addWidget(self._browser, 1)
        self._page_list.currentRowChanged.connect(
            lambda row: self._browser.show_page(_PAGE_NAMES[row], "")
        )
        self._browser.anchorClicked.connect(lambda url: self.show_topic(url.toString()))
        self._search_edit.returnPressed.connect(self._find_next_match)
        QShortcut(QKeySequence.StandardKey.Find, self, self._search_edit.setFocus)
        self.resize(QSize(980, 720).boundedTo(self.screen().availableSize() * 0.9))

    def show_topic(self, topic: str) -> None:
        """Show the window at `topic`, a link such as "exploring.md#columns" or "#columns"."""
        page_name, _, anchor = topic.partition("#")
        page_name = page_name or _PAGE_NAMES[self._page_list.currentRow()]
        if page_name in _PAGE_NAMES:
            self.show()
            self.raise_()
            self.activateWindow()
            with QSignalBlocker(self._page_list):
                self._page_list.setCurrentRow(_PAGE_NAMES.index(page_name))
            self._browser.show_page(page_name, anchor)

    def _find_next_match(self) -> None:
        """Select the next match on this page, or else the first on the next page that has one."""
        search_text = self._search_edit.text().strip()
        if not search_text or self._browser.find(search_text):
            return
        current_row = self._page_list.currentRow()
        for offset in range(1, len(_PAGE_NAMES) + 1):
            row = (current_row + offset) % len(_PAGE_NAMES)
            if search_text.lower() in " ".join(self._texts[row].lower().split()):
                self.show_topic(_PAGE_NAMES[row])
                if self._browser.find(search_text):
                    return
        QToolTip.showText(
            self._search_edit.mapToGlobal(self._search_edit.rect().bottomLeft()), "No match."
        )
