"""The central widget of the main window."""

from typing import TYPE_CHECKING, Any

from msgspec.structs import replace
from PySide6.QtCore import QEvent, QObject, QPoint, QTimer
from PySide6.QtWidgets import QVBoxLayout, QWidget

from clusterviz.gui.app.pane_splitter import PaneSplitter
from clusterviz.gui.controllers.controller import Controller
from clusterviz.gui.export.menu import ExportMenu
from clusterviz.gui.panels.banner import Banner
from clusterviz.gui.panels.selection_bar import SelectionBar
from clusterviz.gui.teaching.quiz_bar import QuizBar
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.scatter.main_scatter import MainScatter
from clusterviz.gui.views.view import View
from clusterviz.workspace.view_settings import ViewSettings

if TYPE_CHECKING:
    from clusterviz.gui.teaching.labs.lab import Lab


class CentralWidget(QWidget):
    """Shows either the panes or the active lab. The banner floats over them, and moves nothing."""

    def __init__(self, controller: Controller, context: ViewContext, window: QWidget) -> None:
        super().__init__()
        self._controller = controller
        self._context = context
        self._scatter = MainScatter(context)
        self.export_menu = ExportMenu(controller, self._scatter, window)
        selection_bar = SelectionBar(
            controller, self.export_menu.export_selection, self._scatter.projection_bar
        )
        self.panes = PaneSplitter(controller, context, self._scatter, selection_bar)
        self._labs_by_name: dict[str, Lab[Any, Any]] = {}
        self._active_lab: Lab[Any, Any] | None = None
        self._pane_container = QWidget()
        pane_layout = QVBoxLayout(self._pane_container)
        self._layout = QVBoxLayout(self)
        for layout in (pane_layout, self._layout):
            layout.setContentsMargins(0, 0, 0, 0)
            layout.setSpacing(0)
        pane_layout.addWidget(QuizBar(controller.quiz))
        pane_layout.addWidget(self.panes, 1)
        self._layout.addWidget(self._pane_container, 1)
        self._banner = Banner(controller, self)
        self._placement_timer = QTimer(self, singleShot=True, interval=0)
        self._placement_timer.timeout.connect(self._place_banner)
        self._banner.changed.connect(self._place_banner)
        for widget in (self, self._scatter):
            widget.installEventFilter(self)
        controller.display_mode.changed.connect(self._on_display_mode_changed)
        controller.lessons.changed.connect(self._on_lesson_page_changed)

    def get_page_view_settings(self) -> ViewSettings:
        """Return the current view settings, in the form that a lesson page stores."""
        if self._active_lab is not None:
            return ViewSettings(view=self._active_lab.maximized_plot_name)
        settings = self._controller.state.view_settings
        view_name = settings.view if self.panes.view_tabs.isVisible() else ""
        return replace(settings, view=view_name, drag_tool="pan")

    def get_manual_topic(self) -> str:
        """Return the topic of the open lab or lesson, or else that of the view with the focus."""
        if self._active_lab is not None:
            return "teaching.md#labs"
        if self._controller.point_editing.is_active:
            return "teaching.md#painting"
        widget: QWidget | None = self.window().focusWidget()
        while widget is not None:
            if isinstance(widget, View) and widget.manual_topic and widget.isVisible():
                return widget.manual_topic
            widget = widget.parentWidget()
        if self._controller.lessons.lesson is not None:
            return "teaching.md#lessons"
        view_tabs = self.panes.view_tabs
        return (view_tabs.current_view if view_tabs.isVisible() else self._scatter).manual_topic

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.Show, QEvent.Type.Hide):
            self._placement_timer.start()  # once the children have been laid out
        return False

    def _place_banner(self) -> None:
        """Put the banner over the top of the scatter plot or, without that, of this widget."""
        if self._banner.isHidden():
            return
        anchor = self._scatter.plot if self._scatter.isVisible() else self
        width = anchor.width()
        self._banner.move(anchor.mapTo(self, QPoint()))
        self._banner.fit_to_width(width)
        self._banner.raise_()

    def _on_display_mode_changed(self) -> None:
        lab = None
        if (experiment := self._controller.display_mode.experiment) is not None:
            from clusterviz.gui.teaching.labs.registry import LAB_CLASSES

            if experiment.name not in self._labs_by_name:
                self._labs_by_name[experiment.name] = LAB_CLASSES[experiment.name](
                    self._controller, self._context, experiment
                )
                self._layout.addWidget(self._labs_by_name[experiment.name], 1)
            lab = self._labs_by_name[experiment.name]
            lab.show_experiment(experiment)
        if lab is not self._active_lab:
            (self._active_lab or self._pane_container).hide()
            (lab or self._pane_container).show()
            self._active_lab = lab

    def _on_lesson_page_changed(self) -> None:
        page = self._controller.lessons.page
        if self._active_lab is not None:
            self._active_lab.maximize_plot("" if page is None else page.view_settings.view)
        elif page is not None:
            self._scatter.fit_view()
