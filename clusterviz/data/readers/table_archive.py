"""Serialization of a table in a workspace file, a ZIP archive of JSON, Parquet and NPY entries."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from clusterviz.core.decisions import Decision
from clusterviz.core.errors import InputError, wrap_parser_errors
from clusterviz.core.progress import report_progress
from clusterviz.data.readers.binary import read_arrow_table
from clusterviz.data.table import Column, ColumnDecision, ColumnType, Role, Table
from clusterviz.data.zip_validation import MANIFEST_NAME, check_archive
from clusterviz.numerics.features import Scale

FORMAT_VERSION = 2
_CELLS_PER_BATCH = 2_000_000


class _VersionHeader(msgspec.Struct):
    """The field of a manifest that is decoded first, to check the format version."""

    format: int


class _ColumnMetadata(msgspec.Struct):
    """The optional attributes of a column in table.json."""

    value_labels: tuple[tuple[float, str], ...] = ()
    type_decisions: tuple[ColumnDecision, ...] = ()
    role_decision: ColumnDecision | None = None


class _TableMetadata(msgspec.Struct, omit_defaults=True):
    """The schema of table.json. The field names are keys of the file format."""

    name: str
    columns: list[tuple[str, ColumnType, Role]]
    scale: Scale
    credit: str
    decimal_comma: bool
    form: str
    decisions: tuple[Decision, ...] = ()
    missing_values: tuple[str, ...] = ()
    details: dict[int, _ColumnMetadata] = {}  # by index, for the columns that have any
    notes: tuple[str, ...] = ()  # format 1 has these in place of `decisions`


@contextmanager
def open_archive(
    stream: IO[bytes], manifest_name: str = MANIFEST_NAME
) -> Iterator[zipfile.ZipFile]:
    """Open `stream` as a ZIP archive, and validate its sizes and its format version.

    A parser error, here or in the body of the `with` statement, is raised as `InputError`.
    """
    file_type = manifest_name.removesuffix(".json")
    with (
        wrap_parser_errors(f"It is damaged, or not a {file_type}"),
        zipfile.ZipFile(stream) as archive,
    ):
        check_archive(archive)
        version = msgspec.json.decode(archive.read(manifest_name), type=_VersionHeader).format
        if version > FORMAT_VERSION:
            raise InputError(
                f"A newer clusterviz saved it in format {version}, but this version reads "
                f"formats up to {FORMAT_VERSION}."
            )
        yield archive


def write_archive_table(archive: zipfile.ZipFile, table: Table) -> None:
    """Write `table` to `archive` as the entries table.json and table.parquet."""
    columns = [(column.name, column.kind, column.role) for column in table.columns]
    details = {
        index: _ColumnMetadata(column.value_labels, column.type_decisions, column.role_decision)
        for index, column in enumerate(table.columns)
        if column.value_labels or column.type_decisions or column.role_decision
    }
    metadata = _TableMetadata(
        name=table.name,
        columns=columns,
        scale=table.scale,
        credit=table.credit,
        decimal_comma=table.has_decimal_comma,
        form=table.format_description,
        decisions=table.file_decisions,
        missing_values=table.missing_values,
        details=details,
    )
    archive.writestr("table.json", msgspec.json.encode(metadata))
    arrow_table = pa.table(
        {
            f"{index}.{field_suffix}": cells
            for index, column in enumerate(table.columns)
            for field_suffix, cells in (
                ("numbers", column.numbers),
                ("text", column.text),
                ("typed", column.source_values),
            )
            if cells is not None
        }
    )
    with archive.open("table.parquet", "w", force_zip64=True) as stream:
        write_parquet(arrow_table, stream)


def write_parquet(arrow_table: pa.Table, stream: IO[bytes]) -> None:
    """Write `arrow_table` to `stream` as Parquet, in batches that report progress."""
    batch_size = max(1000, _CELLS_PER_BATCH // arrow_table.num_columns)
    with pq.ParquetWriter(
        stream, arrow_table.schema, compression="zstd", use_dictionary=False
    ) as writer:
        for start in range(0, len(arrow_table), batch_size):
            report_progress("Writing", start / len(arrow_table))
            writer.write_table(arrow_table.slice(start, batch_size))


def read_archive_table(archive: zipfile.ZipFile) -> Table:
    """Read the table that `write_archive_table` wrote to `archive`."""
    metadata = msgspec.json.decode(archive.read("table.json"), type=_TableMetadata)
    arrow_table = read_arrow_table(archive.read("table.parquet"), fields_per_column=2)
    arrays_by_field: dict[str, Any] = dict(
        zip(arrow_table.column_names, arrow_table.columns, strict=True)
    )
    columns = []
    for index, (name, column_type, role) in enumerate(metadata.columns):
        details = metadata.details.get(index, _ColumnMetadata())
        columns.append(
            Column(
                name,
                column_type,
                role,
                numbers=np.array(arrays_by_field[f"{index}.numbers"], float)
                if column_type == "number"
                else None,
                text=None
                if column_type == "number"
                else arrays_by_field[f"{index}.text"].cast(pa.string()),
                source_values=arrays_by_field.get(f"{index}.typed"),
                **msgspec.structs.asdict(details),
            )
        )
    return Table(
        metadata.name,
        tuple(columns),
        metadata.scale,
        (*metadata.decisions, *map(Decision, metadata.notes)),
        metadata.credit,
        metadata.decimal_comma,
        metadata.form,
        metadata.missing_values,
    )
