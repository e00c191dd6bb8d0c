"""The parameter sliders of a lab, and its table of formulas and values."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QGridLayout, QLabel, QSizePolicy, QWidget

from clusterviz.core.parameters import Parameter
from clusterviz.gui.common.fields import NumberField, RoundValueSlider
from clusterviz.gui.common.formula import Formula
from clusterviz.gui.common.task_executor import SerialExecutor
from clusterviz.gui.common.widgets import set_widget_metadata

_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class ParameterSlider(QObject):
    """A grid row with a label, a slider that snaps to round values, and a number field."""

    edited = Signal(object)

    def __init__(self, parameter: Parameter, grid: QGridLayout, *, logarithmic: bool) -> None:
        super().__init__(grid)
        metadata = parameter.metadata
        row = grid.rowCount()
        assert metadata.minimum is not None
        assert metadata.maximum is not None
        self._slider = RoundValueSlider(
            parameter, metadata.minimum, metadata.maximum, logarithmic=logarithmic
        )
        self._field = NumberField(parameter)
        self._field.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
        grid.addWidget(QLabel(metadata.label), row, 0)
        grid.addWidget(self._slider, row, 1)
        grid.addWidget(self._field, row, 2)
        self._slider.edited.connect(self.edited)
        self._field.edited.connect(self.edited)

    def show_value(self, value: float) -> None:
        self._slider.show_value(value)
        self._field.show_value(value)


class FormulaValueTable(QWidget):
    """A table with a typeset formula and its current values in each row."""

    def __init__(self, executor: SerialExecutor) -> None:
        super().__init__()
        self._executor = executor
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 4, 0, 4)
        self._grid.setColumnStretch(0, 1)
        self._grid.setSpacing(12)
        self._value_labels: dict[str, list[QLabel]] = {}

    def add_formula(self, latex: str) -> None:
        self._grid.addWidget(Formula(self._executor, latex), self._grid.rowCount(), 0, 1, 3)

    def add_headings(self, *headings: str) -> None:
        row = self._grid.rowCount()
        for column, text in enumerate(headings, 1):
            self._grid.addWidget(QLabel(text, alignment=_ALIGN_RIGHT), row, column)

    def add_row(self, name: str, latex: str, column_count: int = 1) -> None:
        """Add the formula `latex` with `column_count` value labels, stored under `name`."""
        row = self._grid.rowCount()
        self._grid.addWidget(Formula(self._executor, latex), row, 0, 1, 3 - column_count)
        self._value_labels[name] = [
            set_widget_metadata(QLabel(alignment=_ALIGN_RIGHT), f"{name}_{index}")
            for index in range(column_count)
        ]
        for column, label in enumerate(self._value_labels[name], 3 - column_count):
            font = label.font()
            font.setBold(True)
            label.setFont(font)
            self._grid.addWidget(label, row, column)

    def show_values(self, name: str, texts: Sequence[str]) -> None:
        for label, text in zip(self._value_labels[name], texts, strict=True):
            label.setText(text.replace("-", "−").replace("nan", "undefined"))
