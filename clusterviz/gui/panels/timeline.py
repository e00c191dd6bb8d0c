"""The playback toolbar at the bottom of the window."""

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QAction, QMouseEvent
from PySide6.QtWidgets import QComboBox, QLabel, QSlider, QStyle, QToolBar, QToolButton

from clusterviz.core.parameters import Parameter, ParameterMetadata
from clusterviz.gui.common.fields import NumberField
from clusterviz.gui.common.widgets import set_widget_metadata
from clusterviz.gui.controllers.actions import Actions
from clusterviz.gui.controllers.controller import Controller

_SPEEDS = (0.25, 0.5, 1, 2, 4, 8, 16)
_CLUSTER_COUNT_PARAMETER = Parameter(
    "cluster_count", int, 1, ParameterMetadata("Clusters", "Go to this many clusters.", minimum=1)
)


class _Scrubber(QSlider):
    """A slider that jumps to the clicked position."""

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Move the handle to the clicked position instead of moving it by one page step."""
        handle_width = self.style().pixelMetric(QStyle.PixelMetric.PM_SliderLength)
        click_offset = round(event.position().x() - handle_width / 2)
        self.setValue(
            QStyle.sliderValueFromPosition(
                0, self.maximum(), click_offset, self.width() - handle_width
            )
        )
        super().mousePressEvent(event)


class _StepTitleLabel(QLabel):
    """A label with a constant size hint, so that the slider's length is the same at every step."""

    def sizeHint(self) -> QSize:

        return self.fontMetrics().size(0, "Step 100: Iteration 100, maximise") + QSize(16, 0)


class Timeline(QToolBar):
    """Holds the playback buttons, the step slider, the step title and the speed selector."""

    def __init__(self, controller: Controller, actions: Actions) -> None:
        super().__init__("Timeline", movable=False)
        set_widget_metadata(self, "timeline_bar")
        self._controller = controller
        playback = controller.playback
        self.addActions(
            [
                actions.first_step,
                actions.step_back,
                actions.play,
                actions.step_forward,
                actions.last_step,
            ]
        )
        self._slider = set_widget_metadata(
            _Scrubber(Qt.Orientation.Horizontal), "timeline", "Timeline", "Go to a step."
        )
        self._title_label = set_widget_metadata(
            _StepTitleLabel(textFormat=Qt.TextFormat.PlainText), "step_title"
        )
        self._title_label.setContentsMargins(10, 0, 6, 0)
        self._speed_combo = set_widget_metadata(
            QComboBox(), "speed", "Speed", "How fast Play goes."
        )
        self._speed_combo.addItems([f"{speed:g}×" for speed in _SPEEDS])
        self._speed_combo.setCurrentIndex(_SPEEDS.index(1))
        self._cluster_count_field = NumberField(_CLUSTER_COUNT_PARAMETER)
        self._cluster_count_field.setSizePolicy(self._speed_combo.sizePolicy())
        self._cluster_count_field.edited.connect(self._seek_to_cluster_count)
        self.addWidget(self._slider)
        self.addWidget(self._title_label)
        self._hierarchy_actions = [
            self.addWidget(widget) for widget in (QLabel("Clusters "), self._cluster_count_field)
        ]
        self.addWidget(QLabel("  Speed "))
        self.addWidget(self._speed_combo)
        self.addWidget(self._create_action_button(actions.quiz))
        self._presentation_actions = [
            self.addWidget(self._create_action_button(action))
            for action in (actions.paint, actions.present)
        ]
        controller.display_mode.changed.connect(self._on_display_mode_changed)
        self._on_display_mode_changed()
        self._slider.valueChanged.connect(playback.seek)
        self._speed_combo.currentIndexChanged.connect(self._on_speed_selected)
        playback.timeline_changed.connect(self._update_slider)
        playback.frame_changed.connect(self._update_title)
        self._update_slider()
        self._update_title()

    def _create_action_button(self, action: QAction) -> QToolButton:
        button = QToolButton(autoRaise=True, toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextOnly)
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.setDefaultAction(action)
        return button

    def _on_display_mode_changed(self) -> None:
        for action in self._presentation_actions:
            action.setVisible(self._controller.display_mode.is_presenting)

    def _on_speed_selected(self, index: int) -> None:
        self._controller.playback.set_speed(_SPEEDS[index])

    def _seek_to_cluster_count(self, cluster_count: int) -> None:
        if (cut := self._controller.playback.frame.cut) is not None:
            self._controller.playback.seek(cut.get_step_index(cluster_count))

    def _update_slider(self) -> None:
        step_count = self._controller.state.step_count
        with QSignalBlocker(self._slider):
            self._slider.setMaximum(max(step_count - 1, 0))
            self._slider.setValue(self._controller.state.step_index)
        self._slider.setEnabled(step_count > 0)

    def _update_title(self) -> None:
        frame = self._controller.playback.frame
        for action in self._hierarchy_actions:
            action.setVisible(frame.cut is not None)
        if frame.cut is not None:
            self._cluster_count_field.show_value(frame.cut.cluster_count)
        self._title_label.setText(
            "Not started"
            if frame.step is None
            else f"Step {frame.step_index:,}: {frame.step.title}"
        )
