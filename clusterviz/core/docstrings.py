"""NumPy-style parameter sections, generated from the declarations of a `Parameters` class."""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from clusterviz.core.parameters import Parameter, get_parameter_specs

_PLACEHOLDER = "{parameters}"


def get_summary(documented: object) -> str:
    """Return the first paragraph of the docstring of `documented`."""
    return (documented.__doc__ or "").partition("\n\n")[0]


def document_parameters[ClassT: type](parameters_class: ClassT) -> ClassT:
    """Replace "{parameters}" in the docstring of a `Parameters` class with an entry per field."""
    parameters_class.__doc__ = _fill_placeholder(parameters_class.__doc__, parameters_class)
    return parameters_class


def expose_parameters[FunctionT: Callable[..., Any]](
    parameters_class: type,
) -> Callable[[FunctionT], FunctionT]:
    """Show the fields of `parameters_class` in place of a function's `**` parameter.

    They appear in its signature, and in its docstring at "{parameters}".
    """

    def decorate(function: FunctionT) -> FunctionT:
        signature = inspect.signature(function)
        own_parameters = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        keywords = [
            inspect.Parameter(spec.name, inspect.Parameter.KEYWORD_ONLY, default=spec.default)
            for spec in get_parameter_specs(parameters_class)
        ]
        vars(function)["__signature__"] = signature.replace(parameters=own_parameters + keywords)
        function.__doc__ = _fill_placeholder(function.__doc__, parameters_class)
        return function

    return decorate


def _fill_placeholder(docstring: str | None, parameters_class: type) -> str | None:
    if docstring is None:  # Python was started with -OO
        return None
    return docstring.replace(_PLACEHOLDER, format_parameter_entries(parameters_class))


def format_parameter_entries(parameters_class: type) -> str:
    """Return the body of a Parameters section for the fields of `parameters_class`."""
    return "\n".join(map(_format_entry, get_parameter_specs(parameters_class)))


def _format_entry(parameter: Parameter) -> str:
    metadata = parameter.metadata
    types = ["{" + ", ".join(map(repr, parameter.choices)) + "}"] if parameter.choices else []
    if parameter.scalar_type is not None:
        types.append(parameter.scalar_type.__name__)
    if parameter.accepts_array:
        types.append("list of str" if metadata.item_type else "array_like")
    description = metadata.help
    if metadata.maximum is not None:
        description += f" From {metadata.minimum} to {metadata.maximum}."
    elif metadata.minimum is not None:
        description += f" At least {metadata.minimum}."
    if parameter.is_optional:
        types.append("None")
        description += f" None means {metadata.none_label.lower()}."
    heading = f"{parameter.name} : {' or '.join(types)}, default={parameter.default!r}"
    return "\n    ".join([heading, *textwrap.wrap(description, 84)])
