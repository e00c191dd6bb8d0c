"""Basic widgets that never interpret user text as HTML or let it set the layout's width."""

import html
from collections.abc import Sequence

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPersistentModelIndex, QStringListModel, Qt
from PySide6.QtGui import QPalette, QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QListView,
    QScrollArea,
    QSizePolicy,
    QToolButton,
    QWidget,
)

# Forms do not scroll horizontally, so a narrower form would be clipped.
_MIN_FORM_WIDTH_CHARS = 37
_MIN_SINGLE_ROW_WIDTH_CHARS = 125

ModelIndex = QModelIndex | QPersistentModelIndex


def set_widget_metadata[QObjectT: QObject](
    widget: QObjectT, object_name: str, accessible_name: str = "", tooltip: str = ""
) -> QObjectT:
    """Set the object name (used by tests), accessible name and tooltip, and return `widget`."""
    widget.setObjectName(object_name)
    if accessible_name:
        widget.setProperty("accessibleName", accessible_name)
    if tooltip:
        widget.setProperty("toolTip", format_tooltip(tooltip))
    return widget


def create_label(text: str = "", muted: bool = False, bold: bool = False) -> QLabel:
    """Create a word-wrapped plain-text label whose text does not affect the layout's width."""
    label = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=True)
    label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    size_policy = label.sizePolicy()
    size_policy.setHeightForWidth(True)
    label.setSizePolicy(size_policy)
    if muted:
        label.setForegroundRole(QPalette.ColorRole.PlaceholderText)
    if bold:
        font = label.font()
        font.setBold(True)
        label.setFont(font)
    return label


def create_pane_heading(title: str) -> QLabel:
    heading = create_label(title.upper(), muted=True, bold=True)
    heading.setContentsMargins(9, 7, 4, 3)
    return heading


def set_label_text(label: QLabel, text: str) -> None:
    """Set the text of `label`, and hide the label if `text` is empty."""
    label.setText(text)
    label.setVisible(bool(text))


def format_tooltip(text: str) -> str:
    """Return `text` as escaped rich text, because Qt otherwise guesses a tooltip's format."""
    return f"<qt>{html.escape(text)}</qt>"


def create_tool_button(text: str, object_name: str, tooltip: str, flat: bool = True) -> QToolButton:
    """Create a text tool button. If `flat` is true, its frame appears only on hover."""
    button = set_widget_metadata(QToolButton(autoRaise=flat), object_name, tooltip=tooltip)
    button.setText(text)
    return button


def wrap_in_scroll_area(content: QWidget) -> QScrollArea:
    """Return a frameless scroll area that scrolls `content` vertically."""
    scroll_area = QScrollArea(widgetResizable=True)
    scroll_area.setFrameShape(QFrame.Shape.NoFrame)
    scroll_area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    scroll_area.setMinimumWidth(
        _MIN_FORM_WIDTH_CHARS * scroll_area.fontMetrics().averageCharWidth()
    )
    scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    scroll_area.setWidget(content)
    return scroll_area


class CompactComboBox(QComboBox):
    """A combo box that stays fast and narrow with thousands of long items."""

    def __init__(self, object_name: str, tooltip: str, min_character_count: int = 10) -> None:
        super().__init__()
        set_widget_metadata(self, object_name, object_name.replace("_", " "), tooltip)
        self._item_model = QStringListModel(self)
        self.setModel(self._item_model)
        self.setView(QListView(uniformItemSizes=True))
        self.setMaxVisibleItems(20)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(min_character_count)

    def set_items(self, items: Sequence[str], current_index: int) -> None:
        self._item_model.setStringList(items)
        self.setCurrentIndex(current_index)


class WrappingBar(QWidget):
    """Two rows of controls, which are side by side when the bar is wide.

    Every such bar of one width has the same height, so one can replace another.
    """

    def __init__(self) -> None:
        super().__init__()
        self.first_row = QHBoxLayout()
        self.second_row = QHBoxLayout()
        self._layout = QBoxLayout(QBoxLayout.Direction.TopToBottom, self)
        self._layout.setContentsMargins(8, 4, 4, 4)
        self._layout.setSpacing(4)
        self._layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self._layout.addLayout(self.first_row, 5)
        self._layout.addLayout(self.second_row, 4)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._set_row_count(2)

    def resizeEvent(self, event: QResizeEvent) -> None:
        is_wide = (
            self.width() >= _MIN_SINGLE_ROW_WIDTH_CHARS * self.fontMetrics().averageCharWidth()
        )
        self._set_row_count(1 if is_wide else 2)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._set_row_count(self._row_count)

    def _set_row_count(self, row_count: int) -> None:
        self._row_count = row_count
        directions = QBoxLayout.Direction
        self._layout.setDirection(
            directions.TopToBottom if row_count == 2 else directions.LeftToRight
        )
        self.setFixedHeight(row_count * (self.fontMetrics().height() + 13) + 4)
