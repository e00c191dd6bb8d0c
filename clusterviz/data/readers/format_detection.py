"""Reading a file or pasted text as a table. The format is detected from the contents."""

import codecs
import io
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from clusterviz.core.docstrings import expose_parameters
from clusterviz.core.errors import InputError, wrap_parser_errors
from clusterviz.core.memory import require_memory
from clusterviz.data.import_options import ImportKeywords, ImportOptions
from clusterviz.data.inference.type_conversion import apply_column_options
from clusterviz.data.table import Table, check_byte_count
from clusterviz.data.zip_validation import MANIFEST_NAME

if TYPE_CHECKING:
    from clusterviz.data.source_table import SourceTable

_ZIP_SIGNATURE = b"PK\x03\x04"
_WORKBOOK_SIGNATURES = _ZIP_SIGNATURE, b"\xd0\xcf\x11\xe0"
# Each pattern is specific enough not to match the header of a text table, such as "PAR1,PAR2".
_FORMAT_SIGNATURES = {
    "Parquet": rb"PAR1[\x00-\x08\x15\x19]",
    "NumPy array": rb"\x93NUMPY",
    "SPSS": rb"\$FL[23]@\(#\)",
    "SPSS portable": rb"(?s).{0,480}SPSSPORT",
    "Stata": rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
}
_NON_TEXT_SUFFIXES = ".parquet", ".npy", ".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt"


@dataclass(frozen=True)
class TableSource:
    """The origin of a table (a file path or pasted text) with the options for reading it."""

    origin: Path | str
    options: ImportOptions = field(default_factory=ImportOptions)
    sheet: str | None = None

    @property
    def is_workspace(self) -> bool:
        return isinstance(self.origin, Path) and self.origin.suffix.lower() == ".clusterviz"

    @property
    def has_layout(self) -> bool:
        """Whether the options for the header and the surrounding rows apply."""
        suffix = self.origin.suffix.lower() if isinstance(self.origin, Path) else ""
        return suffix not in (*_NON_TEXT_SUFFIXES, ".arff")

    def read(self) -> Table:
        if isinstance(self.origin, Path):
            return read_table(self.origin, sheet=self.sheet, **vars(self.options))
        return read_text(self.origin, **vars(self.options))

    def apply_changes(self, changes: dict[str, Any]) -> TableSource:
        return replace(self, options=self.options.apply_changes(changes))

    def get_file_signature(self) -> FileSignature | None:
        return get_file_signature(self.origin) if isinstance(self.origin, Path) else None

    def read_sheet_names(self) -> list[str]:
        """Return the sheet names, or an empty list if `origin` is not a workbook."""
        if not isinstance(self.origin, Path):
            return []
        with prefix_read_errors(get_display_name(self.origin)):
            raw = read_file_bytes(self.origin)
        if not raw.startswith(_WORKBOOK_SIGNATURES) or _is_workspace(raw):
            return []
        from clusterviz.data.readers.workbook import read_sheet_names

        return read_sheet_names(raw)


type FileSignature = tuple[int, int, int]


def get_file_signature(path: Path) -> FileSignature | None:
    """Return a value that changes when the file does, or None if there is no file."""
    with suppress(OSError):
        stat_result = path.stat()
        return stat_result.st_ino, stat_result.st_size, stat_result.st_mtime_ns
    return None


def get_display_name(path: Path) -> str:
    """Return the file name as valid Unicode, which a name from another system may not be."""
    return os.fsencode(path.name or path).decode(errors="replace")


@expose_parameters(ImportOptions)
def read_table(
    path: str | os.PathLike[str], *, sheet: str | None = None, **options: Unpack[ImportKeywords]
) -> Table:
    """Read a table from a file.

    Parameters
    ----------
    path : str or path-like
        Delimited text, a workbook, Parquet, NPY, ARFF, SPSS, Stata, SAS or a workspace.
    sheet : str or None, default=None
        The name of a workbook's sheet. None means the visible sheet with the most numbers.
    {parameters}

    Returns
    -------
    Table
        Its `notes` state what was inferred.

    Raises
    ------
    InputError
        If the file cannot be read, or can be read in more than one way.

    Examples
    --------
    >>> len(cv.read_table("resources/samples/iris.csv"))
    150
    """
    path = Path(path)
    import_options = ImportOptions.from_keywords(options)
    name = get_display_name(path)
    with prefix_read_errors(name):
        raw = read_file_bytes(path)
        if _is_workspace(raw):
            return _read_workspace_table(raw, import_options)
        return _infer_table(
            name, _read_source_table(raw, path, sheet, import_options), import_options
        )


