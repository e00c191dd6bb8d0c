"""Building a typed column from source values and their parsed numbers."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterviz.core.array_types import Floats
from clusterviz.core.decisions import RecoveryAction
from clusterviz.core.formatting import format_list
from clusterviz.data.cell_text import format_values
from clusterviz.data.inference import patterns
from clusterviz.data.inference.missing import find_marker_categories, find_missing_codes
from clusterviz.data.inference.numbers import DecimalMark, parse_with_best_mark, replace_with_null
from clusterviz.data.inference.parsing import are_dates
from clusterviz.data.inference.roles import is_identifier_name
from clusterviz.data.source_table import SourceColumn, to_floats
from clusterviz.data.table import Cells, Column, ColumnDecision
from clusterviz.numerics.column_names import split_words

_AMOUNT_WORDS = {"price", "cost", "fee", "fare"}  # 999 is a valid value in such columns
READ_AS_TEXT = RecoveryAction("Read as text", {"as_text": []})
READ_AS_NUMBERS = RecoveryAction("Read as numbers", {"as_number": []})
_KEEP_CODES = RecoveryAction("Keep as values", {"keep_codes": []})


def is_numeric_type(value_type: pa.DataType) -> bool:
    checks = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean
    return any(check(value_type) for check in checks)


def convert_to_floats(values: Cells) -> Floats:
    """Convert numeric `values` to the floats that their text would give: 5.1, not 5.0999999."""
    if pa.types.is_float32(values.type) or pa.types.is_decimal(values.type):
        values = values.cast(pa.string())
    return to_floats(values)


def build_text_column(
    source: SourceColumn, missing_values: Collection[str], *, keep_codes: bool
) -> Column:
    """Build a text or date column. With `keep_codes`, only empty and declared cells are missing."""
    if source.value_labels and is_numeric_type(source.values.type):
        source = _replace_codes_with_labels(source)
    trimmed = _normalize_text(format_values(source.values))
    markers: set[str] = set()
    decisions: list[ColumnDecision] = []
    if source.missing_texts and not keep_codes:
        markers = set(source.missing_texts)
        decisions.append(ColumnDecision(describe_missing(map(repr, sorted(markers))), _KEEP_CODES))
    elif not keep_codes and not source.is_categorical:
        is_marker = pc.is_in(trimmed, pa.array(list(patterns.MISSING_IN_TEXT - {""})))
        markers = set(pc.unique(trimmed.filter(is_marker)).to_pylist()) - set(missing_values)
        categories = find_marker_categories(trimmed, markers)
        markers -= categories
        decisions += [
            ColumnDecision(
                f"{category!r} is a category, not a missing value, in",
                RecoveryAction("Read as missing", {"missing_values": [category]}),
            )
            for category in sorted(categories)
        ]
        unusual_markers = sorted(
            marker for marker in markers if marker.lower() not in patterns.STANDARD_MISSING
        )
        if unusual_markers:
            decisions.append(
                ColumnDecision(describe_missing(map(repr, unusual_markers)), _KEEP_CODES)
            )
    text = replace_with_null(trimmed, {"", *markers, *missing_values})
    is_date = pa.types.is_temporal(source.values.type) or (
        not source.is_categorical and are_dates(text)
    )
    return Column(
        source.name,
        "date" if is_date else "text",
        "label",
        text=text,
        source_values=source.values,
        value_labels=source.value_labels,
        type_decisions=tuple(decisions),
    )


def build_number_column(
    source: SourceColumn,
    numbers: Floats,
    missing_values: Collection[str],
    decimal_mark: DecimalMark,
) -> Column:
    """Build a numeric column, with NaN for the `missing_values` as parsed with `decimal_mark`."""
    is_exact = pa.types.is_float64(source.values.type)
    column = Column(
        source.name,
        "number",
        "feature",
        numbers,
        source_values=None if is_exact else source.values,
        value_labels=source.value_labels,
    )
    if not missing_values:
        return column
    declared_codes = parse_with_best_mark(pa.array(list(missing_values), pa.string()), decimal_mark)
    return _set_missing(column, declared_codes.tolist())


def mask_missing_codes(column: Column, source: SourceColumn) -> Column:
    """Read the codes that `source` declares, and those inferred from the values, as missing."""
    for codes in _iter_missing_codes(column, source):
        masked = _set_missing(column, codes)
        decision = ColumnDecision(
            describe_missing(f"{code:.15g}" for code in codes),
            _KEEP_CODES,
            masked.missing_count - column.missing_count,
        )
        column = replace(masked, type_decisions=(*column.type_decisions, decision))
    return column


def describe_missing(markers: Iterator[str]) -> str:
    """Return the prefix of the decision that reads `markers` as missing."""
    items = list(markers)
    return f"{format_list(items)} {'is' if len(items) == 1 else 'are'} read as missing in"


def _normalize_text(cells: Cells) -> Cells:
    """Trim `cells`, apply Unicode NFC normalization and replace non-breaking spaces."""
    cells = pc.utf8_trim_whitespace(cells)
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return cells
    # Only cells with a non-breaking space or a combining mark are normalized.
    is_affected = pc.match_substring_regex(cells, r"[\x{a0}\x{202f}\p{Mn}]")
    variants = pc.unique(cells.filter(is_affected))
    normalized = [
        re.sub(patterns.SPACE, " ", unicodedata.normalize("NFC", text))
        for text in variants.to_pylist()
    ]
    return pc.coalesce(pa.array(normalized, pa.string()).take(pc.index_in(cells, variants)), cells)


def _iter_missing_codes(column: Column, source: SourceColumn) -> Iterator[list[float]]:
    """Yield the declared missing-value codes in `column`, then the inferred ones, if any."""
    numbers = column.floats
    is_declared = source.find_declared_missing(numbers)
    if is_declared.any():
        yield np.unique(numbers[is_declared]).tolist()
        numbers = np.where(is_declared, np.nan, numbers)
    codes = find_missing_codes(numbers)
    if _AMOUNT_WORDS.intersection(split_words(column.name)):
        codes = [code for code in codes if code < 0]
    if not codes or is_identifier_name(column.name):
        return
    # "$999" and "99%" are amounts: a code has no currency or percent symbol.
    code_cells = format_values(column.get_source_values().filter(pa.array(np.isin(numbers, codes))))
    if not pc.any(pc.match_substring_regex(code_cells, f"{patterns.CURRENCY}|%")).as_py():
        yield codes


def _set_missing(column: Column, codes: list[float]) -> Column:
    is_code = np.isin(column.floats, codes)
    if not is_code.any():
        return column
    numbers = np.where(is_code, np.nan, column.floats)
    return replace(column, numbers=numbers, source_values=column.get_source_values())


def _replace_codes_with_labels(source: SourceColumn) -> SourceColumn:
    """Replace each number with its value label, or with its text if it has none."""
    codes = convert_to_floats(source.values)
    values = pa.chunked_array([pa.array(codes, from_pandas=True)])
    known_codes, labels = zip(*source.value_labels, strict=True)
    indices = pc.index_in(values, pa.array(known_codes, pa.float64()))
    cells = pc.coalesce(pa.array(labels, pa.string()).take(indices), format_values(values))
    missing_texts = pc.unique(cells.filter(pa.array(source.find_declared_missing(codes))))
    return replace(
        source, values=cells, is_categorical=True, missing_texts=missing_texts.to_pylist()
    )
