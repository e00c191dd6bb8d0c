"""The number formats that change what a workbook's cell means: percentages and padded codes.

calamine returns only values, so the formats are read from the XML of XLSX and ODS.
"""

import re
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath
from xml.etree import ElementTree

from clusterviz.core.progress import raise_if_cancelled

type CellFormats = dict[int, dict[int, str]]  # by row and column, counting from 0

PERCENT = "%"
_BUILT_IN_PERCENT_IDS = ("9", "10")
_CHUNK_SIZE = 1 << 20
_MAX_REPEAT_COUNT = 20_000


def read_cell_formats(archive: zipfile.ZipFile, sheet_name: str) -> CellFormats:
    """Return `PERCENT` or a digit mask such as "00000-0000" for each cell that has one."""
    entries = archive.namelist()
    formats: CellFormats = {}
    if "xl/styles.xml" in entries and "xl/workbook.xml" in entries:
        cells = _read_xlsx_formats(archive, sheet_name)
    elif "content.xml" in entries:
        cells = _read_ods_formats(archive, sheet_name)
    else:
        return formats
    for row, column, cell_format in cells:
        formats.setdefault(row, {})[column] = cell_format
    return formats


def parse_column_letters(letters: bytes) -> int:
    """Convert a column such as b"AB" to its number, counting from 1."""
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _normalize_format_code(code: str) -> str:
    first_section = re.sub(r"\[[^]]*]", "", code).split(";")[0]
    if "%" in re.sub(r'"[^"]*"|\\.', "", first_section):
        return PERCENT
    mask = re.sub(r'["\\]', "", first_section)
    return mask if re.fullmatch(r"0[0 -]*0", mask) else ""


def _get_attribute(element: ElementTree.Element, name: str, default: str = "") -> str:
    """Return the attribute of `element` with the local `name`, in any namespace."""
    return next(
        (value for key, value in element.items() if key.rpartition("}")[2] == name), default
    )


def _read_xlsx_formats(archive: zipfile.ZipFile, sheet_name: str) -> Iterator[tuple[int, int, str]]:
    """Yield the row, column and format of each percentage or padded cell of an XLSX sheet."""
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    formats_by_id = dict.fromkeys(_BUILT_IN_PERCENT_IDS, PERCENT)
    for element in styles.iterfind("{*}numFmts/{*}numFmt"):
        formats_by_id[element.attrib["numFmtId"]] = _normalize_format_code(
            element.attrib["formatCode"]
        )
    formats_by_style = {
        b"%d" % index: cell_format
        for index, element in enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
        if (cell_format := formats_by_id.get(element.get("numFmtId", "")))
    }
    if not formats_by_style:
        return
    cell_pattern = re.compile(
        rb'<(?:\w+:)?c(?=[^>]* s="(%b)")[^>]* r="([A-Z]+)(\d+)"' % b"|".join(formats_by_style)
    )
    with archive.open(_find_sheet_entry(archive, sheet_name)) as stream:
        remainder = b""
        while chunk := stream.read(_CHUNK_SIZE):
            raise_if_cancelled()
            complete_tags, _, remainder = (remainder + chunk).rpartition(b">")
            for style, letters, row in cell_pattern.findall(complete_tags):
                yield int(row) - 1, parse_column_letters(letters) - 1, formats_by_style[style]


def _find_sheet_entry(archive: zipfile.ZipFile, sheet_name: str) -> str:
    """Return the name of the XLSX archive entry that holds the sheet `sheet_name`."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind("{*}sheets/{*}sheet")
    relationship_id = next(
        _get_attribute(sheet, "id") for sheet in sheets if sheet.get("name") == sheet_name
    )
    relationships = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(
        relationship.attrib["Target"]
        for relationship in relationships
        if relationship.get("Id") == relationship_id
    )
    return str(PurePosixPath("/xl", target)).removeprefix("/")


def _read_ods_formats(archive: zipfile.ZipFile, sheet_name: str) -> Iterator[tuple[int, int, str]]:
    """Yield the row, column and format of each percentage or padded cell of an ODS sheet.

    An ODS cell holds its type and its displayed text, so no style needs to be resolved.
    """
    row = 0
    column = 0
    row_formats: list[tuple[int, str]] = []
    is_in_sheet = False
    with archive.open("content.xml") as stream:
        for event, element in ElementTree.iterparse(stream, ("start", "end")):
            tag = element.tag.rpartition("}")[2]
            if event == "start":
                if tag == "table":
                    is_in_sheet = _get_attribute(element, "name") == sheet_name
            elif tag == "table-row":
                raise_if_cancelled()
                repeat_count = (
                    int(_get_attribute(element, "number-rows-repeated", "1")) if is_in_sheet else 0
                )
                if row_formats:
                    for offset in range(min(repeat_count, _MAX_REPEAT_COUNT)):
                        yield from ((row + offset, *entry) for entry in row_formats)
                row += repeat_count
                column = 0
                row_formats = []
                element.clear()
            elif is_in_sheet and tag in ("table-cell", "covered-table-cell"):
                repeat_count = int(_get_attribute(element, "number-columns-repeated", "1"))
                text = "".join(element.itertext()).strip()
                if _get_attribute(element, "value-type") == "percentage":
                    cell_format = PERCENT
                elif re.fullmatch(r"0[\d -]*\d", text):
                    cell_format = re.sub(r"\d", "0", text)
                else:
                    cell_format = ""
                if cell_format:
                    row_formats += [
                        (column + i, cell_format)
                        for i in range(min(repeat_count, _MAX_REPEAT_COUNT))
                    ]
                column += repeat_count
