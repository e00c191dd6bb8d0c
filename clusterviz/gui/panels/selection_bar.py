"""The selection bar below the scatter plot."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QSize
from PySide6.QtWidgets import QHBoxLayout, QLayout, QSizePolicy, QToolButton, QWidget

from clusterviz.core.array_types import Mask
from clusterviz.core.formatting import format_count
from clusterviz.gui.common.widgets import create_label, create_tool_button, set_widget_metadata
from clusterviz.gui.controllers.controller import Controller
from clusterviz.gui.panels.correction_menu import CorrectionMenu


class SelectionBar(QWidget):
    """Shows the number of selected rows, with buttons that act on them, or else `idle_widget`."""

    def __init__(
        self, controller: Controller, export_selection: Callable[[], None], idle_widget: QWidget
    ) -> None:
        super().__init__()
        self._controller = controller
        self._selection_mask: Mask | None = None
        self._idle_widget = idle_widget
        self._count_label = set_widget_metadata(create_label(), "selected")
        self._count_label.setWordWrap(False)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        layout = QHBoxLayout(self)
        layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        layout.setSpacing(3)
        layout.setContentsMargins(8, 2, 4, 2)
        layout.addWidget(idle_widget, 1)
        self._selection_widgets: list[QWidget] = [self._count_label]
        layout.addWidget(self._count_label, 1)
        correct_button = create_tool_button(
            "Correct  ",
            "correct_clusters",
            "Merge or split these clusters, or move these rows.",
            flat=False,
        )
        correct_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        correct_button.setMenu(CorrectionMenu(controller, self))
        layout.addWidget(correct_button)
        self._selection_widgets.append(correct_button)
        filter_rows = controller.data.filter_rows_by_selection
        for text, object_name, tooltip, handler in (
            (
                "Keep only",
                "keep_selection",
                "Cluster only the selected rows.",
                partial(filter_rows, keep_selected=True),
            ),
            (
                "Exclude",
                "exclude_selection",
                "Leave the selected rows out of the clustering.",
                partial(filter_rows, keep_selected=False),
            ),
            ("Export…", "export_selection", "Save these rows.", export_selection),
            (
                "Clear",
                "clear_selection",
                "Select nothing.",
                controller.workspace.store.clear_selection,
            ),
        ):
            button = create_tool_button(text, object_name, tooltip, flat=False)
            button.clicked.connect(lambda _=False, handler=handler: handler())
            layout.addWidget(button)
            self._selection_widgets.append(button)
        controller.workspace.changed.connect(self._show_selection)
        self._show_count()

    def _show_selection(self) -> None:
        selection_mask = self._controller.state.selection_mask
        if selection_mask is self._selection_mask:
            return
        self._selection_mask = selection_mask
        self._show_count()

    def _show_count(self) -> None:
        """Update the text and the buttons. The bar keeps its size, so the plot does not move."""
        mask = self._selection_mask
        self._idle_widget.setVisible(mask is None)
        for widget in self._selection_widgets:
            widget.setVisible(mask is not None)
        if mask is not None:
            self._count_label.setText(f"{format_count(int(mask.sum()), 'row')} selected")

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height() + 13)

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()
