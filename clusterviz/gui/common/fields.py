"""Editor widgets for each parameter type. Each emits `edited` only for user input."""

import json
import math
import re
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QValidator, QWheelEvent
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QLineEdit, QSizePolicy, QSlider, QWidget

from clusterviz.core.parameters import Parameter, parse_parameter_value, parse_text_list
from clusterviz.gui.common.widgets import CompactComboBox, set_widget_metadata

_DEFAULT_MAX_INTEGER = 1e15
_WINDOW_SHORTCUT_KEYS = [
    Qt.Key[f"Key_{key}"] for key in ("Space", "Left", "Right", "PageUp", "PageDown", "Z")
]


def _set_field_metadata(field: QWidget, parameter: Parameter) -> None:
    set_widget_metadata(field, parameter.name, parameter.metadata.label, parameter.metadata.help)


def parse_typed_number(text: str, *, is_integer: bool) -> float | None:
    """Parse `text` independently of the locale, with a point or a comma as the decimal separator.

    A single separator groups digits only if `is_integer` is true, so "0,125" and "1.125" are
    otherwise fractions. Return None if `text` is not a finite number of the requested type.
    """
    text = re.sub(r"[\s'\u2019]", "", text).replace("−", "-").replace("\u066b", ".")
    if is_integer and re.fullmatch(r"[1-9]\d{0,2}(?:[.,]\d{3})+", text):
        text = re.sub("[.,]", "", text)
    elif match := re.fullmatch(r"([1-9]\d{0,2}(?:([.,])\d{3})+)(?!\2)[.,](\d*)", text):
        text = f"{match[1].replace(match[2], '')}.{match[3]}"
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        return None
    return value if math.isfinite(value) and (value.is_integer() or not is_integer) else None


class ChoiceField(CompactComboBox):
    """A combo box for a parameter with a fixed set of choices.

    An array value has an extra item. That item is always present if the parameter can be set by
    clicking in the plot, and otherwise only while the value is an array.
    """

    edited = Signal(object)

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(parameter.name, "", 6)
        _set_field_metadata(self, parameter)
        self._metadata = parameter.metadata
        self._values: list[Any] = []
        self.activated.connect(self._on_activated)

    def show_value(self, value: Any) -> None:
        labels_by_value: dict[Any, str] = dict(self._metadata.choice_labels)
        if self._metadata.is_set_by_clicking:
            labels_by_value[()] = "Placed by clicking"
            if isinstance(value, tuple):
                value = ()
        elif value not in labels_by_value:
            labels_by_value[value] = "As given"
        self._values = list(labels_by_value)
        self.set_items(list(labels_by_value.values()), self._values.index(value))

    def _on_activated(self, index: int) -> None:
        self.edited.emit(self._values[index])


