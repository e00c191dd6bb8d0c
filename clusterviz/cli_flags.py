"""Command-line flags, derived from parameter declarations and from recovery actions."""

import json
import shlex
from collections.abc import Callable
from typing import Any

import click

from clusterviz.core.decisions import RecoveryAction
from clusterviz.core.parameters import (
    Parameter,
    get_parameter_specs,
    parse_parameter_value,
    parse_text_list,
)

_MAX_REPEATS = 8  # occurrences of one flag in the output of `format_flags`


def add_flags(*parameter_classes: type) -> Callable[[click.Command], click.Command]:
    """Return a decorator that adds a flag to a command for each field of `parameter_classes`."""

    def decorate(command: click.Command) -> click.Command:
        command.params[:0] = [
            _create_option(parameter)
            for parameter_class in parameter_classes
            for parameter in get_parameter_specs(parameter_class)
        ]
        return command

    return decorate


def get_specified_values(parameter_class: type, option_values: dict[str, Any]) -> dict[str, Any]:
    """Return the `option_values` that belong to `parameter_class` and are not None."""
    names = (parameter.name for parameter in get_parameter_specs(parameter_class))
    return {name: option_values[name] for name in names if option_values[name] is not None}


def format_flags(recovery_action: RecoveryAction, max_repeats: int | None = _MAX_REPEATS) -> str:
    """Format the changes of `recovery_action` as command-line flags."""
    words = []
    for name, value in recovery_action.changes.items():
        flag = _format_flag_name(name)
        if value is True:
            words.append(flag)
        elif value is None or value is False or value == ():
            words.append(f"omit {flag}")
        else:
            items = value if isinstance(value, list) else [value]
            if isinstance(value, tuple):  # an array
                items = [json.dumps(value)]
            words += [f"{flag} {shlex.quote(str(item))}" for item in items[:max_repeats]]
            if max_repeats is not None and len(items) > max_repeats:
                words.append("...")
    return " ".join(words)


def _format_flag_name(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _create_option(parameter: Parameter) -> click.Option:
    """Create the Click option that parses and validates `parameter`."""
    metadata = parameter.metadata
    declarations = [_format_flag_name(parameter.name)]
    if metadata.item_type:

        def collect_items(
            context: object, option: object, texts: tuple[str, ...]
        ) -> list[str] | None:
            if metadata.item_type == "column":  # a name can contain a comma
                return list(texts) or None
            return [item for text in texts for item in parse_text_list(text)] or None

        help_text = f"{metadata.help} May be repeated."
        return click.Option(
            declarations,
            multiple=True,
            callback=collect_items,
            metavar=metadata.item_type.upper(),
            help=help_text,
        )
    if parameter.default is False:
        return click.Option(declarations, is_flag=True, help=metadata.help)
    choices = [*parameter.choices, "ARRAY"] if parameter.accepts_array else parameter.choices
    default = metadata.none_label.lower() if parameter.default is None else parameter.default
    return click.Option(
        declarations,
        callback=lambda context, option, text: (
            None if text is None else parameter.validate_value(parse_parameter_value(text))
        ),
        metavar=f"[{'|'.join(choices)}]" if choices else "VALUE",
        help=f"{metadata.help} Default: {default}.",
    )
