"""Locating the header and the first data row in a text file or a sheet."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from clusterviz.core.decisions import Decision, RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_count
from clusterviz.data.import_options import ImportOptions
from clusterviz.data.inference.patterns import is_date, is_number
from clusterviz.data.readers import header
from clusterviz.data.readers.header import BodySample
from clusterviz.data.readers.rows import Row, create_width_error, has_comment_marker, is_comment
from clusterviz.data.source_table import SourceColumn

_MAX_HEADER_ROWS = 6
_MIN_FILLED_FRACTION = 0.6  # of the median count of non-empty cells; a sparser row is a title


@dataclass(frozen=True)
class HeaderLayout:
    """The column names of a table and the position of its data."""

    names: list[str]  # one for each field of a data row; empty where the file gives none
    first_data_line: int  # counting from 1
    decisions: tuple[Decision, ...]
    header_rows: Sequence[Row] = field(default=())

    def apply_declarations(self, columns: list[SourceColumn]) -> list[SourceColumn]:
        """Return `columns` with the types and roles that an Orange header declares."""
        for row in self.header_rows[1:]:
            cells = [cell.strip() for cell in row.cells]
            if header.is_flag_row(row):
                columns = [
                    replace(column, role="label") if cell else column
                    for column, cell in zip(columns, cells, strict=True)
                ]
            elif header.is_type_row(row):
                columns = [
                    replace(column, role="label") if cell in header.DISCRETE_TYPES else column
                    for column, cell in zip(columns, cells, strict=True)
                ]
        return columns


def find_layout(sample: Sequence[Row], options: ImportOptions) -> HeaderLayout:
    """Find the layout from `sample`, the first rows of the file."""
    rows = [row for row in sample if row.nonempty_cells]
    if not rows:
        raise InputError("It is empty.")
    body = BodySample.from_rows(_select_common_width(rows))
    start = 0 if options.skip_rows is not None else _find_table_start(rows, body)
    decisions = []
    if start:
        text = f"{format_count(start, 'line')} above the table skipped."
        decisions.append(Decision(text, RecoveryAction("Keep", {"skip_rows": 0})))
    header_count = _count_header_rows(rows[start:], body, options)
    if not header_count:
        if options.header == "auto":
            if start:
                _check_title(rows[start - 1], rows[start])
            reversal = RecoveryAction("Read as names", {"header": "yes"})
            decisions.append(Decision("No header: the first row is data.", reversal))
        return HeaderLayout([""] * body.column_count, rows[start].line_number, tuple(decisions))
    header_rows = rows[start : start + header_count]
    data_rows = rows[start + header_count :]
    if not data_rows:
        raise InputError("It has column names but no rows.")
    for row in header_rows[1:]:
        if len(row.cells) != len(header_rows[0].cells) or len(row.cells) != body.column_count:
            raise create_width_error(row, len(header_rows[0].cells))
    names, used_count = header.combine_names(header_rows)
    if header_count > 1 and options.header_rows is None:
        text = f"The header has {header_count} rows; the names are from the first"
        text += "." if used_count == 1 else f" {used_count}."
        decisions.append(Decision(text, RecoveryAction("Use one row", {"header_rows": 1})))
    elif options.header == "auto" and (
        body.count_values(header_rows[0]) > body.count_words(header_rows[0])
    ):
        reversal = RecoveryAction("Read as data", {"header": "no"})
        decisions.append(Decision("The numbers in the first row are column names.", reversal))
    names = _align_column_names(names, data_rows, body.column_count)
    return HeaderLayout(names, data_rows[0].line_number, tuple(decisions), header_rows)


def _select_common_width(rows: Sequence[Row]) -> list[Row]:
    """Return the non-comment `rows` whose field count is the mode of the last three quarters."""
    plain_rows = [row for row in rows if not is_comment(row.cells)] or rows
    width_counts = Counter(len(row.cells) for row in plain_rows[len(plain_rows) // 4 :])
    common_width = max(width_counts, key=lambda width: (width_counts[width], width))
    return [row for row in plain_rows if len(row.cells) == common_width]


def _find_table_start(rows: Sequence[Row], body: BodySample) -> int:
    """Return the index of the first header row, or of the first data row if there is none."""
    median_count = sorted(len(row.nonempty_cells) for row in body.rows)[len(body.rows) // 2]
    min_count = min(max(2, median_count * _MIN_FILLED_FRACTION), median_count)

    def is_full(row: Row) -> bool:
        filled_count = len(row.nonempty_cells)
        if not row.cells[0].strip():  # a column of row names has no heading
            filled_count += 1
        has_body_width = abs(len(row.cells) - body.column_count) <= 1 or body.column_count == 1
        return has_body_width and filled_count >= min_count

    def is_data(row: Row) -> bool:
        has_values = body.count_values(row) > body.count_words(row)
        return len(row.cells) == body.column_count and has_values and not is_comment(row.cells)

    start = next((index for index, row in enumerate(rows) if is_data(row) and is_full(row)), None)
    if start is None:
        return next((index for index, row in enumerate(rows) if is_full(row)), 0)
    # The first data rows can be sparse, so the header is the nearest full row of words above them.
    for index in reversed(range(start)):
        row = rows[index]
        is_aligned = len(row.cells) == body.column_count
        has_words = 2 * body.count_words(row) >= len(body.value_column_indices)
        if is_full(row) and (
            has_words or not is_aligned or body.count_words(row) > body.count_values(row)
        ):
            return _extend_header_upward(rows, index, body)
        if not is_aligned and not is_comment(row.cells):
            break
    while start and is_data(rows[start - 1]):
        start -= 1
    if start and (header.is_group_row(rows[start - 1], rows[start]) or is_full(rows[start - 1])):
        return start - 1
    return start


def _extend_header_upward(rows: Sequence[Row], index: int, body: BodySample) -> int:
    """Return the index of the first row of the header that includes `rows[index]`."""
    for _ in range(min(index, _MAX_HEADER_ROWS - 1)):
        upper_row = rows[index - 1]
        lower_row = rows[index]
        if (
            len(upper_row.cells) != len(lower_row.cells)
            or upper_row.line_number + 1 != lower_row.line_number
        ):
            break
        is_metadata = (
            is_comment(upper_row.cells)
            or upper_row.cells[0].strip().endswith(":")
            or any(is_date(cell) or is_number(cell) for cell in upper_row.cells[:50])
        )
        # Over a single column, a line of several words is a title.
        is_complete = all(cell.strip() for cell in upper_row.cells[1:]) and (
            body.column_count > 1 or " " not in upper_row.cells[0]
        )
        if not header.is_group_row(upper_row, lower_row) and (is_metadata or not is_complete):
            break
        index -= 1
    return index


def _count_header_rows(rows: Sequence[Row], body: BodySample, options: ImportOptions) -> int:
    """Return the number of header rows at the start of `rows`, which can be 0."""
    if options.header == "no":
        return 0
    if options.header_rows is not None:
        return options.header_rows
    count = 2 if len(rows) > 2 and header.is_group_row(rows[0], rows[1]) else 1
    if count == 2 and not header.is_header(rows[1], rows[2:], body):
        count = 1
    if count == 1 and options.header == "auto" and not header.is_header(rows[0], rows[1:], body):
        return 0
    # After transposing, further rows of text are columns of text.
    max_count = 0 if options.transpose else min(_MAX_HEADER_ROWS, len(rows))
    while count < max_count and header.is_header_continuation(rows[count], rows[count + 1 :], body):
        count += 1
    # Under several levels of column names, pandas writes the name of the index on a row of its own.
    is_index_name = 1 < count < len(rows) and rows[count].nonempty_cells == [rows[count].cells[0]]
    if is_index_name and not rows[count - 1].cells[0].strip():
        count += 1
    return count


def _check_title(title: Row, first_row: Row) -> None:
    """Raise if `title`, directly above the first data row, could be a header that does not fit."""
    if title.line_number + 1 != first_row.line_number or is_comment(title.cells):
        return
    skip_title = RecoveryAction(
        f"Skip line {title.line_number:,}", {"skip_rows": title.line_number}
    )
    if len(title.nonempty_cells) == len(title.cells) > 1:
        raise create_width_error(first_row, len(title.cells), skip_title)


def _align_column_names(names: list[str], data_rows: Sequence[Row], column_count: int) -> list[str]:
    """Return `column_count` names, allowing for a header that is one field longer or shorter."""
    if has_comment_marker(names[0]) and names[0] != "#" and not names[0].startswith("# of"):
        names[0] = names[0].lstrip("#/ ")
    if len(names) == column_count + 1 and names[0] == "#":  # NumPy's savetxt
        return names[1:]
    if len(names) == column_count + 1 and not names[-1]:
        return names[:-1]
    if column_count == 1:
        return [" ".join(names)]
    rows = [row for row in data_rows if len(row.cells) == column_count]
    if len(names) == column_count - 1:
        if not any(row.cells[-1].strip() for row in rows):
            return [*names, ""]
        row_names = [row.cells[0] for row in rows]
        numbers = [int(name) if name.isdecimal() and len(name) < 10 else 0 for name in row_names]
        could_be_row_numbers = numbers[:1] == [1] or len(numbers) > 3
        is_numbered = could_be_row_numbers and all(
            previous < current for previous, current in pairwise([0, *numbers])
        )
        are_words = len(set(row_names)) == len(rows) and not any(map(is_number, row_names))
        if is_numbered or are_words or row_names == names[: len(rows)]:
            return ["", *names]  # R's write.table
    if len(names) != column_count:
        mismatched_row = next(row for row in data_rows if len(row.cells) != len(names))
        raise create_width_error(mismatched_row, len(names))
    return names
