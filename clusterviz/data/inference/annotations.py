"""Removing the annotations of numbers: units, status flags and value labels.

Each function takes the distinct non-missing cells of one column.
"""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterviz.core.array_types import Indices, Mask
from clusterviz.data.inference import patterns
from clusterviz.data.source_table import to_mask
from clusterviz.data.table import UNIT_PREFIX, Cells

_MAX_LABEL_COUNT = 60
_MAX_CHOICE_CODE = 30
_UNIT_SYMBOL = f"(?P<unit>{patterns.CURRENCY}|%)"
# A single letter directly after the digits, as in "4K" or "3d", is more often part of a name.
_UNSPACED_UNITS = "|".join(
    re.escape(unit) for unit in sorted(patterns.UNITS) if len(unit) > 1 or unit in "g°"
)
_NUMBER_WITH_UNIT = (
    f"^(?P<number>[-+−]?[0-9.,' ]*[0-9])"
    f"(?:{patterns.SPACE}*(?P<glued>(?i:{_UNSPACED_UNITS})|\\pL+/\\pL+)|{patterns.SPACE}(?P<spaced>[\\pL°][\\pL°/²³]*))$"
)
_LABELED_CODES = (
    re.compile(
        r"(?P<code>-?\d{1,3})\s*(?:[=:.)]\s*|[-–—]\s+|[-–—](?=[A-Z])|\()(?P<label>[^\W\d].*)"
    ),
    re.compile(r"(?P<label>[^\W\d].*?)\s*\((?P<code>-?\d{1,3})\)"),
)
_SPACED_CODE = re.compile(r"(?P<code>-?\d{1,2}) (?P<label>[A-Z][a-z].*)")


@dataclass(frozen=True, eq=False)
class StrippedCells:
    """The result of `strip_annotations`."""

    cells: Cells  # without the annotations
    inconsistent_mask: Mask  # cells whose unit or currency differs from the column's
    description: str = ""  # the prefix of the `ColumnDecision` that reports the removal


def strip_annotations(cells: Cells, counts: Indices) -> StrippedCells:
    """Remove the annotations of `cells`, each of which occurs `counts` times."""
    empty_mask = np.zeros(len(cells), bool)
    if not pc.any(pc.match_substring_regex(cells, "[^-+0-9.,eE]| ")).as_py():
        return StrippedCells(cells, empty_mask)
    if (codes := _strip_value_labels(cells, counts)) is not None:
        return StrippedCells(codes, empty_mask, "Labelled codes are read as their numbers in")
    if (without_unit := _strip_unit(cells, counts)) is not None:
        return without_unit
    description = ""
    is_flagged = to_mask(pc.match_substring_regex(cells, f"[0-9]{patterns.STATUS_FLAG}"))
    # Small integers that all have a letter, such as "5 b", are names.
    are_names = pc.all(pc.match_substring_regex(cells, "^[0-9]{1,2} [a-z]$")).as_py()
    if is_flagged.any() and not are_names:
        cells = pc.replace_substring_regex(cells, patterns.STATUS_FLAG, "")
        description = "Status flags after the numbers are ignored in"
    return StrippedCells(cells, _find_inconsistent_symbols(cells, counts), description)


def is_multiple_choice(
    cells: Cells, *, has_decimal_points: bool, is_only_comma_column: bool
) -> bool:
    """Test for lists of small codes, such as "1,3" and "2".

    Pairs alone could be decimal commas. They count as lists if the table `has_decimal_points`, or
    if the column also has single codes and `is_only_comma_column` of a CSV file.
    """
    pattern = r"^[1-9]?[0-9](?:(?:[,;|] ?| )[1-9][0-9]?)*$"
    if not pc.all(pc.match_substring_regex(cells, pattern)).as_py():
        return False
    texts = cells.to_pylist()
    code_lists = [[int(code) for code in re.findall(r"\d+", text)] for text in texts]
    if max(map(len, code_lists)) == 1 or any(len(set(codes)) < len(codes) for codes in code_lists):
        return False
    if not all(map(patterns.is_number, texts)):
        return True
    if all(codes[1:] in ([], [5]) for codes in code_lists):  # multiples of 0.5, such as "2,5"
        return False
    is_ascending = all(codes == sorted(codes) for codes in code_lists)
    has_single_code = min(map(len, code_lists)) == 1
    is_small = max(map(max, code_lists)) <= _MAX_CHOICE_CODE and min(map(min, code_lists)) > 0
    # Codes are reused across positions, whereas integer parts such as 12 never follow the comma.
    first_codes = {codes[0] for codes in code_lists}
    later_codes = {code for codes in code_lists for code in codes[1:]}
    reuses_codes = bool(first_codes & later_codes)
    is_comma_separator = has_decimal_points or (is_only_comma_column and has_single_code)
    return is_comma_separator and is_small and (is_ascending or (has_single_code and reuses_codes))


