"""Errors for delimited text that can be split into fields in two ways."""

from clusterviz.core.decisions import RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.data.import_options import SEPARATOR_NAMES
from clusterviz.data.inference.patterns import is_number
from clusterviz.data.readers.rows import Row, is_comment


def check_separator(sample: list[Row], separator: str) -> None:
    """Raise `InputError` if `sample` could also be split at something other than `separator`."""
    if separator != "\t":
        _check_tabs(sample, SEPARATOR_NAMES[separator])
    if separator == ",":
        _check_commas(sample)


def _check_tabs(sample: list[Row], separator_name: str) -> None:
    """Raise if every row has a tab inside a field."""
    if sample and all(any("\t" in cell.strip() for cell in row.cells) for row in sample):
        raise InputError(
            f"The fields of line {sample[0].line_number:,} could be separated by tabs or by "
            f"{separator_name}s.",
            RecoveryAction("Split at tabs", {"separator": "tab"}),
            RecoveryAction(f"Split at {separator_name}s", {"separator": separator_name}),
        )


def _check_commas(sample: list[Row]) -> None:
    """Raise if the first line has no comma and each later comma could be part of a number."""
    if (
        len(sample) < 2
        or len(sample[0].cells) > 1
        or sample[0].line_number + 1 != sample[1].line_number
    ):
        return
    split_row = next((row for row in sample if len(row.cells) > 1), None)
    tokens = (token for row in sample[1:] for token in ",".join(row.cells).split())
    if split_row is not None and not is_comment(sample[0].cells) and all(map(is_number, tokens)):
        raise InputError(
            f"Line {split_row.line_number:,} has {','.join(split_row.cells)[:40]!r}, "
            "in which a comma could separate two fields or be part of a number.",
            RecoveryAction("Part of a number", {"separator": "spaces"}),
            RecoveryAction("Two fields", {"separator": "comma"}),
        )
