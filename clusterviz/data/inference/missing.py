"""Missing values that depend on the rest of their column: numeric codes, and markers in text."""

import re
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterviz.core.array_types import Floats
from clusterviz.data.inference import patterns
from clusterviz.data.table import Cells

_NINES = [10.0**digit_count - 1 for digit_count in range(2, 10)]
_FRACTIONAL_NINES = [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, 99999.9]
_PRIMARY_CODES = frozenset(
    [-9.0, -9.99, -999.25]
    + [sign * code for sign in (1, -1) for code in _NINES + _FRACTIONAL_NINES]
)
# Surveys distinguish "refused" from "not asked" by codes next to a primary code, such as 97 and 98.
_SECONDARY_CODES = frozenset(
    [-8.0, -7.0]
    + [sign * (code - step) for sign in (1, -1) for code in _NINES for step in (1, 2)]
    + [sign * code / 9 * digit for sign in (1, -1) for code in _NINES for digit in (7, 8)]
)
_CODES = np.array(sorted(_PRIMARY_CODES | _SECONDARY_CODES))
_MIN_RELATIVE_DISTANCE = 2.5  # from a code to the other values, in multiples of their range
_MIN_OTHER_COUNT = 5  # with fewer other values, a code above -97 is treated as data
_MAX_SHORT_CODE_FRACTION = 1 / 3  # of the cells; more values near 99 are a cluster
_REGION_CODES = frozenset({"EU", "EMEA", "APAC", "LATAM", "ROW", "MEA", "ANZ"})


def find_missing_codes(numbers: Floats) -> list[float]:
    """Return the conventional codes, such as -999, that lie far outside the other `numbers`.

    A code of -99 or less also counts if it is the only negative value.
    """
    extremes = {float(np.fmin.reduce(numbers)), float(np.fmax.reduce(numbers))}
    if not extremes & _PRIMARY_CODES:
        return []
    present_values = numbers[~np.isnan(numbers)]
    is_candidate = np.isin(present_values, _CODES)
    other_values = present_values[~is_candidate]
    if len(other_values) < 2:
        return []
    low, high = other_values.min(), other_values.max()
    margin = _MIN_RELATIVE_DISTANCE * (high - low) if high > low else np.inf
    codes = []
    for code, count in zip(
        *np.unique(present_values[is_candidate], return_counts=True), strict=True
    ):
        # A single -99 can be a real value, unless it is far from the others relative to
        # their range.
        is_unlikely_value = code <= -997 or count > 1 or low - code > (high - low) / 4
        is_only_negative = code <= -97 and low >= 0 and is_unlikely_value
        is_price = code > 0 and code % 1 > 0 and np.isclose(other_values % 1, code % 1).mean() > 0.5
        if (code > high + margin or code < low - margin or is_only_negative) and not is_price:
            codes.append(float(code))
    if len(other_values) < _MIN_OTHER_COUNT:
        codes = [code for code in codes if code <= -97]
    short_codes = [code for code in codes if -10 < code < 100]
    if np.isin(present_values, short_codes).mean() > _MAX_SHORT_CODE_FRACTION:
        codes = [code for code in codes if code not in short_codes]
    return codes if extremes & _PRIMARY_CODES & set(codes) else []


def find_marker_categories(text: Cells, markers: Collection[str]) -> set[str]:
    """Return the `markers` that are categories: "NA" among similar codes, "-" beside "+"."""
    categories = set()
    if "-" in markers and pc.any(pc.equal(text, "+")).as_py():
        categories.add("-")
    for marker, code_pattern in (("NA", "[A-Z]{2}"), ("na", "[a-z]{2}")):
        if marker not in markers:
            continue
        other_values = pc.unique(text).drop_null()
        other_values = other_values.filter(
            pc.invert(pc.is_in(other_values, pa.array(list(patterns.MISSING_IN_TEXT))))
        )
        words = other_values[:1000].to_pylist()
        are_codes = len(words) > 1 and all(re.fullmatch(code_pattern, word) for word in words)
        if are_codes or _REGION_CODES & set(words):
            categories.add(marker)
    return categories
