"""Reading Weka's ARFF files, dense or sparse."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

import pyarrow as pa

from clusterviz.core.decisions import Decision
from clusterviz.core.errors import InputError
from clusterviz.data.readers.lines import iter_lines
from clusterviz.data.readers.rows import Row, create_width_error
from clusterviz.data.source_table import SourceTable, collect_columns

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_VALUE = re.compile(rf"(?:^|,)\s*((?:\d+\s+)?(?:{_QUOTED})|[^,]*)")
_SPACED_VALUE = re.compile(rf"{_QUOTED}|\S+")
_COMMENT = re.compile(rf"(?<![^\s,{{])({_QUOTED})|%.*")
_WEIGHT = re.compile(r",?\s*\{\s*[-+0-9.eE]+\s*\}$")


@dataclass(frozen=True)
class _Attribute:
    """An @attribute declaration."""

    name: str
    is_categorical: bool
    sparse_default: str  # the value of an entry that a sparse row omits


def read_arff(text: pa.Buffer) -> SourceTable:
    """Read the UTF-8 ARFF file in `text`, with every value as a string."""
    lines = _iter_content_lines(text)
    attributes = list(_read_attributes(lines))
    if not attributes:
        raise InputError("It declares no @attribute.")
    weighted_lines: list[int] = []
    rows = _iter_rows(lines, attributes, weighted_lines)
    string_columns = collect_columns([attribute.name for attribute in attributes], rows)
    columns = [
        replace(column, is_categorical=attribute.is_categorical)
        for column, attribute in zip(string_columns, attributes, strict=True)
    ]
    table = SourceTable(columns, "ARFF")
    if not len(table):
        raise InputError("It has column names but no rows.")
    if weighted_lines:
        table = table.add_decisions(
            Decision("Instance weights are not used: each row counts once.")
        )
    return table


def _iter_content_lines(text: pa.Buffer) -> Iterator[tuple[int, str]]:
    """Yield the number and the text of each line that is not empty without its comment."""
    for line_number, line in enumerate(iter_lines(text), 1):
        content = _COMMENT.sub(lambda match: match[1] or "", line) if "%" in line else line
        if content := content.strip():
            yield line_number, content


def _read_attributes(lines: Iterator[tuple[int, str]]) -> Iterator[_Attribute]:
    """Consume `lines` up to and including @data."""
    for line_number, line in lines:
        if line.lower().startswith("@data"):
            return
        if match := _ATTRIBUTE.match(line):
            declared_type = match[2].lower()
            if declared_type.startswith("relational"):
                raise InputError(
                    f"Line {line_number} declares a relational attribute, which is not supported."
                )
            is_nominal = declared_type.startswith("{")
            default = _strip_quotes(_VALUE.findall(match[2].strip("{}"))[0]) if is_nominal else "0"
            is_categorical = not declared_type.startswith(("numeric", "real", "integer", "date"))
            yield _Attribute(_strip_quotes(match[1]), is_categorical, default)


def _iter_rows(
    lines: Iterator[tuple[int, str]], attributes: list[_Attribute], weighted_lines: list[int]
) -> Iterator[list[str | None]]:
    """Yield the cells of each instance, and add lines with a weight to `weighted_lines`."""
    defaults: list[str | None] = [attribute.sparse_default for attribute in attributes]
    for line_number, line in lines:
        if line.endswith("}") and (weight := _WEIGHT.search(line, max(len(line) - 60, 1))):
            weighted_lines.append(line_number)
            line = line[: weight.start()]
        if not line.startswith("{"):
            values = _VALUE.findall(line)
            if len(values) == 1 and len(attributes) > 1:
                values = _SPACED_VALUE.findall(line)
            if len(values) != len(attributes):
                raise create_width_error(Row(line_number, values), len(attributes))
            yield list(map(_parse_value, values))
            continue
        cells = defaults.copy()
        for entry in filter(None, _VALUE.findall(line.strip("{} "))):
            match = re.fullmatch(r"(\d{1,9})\s+(.*)", entry)
            if match is None or int(match[1]) >= len(cells):
                raise InputError(
                    f"In line {line_number:,}, {entry[:40]!r} is not a column and a value."
                )
            cells[int(match[1])] = _parse_value(match[2])
        yield cells


def _parse_value(value: str) -> str | None:
    return None if value.strip() == "?" else _strip_quotes(value)


def _strip_quotes(value: str) -> str:
    value = value.strip()
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if re.fullmatch(_QUOTED, value) else value
