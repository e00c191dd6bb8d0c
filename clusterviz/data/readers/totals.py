"""Finding the rows whose values are the totals or means of other rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import takewhile

import numpy as np
import pyarrow.compute as pc

from clusterviz.core.array_types import Floats, Mask
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.data.inference.numbers import parse_with_best_mark
from clusterviz.data.inference.patterns import is_missing, is_number
from clusterviz.data.source_table import SourceTable, to_mask
from clusterviz.data.table import Cells

type Statistic = Callable[[Floats], float]

_SUM_WORDS = (
    "all|overall|world|(?:sub-?)?totals?|sum|summe|gesamt|insgesamt|totale|totaal|somme|suma|razem"
    "|合计|合計|总计|итого|всего"
)
_MEAN_WORDS = "mean|average|avg|mittelwert|durchschnitt|moyenne|media|promedio|平均|среднее"
# These words are also names, and these statistics often equal a data row by chance. So they apply
# only in a block of summary rows that has a sum or a mean.
_OTHER_STATISTICS: dict[str, Sequence[Statistic]] = {
    "median": (np.median,),
    "min|minimum": (np.min,),
    "max|maximum": (np.max,),
    "sd|std|stdev|deviation": (np.std, lambda values: float(np.std(values, ddof=1))),
    "count": (len,),
}
_MIN_UNLABELED_DIGITS = 5  # in the sums of a row without a statistic's name, to rule out chance
_MIN_UNNAMED_DIGITS = 3  # the same limit for a row whose first cell is empty
_MAX_CANDIDATES = 200
_MAX_COLUMNS = 30
_MAX_LABEL_COLUMNS = 3
_SAMPLE_SIZE = 50


def find_total_rows(table: SourceTable) -> dict[int, str]:
    """Return the label of each total, subtotal or mean row by its index.

    A row is tested if its label has a word such as "Total", or if it is the last one.
    """
    if len(table) < 3:
        return {}
    labels = _find_labeled_rows(table)
    last_row = len(table) - 1
    is_last_tested = last_row not in labels and _is_sum_candidate(table)
    if not labels and not is_last_tested:
        return {}
    columns = []
    for column in table.columns[:_MAX_COLUMNS]:
        raise_if_cancelled()
        if any(is_number(column.values[row].as_py()) for row in [*labels, last_row]):
            numbers = parse_with_best_mark(column.values)
            columns.append((column.values, np.where(np.abs(numbers) < 1e150, numbers, np.nan)))
    is_data = np.ones(len(table), bool)
    is_data[list(labels)] = False
    totals = {}
    if is_last_tested and _is_unlabeled_sum(table, columns, is_data):
        totals[last_row] = _get_label(table, last_row)
        is_data[last_row] = False
    is_summary = _find_summary_blocks(labels, len(table))
    label_counts = Counter(labels.values())
    previous_row = -1
    for row, label in labels.items():
        # Rows such as "All Saints" can be data. A subtotal covers the rows since the previous one.
        scopes = [is_data, ~np.isin(np.arange(len(table)), [row, *totals])]
        statistics: list[Statistic] = []
        if re.search(_build_pattern(_SUM_WORDS), label):
            scopes.append(np.isin(np.arange(len(table)), np.arange(previous_row + 1, row)))
            statistics.append(np.sum)
        # Outside a summary block, or if it occurs more than once, "Average" is a category.
        is_mean_label = re.search(_build_pattern(f"{_SUM_WORDS}|{_MEAN_WORDS}"), label)
        if is_mean_label and is_summary[row] and label_counts[label] == 1:
            statistics.append(np.mean)
        if any(_has_statistics(columns, row, scope, statistics) for scope in scopes):
            totals[row] = label
            previous_row = row
    if any(is_summary[row] for row in totals):
        for row, label in labels.items():
            for words, other_statistics in _OTHER_STATISTICS.items():
                is_candidate = is_summary[row] and re.search(_build_pattern(words), label)
                if is_candidate and _has_statistics(columns, row, is_data, other_statistics):
                    totals[row] = label
    return dict(sorted(totals.items()))


def _find_summary_blocks(labels: dict[int, str], row_count: int) -> Mask:
    """Return a mask of the runs of labeled rows at the top and at the bottom of the table."""
    is_summary = np.zeros(row_count, bool)
    for row_indices in (range(row_count), reversed(range(row_count))):
        is_summary[list(takewhile(labels.__contains__, row_indices))] = True
    return is_summary


def _build_pattern(words: str) -> str:
    return rf"(?i)(?:^|[ (_-])(?:{words})(?:$|[ :.()_-])"


def _find_labeled_rows(table: SourceTable) -> dict[int, str]:
    """Return, by row index, the cells in the first columns that contain a statistic's name."""
    pattern = _build_pattern("|".join([_SUM_WORDS, _MEAN_WORDS, *_OTHER_STATISTICS]))
    labels: dict[int, str] = {}
    for column in table.columns[:_MAX_LABEL_COLUMNS]:
        cells = column.values
        # In a long column of numbers, only the last rows are searched for a label.
        is_numeric = all(map(is_number, filter(None, cells[:10].to_pylist())))
        offset = max(len(cells) - _MAX_CANDIDATES, 0) if is_numeric else 0
        is_match = to_mask(pc.match_substring_regex(cells[offset:], pattern))
        row_indices = (offset + np.flatnonzero(is_match))[-_MAX_CANDIDATES:]
        labels |= {row: cells[row].as_py().strip() for row in row_indices.tolist()}
    return dict(sorted(labels.items()))


