"""Reading the binary formats that declare their column types: Parquet and NumPy's NPY."""

import io
import math
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from clusterviz.core.errors import CORRUPT_FILE_MESSAGE, InputError, wrap_parser_errors
from clusterviz.core.memory import require_memory
from clusterviz.core.progress import report_progress
from clusterviz.data.from_dataframe import convert_frame
from clusterviz.data.source_table import SourceTable
from clusterviz.data.table import check_byte_count, check_table_size


def read_arrow_table(raw: bytes, fields_per_column: int = 1) -> pa.Table:
    """Read the Parquet file `raw`, after checking its metadata against the size limits.

    `fields_per_column` is the number of Parquet fields that count as one table column.
    """
    import pyarrow.parquet as pq

    with wrap_parser_errors():
        file = pq.ParquetFile(pa.BufferReader(raw))
        metadata = file.metadata
        check_table_size(metadata.num_rows, metadata.num_columns // fields_per_column)
        encoded_size = sum(
            metadata.row_group(index).total_byte_size for index in range(metadata.num_row_groups)
        )
        decoded_size = max(
            encoded_size, 8 * metadata.num_rows * metadata.num_columns // fields_per_column
        )
        check_byte_count(decoded_size)
        require_memory(3.0 * decoded_size, "It")
        batch_size = max(1000, 2_000_000 // max(metadata.num_columns, 1))
        batches = []
        read_row_count = 0
        for batch in file.iter_batches(batch_size):
            batch.validate(full=True)
            batches.append(batch)
            read_row_count += len(batch)
            report_progress("Reading", read_row_count / metadata.num_rows)
        return pa.Table.from_batches(batches, file.schema_arrow)


def read_parquet(raw: bytes) -> SourceTable:
    with wrap_parser_errors():
        return convert_frame(read_arrow_table(raw))


def read_npy_array(raw: bytes) -> NDArray[Any]:
    """Load the NPY file `raw`, after checking its header against the limits and `len(raw)`."""
    stream = io.BytesIO(raw)
    if np.lib.format.read_magic(stream) == (1, 0):
        shape, _, dtype = np.lib.format.read_array_header_1_0(stream)
    else:
        shape, _, dtype = np.lib.format.read_array_header_2_0(stream)
    if dtype.hasobject:
        raise InputError("It holds Python objects, which are not safe to load.")
    if len(shape) not in ((1,) if dtype.names else (1, 2)):
        raise InputError(
            f"The array has the shape {shape}, but it must have 1 or 2 dimensions "
            "(1 if it is a structured array)."
        )
    check_table_size(shape[0], shape[1] if len(shape) == 2 else len(dtype.names or [0]))
    byte_count = math.prod(shape) * dtype.itemsize
    check_byte_count(byte_count)
    if byte_count > len(raw):
        raise InputError(f"{CORRUPT_FILE_MESSAGE}.")
    return np.asarray(np.load(io.BytesIO(raw), allow_pickle=False))


def read_npy(raw: bytes) -> SourceTable:
    """Read the NPY file `raw`. Columns are named by the dtype's fields, or else x1, x2, ..."""
    with wrap_parser_errors():
        array = read_npy_array(raw)
    if array.dtype.names:
        columns = {field: array[field] for field in array.dtype.names}
    else:
        columns = {f"x{index}": values for index, values in enumerate(np.atleast_2d(array.T), 1)}
    with wrap_parser_errors(f"Its values, of type {array.dtype}, are neither numbers nor text"):
        # Arrow supports only the native byte order.
        native_columns = {
            name: values.astype(values.dtype.newbyteorder("=")) for name, values in columns.items()
        }
        return convert_frame(pa.table(native_columns))
