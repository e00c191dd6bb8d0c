"""The progress indicator in the toolbar."""

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QHBoxLayout, QLabel, QProgressBar, QSizePolicy, QWidget

from clusterviz.gui.common.task_executor import ExecutorManager
from clusterviz.gui.common.widgets import set_widget_metadata


class ProgressIndicator(QWidget):
    """Shows the activity and progress of a background task that outlasts one polling interval."""

    def __init__(self, executors: ExecutorManager) -> None:
        super().__init__()
        set_widget_metadata(self, "activity")
        self._executors = executors
        self._label = QLabel(textFormat=Qt.TextFormat.PlainText)
        self._progress_bar = set_widget_metadata(QProgressBar(textVisible=False), "", "Progress")
        self._progress_bar.setFixedSize(140, 10)
        self._progress_bar.hide()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(12, 0, 8, 0)
        layout.addWidget(self._progress_bar)
        layout.addWidget(self._label, 1)
        self._timer = QTimer(self, interval=120)
        self._timer.timeout.connect(self._update_progress)
        executors.changed.connect(self._on_tasks_changed)

    def _on_tasks_changed(self) -> None:
        if self._executors.monitor is None:
            self._timer.stop()
            self._update_progress()
        elif not self._timer.isActive():
            self._timer.start()

    def _update_progress(self) -> None:
        monitor = self._executors.monitor
        self._progress_bar.setVisible(monitor is not None)
        text = "" if monitor is None else f"{monitor.activity or 'Working'}…"
        if monitor is not None and monitor.is_compiling:
            text = "Compiling for this computer, the first time only…"
        self._label.setText(text)
        fraction = None if monitor is None else monitor.fraction
        self._progress_bar.setMaximum(0 if fraction is None else 1000)
        self._progress_bar.setValue(round(1000 * (fraction or 0)))
