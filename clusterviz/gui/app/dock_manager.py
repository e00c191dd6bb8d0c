"""Layout and visibility of the docks and toolbars around the central widget."""

from PySide6.QtCore import QByteArray, QObject, Qt
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QDockWidget, QMainWindow, QToolBar, QWidget

from clusterviz.gui.common.settings import get_settings
from clusterviz.gui.common.theme import create_scaled_font
from clusterviz.gui.common.widgets import (
    create_pane_heading,
    set_widget_metadata,
    wrap_in_scroll_area,
)
from clusterviz.gui.controllers.controller import Controller
from clusterviz.gui.panels.algorithm import AlgorithmPanel
from clusterviz.gui.panels.data import DataPanel

_LEFT_AREA = Qt.DockWidgetArea.LeftDockWidgetArea
_LAYOUT_VERSION = 2
_DOCK_WIDTH_CHARS = 43
# In presentation mode, the font scale is the screen height in pixels divided by this value, so that
# text is legible from the back of a classroom.
_BASE_SCREEN_HEIGHT = 480


class DockManager(QObject):
    """Creates the docks, persists their layout, and hides them in the other display modes."""

    def __init__(
        self,
        window: QMainWindow,
        controller: Controller,
        toolbar: QToolBar,
        timeline: QToolBar,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._controller = controller
        self._toolbar = toolbar
        self._timeline = timeline
        self._data_panel = DataPanel(controller)
        self.docks = [
            self._create_dock("Data", self._data_panel),
            self._create_dock("Algorithm", wrap_in_scroll_area(AlgorithmPanel(controller))),
        ]
        self._caption_dock: QDockWidget | None = None
        self._saved_layout: QByteArray | None = None  # set while the docks are hidden
        self._saved_geometry: QByteArray | None = None  # set while presenting
        controller.display_mode.changed.connect(self._update_visibility)
        controller.lessons.changed.connect(self._update_visibility)

    def reset_layout(self) -> None:
        """Restore the default area and size of every dock."""
        window = self._window
        self._saved_layout = None
        for dock in self.docks:
            dock.setFloating(False)
            window.addDockWidget(_LEFT_AREA, dock)
            dock.show()
        width = _DOCK_WIDTH_CHARS * window.fontMetrics().averageCharWidth()
        window.resizeDocks(self.docks, [width, width], Qt.Orientation.Horizontal)
        window.resizeDocks(self.docks, [590, 410], Qt.Orientation.Vertical)
        self._update_visibility()

    def save_layout(self) -> None:
        """Save the window geometry and dock layout as they are outside labs and presentations."""
        get_settings().setValue("geometry", self._saved_geometry or self._window.saveGeometry())
        get_settings().setValue(
            "layout", self._saved_layout or self._window.saveState(_LAYOUT_VERSION)
        )

    def restore_layout(self) -> None:
        """Restore the saved geometry and layout. Qt rejects corrupt data and other versions."""
        geometry, layout = (get_settings().value(key) for key in ("geometry", "layout"))
        if isinstance(geometry, QByteArray) and isinstance(layout, QByteArray):
            self._window.restoreGeometry(geometry)
            self._window.restoreState(layout, _LAYOUT_VERSION)
            self._update_visibility()

    def show_generator(self) -> None:
        """Close any lab, and show the Generate tab of the Data dock."""
        self._controller.display_mode.show_lab(None)
        self._controller.display_mode.restore_panes()
        self.docks[0].show()
        self._data_panel.show_generator()

    def _create_dock(self, title: str, content: QWidget) -> QDockWidget:
        dock = set_widget_metadata(QDockWidget(title, self._window), f"{title.lower()}_dock")
        dock.setTitleBarWidget(create_pane_heading(title))
        dock.setWidget(content)
        return dock

    def _update_visibility(self) -> None:
        window = self._window
        display_mode = self._controller.display_mode
        is_in_lab = display_mode.experiment is not None
        is_presenting = display_mode.is_presenting
        hides_docks = is_in_lab or is_presenting or display_mode.maximized_pane is not None
        if hides_docks and self._saved_layout is None:
            self._saved_layout = window.saveState(_LAYOUT_VERSION)
            for dock in self.docks:
                dock.hide()
        if is_presenting != (self._saved_geometry is not None):
            self._set_full_screen(is_presenting)
        if not hides_docks and self._saved_layout is not None:
            window.restoreState(self._saved_layout, _LAYOUT_VERSION)
            self._saved_layout = None
        self._toolbar.setVisible(not is_presenting)
        self._timeline.setVisible(not is_in_lab)
        self._set_caption_visible(
            self._controller.lessons.lesson is not None or (is_presenting and not is_in_lab)
        )

    def _set_full_screen(self, is_full_screen: bool) -> None:
        window = self._window
        window.menuBar().setVisible(not is_full_screen)
        if is_full_screen:
            self._saved_geometry = window.saveGeometry()
            window.showFullScreen()
            font_scale = window.screen().size().height() / _BASE_SCREEN_HEIGHT
            window.setFont(create_scaled_font(min(max(font_scale, 1.5), 3)))
        elif self._saved_geometry is not None:
            window.setFont(QFont())
            window.showNormal()
            window.restoreGeometry(self._saved_geometry)
            self._saved_geometry = None

    def _set_caption_visible(self, is_visible: bool) -> None:
        if is_visible and self._caption_dock is None:
            from clusterviz.gui.teaching.caption import Caption

            self._caption_dock = set_widget_metadata(QDockWidget(self._window), "caption_dock")
            self._caption_dock.setTitleBarWidget(QWidget())
            self._caption_dock.setFeatures(QDockWidget.DockWidgetFeature.NoDockWidgetFeatures)
            self._caption_dock.setWidget(Caption(self._controller))
            self._window.addDockWidget(Qt.DockWidgetArea.BottomDockWidgetArea, self._caption_dock)
        if self._caption_dock is not None:
            self._caption_dock.setVisible(is_visible)
