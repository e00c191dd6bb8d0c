"""The options that override what the reader infers."""

import codecs
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypedDict

from clusterviz.core.errors import InputError
from clusterviz.core.parameters import ParameterMetadata, Parameters, get_parameter_specs

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "spaces": " "}
SEPARATOR_NAMES = {character: name for name, character in SEPARATORS.items()}
# These options can be applied to a table without reading its source again.
COLUMN_OPTIONS = frozenset({"as_text", "as_number", "keep_codes"})
ENCODING_NAMES = {
    "auto": "Automatic",
    "utf-8-sig": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Simplified Chinese",
    "cp950": "Traditional Chinese",
    "mac-roman": "Mac Roman",
}


class ImportKeywords(TypedDict, total=False):
    """The fields of `ImportOptions` with the types that callers can pass, for type checkers."""

    separator: str
    decimal: str
    header: str
    encoding: str
    missing_values: Iterable[str | float]
    invalid_cells: str
    transpose: bool
    skip_rows: int | None
    header_rows: int | None
    footer_rows: int | None
    keep_rows: bool
    as_text: Iterable[str]
    as_number: Iterable[str]
    keep_codes: Iterable[str]


@dataclass(frozen=True, kw_only=True)
class ImportOptions(Parameters):
    """The options for reading a table. A value of "auto" or None is inferred from the data."""

    separator: Annotated[
        Literal["auto", "comma", "semicolon", "tab", "bar", "spaces"],
        ParameterMetadata(
            "Separator",
            "What stands between two cells of a text file.",
            choice_labels={"auto": "Automatic"} | {name: name.capitalize() for name in SEPARATORS},
        ),
    ] = "auto"
    decimal: Annotated[
        Literal["auto", "point", "comma"],
        ParameterMetadata(
            "Numbers",
            "The decimal mark. The other mark then separates thousands.",
            choice_labels={"auto": "Automatic", "point": "1,234.5", "comma": "1.234,5"},
        ),
    ] = "auto"
    header: Annotated[
        Literal["auto", "yes", "no"],
        ParameterMetadata(
            "Header",
            "Whether the table's first row names its columns.",
            choice_labels={
                "auto": "Automatic",
                "yes": "First row is names",
                "no": "First row is data",
            },
        ),
    ] = "auto"
    encoding: Annotated[
        str,
        ParameterMetadata(
            "Encoding",
            "Change this if accents or currency signs look wrong.",
            choice_labels=ENCODING_NAMES,
        ),
    ] = "auto"
    missing_values: Annotated[
        tuple[str, ...],
        ParameterMetadata(
            "Missing values",
            "Further values that mean missing, separated by commas, such as -999, refused.",
            none_label="The usual ones",
            item_type="value",
        ),
    ] = ()
    invalid_cells: Annotated[
        Literal["error", "number", "missing", "text"],
        ParameterMetadata(
            "Invalid cells",
            "How to read a cell such as <0.05 in a numeric column.",
            choice_labels={
                "error": "Report an error",
                "number": "Use the number in them",
                "missing": "Read them as missing",
                "text": "Read the column as text",
            },
        ),
    ] = "error"
    transpose: Annotated[
        bool,
        ParameterMetadata(
            "Transpose", "Swap rows and columns, for a table with a column per sample."
        ),
    ] = False
    skip_rows: Annotated[
        int | None,
        ParameterMetadata(
            "Lines above", "The number of lines to skip above the table.", minimum=0, advanced=True
        ),
    ] = None
    header_rows: Annotated[
        int | None,
        ParameterMetadata(
            "Header rows", "The number of rows in the header.", minimum=1, maximum=20, advanced=True
        ),
    ] = None
    footer_rows: Annotated[
        int | None,
        ParameterMetadata(
            "Rows below", "The number of rows to skip at the end.", minimum=0, advanced=True
        ),
    ] = None
    keep_rows: Annotated[
        bool,
        ParameterMetadata(
            "Keep all rows",
            "Keep totals, empty rows, comments and repeated headers.",
            advanced=True,
        ),
    ] = False
    as_text: Annotated[
        tuple[str, ...],
        ParameterMetadata("Text columns", "Read this column as text.", item_type="column"),
    ] = ()
    as_number: Annotated[
        tuple[str, ...],
        ParameterMetadata(
            "Numeric columns",
            "Read this column as numbers; its other cells are missing.",
            item_type="column",
        ),
    ] = ()
    keep_codes: Annotated[
        tuple[str, ...],
        ParameterMetadata(
            "Columns without codes",
            "Keep what looks like a missing-value code in this column, such as -999.",
            item_type="column",
        ),
    ] = ()

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> ImportOptions:
        """Validate `ImportKeywords`, whose types are wider than those of the fields."""
        return cls(**keywords)

    def __post_init__(self) -> None:
        for parameter in get_parameter_specs(type(self)):
            if parameter.metadata.item_type:
                object.__setattr__(
                    self, parameter.name, _list_strings(getattr(self, parameter.name))
                )
        super().__post_init__()
        try:
            if self.encoding != "auto":
                "".encode(codecs.lookup(self.encoding).name)
        except LookupError, ValueError:
            raise InputError(
                f"encoding must name a text encoding, such as 'cp1252', not {self.encoding!r}."
            ) from None


def _list_strings(items: Any) -> list[str]:
    """Convert `items`, a scalar or an iterable, to strings, so that -999 equals "-999"."""
    if items is None:
        return []
    if isinstance(items, str) or not hasattr(items, "__iter__"):
        return [str(items)]
    return [str(item) for item in items]
