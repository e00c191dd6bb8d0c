"""Declaration and validation of algorithm parameters.

Each field of a `Parameters` dataclass is annotated with `ParameterMetadata`. The validation, the
form and the command-line flags are all derived from that annotation.
"""

import csv
import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cache, cached_property
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    Self,
    TypeAliasType,
    get_args,
    get_type_hints,
)

import msgspec
import numpy as np
from msgspec import inspect
from numpy.typing import ArrayLike

from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_list

# Callers may pass any array; it is stored as tuples, which are comparable, hashable and
# serializable.
if TYPE_CHECKING:
    type Vectors = ArrayLike
else:
    Vectors = tuple[tuple[float, ...], ...]


@dataclass(frozen=True, eq=False)
class ParameterMetadata:
    """The label, help text and allowed values of a parameter."""

    label: str
    help: str
    _: KW_ONLY
    minimum: float | None = None
    maximum: float | None = None
    advanced: bool = False  # whether the form collapses it under "More"
    choice_labels: Mapping[str, str] = field(default_factory=dict)  # the form's label by choice
    none_label: str = "Automatic"  # the form's label for None
    automatic_text: str = "automatic"  # what a report calls the choice "auto"
    is_data_dependent: bool = False  # whether a value is meaningless for another table
    is_set_by_clicking: bool = False  # whether clicks in the plot can set its array of positions
    slider_range: tuple[float, float] | None = None  # of a logarithmic slider in the form
    item_type: Literal["", "column", "value"] = ""  # what the items of a list of strings name


type Seed = Annotated[
    int,
    ParameterMetadata(
        "Seed", "The same seed gives the same random choices.", minimum=0, maximum=2**32 - 1
    ),
]