def _match_labeled_code(text: str) -> re.Match[str] | None:
    """Match `text` as a code with a label, unless it is a number with an optional status flag."""
    if patterns.is_number(re.sub(patterns.STATUS_FLAG, "", text)):
        return None
    matches = (pattern.fullmatch(text) for pattern in (*_LABELED_CODES, _SPACED_CODE))
    return next(filter(None, matches), None)


def _strip_value_labels(cells: Cells, counts: Indices) -> Cells | None:
    """Reduce "1 - Never" to "1", if the codes are those of a scale and each has one label."""
    if len(cells) > _MAX_LABEL_COUNT or pc.max(pc.utf8_length(cells)).as_py() > 200:
        return None
    texts = cells.to_pylist()
    matches = [_match_labeled_code(text) for text in texts]
    pairs = {(match["code"], match["label"].lower()) for match in matches if match}
    codes = sorted({int(code) for code, _ in pairs})
    labels = {label for _, label in pairs}
    if not pairs or len(pairs) > len(codes) or min(map(len, labels)) < 2:
        return None
    is_scale = len(labels) > 2 and codes[0] <= 1 and codes[-1] - codes[0] == len(codes) - 1
    has_bare_codes = any(text.isdecimal() for text in texts)
    # "12 Main Street" and "Rocky (4)" have these forms too.
    is_spaced = any(match and match.re is _SPACED_CODE for match in matches)
    has_repeats = counts.max() > 1 and not is_spaced
    if not is_scale and not (len(labels) == len(codes) and (has_bare_codes or has_repeats)):
        return None
    return pa.array(
        [match["code"] if match else text for match, text in zip(matches, texts, strict=True)]
    )


def _strip_unit(cells: Cells, counts: Indices) -> StrippedCells | None:
    """Reduce "39.1 mm" to "39.1", if most cells have a known unit or all have the same word."""
    parts = pc.extract_regex(cells, _NUMBER_WITH_UNIT)
    has_unit = to_mask(pc.is_valid(parts))
    if 2 * counts[has_unit].sum() <= counts.sum():
        return None
    units = pc.binary_join_element_wise(
        pc.struct_field(parts, [1]), pc.struct_field(parts, [2]), ""
    )
    unit = _find_mode(units, counts)
    is_other_unit = to_mask(pc.not_equal(units, unit))
    if unit.lower() not in patterns.UNITS and (
        is_other_unit.any() or len(cells) < 3 or (unit.istitle() and len(unit) > 3)
    ):
        return None
    numbers = pc.coalesce(pc.struct_field(parts, [0]), cells)
    return StrippedCells(numbers, is_other_unit, f"{UNIT_PREFIX}{unit[:20]}:")


def _find_inconsistent_symbols(cells: Cells, counts: Indices) -> Mask:
    """Return a mask of the `cells` whose currency or percent symbol differs from the mode.

    Where percentages and plain numbers are mixed, the less frequent of the two is marked.
    """
    symbols = pc.struct_field(pc.extract_regex(cells, _UNIT_SYMBOL), [0])
    has_symbol = to_mask(pc.is_valid(symbols))
    if not has_symbol.any():
        return has_symbol
    common_symbol = _find_mode(symbols, counts)
    is_other_symbol = to_mask(pc.not_equal(symbols, common_symbol))
    if common_symbol != "%":
        return is_other_symbol
    is_plain = ~has_symbol & to_mask(pc.match_substring_regex(cells, "[1-9]"))
    if counts[is_plain].sum() > counts[has_symbol].sum():
        return has_symbol
    return is_other_symbol | is_plain


def _find_mode(values: Cells, counts: Indices) -> str:
    """Return the non-null string of `values` with the largest total in `counts`."""
    encoded = pc.dictionary_encode(values)
    totals = np.bincount(encoded.indices.fill_null(-1).to_numpy() + 1, counts)[1:]
    return str(encoded.dictionary[int(totals.argmax())].as_py())