def _get_label(table: SourceTable, row_index: int) -> str:
    return next((cell for cell in table.get_row(row_index) if cell and not is_number(cell)), "")


def _is_sum_candidate(table: SourceTable) -> bool:
    """Test cheaply whether the last row is unnamed, or larger than the first rows."""
    if _is_last_row_unnamed(table):
        return True
    larger_count = 0
    for column in table.columns[:_MAX_COLUMNS]:
        raise_if_cancelled()
        if is_number(column.values[-1].as_py()):
            sample = column.values.take([*range(min(len(table) - 1, _SAMPLE_SIZE)), len(table) - 1])
            *first_values, last_value = np.abs(parse_with_best_mark(sample))
            if last_value < np.fmax.reduce(first_values):
                return False
            larger_count += 1
    return larger_count > 1


def _is_last_row_unnamed(table: SourceTable) -> bool:
    *names, last_name = table.columns[0].values[-_SAMPLE_SIZE:].to_pylist()
    return not last_name.strip() and not any(is_missing(name) for name in names)


def _is_unlabeled_sum(
    table: SourceTable, columns: Sequence[tuple[Cells, Floats]], data_mask: Mask
) -> bool:
    """Test whether every number in the last row is the sum of its column over `data_mask`.

    No label supports the result, so the sums need enough significant digits to rule out chance.
    """
    row = len(table) - 1
    scope = data_mask & (np.arange(len(table)) != row)
    totals_and_summands = [
        (numbers[row], numbers[scope]) for _, numbers in columns if not np.isnan(numbers[row])
    ]
    are_sums = all(
        np.isclose(np.nansum(summands), total, rtol=1e-6) for total, summands in totals_and_summands
    )
    digit_count = sum(
        len(f"{abs(total):.15g}".replace(".", "").lstrip("0"))
        for total, summands in totals_and_summands
        if np.count_nonzero(np.nan_to_num(summands)) > 1
    )
    if _is_last_row_unnamed(table):
        return are_sums and digit_count >= _MIN_UNNAMED_DIGITS
    return are_sums and len(totals_and_summands) > 1 and digit_count >= _MIN_UNLABELED_DIGITS


def _has_statistics(
    columns: Sequence[tuple[Cells, Floats]],
    row_index: int,
    scope_mask: Mask,
    statistics: Sequence[Statistic],
) -> bool:
    """Test whether row `row_index` holds the rounded `statistics` of the rows in `scope_mask`.

    In a row with sums, up to half of the numbers may be rates or weighted means, which lie within
    the range of their column.
    """
    raise_if_cancelled()
    match_count = 0
    sum_count = 0
    rate_count = 0
    evidence_count = 0
    for cells, numbers in columns:
        values = numbers[scope_mask]
        values = values[~np.isnan(values)]
        if np.isnan(numbers[row_index]) or len(values) < 2:
            continue
        rounding_error = _get_rounding_error(cells[row_index].as_py(), numbers[row_index])
        # Each summand of a printed total can be rounded too, unless it is a count.
        has_fractions = np.any(values != np.floor(values))
        sum_tolerance = rounding_error * np.sqrt(len(values)) if has_fractions else rounding_error
        matches = [
            statistic
            for statistic in statistics
            if np.isclose(
                statistic(values),
                numbers[row_index],
                rtol=1e-9,
                atol=sum_tolerance if statistic is np.sum else rounding_error,
            )
        ]
        if matches:
            match_count += 1
            if np.sum in matches and np.count_nonzero(values) > 1:
                sum_count += 1
            is_small_integer = rounding_error == 0.5 and abs(numbers[row_index]) < 10
            # A small integer is often within rounding error of the mean by chance.
            is_chance_match = (
                matches == [np.mean] and is_small_integer and numbers[row_index] != values.mean()
            )
            if not is_chance_match and matches != [np.sum]:
                evidence_count += 1
        elif values.min() <= numbers[row_index] <= values.max():
            rate_count += 1
        else:
            return False
    if sum_count:
        return rate_count <= match_count
    return not rate_count and (evidence_count > 0 or match_count > 2)


def _get_rounding_error(cell: str, value: float) -> float:
    """Return half a unit of the last digit of `cell`, whose number is `value`."""
    fraction = re.search(r"[.,](\d+)\D*$", cell)
    is_digit_group = fraction is not None and len(fraction[1]) == 3 and value == int(value)
    return 0.5 if fraction is None or is_digit_group else 0.5 * 10.0 ** -len(fraction[1][:300])
