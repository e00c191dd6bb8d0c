"""A form derived from the declarations of a `Parameters` class."""

from collections.abc import Collection, Mapping
from functools import partial
from types import MappingProxyType

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QFormLayout, QWidget

from clusterviz.core.errors import InputError
from clusterviz.core.parameters import Parameter, Parameters, get_parameter_specs
from clusterviz.gui.common.fields import (
    ArrayField,
    ChoiceField,
    Field,
    RoundValueSlider,
    create_field,
)
from clusterviz.gui.common.widgets import create_label, create_tool_button, set_label_text

# Inherited parameters are declared first, but are listed after the more important ones.
_FIELD_SORT_KEYS = {"metric": 1, "seed": 2}
_MAX_SHORT_CHOICE_LENGTH = 7  # a longer one would be clipped after "Automatic"


class ParameterForm(QWidget):
    """Edits a `Parameters` instance, and emits `edited` with each valid new instance.

    An invalid edit shows its error below the fields, and `value` keeps the last valid instance.
    """

    edited = Signal(object)
    gesture: object = None  # identifies the drag of a slider while it lasts
    omitted_fields: Collection[str] = ()
    # This maps a field name to the value that its "auto" choice resolved to.
    automatic_values: Mapping[str, str] = MappingProxyType({})

    def __init__(self, value: Parameters) -> None:
        super().__init__()
        self._layout = QFormLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setVerticalSpacing(5)
        self._layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._build_fields(type(value))
        self.show_value(value)

    def show_value(self, value: Parameters) -> None:
        """Display `value`, rebuilding the fields if its class differs from the current one."""
        if type(value) is not self._parameters_class:
            while self._layout.rowCount():
                self._layout.removeRow(0)
            self._build_fields(type(value))
        self.value = value
        for name, field in self._fields.items():
            field.show_value(getattr(value, name))
            if name in self.automatic_values and isinstance(field, ChoiceField):
                choice = self.automatic_values[name]
                prefix = "Automatic" if len(choice) <= _MAX_SHORT_CHOICE_LENGTH else "Auto"
                field.setItemText(0, f"{prefix} ({choice})")
        for name, slider in self._sliders.items():
            slider.show_value(getattr(value, name))
        set_label_text(self._error_label, "")
        self._update_row_visibility()

    def _build_fields(self, parameters_class: type[Parameters]) -> None:
        self._parameters_class = parameters_class
        self._fields: dict[str, Field] = {}
        self._sliders: dict[str, RoundValueSlider] = {}
        self._advanced_button = create_tool_button(
            "More", "more", "Show the settings that are seldom needed."
        )
        self._advanced_button.setCheckable(True)
        self._advanced_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._advanced_button.toggled.connect(self._update_row_visibility)
        for is_advanced in (False, True):
            if is_advanced:
                self._layout.addRow(self._advanced_button)
            for parameter in sorted(
                get_parameter_specs(parameters_class),
                key=lambda spec: _FIELD_SORT_KEYS.get(spec.name, 0),
            ):
                if parameter.metadata.advanced == is_advanced:
                    field = self._fields[parameter.name] = create_field(parameter)
                    field.edited.connect(partial(self._on_field_edited, parameter.name))
                    self._layout.addRow(parameter.metadata.label, field)
                    if (slider_range := parameter.metadata.slider_range) is not None:
                        self._add_slider(parameter, *slider_range)
        self._error_label = create_label(bold=True)
        self._error_label.setObjectName("complaint")
        self._layout.addRow(self._error_label)

    def _add_slider(self, parameter: Parameter, minimum: float, maximum: float) -> None:
        def apply_value(value: float) -> None:
            self._fields[parameter.name].show_value(value)
            self._on_field_edited(parameter.name, value)

        slider = self._sliders[parameter.name] = RoundValueSlider(
            parameter, minimum, maximum, logarithmic=True
        )
        slider.edited.connect(apply_value)
        slider.sliderPressed.connect(lambda: setattr(self, "gesture", object()))
        slider.sliderReleased.connect(lambda: setattr(self, "gesture", None))
        self._layout.addRow(slider)

    def _update_row_visibility(self) -> None:
        is_expanded = self._advanced_button.isChecked()
        active_parameters = [
            parameter
            for parameter in get_parameter_specs(self._parameters_class)
            if self.value.is_parameter_active(parameter.name)
            and parameter.name not in self.omitted_fields
        ]
        self._advanced_button.setArrowType(
            Qt.ArrowType.DownArrow if is_expanded else Qt.ArrowType.RightArrow
        )
        self._layout.setRowVisible(
            self._advanced_button,
            any(parameter.metadata.advanced for parameter in active_parameters),
        )
        visible_names = {
            parameter.name
            for parameter in active_parameters
            if is_expanded or not parameter.metadata.advanced
        }
        for name, field in self._fields.items():
            self._layout.setRowVisible(field, name in visible_names)

    def _on_field_edited(self, name: str, value: object) -> None:
        try:
            self.value = self.value.replace_parameters(**{name: value})
        except InputError as error:
            # An ArrayField keeps its invalid text so that the user can correct it.
            if not isinstance(self._fields[name], ArrayField):
                self.show_value(self.value)
            set_label_text(self._error_label, str(error))
            return
        set_label_text(self._error_label, "")
        self._update_row_visibility()
        self.edited.emit(self.value)
