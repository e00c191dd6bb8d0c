"""Reading delimited text. The layout is found on a sample, and then Arrow parses in bulk."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from clusterviz.core.decisions import Decision, RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_count
from clusterviz.core.parallel import map_in_parallel
from clusterviz.core.progress import raise_if_cancelled, report_progress
from clusterviz.data.import_options import SEPARATOR_NAMES, SEPARATORS, ImportOptions
from clusterviz.data.inference.numbers import contains_any
from clusterviz.data.readers.ambiguity import check_separator
from clusterviz.data.readers.cleanup import clean_table, describe_footer
from clusterviz.data.readers.layout import HeaderLayout, find_layout
from clusterviz.data.readers.lines import (
    QUOTED_FIELD,
    collapse_separators,
    detect_separator,
    iter_lines,
    iter_rows,
)
from clusterviz.data.readers.rows import Row, create_width_error, is_comment
from clusterviz.data.readers.triangles import read_triangle
from clusterviz.data.source_table import SourceColumn, SourceTable
from clusterviz.data.table import Cells, check_table_size

_BLOCK_SIZE = 4 << 20
_MAX_BLOCK_SIZE = 1 << 30
_SAMPLE_ROWS = 200
_SAMPLE_CELLS = 100_000


@dataclass(frozen=True)
class _DelimitedText:
    """UTF-8 text with the separator that splits it."""

    buffer: pa.Buffer
    separator: str
    skipped_line_count: int

    def iter_rows(self) -> Iterator[Row]:
        return iter_rows(self.buffer, self.separator, self.skipped_line_count)

    def collapse_separators(self, separators: str) -> _DelimitedText:
        return _DelimitedText(
            collapse_separators(self.buffer, separators), "\t", self.skipped_line_count
        )

    def read_sample(self) -> list[Row]:
        """Return the first non-empty rows, up to `_SAMPLE_ROWS` or about `_SAMPLE_CELLS`."""
        rows = []
        cell_count = 0
        for row in self.iter_rows():
            if row.nonempty_cells:
                rows.append(row)
                cell_count += len(row.cells)
            if len(rows) == _SAMPLE_ROWS or (cell_count > _SAMPLE_CELLS and len(rows) >= 12):
                break
        return rows


def read_delimited(buffer: pa.Buffer, options: ImportOptions) -> SourceTable:
    """Read the UTF-8 text in `buffer`, detecting the separator unless `options` sets it."""
    # Excel's "sep=;" line declares the separator.
    first_line = next(iter_lines(buffer), "")
    declaration = re.fullmatch(r'"?sep=([,;\t|])"?[,;\t]*\s*', first_line)
    skipped_line_count = max(options.skip_rows or 0, 1 if declaration else 0)
    if options.separator != "auto":
        separator = SEPARATORS[options.separator]
    elif declaration:
        separator = declaration[1]
    else:
        separator = detect_separator(buffer, skipped_line_count)
    text = _DelimitedText(buffer, separator, skipped_line_count)
    if separator == " ":
        table = _read_table(text.collapse_separators(" \t"), options)
    elif separator == "\t":
        table = _read_tab_separated(text, options)
    else:
        table = _read_table(text, options)
    separator_name = SEPARATOR_NAMES[separator]
    format_description = f"{separator_name.removesuffix('s').capitalize()}-separated text"
    return replace(
        table, format_description=format_description if len(table.columns) > 1 else "Text"
    )


def _read_tab_separated(text: _DelimitedText, options: ImportOptions) -> SourceTable:
    """Read single tabs as separators or, if rows then differ in width, runs of tabs."""
    try:
        return _read_table(text, options)
    except InputError as error:
        if not re.search(rb"\t\t", memoryview(text.buffer)):
            raise
        try:
            table = _read_table(text.collapse_separators("\t"), options)
        except InputError:
            raise error from None
    return table.add_decisions(Decision("Runs of tabs are read as one separator."))


def _read_table(text: _DelimitedText, options: ImportOptions) -> SourceTable:
    sample = text.read_sample()
    if options.header == "auto" and (triangle := read_triangle(sample, text.iter_rows)):
        return triangle
    if options.separator == "auto":
        check_separator(sample, text.separator)
    layout = find_layout(sample, options)
    check_table_size(0, len(layout.names))
    arrays, decisions = _BulkParser(text, layout, options).parse()
    columns = list(map(SourceColumn, layout.names, arrays, strict=True))
    table = SourceTable(columns, "", (*layout.decisions, *decisions), text.separator)
    return clean_table(table, layout, options)


class _BulkParser:
    """A parser for the rows below the header, which skips empty lines, comments and footers."""

    def __init__(self, text: _DelimitedText, layout: HeaderLayout, options: ImportOptions) -> None:
        self._column_count = len(layout.names)
        self._keeps_comments = options.keep_rows
        leading_lines = islice(iter_lines(text.buffer), layout.first_data_line - 1)
        body_offset = sum(len(line.encode()) for line in leading_lines)
        footer_size, self._footer = _find_footer(
            text.buffer[body_offset:], text.separator, self._column_count, options.footer_rows
        )
        buffer = text.buffer[: len(text.buffer) - footer_size]
        self._text = _DelimitedText(buffer, text.separator, layout.first_data_line - 1)
        self._body = buffer[body_offset:]
        self._comments: list[str] = []
        self._row_counts: list[int] = []

    def parse(self) -> tuple[list[Cells], list[Decision]]:
        """Return one string array per column, and the decisions about skipped lines."""
        try:
            chunks = _split_at_line_ends(self._body, max(_BLOCK_SIZE, 2000 * self._column_count))
            columns = pa.concat_tables(map_in_parallel(self._parse_chunk, chunks)).columns
        except pa.ArrowInvalid as error:
            self._check_widths()
            raise InputError(f"The text cannot be parsed as a table: {error}") from None
        # After an unclosed quote, Arrow reads the following lines as one field without an error.
        if any(map_in_parallel(partial(contains_any, characters=b"\n"), columns)):
            self._check_widths()
            columns = [pc.replace_substring(column, "\r\n", "\n") for column in columns]
        decisions = []
        if self._comments:
            text = f"{format_count(len(self._comments), 'comment line')} skipped."
            decisions.append(Decision(text, RecoveryAction("Keep", {"keep_rows": True})))
        if self._footer:
            decisions.append(describe_footer(self._footer))
        return columns, decisions

    def _is_skipped(self, cells: list[str]) -> bool:
        is_empty = not "".join(cells).strip(' \t\x1a"')
        return is_empty or (is_comment(cells) and not self._keeps_comments)

    def _handle_invalid_row(self, row: Any) -> str:
        cells = row.text.split(self._text.separator)
        if not self._is_skipped(cells):
            return "error"
        if is_comment(cells):
            self._comments.append(cells[0])
        return "skip"

    def _check_widths(self) -> None:
        """Raise `InputError` for the first unclosed quote or row with a wrong field count."""
        for row in self._text.iter_rows():
            if len(row.cells) != self._column_count and not self._is_skipped(list(row.cells)):
                raise create_width_error(row, self._column_count)

    def _parse_chunk(self, chunk: pa.Buffer) -> pa.Table:
        block_size = max(2 * _BLOCK_SIZE, 4000 * self._column_count)
        while True:
            try:
                return self._parse_blocks(chunk, block_size)
            except pa.ArrowInvalid as error:
                if "straddl" not in str(error) or block_size >= _MAX_BLOCK_SIZE:
                    raise
                block_size = min(8 * block_size, _MAX_BLOCK_SIZE)  # a row is longer than a block

    def _parse_blocks(self, chunk: pa.Buffer, block_size: int) -> pa.Table:
        names = [str(index) for index in range(self._column_count)]
        batches = []
        with pyarrow.csv.open_csv(
            pa.BufferReader(chunk),
            pyarrow.csv.ReadOptions(column_names=names, block_size=block_size, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=self._text.separator,
                newlines_in_values=True,
                invalid_row_handler=self._handle_invalid_row,
            ),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, pa.string())
            ),
        ) as reader:
            for batch in reader:
                batches.append(batch)
                self._row_counts.append(len(batch))
                check_table_size(sum(self._row_counts), self._column_count)
                parsed_fraction = min(len(self._row_counts) * _BLOCK_SIZE / len(self._body), 1)
                report_progress("Reading", 0.2 + 0.4 * parsed_fraction)
            return pa.Table.from_batches(batches, reader.schema)


def _find_footer(
    body: pa.Buffer, separator: str, column_count: int, row_count: int | None
) -> tuple[int, str]:
    """Return the size in bytes of the footer of `body`, and its first remark.

    If `row_count` is given, the footer is the last `row_count` rows and the remark is empty.
    Otherwise it consists of the trailing remarks, such as "(8 rows)".
    """
    tail_size = len(body) if row_count else 65_536
    tail = body[max(len(body) - tail_size, 0) :].to_pybytes()
    remark = ""
    footer_size = 0
    for line in reversed(tail.splitlines(keepends=True)[1:]):
        content = line.decode(errors="replace").strip(" \r\n\x1a")
        if row_count is None:
            unquoted = re.sub(QUOTED_FIELD, "", content)
            is_remark = (
                column_count > 1
                and " " in content
                and separator not in unquoted
                and '"' not in unquoted
            )
            if content and not is_remark:
                break
            remark = content.strip('"') or remark
        elif content.strip(separator):
            if not row_count:
                break
            row_count -= 1
        footer_size += len(line)
    return footer_size, remark


def _split_at_line_ends(body: pa.Buffer, chunk_size: int) -> list[pa.Buffer]:
    """Split `body` into chunks for parallel parsing, unless a boundary would be inside quotes."""
    body_bytes = np.frombuffer(body, np.uint8)
    chunks = []
    start = 0
    while len(body_bytes) - start > chunk_size:
        raise_if_cancelled()
        window_start = start + chunk_size - 65_536
        line_ends = np.flatnonzero(body_bytes[window_start : start + chunk_size] == ord("\n"))
        stop = window_start + int(line_ends[-1]) + 1 if len(line_ends) else start
        if stop == start or np.count_nonzero(body_bytes[start:stop] == ord('"')) % 2:
            return [body]
        chunks.append(body[start:stop])
        start = stop
    return [*chunks, body[start:]] if body_bytes[start:].max(initial=0) > ord(" ") else [body]
