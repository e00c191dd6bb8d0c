"""The controls above the scatter plot, which display and edit its `ViewSettings`."""

from typing import get_args

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QMenu, QToolButton

from clusterviz.gui.common.widgets import (
    CompactComboBox,
    WrappingBar,
    create_tool_button,
    set_widget_metadata,
)
from clusterviz.projections.base import CoordinateSystem
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.view_settings import SCORE_COLOR_NAMES, DragTool, ViewSettings

_DRAG_TOOLS = get_args(DragTool.__value__)


def resolve_axes(settings: ViewSettings, system: CoordinateSystem) -> tuple[int, int]:
    """Return the indices of `settings.axes` in `system`, or its defaults if it lacks one."""
    titles = system.axis_titles
    if settings.axes is None or not all(title in titles for title in settings.axes):
        return system.default_axes
    return titles.index(settings.axes[0]), titles.index(settings.axes[1])


def _list_color_names(dataset: Dataset) -> list[str]:
    return [*SCORE_COLOR_NAMES, *dataset.table.column_names]


class ScatterToolbar(WrappingBar):
    """The projection, axis, color and tool choices, and the menu of display options."""

    edited = Signal(object)  # a dict of new values, by field of `ViewSettings`
    fit_requested = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._dataset: Dataset | None = None
        self._system: CoordinateSystem | None = None
        self._projection_combo = CompactComboBox(
            "projection", "How rows are placed on the plot.", 6
        )
        self._x_combo = CompactComboBox("x_axis", "What to plot along x.", 8)
        self._y_combo = CompactComboBox("y_axis", "What to plot along y.", 8)
        self._color_combo = CompactComboBox(
            "colour_by", "What the colours and markers stand for.", 8
        )
        self._tool_combo = CompactComboBox(
            "drag_tool", "What dragging does. Shift or Alt always selects.", 4
        )
        self._tool_combo.set_items([tool.capitalize() for tool in _DRAG_TOOLS], 0)
        self._projection_combo.activated.connect(self._on_projection_activated)
        self._x_combo.activated.connect(self._on_axis_activated)
        self._y_combo.activated.connect(self._on_axis_activated)
        self._color_combo.activated.connect(self._on_color_activated)
        self._tool_combo.activated.connect(self._on_tool_activated)

        self.first_row.addWidget(self._projection_combo, 6)
        self._projection_combo.hide()
        for text, combo, layout in (
            ("x", self._x_combo, self.first_row),
            ("y", self._y_combo, self.first_row),
            ("Colour", self._color_combo, self.second_row),
        ):
            combo.setMinimumWidth(56)
            layout.addWidget(QLabel(text))
            layout.addWidget(combo, 10)
        self.second_row.addWidget(self._tool_combo)
        menu = QMenu(self)
        self._equal_axes_action = self._add_toggle_action(menu, "Equal axes", "equal_axes")
        self._spokes_action = self._add_toggle_action(menu, "Spokes to the centres", "spokes")
        self._arrows_action = self._add_toggle_action(
            menu, "Arrows for the columns (biplot)", "arrows"
        )
        menu.addSeparator()
        menu.addAction("Fit all points (double-click)", self.fit_requested.emit)
        button = create_tool_button(
            "Show  ", "extras", "Equal axes, spokes and arrows.", flat=False
        )
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        button.setMenu(menu)
        self.second_row.addWidget(button)

    def show_settings(
        self, settings: ViewSettings, dataset: Dataset, system: CoordinateSystem
    ) -> None:
        """Display `settings`, with the columns of `dataset` and the axes of `system` as choices."""
        methods = dataset.projections.methods
        column_names = _list_color_names(dataset)
        if dataset is not self._dataset or system is not self._system:
            self._dataset = dataset
            self._system = system
            self._projection_combo.set_items([method.title for method in methods], 0)
            self._projection_combo.setVisible(len(methods) > 1)
            self._x_combo.set_items(system.axis_titles, 0)
            self._y_combo.set_items(system.axis_titles, 0)
            self._color_combo.set_items(["Cluster", *column_names], 0)
        method = dataset.projections.get_method(settings.projection)
        x_axis_index, y_axis_index = resolve_axes(settings, system)
        color_column = settings.color_column
        self._projection_combo.setCurrentIndex([other.name for other in methods].index(method.name))
        self._x_combo.setCurrentIndex(x_axis_index)
        self._y_combo.setCurrentIndex(y_axis_index)
        self._color_combo.setCurrentIndex(
            column_names.index(color_column) + 1 if color_column in column_names else 0
        )
        self._tool_combo.setCurrentIndex(_DRAG_TOOLS.index(settings.drag_tool))
        self._equal_axes_action.setChecked(settings.equal_axes)
        self._spokes_action.setChecked(settings.spokes)
        self._arrows_action.setChecked(settings.arrows)

    def _on_projection_activated(self, index: int) -> None:
        assert self._dataset is not None
        method_name = self._dataset.projections.methods[index].name if index else ""
        self.edited.emit({"projection": method_name, "axes": None})

    def _on_axis_activated(self) -> None:
        assert self._system is not None
        axis_indices = self._x_combo.currentIndex(), self._y_combo.currentIndex()
        titles = tuple(self._system.axis_titles[index] for index in axis_indices)
        self.edited.emit({"axes": None if axis_indices == self._system.default_axes else titles})

    def _on_color_activated(self, index: int) -> None:
        assert self._dataset is not None
        column_name = _list_color_names(self._dataset)[index - 1] if index else None
        self.edited.emit({"color_column": column_name})

    def _on_tool_activated(self, index: int) -> None:
        self.edited.emit({"drag_tool": _DRAG_TOOLS[index]})

    def _add_toggle_action(self, menu: QMenu, text: str, field_name: str) -> QAction:
        action = set_widget_metadata(QAction(text, self, checkable=True), field_name)
        action.triggered.connect(lambda is_checked: self.edited.emit({field_name: is_checked}))
        menu.addAction(action)
        return action
