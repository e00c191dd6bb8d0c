"""The notification banner, which floats over the scatter plot."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QBoxLayout, QHBoxLayout, QLayout, QPushButton, QWidget

from clusterviz.gui.common.theme import Theme, blend_colors
from clusterviz.gui.common.widgets import create_label, create_tool_button, set_widget_metadata
from clusterviz.gui.controllers.controller import Controller
from clusterviz.gui.controllers.notifications import Notification


class Banner(QWidget):
    """Shows the current notification, or else a notice that the run is stale or canceled."""

    changed = Signal()

    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__(parent)
        set_widget_metadata(self, "banner")
        self._controller = controller
        self._stale_notification = Notification(
            "The settings have changed since this result.", {"Run again": controller.start_run}
        )
        self._cancelled_notification = Notification(
            "This run was cancelled before its end.", {"Run again": controller.start_run}
        )
        self._displayed_notification: Notification | None = None
        self._message_label = create_label()
        self._message_label.setObjectName("problem")
        self._message_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._recovery_buttons: list[QPushButton] = []
        self._dismiss_button = set_widget_metadata(
            create_tool_button("✕", "", "Dismiss this message."), "dismiss", "Dismiss"
        )
        self._dismiss_button.clicked.connect(controller.notifications.clear)
        self._button_layout = QHBoxLayout()
        self._button_layout.addStretch()
        self._button_layout.addWidget(self._dismiss_button)
        self._layout = QBoxLayout(QBoxLayout.Direction.LeftToRight, self)
        self._layout.setSizeConstraint(QLayout.SizeConstraint.SetNoConstraint)
        self._layout.setContentsMargins(14, 5, 6, 5)
        self._layout.addWidget(self._message_label, 1)
        self._layout.addLayout(self._button_layout)
        controller.notifications.changed.connect(self._update_notification)
        controller.workspace.changed.connect(self._update_notification)
        self.hide()

    def fit_to_width(self, width: int) -> None:
        """Resize to `width`, with the buttons below the message if they would crowd it."""
        buttons = [*self._recovery_buttons, self._dismiss_button]
        is_crowded = sum(button.sizeHint().width() for button in buttons) > width / 3
        directions = QBoxLayout.Direction
        self._layout.setDirection(directions.TopToBottom if is_crowded else directions.LeftToRight)
        self._layout.invalidate()
        self.resize(
            width, max(self._layout.totalHeightForWidth(width), self._layout.minimumSize().height())
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = Theme.from_widget(self)
        color = theme.warning if self._controller.notifications.current else theme.accent
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), blend_colors(theme.background, color, 0.16))
            painter.fillRect(0, 0, 4, self.height(), color)

    def _update_notification(self) -> None:
        controller = self._controller
        run = controller.state.run
        notification = controller.notifications.current
        if notification is None and run is not None and not controller.workspace.is_running:
            if controller.state.is_run_stale:
                notification = self._stale_notification
            elif not run.is_finished:
                notification = self._cancelled_notification
        if notification is self._displayed_notification:
            return
        self._displayed_notification = notification
        for button in self._recovery_buttons:
            button.hide()
            button.deleteLater()
        self._recovery_buttons = []
        self._message_label.setText("" if notification is None else notification.message)
        recovery_actions = {} if notification is None else notification.recovery_actions
        for text, recovery_action in recovery_actions.items():
            button = set_widget_metadata(QPushButton(text), "remedy", tooltip=text)
            button.clicked.connect(partial(self._run_recovery_action, recovery_action))
            self._button_layout.insertWidget(self._button_layout.count() - 1, button)
            button.show()
            self._recovery_buttons.append(button)
        self._dismiss_button.setVisible(notification is controller.notifications.current)
        self.setVisible(notification is not None)
        self.update()
        self.changed.emit()

    def _run_recovery_action(self, recovery_action: Callable[[], object], *_: object) -> None:
        self._controller.notifications.clear()
        recovery_action()
