"""A list delegate that wraps text in full. Qt's own sometimes elides a line that has room."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPalette
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate, QStyleOptionViewItem

type _Index = QModelIndex | QPersistentModelIndex

_ICON_WIDTH = 24
_PADDING = 2


class WrappingDelegate(QStyledItemDelegate):
    def __init__(self, view: QListView) -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: _Index) -> QSize:
        bounds = QRect(0, 0, self._get_text_width(), 0)
        rect = option.fontMetrics.boundingRect(bounds, Qt.TextFlag.TextWordWrap, index.data() or "")
        return QSize(_ICON_WIDTH, rect.height() + 2 * _PADDING)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: _Index) -> None:
        item = QStyleOptionViewItem(option)
        self.initStyleOption(item, index)
        text, item.text = item.text, ""
        item.showDecorationSelected = True
        style = self._view.style()
        style.drawControl(QStyle.ControlElement.CE_ItemViewItem, item, painter, self._view)
        is_selected = item.state & QStyle.StateFlag.State_Selected
        role = QPalette.ColorRole.HighlightedText if is_selected else QPalette.ColorRole.Text
        rect = item.rect.translated(_ICON_WIDTH, _PADDING)
        rect.setWidth(self._get_text_width())
        style.drawItemText(painter, rect, Qt.TextFlag.TextWordWrap, item.palette, True, text, role)

    def _get_text_width(self) -> int:
        """Leave room for a scroll bar, so that its appearance does not change the heights."""
        scroll_bar_width = self._view.verticalScrollBar().sizeHint().width()
        return max(self._view.width() - scroll_bar_width - _ICON_WIDTH - 3 * _PADDING, 1)