class NumberField(QDoubleSpinBox):
    """A spin box for integers beyond 32 bits, and for floats of any magnitude.

    For an optional parameter, the lowest value represents None. For an optional integer, that value
    is one below the parameter's minimum.
    """

    edited = Signal(object)
    _is_typing = False

    def __init__(self, parameter: Parameter) -> None:
        super().__init__()
        self.setKeyboardTracking(False)
        _set_field_metadata(self, parameter)
        metadata = parameter.metadata
        self._is_integer = parameter.scalar_type is int
        self._is_optional = parameter.is_optional
        self.setDecimals(0 if self._is_integer else 200)
        minimum = metadata.minimum or 0
        if self._is_optional and self._is_integer:
            minimum -= 1  # this extra value represents None
        maximum = metadata.maximum or (_DEFAULT_MAX_INTEGER if self._is_integer else 1e150)
        self.setRange(minimum, maximum)
        if self._is_optional:
            self.setSpecialValueText(metadata.none_label)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.valueChanged.connect(self._on_value_changed)
        self.lineEdit().textEdited.connect(self._on_text_edited)
        self.editingFinished.connect(self._on_editing_finished)

    def show_value(self, value: Any) -> None:
        self.blockSignals(True)
        self.setValue(self.minimum() if value is None else value)
        self.blockSignals(False)

    def sizeHint(self) -> QSize:
        """Return a fixed width, because Qt's default is wide enough for the maximum value."""
        return QSize(12 * self.fontMetrics().averageCharWidth() + 12, super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return self.sizeHint()

    def textFromValue(self, value: float) -> str:
        if self._is_integer:
            return f"{value:.0f}"
        return f"{value:.6g}".replace(".", self.locale().decimalPoint())

    def valueFromText(self, text: str) -> float:
        value = self._parse_number(text)
        if value is None:
            return self.minimum() if self._is_optional else self.value()
        return self.value() if text == self.textFromValue(self.value()) else value

    def validate(self, text: str, position: int) -> tuple[QValidator.State, str, int]:
        value = self._parse_number(text)
        is_unset = self._is_optional and text in ("", self.specialValueText())
        is_valid = is_unset or (value is not None and self.minimum() <= value <= self.maximum())
        state = QValidator.State.Acceptable if is_valid else QValidator.State.Intermediate
        return state, text, position

    def stepBy(self, steps: int) -> None:
        """Step an integer by 1, and a float by half of its current power of ten."""
        if not self._is_integer:
            magnitude = abs(self.value()) * (1.001 if steps > 0 else 0.999) or 0.1
            exponent = int(f"{magnitude:e}".split("e")[1])
            self.setSingleStep(10.0 ** (exponent - 1) * 5)
        super().stepBy(steps)

    def event(self, event: QEvent) -> bool:
        """Leave the playback and undo shortcuts to the window, unless the user is typing."""
        if event.type() == QEvent.Type.ShortcutOverride and not self._is_typing:
            assert isinstance(event, QKeyEvent)
            if event.key() in _WINDOW_SHORTCUT_KEYS:
                return False
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Ignore the wheel unless focused, so that scrolling the form does not edit the value."""
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()

    def _parse_number(self, text: str) -> float | None:
        return parse_typed_number(text, is_integer=self._is_integer)

    def _on_text_edited(self) -> None:
        self._is_typing = True

    def _on_editing_finished(self) -> None:
        self._is_typing = False

    def _on_value_changed(self, value: float) -> None:
        if self._is_optional and value == self.minimum():
            self.edited.emit(None)
        else:
            self.edited.emit(round(value) if self._is_integer else value)


class RoundValueSlider(QSlider):
    """A slider over the round values of `parameter` from `minimum` to `maximum`."""

    edited = Signal(object)

    def __init__(
        self, parameter: Parameter, minimum: float, maximum: float, *, logarithmic: bool
    ) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        metadata = parameter.metadata
        set_widget_metadata(self, f"{parameter.name}_slider", metadata.label, metadata.help)
        values = np.arange(minimum, maximum + 1)
        if logarithmic:
            values = np.array(
                [float(f"{value:.2g}") for value in np.geomspace(minimum, maximum, 400)]
            )
        self._values = np.unique(
            values.round().astype(int) if parameter.scalar_type is int else values
        )
        self.setMaximum(len(self._values) - 1)
        self.valueChanged.connect(lambda index: self.edited.emit(self._values[index].item()))

    def show_value(self, value: float) -> None:
        with QSignalBlocker(self):
            self.setValue(int(np.abs(self._values - value).argmin()))


class BooleanField(QCheckBox):
    """A check box for a boolean parameter."""

    edited = Signal(object)

    def __init__(self, parameter: Parameter) -> None:
        super().__init__()
        _set_field_metadata(self, parameter)
        self.clicked.connect(self._on_clicked)

    def show_value(self, value: Any) -> None:
        self.setChecked(value)

    def _on_clicked(self, checked: bool) -> None:
        self.edited.emit(checked)


class ArrayField(QLineEdit):
    """A line edit for an array parameter in JSON syntax, with optional outer brackets."""

    edited = Signal(object)

    def __init__(self, parameter: Parameter) -> None:
        super().__init__(placeholderText=parameter.metadata.none_label)
        _set_field_metadata(self, parameter)
        self.setMaxLength(2**31 - 1)
        self.editingFinished.connect(self._on_editing_finished)

    def show_value(self, value: Any) -> None:
        self.setText("" if value is None else json.dumps(value))

    def parse_text(self, text: str) -> Any:
        return parse_parameter_value(text if text[:1] == "[" else f"[{text}]") if text else None

    def _on_editing_finished(self) -> None:
        if self.isModified():
            self.setModified(False)
            self.edited.emit(self.parse_text(self.text().strip()))


class TextListField(ArrayField):
    """A line edit for a comma-separated list of strings."""

    def show_value(self, value: Any) -> None:
        self.setText(", ".join(f'"{item}"' if "," in item else item for item in value))

    def parse_text(self, text: str) -> Any:
        return parse_text_list(text)


Field = ChoiceField | NumberField | BooleanField | ArrayField


def create_field(parameter: Parameter) -> Field:
    """Create the editor widget that matches the type of `parameter`."""
    if parameter.choices:
        return ChoiceField(parameter)
    if parameter.metadata.item_type:
        return TextListField(parameter)
    if parameter.scalar_type is None:
        return ArrayField(parameter)
    return BooleanField(parameter) if parameter.scalar_type is bool else NumberField(parameter)
