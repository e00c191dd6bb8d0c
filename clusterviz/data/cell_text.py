"""Formatting of Arrow values as the text that a CSV file would contain."""

from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

_MAX_EXACT_INTEGER = 2.0**53
_FRACTION_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def format_values(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Convert `values`, of any Arrow type, to strings without losing a digit. Nulls stay null."""
    value_type = values.type
    if pa.types.is_string(value_type):
        return values
    if pa.types.is_boolean(value_type):
        return pc.if_else(values, "TRUE", "FALSE")
    if pa.types.is_floating(value_type):
        return _format_floats(values)
    if pa.types.is_duration(value_type):
        digit_count = _FRACTION_DIGITS[value_type.unit]
        ticks = values.cast(pa.int64()).to_pylist()
        texts = [None if tick is None else format_duration(tick, digit_count) for tick in ticks]
        return pa.chunked_array([texts], pa.string())
    if pa.types.is_timestamp(value_type):
        values = _drop_unused_precision(values)
    try:
        return pc.cast(values, pa.string())
    except pa.ArrowException:  # lists, structs and bytes that are not UTF-8
        texts = [None if value is None else str(value) for value in values.to_pylist()]
        return pa.chunked_array([texts], pa.string())


def format_duration(tick_count: int, digit_count: int) -> str:
    """Format `tick_count` units of 10 ** -`digit_count` seconds as h:mm:ss, with any fraction."""
    seconds, fraction = divmod(abs(tick_count), 10**digit_count)
    text = f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    if fraction:
        text += f".{fraction:0{digit_count}}".rstrip("0")
    return f"-{text}" if tick_count < 0 else text


def _format_floats(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Format `values`, with integers in full: Arrow uses exponent notation from ten digits on."""
    text = pc.cast(values, pa.string())
    if not pc.any(pc.match_substring(text, "e+")).as_py():
        return text
    floats = pc.cast(text, pa.float64())
    is_integer = pc.and_(
        pc.equal(floats, pc.floor(floats)), pc.less_equal(pc.abs(floats), _MAX_EXACT_INTEGER)
    )
    integers = pc.cast(pc.if_else(is_integer, floats, None), pa.int64())
    return pc.coalesce(pc.cast(integers, pa.string()), text)


def _drop_unused_precision(timestamps: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cast `timestamps` to seconds, or to dates, if no value changes."""
    with suppress(pa.ArrowInvalid):
        timestamps = timestamps.cast(pa.timestamp("s", timestamps.type.tz))
        dates = timestamps.cast(pa.date32(), safe=False)
        if timestamps.type.tz is None and dates.cast(timestamps.type).equals(timestamps):
            return dates
    return timestamps
