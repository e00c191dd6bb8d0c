"""Splitting UTF-8 text into lines and rows in Python, which is slow but tracks line numbers."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import batched, islice

import clevercsv
import pyarrow as pa
import pyarrow.compute as pc

from clusterviz.core.errors import InputError, wrap_parser_errors
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.data.readers.rows import Row

QUOTED_FIELD = r'"(?:[^"]|"")*"'
_SAMPLE_LINE_COUNT = 50
_SAMPLE_LINE_LENGTH = 400
_DELIMITERS = [",", ";", "\t", "|"]


def iter_lines(text: pa.Buffer) -> Iterator[str]:
    """Yield the lines of `text` with their endings, which can be LF, CRLF or CR."""
    return io.TextIOWrapper(pa.BufferReader(text), "utf-8", newline="")


def detect_separator(text: pa.Buffer, skipped_line_count: int) -> str:
    """Return the field separator, or a space for runs of whitespace."""
    lines = islice(iter_lines(text), skipped_line_count, None)
    content_lines = (line for line in lines if line.strip() and not re.match(r"\s*(#+|//)\s", line))
    # Quoted fields are masked so that shortening a line leaves no quote open.
    sample = "".join(
        line[:100_000].rstrip("\r\n") + "\n" for line in islice(content_lines, _SAMPLE_LINE_COUNT)
    )
    sample = re.sub(r'(?<![^\s,;|])"(?:[^"]|"")*+(?:"|\Z)', "quoted", sample)
    sample = "\n".join(line[:_SAMPLE_LINE_LENGTH] for line in sample.split("\n"))
    with wrap_parser_errors("It is not delimited text"):
        dialect = clevercsv.Detector().detect(sample, delimiters=_DELIMITERS)
    separator = dialect.delimiter if dialect and dialect.delimiter else " "
    # CleverCSV returns any of `delimiters` that occurs even once, as in a title or in "1,000".
    line_has_separator = [separator in line for line in sample.splitlines()]
    return separator if 2 * sum(line_has_separator) >= len(line_has_separator) else " "


def collapse_separators(text: pa.Buffer, separators: str) -> pa.Buffer:
    """Replace each run of the `separators` outside quotes with one tab."""
    pattern = f"({QUOTED_FIELD}|[^{separators}]+)[{separators}]*"
    output = pa.BufferOutputStream()
    for batch in batched(iter_lines(text), 20_000, strict=False):
        raise_if_cancelled()
        lines = pc.replace_substring_regex(
            pc.utf8_trim_whitespace(pa.array(batch)), pattern, "\\1\t"
        )
        output.write("\n".join([*pc.utf8_rtrim(lines, "\t").to_pylist(), ""]).encode())
    return output.getvalue()


def iter_rows(text: pa.Buffer, separator: str, skipped_line_count: int = 0) -> Iterator[Row]:
    """Yield the rows after `skipped_line_count` lines. An unclosed quote raises `InputError`."""
    line_number = skipped_line_count + 1
    row_lines: list[str] = []

    def record_lines() -> Iterator[str]:
        for line in islice(iter_lines(text), skipped_line_count, None):
            row_lines.append(line)
            yield line

    reader = csv.reader(record_lines(), delimiter=separator)
    while True:
        raise_if_cancelled()
        try:
            with _disable_field_size_limit():
                cells = next(reader, None)
                if len(row_lines) > 1 or (row_lines and row_lines[0].count('"') % 2):
                    list(csv.reader(row_lines, delimiter=separator, strict=True))
        except csv.Error:
            raise InputError(f"In line {line_number:,} a quote is not closed.") from None
        if cells is None:
            return
        yield Row(line_number, cells)
        line_number += len(row_lines)
        row_lines.clear()


@contextmanager
def _disable_field_size_limit() -> Iterator[None]:
    """Disable the global field size limit of `csv`, and restore it on exit."""
    previous_limit = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(previous_limit)
