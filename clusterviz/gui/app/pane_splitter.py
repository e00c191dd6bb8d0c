"""The panes between the docks and the timeline, and the rules for which of them are visible."""

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QSplitter, QToolButton, QVBoxLayout, QWidget

from clusterviz.gui.common.icons import create_icon
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.common.widgets import (
    create_pane_heading,
    create_tool_button,
    set_widget_metadata,
    wrap_in_scroll_area,
)
from clusterviz.gui.controllers.controller import Controller
from clusterviz.gui.controllers.display_mode import PaneName
from clusterviz.gui.panels.clusters import ClustersPanel
from clusterviz.gui.panels.explanation import ExplanationPanel
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.scatter.main_scatter import MainScatter
from clusterviz.gui.views.view_tabs import ViewTabWidget

_SCATTER_WIDTH_FRACTION = 0.53
_PRESENTED_ANALYSIS_WIDTH_FRACTION = 0.62
_TABS_HEIGHT_FRACTION = 0.57
_EXPLAIN_FRACTION = 0.58
_MIN_TABS_SIZE = QSize(400, 300)
_MIN_PANE_SIZE = QSize(200, 150)


def _split_sizes(splitter: QSplitter, first_fraction: float) -> None:
    splitter.setSizes([round(10_000 * first_fraction), round(10_000 * (1 - first_fraction))])


def _stack_widgets(*widgets: QWidget, stretched_index: int) -> QWidget:
    container = QWidget()
    layout = QVBoxLayout(container)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for index, widget in enumerate(widgets):
        layout.addWidget(widget, int(index == stretched_index))
    return container


class PaneSplitter(QSplitter):
    """The scatter on the left. On the right, the view tabs above the Explain and Clusters panes."""

    def __init__(
        self,
        controller: Controller,
        context: ViewContext,
        scatter: MainScatter,
        selection_bar: QWidget,
    ) -> None:
        super().__init__(childrenCollapsible=False)
        self._controller = controller
        self._context = context
        self._selection_bar = selection_bar
        self._maximize_buttons: dict[PaneName, QToolButton] = {}
        self._applied_mode: object = None
        self.view_tabs = ViewTabWidget(context, self._create_maximize_button("views"))
        scatter.corner_widget = self._create_maximize_button("scatter")
        self._scatter_pane = _stack_widgets(scatter, selection_bar, stretched_index=0)
        explanation_area = wrap_in_scroll_area(ExplanationPanel(context))
        explanation_area.setMinimumWidth(1)
        self._details = set_widget_metadata(QSplitter(), "details")
        for title, widget in (("Explain", explanation_area), ("Clusters", ClustersPanel(context))):
            pane = _stack_widgets(create_pane_heading(title), widget, stretched_index=1)
            self._details.addWidget(pane)
        self._right_column = QSplitter(Qt.Orientation.Vertical)
        self._right_column.addWidget(self.view_tabs)
        self._right_column.addWidget(self._details)
        self._right_column.setCollapsible(0, False)
        self.addWidget(self._scatter_pane)
        self.addWidget(self._right_column)
        # A pane's contents must never move a divider, so their minimum sizes are overridden.
        for pane in (self._scatter_pane, self._right_column, self._details):
            pane.setMinimumSize(_MIN_PANE_SIZE)
        self._right_column.setMinimumWidth(_MIN_TABS_SIZE.width())
        for signal in (
            controller.display_mode.changed,
            controller.lessons.changed,
            context.state_changed,
            self.view_tabs.currentChanged,
        ):
            signal.connect(self._update_visibility)
        self._update_icons()
        self.reset_sizes()

    @property
    def columns(self) -> tuple[QWidget, QWidget]:
        return self._scatter_pane, self._right_column

    def reset_sizes(self) -> None:
        self._applied_mode = None
        _split_sizes(self._right_column, _TABS_HEIGHT_FRACTION)
        _split_sizes(self._details, _EXPLAIN_FRACTION)
        self._update_visibility()

    def toggle_maximized(self) -> None:
        """Restore the panes, or let the tabs fill the window unless the scatter has the focus."""
        display_mode = self._controller.display_mode
        focus_widget = self.window().focusWidget()
        has_scatter_focus = focus_widget is not None and self._scatter_pane.isAncestorOf(
            focus_widget
        )
        is_scatter = has_scatter_focus or not self.view_tabs.isVisible()
        display_mode.toggle_maximized(
            display_mode.maximized_pane or ("scatter" if is_scatter else "views")
        )

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._update_visibility()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange:
            self._update_icons()

    def _create_maximize_button(self, pane_name: PaneName) -> QToolButton:
        button = self._maximize_buttons[pane_name] = create_tool_button(
            "Maximise",
            f"maximize_{pane_name}",
            "Fill the window with this view, or restore it (Ctrl+M).",
        )
        button.setCheckable(True)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.clicked.connect(lambda: self._controller.display_mode.toggle_maximized(pane_name))
        return button

    def _update_icons(self) -> None:
        for button in self._maximize_buttons.values():
            button.setIcon(create_icon("maximize", Theme.from_widget(self)))

    def _update_visibility(self) -> None:
        """Show the panes that the mode calls for. Only a change of mode resets the divider."""
        display_mode = self._controller.display_mode
        is_presenting = display_mode.is_presenting
        maximized_pane = display_mode.maximized_pane
        page = self._controller.lessons.page
        state = self._context.state
        view = self.view_tabs.current_view
        if maximized_pane is not None:
            shows_tabs = maximized_pane == "views"
        elif page is not None:
            shows_tabs = bool(page.view_settings.view)
        else:
            shows_tabs = not is_presenting or view.active_pane != "objective"
        is_short = (
            self.height() < _MIN_TABS_SIZE.height() + _MIN_PANE_SIZE.height() + self.handleWidth()
        )
        # Before the first run, there is nothing to explain or list beside the preparation.
        is_preparing = (
            view.is_preparation and not state.has_run_history and not state.is_placing_centers
        )
        needs_whole_column = shows_tabs and (is_short or is_preparing)
        shows_details = not (is_presenting or maximized_pane or needs_whole_column)
        self._scatter_pane.setVisible(maximized_pane != "views")
        self._right_column.setVisible(shows_tabs or shows_details)
        self.view_tabs.setMinimumSize(_MIN_TABS_SIZE if shows_details else _MIN_PANE_SIZE)
        self.view_tabs.setVisible(shows_tabs)
        self.view_tabs.set_header_visible(is_visible=not is_presenting)
        self._details.setVisible(shows_details)
        self._selection_bar.setVisible(not is_presenting or state.selection_mask is not None)
        for pane_name, button in self._maximize_buttons.items():
            button.setChecked(pane_name == maximized_pane)
        is_wide_view = is_presenting and view.is_analysis
        if (mode := (is_presenting, is_wide_view, page and shows_tabs)) != self._applied_mode:
            self._applied_mode = mode
            fraction = (
                1 - _PRESENTED_ANALYSIS_WIDTH_FRACTION if is_wide_view else _SCATTER_WIDTH_FRACTION
            )
            _split_sizes(self, fraction)
        self._details.setOrientation(
            Qt.Orientation.Horizontal if shows_tabs else Qt.Orientation.Vertical
        )
