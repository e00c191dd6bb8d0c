"""A row of cells with its line number, and the tests on one row that several readers share."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from clusterviz.core.decisions import RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_count
from clusterviz.data.inference.patterns import is_missing, is_number

_COMMENT_MARKER = re.compile(r"\s*(?:#+|//)(?P<next>.?)")


class Row(NamedTuple):
    """The fields of one record of a text file, or the cells of one row of a sheet."""

    line_number: int  # where the row starts, counting from 1
    cells: Sequence[str]

    @property
    def nonempty_cells(self) -> list[str]:
        return [cell for cell in self.cells if cell.strip()]


def has_comment_marker(cell: str) -> bool:
    """Test whether `cell` starts with # or //. "#1 Fans" is a name, and "#N/A" a missing value."""
    match = _COMMENT_MARKER.match(cell)
    return match is not None and not match["next"].isdigit() and not is_missing(cell)


def is_comment(cells: Sequence[str]) -> bool:
    """Test for a comment, as opposed to a data row such as "#ff0000,9.5"."""
    if not cells or not has_comment_marker(cells[0]):
        return False
    is_spaced = re.match(r"\s*(?:#+|//)(?:\s|$)", cells[0]) is not None
    is_color = re.fullmatch(r"\s*#[0-9a-fA-F]{3,8}", cells[0]) is not None
    return is_spaced or not (is_color or any(map(is_number, cells[1:])))


def create_width_error(
    row: Row, expected_width: int, *recovery_actions: RecoveryAction
) -> InputError:
    """Return the error for a `row` that does not have `expected_width` fields."""
    verb = "is" if expected_width == 1 else "are"
    return InputError(
        f"Line {row.line_number:,} has {format_count(len(row.cells), 'field')} "
        f"where {expected_width:,} {verb} expected.",
        *recovery_actions,
    )
