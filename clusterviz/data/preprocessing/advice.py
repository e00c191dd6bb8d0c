"""Suggestions for the preprocessing of a table, each with the options that apply it."""

import re
from dataclasses import dataclass

import numpy as np

from clusterviz.core.array_types import Floats, Indices, Mask
from clusterviz.core.decisions import RecoveryAction
from clusterviz.core.formatting import elide_text, format_count, format_list, format_number
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.data.preprocessing.column_transforms import NumericTransform
from clusterviz.data.preprocessing.preprocessor import Preprocessor
from clusterviz.data.preprocessing.statistics import compute_outlier_fences
from clusterviz.data.table import Table
from clusterviz.numerics.features import Features

_MIN_ROW_COUNT = 20  # with fewer rows, the shape of a distribution cannot be judged
_MAX_SAMPLE_ROWS = 20_000
_MAX_SAMPLE_CELLS = 2_000_000
_MIN_SKEWNESS = 1.0  # the usual threshold for "highly skewed"
_MIN_SKEWED_DISTINCT_COUNT = 10  # fewer values are a rating or a small count
_WINSORIZED_FRACTION = 0.005  # of each tail, so that a few outliers do not pass for skew
_MAX_OUTLIER_FRACTION = 0.01  # of a column's rows; more are a tail or a cluster
_OUTLIER_FALSE_ALARM_RATE = 0.01  # for a whole table of normal columns
_NORMAL_IQR = 1.349  # standard deviations
_MAX_RARE_FRACTION = 0.2  # below this, standardizing puts 0 and 1 over 2.5 units apart
_MAX_LOST_FRACTION = 0.05
_MIN_COMMON_RANGE_COUNT = 5  # of columns; fewer can have similar ranges by chance
_UNIT_PATTERN = re.compile(
    r"[(\[]([^()\[\]]+)[)\]]$|[ _.](mm|cm|m|km|mg|g|kg|ms|s|min|ml|ppm|pct|usd|eur|gbp)$", re.I
)


@dataclass(frozen=True)
class Advice:
    """A finding about the data. The `changes` of its `action` are keywords of `prepare`."""

    text: str
    action: RecoveryAction


def find_advice(table: Table, features: Features) -> list[Advice]:
    """Return the advice on `features`, which were prepared from `table`, in the order to apply it.

    Advice that has been applied is not given again.
    """
    preprocessor = features.preprocessor
    if not isinstance(preprocessor, Preprocessor):
        return []
    advice = [_advise_on_missing_rows(preprocessor)]
    transforms = [t for t in preprocessor.column_transforms if isinstance(t, NumericTransform)]
    if transforms and preprocessor.globe is None and len(features) >= _MIN_ROW_COUNT:
        sample = _ColumnSample(table, features, transforms)
        skewed_mask = _find_skewed_columns(sample)
        # Logarithms of a minority of the columns would end the unit that they share.
        keeps_shared_unit = skewed_mask.mean() < 0.5 and _have_common_range(sample)
        advice += [
            None if keeps_shared_unit else _advise_on_skew(sample, skewed_mask),
            _advise_on_rare_flags(sample, features),
            _advise_on_outliers(sample, features, preprocessor, skewed_mask),
            _advise_on_shared_unit(sample, features),
        ]
    return [item for item in advice if item is not None]


