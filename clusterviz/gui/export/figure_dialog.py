"""The dialog that sets the size and the title of a figure, with a preview."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QObject, QSize, Qt, QTimer
from PySide6.QtGui import QImage, QPixmap
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QSpinBox,
    QVBoxLayout,
)

from clusterviz.gui.common.task_executor import SerialExecutor
from clusterviz.gui.common.widgets import create_label, set_widget_metadata
from clusterviz.gui.export.figure import Figure
from clusterviz.gui.export.figure_recording import PNG_SCALE, FigureRecording

_PREVIEW_SIZE = QSize(600, 400)
_SIZE_RANGE = 300, 2400  # logical pixels
_PREVIEW_DELAY_MS = 60


class FigureDialog(QDialog):
    """While it is open, the view's own plot has the figure's size, behind a still picture."""

    def __init__(
        self,
        figure: Figure,
        executor: SerialExecutor,
        on_accepted: Callable[[FigureRecording], None],
    ) -> None:
        plot = figure.plot
        super().__init__(plot.window())
        self.setWindowTitle("Save figure")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._figure = figure
        self._executor = executor
        self._on_accepted = on_accepted
        self._original_size = plot.size()
        self._container = plot.parentWidget()
        self._cover = QLabel(self._container)
        self._cover.setPixmap(self._container.grab())
        self._cover.setGeometry(self._container.rect())
        self._cover.show()
        self._size_limits = plot.minimumSize(), plot.maximumSize()
        self._timer = QTimer(self, singleShot=True, interval=_PREVIEW_DELAY_MS)
        self._timer.timeout.connect(self._request_preview)
        self._build_widgets()
        plot.viewport().installEventFilter(self)
        self._set_layout_enabled(False)
        self._resize_plot()

    def _build_widgets(self) -> None:
        self._title_edit = set_widget_metadata(
            QLineEdit(placeholderText="None"), "figure_title", "Title"
        )
        self._title_edit.textChanged.connect(lambda: self._timer.start())
        self._size_boxes = [
            self._create_size_box("width", self._original_size.width()),
            self._create_size_box("height", self._original_size.height()),
        ]
        self._size_label = create_label(muted=True)
        self._preview = set_widget_metadata(QLabel(), "figure_preview", "Preview")
        self._preview.setFixedSize(_PREVIEW_SIZE + QSize(2, 2))
        self._preview.setFrameShape(QFrame.Shape.StyledPanel)
        self._preview.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Save | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        size_row = QHBoxLayout()
        for widget in (self._size_boxes[0], QLabel("×"), self._size_boxes[1]):
            size_row.addWidget(widget)
        size_row.addWidget(self._size_label, 1)
        form = QFormLayout()
        form.addRow("&Title", self._title_edit)
        form.addRow("Plot size", size_row)
        layout = QVBoxLayout(self)
        layout.addLayout(form)
        layout.addWidget(self._preview)
        layout.addWidget(buttons)

    def _create_size_box(self, dimension: str, length: int) -> QSpinBox:
        box = QSpinBox(suffix=" px", singleStep=50)
        box.setKeyboardTracking(False)
        box.setRange(*_SIZE_RANGE)
        box.setValue(length)
        box.valueChanged.connect(self._resize_plot)
        return set_widget_metadata(box, f"figure_{dimension}", dimension.capitalize())

    def _set_layout_enabled(self, is_enabled: bool) -> None:
        if (layout := self._container.layout()) is not None:
            layout.setEnabled(is_enabled)
            layout.invalidate()

    def _resize_plot(self) -> None:
        self._figure.plot.setFixedSize(*(box.value() for box in self._size_boxes))
        self._timer.start()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:  # the plot has been computed again for its size
            self._timer.start()
        return False

    def _record_figure(self) -> FigureRecording:
        return replace(self._figure, title=self._title_edit.text().strip()).record()

    def _request_preview(self) -> None:
        recording = self._record_figure()
        size = recording.size
        png_size = size * PNG_SCALE
        self._size_label.setText(f"As PNG: {png_size.width():,} × {png_size.height():,} pixels")
        scale = min(_PREVIEW_SIZE.width() / size.width(), _PREVIEW_SIZE.height() / size.height())
        self._executor.submit(
            partial(recording.to_image, scale * self.devicePixelRatioF()), self._show_preview
        )

    def _show_preview(self, image: QImage) -> None:
        image.setDevicePixelRatio(self.devicePixelRatioF())
        self._preview.setPixmap(QPixmap.fromImage(image))

    def done(self, result: int) -> None:
        plot = self._figure.plot
        recording = self._record_figure() if result == QDialog.DialogCode.Accepted else None
        plot.viewport().removeEventFilter(self)
        self._timer.stop()
        self._executor.cancel()
        plot.setMinimumSize(self._size_limits[0])
        plot.setMaximumSize(self._size_limits[1])
        plot.resize(self._original_size)
        self._set_layout_enabled(True)
        self._cover.hide()
        self._cover.deleteLater()
        super().done(result)
        if recording is not None:
            self._on_accepted(recording)
