"""Parsing strings as numbers, under either decimal mark."""

import re
from collections.abc import Collection
from contextlib import suppress
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterviz.core.array_types import Floats
from clusterviz.data.inference import patterns
from clusterviz.data.source_table import to_floats
from clusterviz.data.table import Cells

type DecimalMark = Literal["point", "comma"]

DECIMAL_MARKS: tuple[DecimalMark, ...] = "point", "comma"
_SAMPLE_SIZE = 200
_CODE_PAIR = re.compile(r"[0-9]{1,2}(?:,[1-9][0-9]?)?")  # could be two choices, as "1,3" is
_PLAIN_NUMBER_PATTERNS = {
    "point": re.compile(r"-?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?"),
    "comma": re.compile(r"-?[0-9]*,?[0-9]+(?:[eE][-+]?[0-9]+)?"),
}


def contains_any(cells: Cells, characters: bytes) -> bool:
    """Scan the buffers of `cells` for any of the ASCII `characters`, faster than a match would.

    A slice shares its parent's buffer, so the result can be a false positive.
    """
    buffers = (chunk.buffers()[2] for chunk in cells.chunks)
    return any(
        (np.frombuffer(buffer, np.uint8) == character).any()
        for buffer in buffers
        if buffer
        for character in characters
    )


def replace_with_null(cells: Cells, values: Collection[str]) -> Cells:
    is_listed = pc.is_in(cells, pa.array(list(values), pa.string()))
    return pc.if_else(is_listed, None, cells) if pc.any(is_listed).as_py() else cells


def parse_plain_numbers(
    cells: Cells, decimal_marks: Collection[DecimalMark]
) -> dict[DecimalMark, Floats]:
    """Parse a column of undecorated numbers with one cast, which validates every cell.

    Return the values under each of `decimal_marks` that fits, or an empty dict if `parse_numbers`
    is needed. The first cells are used only to select the cast.
    """
    first_cells = cells[:_SAMPLE_SIZE].drop_null().to_pylist()
    sample = [cell for cell in first_cells if cell.lower() not in patterns.STANDARD_MISSING]
    for mark in decimal_marks:
        if not all(map(_PLAIN_NUMBER_PATTERNS[mark].fullmatch, sample)):
            continue
        other_pattern = patterns.NUMBER["comma" if mark == "point" else "point"]
        if all(re.match(other_pattern, cell) for cell in sample):
            if contains_any(cells, b".,"):
                return {}
            numbers = _cast_to_floats(cells, has_missing=len(sample) < len(first_cells))
            return {} if numbers is None else dict.fromkeys(decimal_marks, numbers)
        if mark == "comma":
            if all(map(_CODE_PAIR.fullmatch, sample)) or contains_any(cells, b"."):
                return {}
            cells = pc.replace_substring(cells, ",", ".")
        numbers = _cast_to_floats(cells, has_missing=len(sample) < len(first_cells))
        return {} if numbers is None else {mark: numbers}
    return {}


def _cast_to_floats(cells: Cells, *, has_missing: bool) -> Floats | None:
    if not has_missing:
        with suppress(pa.ArrowInvalid):
            return to_floats(cells)
    with suppress(pa.ArrowInvalid):
        return to_floats(replace_with_null(cells, ["", "NA", "N/A", "n/a", "#N/A", "NULL", "null"]))
    return None


def normalize_numbers(cells: Cells) -> Cells:
    """Remove currency signs, percent signs and digit-group spaces, and rewrite negative signs."""
    if not pc.any(pc.match_substring_regex(cells, "[^-0-9.,eE]|-$")).as_py():
        return cells
    for pattern, replacement in patterns.NORMALIZATIONS:
        if pc.any(pc.match_substring_regex(cells, pattern)).as_py():
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def parse_numbers(normalized_cells: Cells, decimal_mark: DecimalMark) -> Floats:
    """Parse the output of `normalize_numbers`, with NaN where invalid under `decimal_mark`."""
    is_valid = pc.match_substring_regex(normalized_cells, patterns.NUMBER[decimal_mark])
    cells = pc.if_else(is_valid, normalized_cells, None)
    cells = pc.replace_substring(cells, "," if decimal_mark == "point" else ".", "")
    return to_floats(cells if decimal_mark == "point" else pc.replace_substring(cells, ",", "."))


def parse_with_best_mark(cells: Cells, preferred_mark: DecimalMark = "point") -> Floats:
    """Parse `cells` under the mark that leaves the fewest invalid, or `preferred_mark` on a tie."""
    normalized = normalize_numbers(pc.utf8_trim_whitespace(cells))
    marks = sorted(DECIMAL_MARKS, key=lambda mark: mark != preferred_mark)
    candidates = (parse_numbers(normalized, mark) for mark in marks)
    return min(candidates, key=lambda numbers: np.count_nonzero(np.isnan(numbers)))


def extract_numbers(cells: Cells, decimal_mark: DecimalMark) -> Floats:
    """Parse the number inside each cell, as in "<0.05", with NaN unless there is exactly one."""
    pattern = r"^[^0-9]*?(?P<number>[-−]?[.,]?[0-9](?:[0-9.,]*[0-9])?(?:[eE][-+]?[0-9]+)?)[^0-9]*$"
    return parse_with_best_mark(
        pc.struct_field(pc.extract_regex(cells, pattern), [0]), decimal_mark
    )
