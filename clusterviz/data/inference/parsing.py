"""Parsing the cells of one column, before the decimal mark of the table is known."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain, filterfalse

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterviz.core.array_types import Floats, Indices, Mask
from clusterviz.data.inference import patterns
from clusterviz.data.inference.annotations import strip_annotations
from clusterviz.data.inference.numbers import (
    DecimalMark,
    normalize_numbers,
    parse_numbers,
    parse_plain_numbers,
    replace_with_null,
)
from clusterviz.data.source_table import to_mask
from clusterviz.data.table import Cells

_SAMPLE_SIZE = 100
# Matches a leading digit, after any signs or a currency code. A cell such as "Never (1)" is
# detected separately, by its closing parenthesis.
_NUMBER_START = r"^(?:[A-Z]{1,3}[$ ])?[^A-Za-z0-9]{0,4}[0-9]"
# Cells that show a column to be numeric without being numbers: "<0.05", "BDL", "3.4M", "2 ± 0.1".
_NUMBER_LIKE = (
    f"{patterns.BOUND}-?[0-9.,]+$|^-?[0-9.,]+(?: ?[kKMB]| ?± ?[0-9.,]+)$|(?:{patterns.CENSORED})"
)
_MIN_NUMBER_FRACTION = 0.05  # of the cells; with fewer, the column is text without being parsed
_MIN_DISTINCT_NUMBERS = 4  # for a column to be numeric by its distinct values alone


@dataclass(frozen=True, eq=False)
class ParsedColumn:
    """The result of parsing a column as numbers. It is text if `values_by_mark` is empty."""

    # The values under each decimal mark that leaves the fewest cells invalid.
    values_by_mark: dict[DecimalMark, Floats] = field(default_factory=dict)
    invalid_mask: Mask | None = None  # cells that are neither numbers nor missing, if any
    distinct_cells: Cells | None = None  # without missing cells; None if all are plain numbers
    # The cell count of each missing-value marker that is not in `patterns.STANDARD_MISSING`.
    missing_marker_counts: dict[str, int] = field(default_factory=dict)
    description: str = ""  # the prefix of the decision that reports removed annotations
    starts_with_numbers: bool = False  # whether most cells do, although the column is text


def parse_column(
    cells: Cells, decimal_marks: Collection[DecimalMark], missing_values: Collection[str]
) -> ParsedColumn:
    """Parse `cells` under each of `decimal_marks`. `missing_values` adds to the usual markers."""
    if values_by_mark := parse_plain_numbers(cells, decimal_marks):
        return ParsedColumn(values_by_mark)
    trimmed = pc.utf8_trim_whitespace(cells)
    if _is_text_column(trimmed):
        return ParsedColumn()
    # Each distinct cell is parsed once.
    encoded = pc.dictionary_encode(trimmed.fill_null("")).combine_chunks()
    indices = encoded.indices.to_numpy()
    counts = np.bincount(indices, minlength=len(encoded.dictionary))
    lowercase_cells = pc.utf8_lower(encoded.dictionary)
    is_declared = to_mask(pc.is_in(encoded.dictionary, pa.array(list(missing_values), pa.string())))
    is_marker = _find_missing_markers(lowercase_cells)
    is_present = ~is_marker & ~is_declared
    is_unusual = is_marker & ~is_declared
    is_unusual &= ~to_mask(pc.is_in(lowercase_cells, pa.array(list(patterns.STANDARD_MISSING))))
    unusual_markers = encoded.dictionary.filter(is_unusual).to_pylist()
    present_cells = encoded.dictionary.filter(is_present)
    if not len(present_cells):
        has_words = any(marker.isalpha() for marker in unusual_markers)
        if has_words:
            return ParsedColumn()
        return ParsedColumn(dict.fromkeys(decimal_marks, np.full(len(cells), np.nan)))
    values_by_mark, description = _parse_distinct_cells(
        present_cells, counts[is_present], decimal_marks
    )
    if not values_by_mark:
        is_number_like = to_mask(pc.match_substring_regex(present_cells, _NUMBER_START))
        return ParsedColumn(
            starts_with_numbers=bool(np.average(is_number_like, weights=counts[is_present]) > 0.5)
        )

    def expand_to_rows(present_values: Floats) -> Floats:
        values = np.full(len(is_present), np.nan)
        values[is_present] = present_values
        return np.asarray(values[indices])

    values_by_mark = {mark: expand_to_rows(numbers) for mark, numbers in values_by_mark.items()}
    is_invalid = np.isnan(next(iter(values_by_mark.values()))) & is_present[indices]
    return ParsedColumn(
        values_by_mark,
        is_invalid if is_invalid.any() else None,
        present_cells,
        dict(zip(unusual_markers, counts[is_unusual].tolist(), strict=True)),
        description,
    )


def are_dates(text: Cells) -> bool:
    """Test whether every non-null cell of `text` is a date or a time."""
    if text.null_count == len(text):
        return False
    if not all(map(patterns.is_date, text[:_SAMPLE_SIZE].drop_null().to_pylist())):
        return False
    with suppress(pa.ArrowInvalid):
        return bool(len(text.cast(pa.timestamp("us"))))  # ISO 8601, much faster than the pattern
    return bool(pc.all(pc.match_substring_regex(text, patterns.DATE)).as_py())


def is_zero_padded(cells: Cells) -> bool:
    """Test for digits padded with zeros to one length, as postcodes and part numbers are."""
    sample = filterfalse(patterns.is_missing, cells[:_SAMPLE_SIZE].drop_null().to_pylist())
    first_cell = next(sample, "")
    length = len(first_cell)
    if length < 4 or not all(
        cell.isdecimal() and len(cell) == length for cell in chain([first_cell], sample)
    ):
        return False
    if not pc.any(pc.starts_with(cells, "0")).as_py():
        return False
    present_cells = replace_with_null(cells, patterns.MISSING_IN_TEXT)
    return bool(pc.all(pc.match_substring_regex(present_cells, f"^[0-9]{{{length}}}$")).as_py())


def _is_text_column(trimmed_cells: Cells) -> bool:
    """Test cheaply whether `trimmed_cells` are dates or have too few numbers to be parsed."""
    present_cells = replace_with_null(trimmed_cells, patterns.MISSING_IN_TEXT)
    if are_dates(present_cells):
        return True
    sample = pc.utf8_lower(present_cells[:_SAMPLE_SIZE].drop_null()).to_pylist()
    boolean_words = patterns.TRUE_WORDS + patterns.FALSE_WORDS
    if all(map(patterns.is_missing, sample)) or any(cell in boolean_words for cell in sample):
        return False
    is_candidate = pc.or_(
        pc.match_substring_regex(present_cells, _NUMBER_START), pc.ends_with(present_cells, ")")
    )
    number_count = pc.sum(is_candidate, min_count=0).as_py()
    return bool(
        number_count < _MIN_NUMBER_FRACTION * (len(present_cells) - present_cells.null_count)
    )


def _find_missing_markers(lowercase_cells: Cells) -> Mask:
    """Return a mask of the usual markers, Eurostat's ": c" and the accounting format "$ -"."""
    is_marker = to_mask(pc.is_in(lowercase_cells, pa.array(list(patterns.MISSING))))
    return is_marker | to_mask(
        pc.match_substring_regex(lowercase_cells, r"^(?:: ?[a-z]{1,3}|[$€£] *-|- *€)$")
    )


