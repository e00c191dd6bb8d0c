"""A scatter canvas that is laid out for an export, and never appears on the screen."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QWidget

from clusterviz.gui.views.scatter.canvas import Canvas
from clusterviz.projections.base import Projection


def create_hidden_canvas(
    style_source: QWidget, projection: Projection, size: tuple[int, int], *, equal_axes: bool
) -> Canvas:
    """Return a canvas without a parent, in the theme of `style_source`, fitted to `projection`."""
    canvas = Canvas(style_source)
    canvas.setParent(None)
    canvas.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    canvas.resize(*size)
    canvas.show()
    canvas.set_projection(projection)
    for _ in range(3):  # the range depends on the plot width, which depends on the tick labels
        canvas.fit_view(equal_axes=equal_axes)
        canvas.grab()
        QApplication.sendPostedEvents(canvas.centralWidget)
    canvas.hide()
    return canvas
