"""Reading one triangle of a dissimilarity matrix, as PHYLIP, MEGA and R write it."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, takewhile

import numpy as np
import pyarrow as pa

from clusterviz.core.array_types import Floats
from clusterviz.core.decisions import Decision
from clusterviz.core.errors import InputError
from clusterviz.core.memory import require_memory
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.data.inference.numbers import parse_with_best_mark
from clusterviz.data.inference.patterns import is_number
from clusterviz.data.readers.rows import Row, create_width_error, is_comment
from clusterviz.data.source_table import SourceColumn, SourceTable
from clusterviz.data.table import check_table_size, deduplicate_names

_MIN_ROW_COUNT = 3
_SAMPLE_SIZE = 12
_DASHES = "-", "–", "—"
_MIRRORED_DECISION = Decision("One triangle of a matrix, mirrored to fill it.")


@dataclass(frozen=True)
class _TriangleLayout:
    """The arrangement of a triangular matrix, or of a square PHYLIP matrix, in a file."""

    header: Row | None  # names, or PHYLIP's count of objects
    has_labels: bool
    # The change in length from one row to the next: 1 in a lower triangle, -1 in an upper
    # triangle, and 0 in a square.
    length_step: int


def read_triangle(
    sample: Sequence[Row], read_rows: Callable[[], Iterator[Row]]
) -> SourceTable | None:
    """Return the full matrix if `sample` starts a triangle or a PHYLIP square, or else None.

    `read_rows` returns an iterator over all rows of the file.
    """
    first_rows = list(islice(_normalize_rows(iter(sample)), _SAMPLE_SIZE))
    layout = _find_triangle_layout(first_rows)
    if layout is None:
        return None
    label_width = 1 if layout.has_labels else 0
    labels: list[str] = []
    matrix_rows: list[Floats] = []
    for row in _normalize_rows(read_rows()):
        raise_if_cancelled()
        if layout.header is not None and row.line_number <= layout.header.line_number:
            continue
        cells = row.nonempty_cells[label_width:]
        if matrix_rows and len(cells) != len(matrix_rows[-1]) + layout.length_step:
            raise create_width_error(row, len(matrix_rows[-1]) + layout.length_step + label_width)
        check_table_size(len(matrix_rows), len(cells))
        numbers = parse_with_best_mark(pa.array(cells, pa.string()))
        if np.isnan(numbers).any():
            cell = cells[int(np.isnan(numbers).argmax())]
            raise InputError(
                f"Line {row.line_number:,} has {cell[:40]!r} in a triangle of numbers."
            )
        labels.append(row.nonempty_cells[0].strip() if layout.has_labels else "")
        matrix_rows.append(numbers)
    if layout.length_step == 0:
        if len(matrix_rows) != len(matrix_rows[0]):
            return None
        return _build_table(deduplicate_names(labels), np.array(matrix_rows).T, ())
    if layout.length_step < 0:
        # An upper triangle is a lower triangle with the objects in reverse order.
        labels = labels[::-1]
        matrix_rows = [matrix_row[::-1] for matrix_row in reversed(matrix_rows)]
    if len(matrix_rows[0]) > 1:
        return None
    has_diagonal = len(matrix_rows[0]) == 1 and {matrix_row[-1] for matrix_row in matrix_rows} in (
        {0},
        {1},
    )
    if len(matrix_rows[0]) == 1 and not has_diagonal:  # the first object has no row of its own
        names = (
            [] if layout.header is None else [cell.strip() for cell in layout.header.nonempty_cells]
        )
        other_names = [name for name in names[:: layout.length_step] if name not in labels]
        labels.insert(0, other_names[-1] if other_names and len(names) > 1 else "")
        matrix_rows.insert(0, np.zeros(0))
    require_memory(16.0 * len(matrix_rows) ** 2, "This matrix")
    matrix = np.zeros((len(matrix_rows), len(matrix_rows)))
    for index, matrix_row in enumerate(matrix_rows):
        matrix[index, : len(matrix_row)] = matrix_row
        matrix[: len(matrix_row), index] = matrix_row
    labels = [label or str(index) for index, label in enumerate(labels[:: layout.length_step], 1)]
    return _build_table(
        deduplicate_names(labels),
        matrix[:: layout.length_step, :: layout.length_step],
        (_MIRRORED_DECISION,),
    )


def _normalize_rows(rows: Iterator[Row]) -> Iterator[Row]:
    """Drop comments, replace dashes with empty cells, and join PHYLIP's continuation lines.

    After PHYLIP's count of objects, a name can contain spaces and a row can span several lines.
    """
    content_rows = (row for row in rows if row.nonempty_cells and not is_comment(row.cells))
    content_rows = (
        Row(row.line_number, ["" if cell.strip() in _DASHES else cell for cell in row.cells])
        for row in content_rows
    )
    first_rows = list(islice(content_rows, 2))
    if len(first_rows) < 2 or not _is_count_row(first_rows[0]) or is_number(first_rows[1].cells[0]):
        yield from (row for row in chain(first_rows, content_rows) if row.nonempty_cells)
        return
    record = first_rows[0]
    for row in chain(first_rows[1:], content_rows):
        words = list(takewhile(lambda cell: not is_number(cell), row.nonempty_cells))
        if words:
            yield record
            record = Row(row.line_number, [" ".join(words), *row.nonempty_cells[len(words) :]])
        else:
            record = Row(record.line_number, [*record.cells, *row.nonempty_cells])
    yield record


def _is_count_row(row: Row) -> bool:
    """Test whether `row` is a single integer, as PHYLIP's count of objects is."""
    return (
        len(row.nonempty_cells) == 1
        and re.fullmatch(r"\s*[0-9]{1,5}\s*", row.nonempty_cells[0]) is not None
    )


