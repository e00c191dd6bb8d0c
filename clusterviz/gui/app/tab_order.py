"""The keyboard tab order, derived from positions because widgets are created in any order."""

from collections.abc import Sequence
from itertools import pairwise

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QMainWindow, QWidget

_ROW_HEIGHT_PIXELS = 14  # widgets within one band of this height are in the same row


def set_tab_order_by_position(window: QMainWindow, panes: Sequence[QWidget]) -> None:
    """Set the tab order of the visible, focusable widgets in `window` from their positions.

    Docks, toolbars and the `panes` of the central widget are ordered column by column, with those
    below the central widget last. The widgets within each are in reading order.
    """
    central_bottom = (window.centralWidget() or window).geometry().bottom()

    def get_sort_key(widget: QWidget) -> tuple[bool, int, int, int, int]:
        container = widget
        while (parent := container.parentWidget()) is not None and parent is not window:
            container = parent
        if container is window.centralWidget():
            container = next((pane for pane in panes if pane.isAncestorOf(widget)), container)
        origin = container.mapTo(window, QPoint())
        anchor = widget.mapTo(window, QPoint(0, min(widget.height() // 2, _ROW_HEIGHT_PIXELS)))
        return (
            origin.y() > central_bottom,
            origin.x(),
            origin.y(),
            anchor.y() // _ROW_HEIGHT_PIXELS,
            anchor.x(),
        )

    focusable_widgets = [
        child
        for child in window.findChildren(QWidget)
        if child.isVisible()
        and child.window() is window
        and child.focusPolicy() & Qt.FocusPolicy.TabFocus
        and child.focusProxy() is None
    ]
    for previous_widget, next_widget in pairwise(sorted(focusable_widgets, key=get_sort_key)):
        QWidget.setTabOrder(previous_widget, next_widget)