class _ColumnSample:
    """The numeric columns before scaling, each sorted, on a sample of the clustered rows."""

    def __init__(
        self, table: Table, features: Features, transforms: list[NumericTransform]
    ) -> None:
        self.table = table
        self.transforms = transforms
        size = min(_MAX_SAMPLE_ROWS, max(_MAX_SAMPLE_CELLS // len(transforms), 100))
        all_rows = features.gather_from_table_rows(np.arange(len(table)))
        row_indices = all_rows[features.sample_row_indices(size)]
        columns = [
            t.encode_numbers(table.get_column(t.name).floats[row_indices]) for t in transforms
        ]
        raise_if_cancelled()
        self.sorted_values: Floats = np.sort(columns, axis=1)  # d x m, with NaN last
        self.present_counts: Indices = np.count_nonzero(~np.isnan(self.sorted_values), axis=1)
        self.distinct_counts: Indices = 1 + (np.diff(self.sorted_values, axis=1) > 0).sum(axis=1)

    def get_quantiles(self, fraction: float) -> Floats:
        positions = np.round(fraction * (self.present_counts - 1)).astype(np.int64)
        return np.take_along_axis(self.sorted_values, positions[:, None], axis=1)[:, 0]

    def get_names(self, column_mask: Mask) -> list[str]:
        return [self.transforms[index].name for index in np.flatnonzero(column_mask)]


def _format_names(names: list[str]) -> str:
    return format_list([elide_text(name, 30) for name in names[:3]] + names[3:], max_count=3)


def _compute_skewness(values: Floats) -> Floats:
    """Return the moment skewness of each row of `values`, or NaN if it is undefined."""
    is_present = ~np.isnan(values)
    counts = is_present.sum(axis=1, keepdims=True)
    with np.errstate(all="ignore"):
        deviations = np.nan_to_num(values - np.nansum(values, axis=1, keepdims=True) / counts)
        deviations /= np.abs(deviations).max(axis=1, keepdims=True)  # so that no power overflows
        squares = deviations * deviations
        variances = squares.sum(axis=1) / counts[:, 0]
        return np.asarray((squares * deviations).sum(axis=1) / counts[:, 0] / variances**1.5)


def _find_skewed_columns(sample: _ColumnSample) -> Mask:
    """Return a mask of the right-skewed columns that a logarithm makes more symmetric."""
    low = sample.get_quantiles(_WINSORIZED_FRACTION)[:, None]
    high = sample.get_quantiles(1 - _WINSORIZED_FRACTION)[:, None]
    winsorized = sample.sorted_values.clip(low, high)
    skewness = _compute_skewness(winsorized)
    skewed_mask = (skewness > _MIN_SKEWNESS) & (
        sample.distinct_counts >= _MIN_SKEWED_DISTINCT_COUNT
    )
    for index in np.flatnonzero(skewed_mask):
        transform = sample.transforms[index]
        minimum = np.nanmin(sample.table.get_column(transform.name).floats)
        if transform.log_shift is not None or minimum < 0:
            skewed_mask[index] = False
        else:
            logarithms = np.log10(winsorized[[index]] + float(minimum == 0))
            skewed_mask[index] = abs(_compute_skewness(logarithms)[0]) < 0.75 * skewness[index]
    return np.asarray(skewed_mask)


def _advise_on_skew(sample: _ColumnSample, skewed_mask: Mask) -> Advice | None:
    names = sample.get_names(skewed_mask)
    if not names:
        return None
    return Advice(
        f"Skewed, so a few large values decide the distances: {_format_names(names)}.",
        RecoveryAction("Take logarithms", {"log": names}),
    )


def _advise_on_rare_flags(sample: _ColumnSample, features: Features) -> Advice | None:
    if features.scale != "standardise":
        return None
    is_binary = sample.distinct_counts == 2
    maxima = sample.get_quantiles(1)[:, None]
    high_fractions = (sample.sorted_values == maxima).sum(axis=1) / sample.present_counts.clip(1)
    is_rare = np.minimum(high_fractions, 1 - high_fractions) < _MAX_RARE_FRACTION
    names = sample.get_names(is_binary & is_rare)
    if not names or not np.any(sample.distinct_counts > 2):
        return None
    return Advice(
        f"Rare 0/1 columns, which standardising inflates: {_format_names(names)}.",
        RecoveryAction("Leave them out", {"exclude": names}),
    )


def _advise_on_outliers(
    sample: _ColumnSample, features: Features, preprocessor: Preprocessor, skewed_mask: Mask
) -> Advice | None:
    """Name the columns with a few values beyond their fences that normal data would not have."""
    from statistics import NormalDist

    cell_count = len(features) * len(sample.transforms)
    min_z_score = -NormalDist().inv_cdf(_OUTLIER_FALSE_ALARM_RATE / 2 / cell_count)
    max_row_count = max(1.0, _MAX_OUTLIER_FRACTION * len(features))
    medians = sample.get_quantiles(0.5)
    deviations = (sample.get_quantiles(0.75) - sample.get_quantiles(0.25)) / _NORMAL_IQR
    outlier_mask = np.zeros(len(features), bool)
    examples_by_name = {}
    for index in np.flatnonzero(~skewed_mask & (deviations > 0)):
        raise_if_cancelled()
        transform = sample.transforms[index]
        if transform.name in preprocessor.outlier_limits:
            continue
        numbers = features.gather_from_table_rows(sample.table.get_column(transform.name).floats)
        values = transform.encode_numbers(numbers)
        distances = np.nan_to_num(np.abs(values - medians[index]))
        if distances.max() <= min_z_score * deviations[index]:
            continue
        low, high = compute_outlier_fences(values)
        is_outlier = (values < low) | (values > high)
        if 0 < np.count_nonzero(is_outlier) <= max_row_count:
            outlier_mask |= is_outlier
            examples_by_name[transform.name] = numbers[distances.argmax()]
            if np.count_nonzero(outlier_mask) > 2 * max_row_count + 1:
                return None  # the table has heavy tails throughout
    if not examples_by_name:
        return None
    examples = [
        f"{elide_text(name, 30)} {format_number(value, is_data=True)}"
        for name, value in examples_by_name.items()
    ]
    row_count_text = format_count(int(np.count_nonzero(outlier_mask)), "row")
    return Advice(
        f"Extreme outliers in {row_count_text}, such as {format_list(examples, max_count=3)}.",
        RecoveryAction("Leave those rows out", {"drop_outliers": list(examples_by_name)}),
    )


def _advise_on_shared_unit(sample: _ColumnSample, features: Features) -> Advice | None:
    """Recognize one unit from the ends of the names, or from ranges that mostly coincide."""
    column_count = len(sample.transforms)
    if features.kind != "points" or features.scale == "none" or column_count < 2:
        return None
    if column_count < len(features.column_names):
        return None
    matches = [_UNIT_PATTERN.search(transform.name) for transform in sample.transforms]
    units = {match and (match[1] or match[2]).lower() for match in matches}
    if len(units) == 1 and None not in units:
        reason = f"All columns are in {elide_text(str(units.pop()), 20)}"
    elif _have_common_range(sample):
        reason = "All columns appear to share one unit"
    else:
        return None
    return Advice(
        f"{reason}, so scaling would give the flattest as much weight as the most variable.",
        RecoveryAction("Do not scale", {"scale": "none"}),
    )


def _have_common_range(sample: _ColumnSample) -> bool:
    """Test whether the columns' ranges are of one order of magnitude, and overlap."""
    low, high = sample.get_quantiles(0), sample.get_quantiles(1)
    is_varying = high > low
    if np.count_nonzero(is_varying) < _MIN_COMMON_RANGE_COUNT:
        return False
    low, high = low[is_varying], high[is_varying]
    extents = high - low
    overlaps = (low < np.median(high)) & (high > np.median(low))
    # A wide table has a few extreme columns by chance.
    return bool(
        overlaps.all()
        and np.quantile(extents, 0.99, method="higher") <= 5 * np.median(extents)
        and np.quantile(extents, 0.2) >= np.median(extents) / 2
    )


def _advise_on_missing_rows(preprocessor: Preprocessor) -> Advice | None:
    fraction = preprocessor.incomplete_row_fraction
    if fraction <= _MAX_LOST_FRACTION:
        return None
    return Advice(
        f"{fraction:.0%} of the rows are left out because they have a missing cell.",
        RecoveryAction("Impute the medians", {"missing": "median"}),
    )