def _find_triangle_layout(rows: Sequence[Row]) -> _TriangleLayout | None:
    """Return the layout that fits `rows`, first without and then with a header, or None."""
    if not rows:
        return None
    for header, body in ((None, rows), (rows[0], rows[1:])):
        lengths = [len(row.nonempty_cells) for row in body]
        steps = set(np.diff(lengths).tolist())
        if len(body) < _MIN_ROW_COUNT or steps not in ({1}, {0}, {-1}):
            continue
        step = steps.pop()
        if step == 0:  # a full square is an ordinary table, unless it is PHYLIP's
            is_phylip = (
                header is not None
                and _is_count_row(header)
                and int(header.nonempty_cells[0]) == lengths[0] - 1
            )
            if is_phylip and not is_number(body[0].cells[0]):
                return _TriangleLayout(header, has_labels=True, length_step=0)
            return None
        if not all(map(is_number, chain.from_iterable(row.nonempty_cells[1:50] for row in body))):
            continue
        first_cells = [row.nonempty_cells[0].strip() for row in body]
        has_labels = not any(map(is_number, first_cells))
        if not has_labels and not all(map(is_number, first_cells)):
            continue
        if header is not None and not has_labels:
            # Numeric labels are repeated in the header, or the first row has only its label.
            names = {cell.strip() for cell in header.nonempty_cells}
            is_count = (
                len(names) == 1
                and lengths[0] == 1
                and float(parse_with_best_mark(pa.array(first_cells[:1]))[0]) > 1
            )
            has_labels = len(names & set(first_cells)) >= len(body) - 1 or is_count
        if header is not None and has_labels and len(header.nonempty_cells) > 1:
            shared_names = {cell.strip() for cell in header.nonempty_cells} & set(first_cells)
            if len(shared_names) < len(body) - 1:
                continue
        is_padded = len({len(row.cells) for row in body}) == 1
        if header is not None and is_padded and not has_labels:
            continue
        # A run-off triangle, whose rows end early, is a table with missing cells.
        is_upper = step < 0 and all(row.cells[-1].strip() for row in body[:-1])
        if is_upper or (step > 0 and lengths[0] <= (2 if has_labels else 1)):
            return _TriangleLayout(header, has_labels, step)
    return None


def _build_table(labels: list[str], matrix: Floats, decisions: tuple[Decision, ...]) -> SourceTable:
    columns = [SourceColumn("", pa.chunked_array([labels]), is_categorical=True, role="identifier")]
    columns += [
        SourceColumn(label, pa.chunked_array([np.ascontiguousarray(values)]))
        for label, values in zip(labels, matrix, strict=True)
    ]
    return SourceTable(columns, decisions=decisions)
