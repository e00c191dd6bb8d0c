"""The type inference that turns the source table of every format into a `Table`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterviz.core.decisions import RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_count, format_list
from clusterviz.core.parallel import map_in_parallel
from clusterviz.core.progress import report_progress
from clusterviz.data.distance_matrix import has_matrix_diagonal
from clusterviz.data.import_options import ImportOptions
from clusterviz.data.inference.annotations import is_multiple_choice
from clusterviz.data.inference.columns import (
    READ_AS_NUMBERS,
    READ_AS_TEXT,
    build_number_column,
    build_text_column,
    convert_to_floats,
    describe_missing,
    is_numeric_type,
    mask_missing_codes,
)
from clusterviz.data.inference.decimal_mark import choose_decimal_mark, find_unambiguous_marks
from clusterviz.data.inference.numbers import DECIMAL_MARKS, DecimalMark, extract_numbers
from clusterviz.data.inference.parsing import ParsedColumn, is_zero_padded, parse_column
from clusterviz.data.inference.roles import assign_roles, is_code_name
from clusterviz.data.inference.transposition import transpose_table
from clusterviz.data.inference.type_conversion import convert_columns
from clusterviz.data.source_table import SourceColumn, SourceTable, to_floats, to_mask
from clusterviz.data.table import Column, ColumnDecision, Table, check_table_size, deduplicate_names

# A column of integers is text if it has this many distinct codes such as "C536379".
_MIN_DISTINCT_CODES = 10


def infer_table(name: str, source: SourceTable, options: ImportOptions) -> Table:
    """Infer the type and the role of each column of `source`."""
    check_table_size(len(source), len(source.columns))
    if options.transpose:
        source = transpose_table(source)
    names = deduplicate_names([column.name for column in source.columns])
    sources = dict(zip(names, source.columns, strict=True))
    if unknown_names := {*options.as_text, *options.as_number, *options.keep_codes} - set(names):
        raise InputError(
            f"It has no column {min(unknown_names)!r}, only {format_list(names, max_count=8)}."
        )
    parsed_columns = _parse_columns(sources, options)
    text_reasons = _find_code_columns(sources, parsed_columns, options, source.separator)
    parsed_columns = {
        column_name: parsed
        for column_name, parsed in parsed_columns.items()
        if column_name not in text_reasons
    }
    if options.decimal == "auto":
        cells_by_name = {column_name: column.values for column_name, column in sources.items()}
        decimal_mark, decisions = choose_decimal_mark(
            parsed_columns, cells_by_name, source.separator
        )
    else:
        decimal_mark = options.decimal
        decisions = []
    if options.invalid_cells == "error":
        _check_cells(sources, parsed_columns, decimal_mark)

    def build_column(column_name: str) -> Column:
        column = _build_column(
            sources[column_name],
            parsed_columns.get(column_name),
            options,
            decimal_mark,
            keep_codes=column_name in options.keep_codes,
        )
        if column_name not in text_reasons:
            return column
        decision = ColumnDecision(text_reasons[column_name], READ_AS_NUMBERS)
        return replace(column, type_decisions=(*column.type_decisions, decision))

    def mask_codes(index: int) -> Column:
        column = columns[index]
        if column.numbers is None or names[index] in options.keep_codes:
            return column
        return mask_missing_codes(column, source.columns[index])

    columns = map_in_parallel(build_column, names)
    if not has_matrix_diagonal(columns):  # in a matrix, 99 is a dissimilarity
        columns = map_in_parallel(mask_codes, range(len(names)))
    table = Table(
        name,
        assign_roles(columns, [column.role for column in source.columns]),
        file_decisions=(*source.decisions, *decisions),
        has_decimal_comma=decimal_mark == "comma",
        format_description=source.format_description,
        missing_values=options.missing_values,
    )
    return convert_columns(table, options.as_number, "number")


def _parse_columns(
    sources: Mapping[str, SourceColumn], options: ImportOptions
) -> dict[str, ParsedColumn]:
    """Parse the columns that can be numeric, and return those that are."""
    decimal_marks = DECIMAL_MARKS if options.decimal == "auto" else (options.decimal,)
    text_names = {*options.as_text, *options.as_number}  # `convert_columns` parses `as_number`
    candidates = [
        (name, source)
        for name, source in sources.items()
        if not (source.is_categorical or name in options.as_text)
        and (name not in text_names or is_numeric_type(source.values.type))
    ]

    def parse_candidate(index: int) -> ParsedColumn:
        report_progress("Reading", 0.6 + 0.4 * index / len(candidates))
        source = candidates[index][1]
        if is_numeric_type(source.values.type):
            return ParsedColumn(dict.fromkeys(decimal_marks, convert_to_floats(source.values)))
        if not pa.types.is_string(source.values.type):
            return ParsedColumn()
        return _parse_strings(source, decimal_marks, options)

    results = zip(candidates, map_in_parallel(parse_candidate, range(len(candidates))), strict=True)
    return {
        name: parsed
        for (name, _), parsed in results
        if parsed.values_by_mark or parsed.starts_with_numbers
    }


def _parse_strings(
    source: SourceColumn, decimal_marks: tuple[DecimalMark, ...], options: ImportOptions
) -> ParsedColumn:
    """Parse the strings of `source`. Stored numbers are no evidence of the decimal mark."""
    is_stored = source.stored_number_mask
    if is_stored is None or not is_stored.any():
        return parse_column(source.values, decimal_marks, options.missing_values)
    stored_cells = source.values.filter(pa.array(is_stored))
    stored_numbers = to_floats(pc.ascii_rtrim(stored_cells, "%"))
    is_percentage = to_mask(pc.ends_with(stored_cells, "%"))
    has_mixed_formats = is_percentage.any() and not is_percentage.all()
    if has_mixed_formats:
        stored_numbers[is_percentage] /= 100
    if is_stored.all():
        return ParsedColumn(dict.fromkeys(decimal_marks, stored_numbers))
    # Stored numbers are replaced with integers, which fit both marks and still count as numeric.
    placeholders = pc.replace_substring_regex(source.values, "[.e+-]", "000")
    if has_mixed_formats:
        placeholders = pc.ascii_rtrim(placeholders, "%")
    parsed = parse_column(
        pc.if_else(is_stored, placeholders, source.values), decimal_marks, options.missing_values
    )
    for numbers in parsed.values_by_mark.values():
        numbers[is_stored] = stored_numbers
    return parsed


def _find_code_columns(
    sources: Mapping[str, SourceColumn],
    parsed_columns: Mapping[str, ParsedColumn],
    options: ImportOptions,
    separator: str,
) -> dict[str, str]:
    """Return the mostly numeric columns that are text, each with the prefix of its decision."""
    unambiguous_marks = find_unambiguous_marks(parsed_columns)
    comma_column_count = sum(
        set(parsed.values_by_mark) == {"comma"} for parsed in parsed_columns.values()
    )
    reasons = {}
    for name, parsed in parsed_columns.items():
        source = sources[name]
        if not pa.types.is_string(source.values.type):
            continue
        has_decimal_points = options.decimal == "point" or "point" in unambiguous_marks
        is_only_comma_column = (
            separator == "," and comma_column_count == 1 and options.decimal == "auto"
        )
        has_stored_numbers = (
            source.stored_number_mask is not None and source.stored_number_mask.any()
        )
        if not parsed.values_by_mark:
            reasons[name] = "Numbers with other text, and so read as text:"
        elif not has_stored_numbers and is_zero_padded(source.values):
            reasons[name] = "Zero-padded codes, and so read as text:"
        elif parsed.distinct_cells is not None and is_multiple_choice(
            parsed.distinct_cells,
            has_decimal_points=has_decimal_points,
            is_only_comma_column=is_only_comma_column,
        ):
            reasons[name] = "Lists of codes, and so read as text:"
        elif parsed.invalid_mask is not None and (
            options.invalid_cells == "text" or is_code_name(name) or _has_many_codes(parsed)
        ):
            reasons[name] = "Not all numbers, and so read as text:"
    return reasons


def _has_many_codes(parsed: ParsedColumn) -> bool:
    cells = parsed.distinct_cells
    is_code = pc.match_substring_regex(cells, r"^[A-Z][A-Z./ -]*[0-9]{3,}$|^[0-9]{3,}[A-Z]{1,2}$")
    has_fractions = pc.any(pc.match_substring_regex(cells, r"^-?[0-9]*[.,][0-9]+$")).as_py()
    return pc.sum(is_code).as_py() >= _MIN_DISTINCT_CODES and not has_fractions


def _check_cells(
    sources: Mapping[str, SourceColumn],
    parsed_columns: Mapping[str, ParsedColumn],
    decimal_mark: DecimalMark,
) -> None:
    """Raise an error that names the first invalid cell of a numeric column, if there is one."""
    invalid_masks = {
        name: parsed.invalid_mask
        for name, parsed in parsed_columns.items()
        if parsed.invalid_mask is not None
    }
    if not invalid_masks:
        return
    name, *other_names = invalid_masks
    row = int(invalid_masks[name].argmax())
    cell = sources[name].values[row : row + 1]
    message = (
        f"Column {name!r} holds numbers, but in data row {row + 1:,} "
        f"{cell[0].as_py().strip()[:40]!r} is not written like the others."
    )
    if other_count := sum(int(mask.sum()) for mask in invalid_masks.values()) - 1:
        message += f" The same holds for {format_count(other_count, 'more cell')}"
        message += f", in {format_list(list(invalid_masks))}." if other_names else "."
    recovery_actions = [
        RecoveryAction("Read as missing", {"invalid_cells": "missing"}),
        RecoveryAction(
            "Keep it as text", {"invalid_cells": "text"} if other_names else {"as_text": [name]}
        ),
    ]
    if not np.isnan(number := extract_numbers(cell, decimal_mark)[0]):
        recovery_actions.insert(
            0, RecoveryAction(f"Read as {number:.6g}", {"invalid_cells": "number"})
        )
    raise InputError(message, *recovery_actions)


def _build_column(
    source: SourceColumn,
    parsed: ParsedColumn | None,
    options: ImportOptions,
    decimal_mark: DecimalMark,
    *,
    keep_codes: bool,
) -> Column:
    """Build a numeric column from `parsed`, or a text column if `parsed` is None."""
    if parsed is None:
        return build_text_column(source, options.missing_values, keep_codes=keep_codes)
    decisions = []
    if decimal_mark not in parsed.values_by_mark:
        decimal_mark = next(iter(parsed.values_by_mark))
        decisions.append(
            ColumnDecision(f"The decimal mark is a {decimal_mark} only in", READ_AS_TEXT)
        )
    numbers = parsed.values_by_mark[decimal_mark]
    if parsed.description:
        decisions.append(ColumnDecision(parsed.description, READ_AS_TEXT))
    if parsed.missing_marker_counts:
        prefix = describe_missing(map(repr, sorted(parsed.missing_marker_counts)))
        decisions.append(
            ColumnDecision(prefix, READ_AS_TEXT, sum(parsed.missing_marker_counts.values()))
        )
    if (is_invalid := parsed.invalid_mask) is not None:
        prefix = "Cells that are not numbers are read as missing in"
        if options.invalid_cells == "number":
            numbers[is_invalid] = extract_numbers(
                source.values.filter(pa.array(is_invalid)), decimal_mark
            )
            prefix = "Cells that are not numbers are read as the number they contain, if any, in"
        decisions.append(ColumnDecision(prefix, READ_AS_TEXT, int(is_invalid.sum())))
    if decimal_mark == "comma" and source.stored_number_mask is not None:
        with_commas = pc.replace_substring(source.values, ".", ",")
        source = replace(
            source, values=pc.if_else(source.stored_number_mask, with_commas, source.values)
        )
    column = build_number_column(source, numbers, options.missing_values, decimal_mark)
    return replace(column, type_decisions=tuple(decisions))