def _parse_distinct_cells(
    cells: Cells, counts: Indices, decimal_marks: Collection[DecimalMark]
) -> tuple[dict[DecimalMark, Floats], str]:
    """Parse the distinct `cells`, each of which occurs `counts` times.

    Return the values under the marks that leave the fewest cells invalid, and a description of
    the removed annotations. Both are empty unless the cells are mostly numbers.
    """
    if (booleans := _parse_booleans(cells, counts)) is not None:
        return dict.fromkeys(decimal_marks, booleans), ""
    stripped = strip_annotations(cells, counts)
    normalized = normalize_numbers(stripped.cells)
    values_by_mark = {mark: parse_numbers(normalized, mark) for mark in decimal_marks}
    is_number = np.any([~np.isnan(numbers) for numbers in values_by_mark.values()], axis=0)
    if not is_number.all() and not _has_numeric_majority(cells, counts, is_number):
        return {}, ""
    for numbers in values_by_mark.values():
        numbers[stripped.inconsistent_mask] = np.nan
    invalid_counts = {
        mark: counts[np.isnan(numbers)].sum() for mark, numbers in values_by_mark.items()
    }
    best_marks = [
        mark for mark in decimal_marks if invalid_counts[mark] == min(invalid_counts.values())
    ]
    if invalid_counts[best_marks[0]] and not np.array_equal(
        np.isnan(values_by_mark[best_marks[0]]), np.isnan(values_by_mark[best_marks[-1]])
    ):
        # With both "1.5" and "2,5", the marks disagree on the invalid cells, so only one is kept.
        del best_marks[1:]
    return {mark: values_by_mark[mark] for mark in best_marks}, stripped.description


def _parse_booleans(cells: Cells, counts: Indices) -> Floats | None:
    """Parse `cells` as 1 and 0, with NaN for other cells, or return None if few are booleans."""
    lowercase_cells = pc.utf8_lower(cells)
    is_true = to_mask(pc.is_in(lowercase_cells, pa.array(patterns.TRUE_WORDS)))
    is_false = to_mask(pc.is_in(lowercase_cells, pa.array(patterns.FALSE_WORDS)))
    if not counts[is_true | is_false].any():
        return None
    is_true |= to_mask(pc.equal(cells, "1"))
    is_false |= to_mask(pc.equal(cells, "0"))
    is_boolean = is_true | is_false
    if 2 * counts[is_boolean].sum() <= counts.sum() or np.count_nonzero(~is_boolean) > 3:
        return None
    return np.where(is_boolean, is_true, np.nan)


def _has_numeric_majority(cells: Cells, counts: Indices, number_mask: Mask) -> bool:
    """Test whether most cells, or most distinct values, are numeric.

    Distinct values are counted too because one marker, such as "BDL", can fill most cells.
    """
    is_number_like = to_mask(pc.match_substring_regex(cells, _NUMBER_LIKE))
    fits_either_mark = to_mask(pc.match_substring_regex(cells, "|".join(patterns.NUMBER.values())))
    is_numeric = number_mask | fits_either_mark
    if not is_numeric.any():
        return False
    is_numeric |= is_number_like
    numeric_count = counts[is_numeric].sum()
    if numeric_count >= 2 and 2 * numeric_count >= counts.sum():
        return True
    return bool(is_numeric.sum() >= _MIN_DISTINCT_NUMBERS and is_numeric.mean() > 2 / 3)
