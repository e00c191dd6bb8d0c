"""A subprocess that runs pyreadstat, since a damaged file can crash its C library.

The arguments are the name of a reader, a path and an optional encoding. The script writes pickles
to standard output: the size of the table, its metadata, and then each column. It imports nothing
from clusterviz, which would double its startup time.
"""

import pickle
import sys
from pathlib import Path
from typing import Any

import pyreadstat


def send_value(value: object) -> None:
    pickle.dump(value, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def read_sas_labels(path: Path, formats_by_name: dict[str, str]) -> dict[str, dict[Any, str]]:
    """Return the value labels of each variable, from a catalog beside `path` if there is one."""
    candidates = path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")
    catalog_path = next(filter(Path.is_file, candidates), None)
    if catalog_path is None:
        return {}
    labels = pyreadstat.read_sas7bcat(catalog_path, output_format="dict")[1].value_labels
    return {name: labels[key] for name, key in formats_by_name.items() if key in labels}


def send_table(reader_name: str, path: Path, encoding: str = "") -> None:
    """Read `path` with the pyreadstat function `reader_name`, and send the result."""
    read_file = getattr(pyreadstat, reader_name)
    keywords: dict[str, Any] = {"output_format": "dict"}
    if encoding:
        keywords["encoding"] = encoding
    _, metadata = read_file(path, metadataonly=True, **keywords)
    send_value((metadata.number_rows or 0, metadata.number_columns))
    if reader_name == "read_sav":
        keywords["user_missing"] = True
    values_by_name, metadata = read_file(path, **keywords)
    if reader_name == "read_sas7bdat":
        metadata.variable_value_labels = read_sas_labels(path, metadata.variable_to_label)
    attributes = (
        "variable_value_labels",
        "missing_ranges",
        "readstat_variable_types",
        "variable_measure",
    )
    send_value((list(values_by_name), {name: getattr(metadata, name) for name in attributes}))
    for values in values_by_name.values():
        send_value(values)


if __name__ == "__main__":
    try:
        send_table(sys.argv[1], Path(sys.argv[2]), *sys.argv[3:])
    except Exception as error:
        send_value(ValueError(str(error)))
