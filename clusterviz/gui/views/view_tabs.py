"""The tabs that accompany the scatter: the views of the algorithm, then the analysis views."""

from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHBoxLayout, QMenu, QStyle, QTabWidget, QToolButton, QWidget

from clusterviz.gui.common.widgets import create_tool_button, set_widget_metadata
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.registry import VIEW_CLASSES
from clusterviz.gui.views.view import View
from clusterviz.workspace.view_settings import ViewSettings

_MAX_TAB_COUNT = 7


class ViewTabWidget(QTabWidget):
    """Shows a tab for each applicable view, and keeps `ViewSettings.view` on the one in front.

    The views for which there is no room are in a menu. One that is chosen takes the last tab.
    """

    def __init__(self, context: ViewContext, corner_widget: QWidget) -> None:
        super().__init__(documentMode=True)
        set_widget_metadata(self, "companions")
        self._context = context
        self._views = [view_class(context) for view_class in VIEW_CLASSES]
        self._applicable_views: list[View] = []
        self._applied_settings: ViewSettings | None = None
        self._focus_overlay_type: type | None = None
        self._step_index: int | None = None
        self._has_run_history = False
        self._overflow_view: View | None = None  # the last that was chosen from the menu
        self._overflow_menu = QMenu(self)
        self._overflow_menu.aboutToShow.connect(self._populate_overflow_menu)
        self._overflow_button = create_tool_button("More  ", "more_views", "The other views.")
        self._overflow_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self._overflow_button.setMenu(self._overflow_menu)
        self._corner = QWidget()
        corner_layout = QHBoxLayout(self._corner)
        corner_layout.setContentsMargins(0, 0, 2, 0)
        corner_layout.setSpacing(0)
        corner_layout.addWidget(self._overflow_button)
        corner_layout.addWidget(corner_widget)
        self.setCornerWidget(self._corner)
        self.setUsesScrollButtons(False)
        self._is_updating = False
        for view in self._views:
            self.setTabVisible(self.addTab(view, view.title), False)
        context.state_changed.connect(self._on_state_changed)
        self.currentChanged.connect(self._on_tab_changed)
        self._on_state_changed()

    @property
    def current_view(self) -> View:
        view = self.currentWidget()
        assert isinstance(view, View)
        return view

    def set_header_visible(self, *, is_visible: bool) -> None:
        self.tabBar().setVisible(is_visible)
        self._corner.setVisible(is_visible)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._is_updating:  # a change of tab can show this widget, which resizes it
            QTimer.singleShot(0, self, lambda: self._show_tabs(self.current_view))
        else:
            self._show_tabs(self.current_view)

    def _on_state_changed(self) -> None:
        state = self._context.state
        step = state.frame.step
        # The opening demonstration has nothing to analyze until it has been run, unless asked to.
        has_rows = len(state.frame.dataset.features) > 0
        applicable_views = [
            view
            for view in self._views
            if view.is_applicable(state)
            and (
                not view.is_analysis
                or (has_rows and (not state.is_demo or state.view_settings.view in view.pane_names))
            )
        ]
        focus_overlay_type = None if step is None else step.focus_overlay_type
        # A stored step has no focus, and its replay must not count as a move to a new one.
        run = state.frame.run
        step_index = None if run is None else run.get_original_step_index(state.frame.step_index)
        has_moved = step_index != self._step_index
        front_view = self._choose_front_view(
            applicable_views, focus_overlay_type if has_moved else None
        )
        self._step_index = step_index
        self._has_run_history = state.has_run_history
        self._focus_overlay_type = focus_overlay_type
        has_new_settings = state.view_settings is not self._applied_settings
        self._applied_settings = state.view_settings
        if applicable_views != self._applicable_views or front_view is not self.current_view:
            self._applicable_views = applicable_views
            self._show_tabs(front_view)
        elif not has_new_settings:
            return
        self._on_tab_changed()

    def _choose_front_view(self, views: list[View], focus_overlay_type: type | None) -> View:
        """Return the view that new settings name, or else the one that suits the algorithm."""
        settings = self._context.state.view_settings
        if settings is not self._applied_settings:
            view = next((view for view in views if settings.view in view.pane_names), views[0])
            view.show_pane(
                settings.view if settings.view in view.pane_names else view.pane_names[0]
            )
            return view
        current_view = self.current_view
        if current_view.is_preparation:
            if self._context.state.has_run_history and not self._has_run_history:
                return views[0]
        elif current_view.is_analysis and current_view in views:
            return current_view
        if focus_overlay_type not in (None, self._focus_overlay_type):
            return next((v for v in views if v.overlay_type is focus_overlay_type), current_view)
        has_same_algorithm_views = _filter_algorithm_views(views) == _filter_algorithm_views(
            self._applicable_views
        )
        return current_view if has_same_algorithm_views and current_view in views else views[0]

    def _show_tabs(self, front_view: View) -> None:
        """Show new tabs before hiding old ones, so that no other view comes to the front."""
        tab_views = self._applicable_views[: self._count_fitting_tabs()]
        overflow_views = self._applicable_views[len(tab_views) :]
        if front_view in overflow_views or front_view is tab_views[-1]:
            self._overflow_view = front_view
        if self._overflow_view in overflow_views:
            tab_views[-1] = self._overflow_view
        self._is_updating = True
        for index, view in enumerate(tab_views):
            self.tabBar().moveTab(self.indexOf(view), index)
            self.setTabVisible(index, True)
        self.setCurrentWidget(front_view)
        for index in range(len(tab_views), self.count()):
            self.setTabVisible(index, False)
        self._is_updating = False
        self._overflow_button.setEnabled(bool(overflow_views))

    def _count_fitting_tabs(self) -> int:
        """Return the largest count at which the last tab has room for any of the later titles."""
        metrics = self.fontMetrics()
        padding = self.style().pixelMetric(QStyle.PixelMetric.PM_TabBarTabHSpace) + 4
        widths = [metrics.horizontalAdvance(v.title) + padding for v in self._applicable_views]
        available_width = self.width() - self._corner.sizeHint().width()
        counts = range(min(len(widths), _MAX_TAB_COUNT), 1, -1)
        return next(
            (n for n in counts if sum(widths[: n - 1]) + max(widths[n - 1 :]) <= available_width), 1
        )

    def _populate_overflow_menu(self) -> None:
        self._overflow_menu.clear()
        for view in self._applicable_views:
            if not self.isTabVisible(self.indexOf(view)):
                action = self._overflow_menu.addAction(view.title, partial(self._open_view, view))
                action.setObjectName(f"open_{view.objectName()}")

    def _open_view(self, view: View) -> None:
        self._context.commands.update_view_settings(view=view.active_pane)

    def _on_tab_changed(self) -> None:
        if self._is_updating:
            return
        view = self.current_view
        if self._context.state.view_settings.view != view.active_pane:
            self._context.commands.update_view_settings(view=view.active_pane)


def _filter_algorithm_views(views: list[View]) -> list[View]:
    return [view for view in views if not view.is_analysis]