@dataclass(frozen=True)
class Parameter:
    """The specification of one field of a `Parameters` class."""

    name: str
    type_hint: Any
    default: Any
    metadata: ParameterMetadata

    @cached_property
    def _union_members(self) -> Sequence[inspect.Type]:
        type_info = inspect.type_info(self.type_hint)
        return type_info.types if isinstance(type_info, inspect.UnionType) else [type_info]

    def _accepts_type(self, type_info_class: type) -> bool:
        return any(isinstance(member, type_info_class) for member in self._union_members)

    @property
    def choices(self) -> list[str]:
        return list(self.metadata.choice_labels)

    @property
    def scalar_type(self) -> type | None:
        scalar_types = {inspect.BoolType: bool, inspect.IntType: int, inspect.FloatType: float}
        for type_info_class, scalar_type in scalar_types.items():
            if self._accepts_type(type_info_class):
                return scalar_type
        return None

    @property
    def accepts_array(self) -> bool:
        return self._accepts_type(inspect.VarTupleType)

    @property
    def is_optional(self) -> bool:
        return self._accepts_type(inspect.NoneType)

    def validate_value(self, value: object) -> Any:
        """Return `value` in the declared type, or raise `InputError` with the allowed values."""
        try:
            converted = msgspec.convert(_to_builtin_types(value), self.type_hint)
            if converted is not None and not isinstance(converted, str | bool):
                numbers = np.asarray(converted)
                numbers = np.zeros(0) if numbers.dtype.kind == "U" else numbers.astype(float)
                minimum = -np.inf if self.metadata.minimum is None else self.metadata.minimum
                maximum = np.inf if self.metadata.maximum is None else self.metadata.maximum
                if not np.all(np.isfinite(numbers) & (numbers >= minimum) & (numbers <= maximum)):
                    raise ValueError
        except msgspec.ValidationError, ValueError, OverflowError:
            value_text = repr(_to_builtin_types(value))
            if len(value_text) > 60:
                value_text = f"{value_text[:57]}..."
            raise InputError(
                f"{self.name} must be {self._format_allowed_values()}, not {value_text}."
            ) from None
        return converted

    def _format_allowed_values(self) -> str:
        options = [repr(choice) for choice in self.choices]
        minimum, maximum = self.metadata.minimum, self.metadata.maximum
        if self.scalar_type is bool:
            options += ["True", "False"]
        elif self.scalar_type is not None:
            type_text = "a whole number" if self.scalar_type is int else "a number"
            if maximum is None:
                range_text = f" of at least {minimum:,}"
            else:
                range_text = f" from {minimum:,} to {maximum:,}"
            options.append(type_text + range_text)
        if self.metadata.item_type:
            options.append(f"a list of {self.metadata.item_type}s")
        elif self.accepts_array:
            dimension_count = str(self.type_hint).count("tuple[")
            shape_text = (
                "a list" if dimension_count == 1 else f"a {dimension_count}-dimensional array"
            )
            options.append(f"{shape_text} of finite numbers, in brackets")
        return format_list(options, max_count=len(options), conjunction="or")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise `InputError` unless `value`, the function argument `name`, is one of `choices`."""
    if not isinstance(value, str) or value not in choices:
        allowed_text = format_list([repr(choice) for choice in choices], len(choices), "or")
        raise InputError(f"{name} must be {allowed_text}, not {value!r}.")


def parse_parameter_value(text: str) -> Any:
    """Parse `text` as JSON, which covers numbers and arrays, or else return it unchanged."""
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        return text


def parse_text_list(text: str) -> list[str]:
    """Split `text` at commas. An item that contains a comma is quoted; brackets are optional."""
    items = next(
        csv.reader([text.strip().removeprefix("[").removesuffix("]")], skipinitialspace=True)
    )
    return [item.strip() for item in items if item.strip()]


def _to_builtin_types(value: Any) -> Any:
    """Convert the NumPy arrays and scalars in `value` to built-in types that msgspec accepts."""
    if isinstance(value, list | tuple):
        return [_to_builtin_types(item) for item in value]
    return np.asarray(value).tolist() if hasattr(value, "__array__") else value


@dataclass(frozen=True, kw_only=True)
class Parameters:
    """A frozen dataclass that validates its fields against their `ParameterMetadata`."""

    def __post_init__(self) -> None:
        for parameter in get_parameter_specs(type(self)):
            validated_value = parameter.validate_value(getattr(self, parameter.name))
            object.__setattr__(self, parameter.name, validated_value)

    def replace_parameters(self, **values: Any) -> Self:
        return replace(self, **values)

    def apply_changes(self, changes: Mapping[str, Any]) -> Self:
        """Apply the `changes` of a `RecoveryAction`, whose lists extend the current ones."""
        return self.replace_parameters(
            **{
                name: [*getattr(self, name), *value] if isinstance(value, list) else value
                for name, value in changes.items()
            }
        )

    def is_parameter_active(self, name: str) -> bool:
        """Return whether parameter `name` has an effect, given the others.

        Forms hide inactive parameters.
        """
        return True


def get_parameter_specs(parameters_class: type) -> tuple[Parameter, ...]:
    """Return a `Parameter` for each field of the dataclass `parameters_class`."""
    return _build_parameter_specs(parameters_class)


@cache
def _build_parameter_specs(parameters_class: Any) -> tuple[Parameter, ...]:
    type_hints = get_type_hints(parameters_class, include_extras=True)
    parameters = []
    for dataclass_field in fields(parameters_class):
        annotation = type_hints[dataclass_field.name]
        if isinstance(annotation, TypeAliasType):
            annotation = annotation.__value__
        type_hint, metadata = get_args(annotation)
        parameters.append(
            Parameter(dataclass_field.name, type_hint, dataclass_field.default, metadata)
        )
    return tuple(parameters)


def get_explicit_parameters(parameters: Parameters) -> dict[str, Any]:
    """Return the parameters that differ from their defaults, and always `k` and `seed`."""
    values = vars(parameters)
    return {
        parameter.name: values[parameter.name]
        for parameter in get_parameter_specs(type(parameters))
        if values[parameter.name] != parameter.default or parameter.name in ("k", "seed")
    }