@expose_parameters(ImportOptions)
def read_text(text: str, **options: Unpack[ImportKeywords]) -> Table:
    """Read a table from delimited text, such as cells copied from a spreadsheet.

    Parameters
    ----------
    text : str
        The rows, with or without a header.
    {parameters}

    Returns
    -------
    Table
        Its `notes` state what was inferred.

    Examples
    --------
    >>> cv.read_text("height;weight\\n1,62;58\\n1,85;79,5")["height"]
    array([1.62, 1.85])
    """
    import_options = ImportOptions.from_keywords(options).replace_parameters(encoding="utf-8")
    with prefix_read_errors("the pasted text"):
        source = _read_text(text.encode(errors="replace"), import_options)
        return _infer_table("Pasted table", source, import_options)


@contextmanager
def prefix_read_errors(source_name: str) -> Iterator[None]:
    """Raise each `OSError` or `InputError` as an `InputError` that names `source_name`."""
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot read {source_name}. {error.strerror or error}.") from None
    except InputError as error:
        error.args = (f"Cannot read {source_name}. {error}",)
        raise


def read_file_bytes(path: Path) -> bytes:
    """Return the contents of `path`, which must be a regular file within the size limits."""
    size = path.stat().st_size
    if not path.is_file():
        if path.is_dir():
            raise InputError("The path is a directory, not a regular file.")
        raise InputError("The path is not a regular file.")
    check_byte_count(size)
    require_memory(5.0 * size, "It")
    return path.read_bytes()


def _infer_table(name: str, source: SourceTable, options: ImportOptions) -> Table:
    from clusterviz.data.inference.tables import infer_table

    if source.format_description == "ARFF":
        options = options.replace_parameters(decimal="point")
    return infer_table(name, source, options)


def _read_source_table(
    raw: bytes, path: Path, sheet: str | None, options: ImportOptions
) -> SourceTable:
    if raw.startswith(_WORKBOOK_SIGNATURES):
        from clusterviz.data.readers.workbook import read_sheet

        return read_sheet(raw, sheet, options)
    if sheet is not None:
        raise InputError("It is not a workbook, so it has no sheets.")
    matches = (name for name, pattern in _FORMAT_SIGNATURES.items() if re.match(pattern, raw))
    format_name = next(matches, None)
    if format_name is None:
        return _read_text(raw, options)
    if format_name in ("Parquet", "NumPy array"):
        from clusterviz.data.readers.binary import read_npy, read_parquet

        table = read_parquet(raw) if format_name == "Parquet" else read_npy(raw)
        return replace(table, format_description=format_name)
    from clusterviz.data.readers.statistical import read_statistical_file

    return read_statistical_file(path, format_name, options.encoding)


def _read_text(raw: bytes, options: ImportOptions) -> SourceTable:
    from clusterviz.data.readers.arff import read_arff
    from clusterviz.data.readers.delimited import read_delimited
    from clusterviz.data.readers.encoding import convert_to_utf8, describe_encoding, detect_encoding

    if not raw:
        raise InputError("It is empty.")
    encoding = detect_encoding(raw) if options.encoding == "auto" else options.encoding
    text = convert_to_utf8(raw, encoding)
    if re.match(rb'\s*\[?\s*\{\s*"', text[:200].to_pybytes()):
        raise InputError("It is JSON, which is not supported. Save it as CSV or Parquet.")
    is_arff = re.search(rb"(?im)^[ \t]*@relation\s", text[:100_000].to_pybytes())
    table = read_arff(text) if is_arff else read_delimited(text, options)
    if (decision := describe_encoding(text, encoding)) is None:
        return table
    description = table.format_description
    if not is_arff:
        description += f" in {codecs.lookup(encoding).name}"
    return replace(table, format_description=description, decisions=(decision, *table.decisions))


def _read_workspace_table(raw: bytes, options: ImportOptions) -> Table:
    from clusterviz.data.readers.table_archive import open_archive, read_archive_table

    if options.transpose or options.missing_values:
        raise InputError("transpose and missing_values do not apply to a workspace's table.")
    with open_archive(io.BytesIO(raw)) as archive:
        return apply_column_options(read_archive_table(archive), options)


def _is_workspace(raw: bytes) -> bool:
    with wrap_parser_errors():
        return (
            raw.startswith(_ZIP_SIGNATURE)
            and MANIFEST_NAME in zipfile.ZipFile(io.BytesIO(raw)).namelist()
        )
