"""The toolbar that is visible during point editing."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QButtonGroup, QLabel, QSlider

from clusterviz.gui.common.widgets import WrappingBar, create_tool_button, set_widget_metadata
from clusterviz.gui.views.context import ViewCommands

_TOOL_HINTS = {
    "add": "Click for a point, or drag for a line of them.",
    "spray": "Click or drag for a cloud of points.",
    "move": "Drag a point.",
    "erase": "Click or drag over points to remove them.",
}


class PaintToolbar(WrappingBar):
    """A toolbar with the brush tools, the brush size slider, and Undo and Done buttons."""

    def __init__(self, commands: ViewCommands) -> None:
        super().__init__()
        self._tool_buttons = QButtonGroup(self)
        for index, (tool, tooltip) in enumerate(_TOOL_HINTS.items()):
            button = create_tool_button(tool.capitalize(), f"paint_{tool}", tooltip, flat=False)
            button.setCheckable(True)
            button.setChecked(index == 0)
            self._tool_buttons.addButton(button, index)
            self.first_row.addWidget(button)
        self._size_slider = QSlider(Qt.Orientation.Horizontal)
        self._size_slider.setRange(8, 120)
        self._size_slider.setValue(30)
        set_widget_metadata(
            self._size_slider, "brush_size", "Brush size", "How wide the spray and the eraser are."
        )
        self._size_slider.setMaximumWidth(200)
        self._size_slider.setEnabled(False)
        self._size_slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        undo_button = create_tool_button("Undo", "undo_stroke", "Undo the last stroke.", flat=False)
        done_button = create_tool_button("Done", "stop_painting", "Stop painting.", flat=False)
        self.first_row.addStretch()
        layout = self.second_row
        layout.addWidget(QLabel("Size"))
        layout.addWidget(self._size_slider, 3)
        layout.addStretch(1)
        layout.addWidget(undo_button)
        layout.addWidget(done_button)
        self._tool_buttons.idClicked.connect(
            lambda: self._size_slider.setEnabled(self.tool in ("spray", "erase"))
        )
        undo_button.clicked.connect(lambda: commands.undo())
        done_button.clicked.connect(lambda: commands.update_view_settings(tool=""))

    @property
    def tool(self) -> str:
        return list(_TOOL_HINTS)[self._tool_buttons.checkedId()]

    @property
    def radius(self) -> int:
        """Return the brush radius in pixels."""
        return self._size_slider.value()
