"""A rule for each cluster in the columns' own units, from a shallow decision tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from clusterviz.analysis.profiles import Profiles
from clusterviz.core.array_types import Floats, Indices, Labels, Mask
from clusterviz.core.formatting import elide_text, format_number, format_percent
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.data.table import Column, Table
from clusterviz.numerics.features import Features
from clusterviz.numerics.sampling import sample_row_indices

_MAX_DEPTH = 3
_MAX_COLUMN_COUNT = 20
_MAX_ROWS_PER_SIDE = 3000
_CONDITION_COST = 0.015  # the F1 score that one more condition has to gain


@dataclass(frozen=True, eq=False)
class Condition:
    """`column` is at most `value` or, for text, has that code. A missing cell fails either way."""

    column: Column
    value: float
    is_negated: bool = False

    def __str__(self) -> str:
        name = elide_text(self.column.name, 40)
        if self.column.numbers is None:
            level = elide_text(self.column.categories.legend_names[int(self.value)], 40)
            return f"{name} {'is not' if self.is_negated else 'is'} {level}"
        number = format_number(self.value, 15, is_data=True)
        return f"{name} {'>' if self.is_negated else '≤'} {_strip_zeros(number)}"

    def test_rows(self, row_indices: Indices) -> Mask:
        if self.column.numbers is None:
            codes = self.column.categories.codes[row_indices]
            return np.asarray((codes >= 0) & ((codes == self.value) != self.is_negated))
        values = self.column.numbers[row_indices]
        return values > self.value if self.is_negated else values <= self.value


@dataclass(frozen=True, eq=False)
class Rule:
    """The conditions that together select a cluster, and how well they do so on all rows."""

    conditions: tuple[Condition, ...]
    precision: float  # the fraction of the selected rows that are in the cluster
    recall: float  # the fraction of the cluster that is selected

    def __str__(self) -> str:
        return (
            f"{' and '.join(map(str, self.conditions))} (precision "
            f"{format_percent(self.precision)}, recall {format_percent(self.recall)})"
        )


def find_rule(
    table: Table, features: Features, labels: Labels, profiles: Profiles, cluster: int
) -> Rule | None:
    """Return the node with the best F1 score in a tree that tells `cluster` from all other rows.

    The tree splits on the features that are the cluster's strongest markers.
    """
    names = [name for name in profiles.get_markers(cluster, None) if profiles[name].is_feature]
    columns = [table.get_column(name) for name in names[:_MAX_COLUMN_COUNT]]
    all_rows = features.gather_from_table_rows(np.arange(len(table)))
    is_member = labels == cluster
    if is_member.all() or not is_member.any():
        return None
    # Each side is sampled by itself, so that a small cluster keeps its rows.
    sides = all_rows[is_member], all_rows[~is_member]
    samples = [side[sample_row_indices(len(side), _MAX_ROWS_PER_SIDE)] for side in sides]
    weights = np.zeros((len(samples[0]) + len(samples[1]), 2))
    weights[: len(samples[0]), 0] = len(sides[0]) / len(samples[0])
    weights[len(samples[0]) :, 1] = len(sides[1]) / len(samples[1])

    def score_node(node: tuple[tuple[Condition, ...], Floats]) -> float:
        conditions, (member_count, other_count) = node
        f1_score = 2 * member_count / (member_count + other_count + len(sides[0]))
        return float(f1_score - _CONDITION_COST * len(conditions))

    nodes = _iter_nodes(columns, np.concatenate(samples), weights, ())
    if (best_node := max(nodes, key=score_node, default=None)) is None:
        return None
    # A later condition of the same kind on a numeric column implies the earlier one.
    conditions = {
        (c.column, c.is_negated, c.column.numbers is None and c.value): c for c in best_node[0]
    }.values()
    is_selected = np.all([condition.test_rows(all_rows) for condition in conditions], axis=0)
    hit_count = np.count_nonzero(is_selected & is_member)
    return Rule(
        tuple(conditions), float(hit_count / is_selected.sum()), float(hit_count / len(sides[0]))
    )


def _iter_nodes(
    columns: Sequence[Column], rows: Indices, weights: Floats, path: tuple[Condition, ...]
) -> Iterator[tuple[tuple[Condition, ...], Floats]]:
    """Yield the path and the two class weights of each node below the one with `rows`."""
    raise_if_cancelled()
    if len(path) == _MAX_DEPTH or not weights.any(axis=0).all():
        return
    splits = filter(None, (_find_best_split(column, rows, weights) for column in columns))
    if (split := max(splits, key=lambda split: split[0], default=None)) is None:
        return
    for is_negated in (False, True):
        condition = Condition(split[1].column, split[1].value, is_negated)
        mask = condition.test_rows(rows)
        yield (*path, condition), weights[mask].sum(axis=0)
        yield from _iter_nodes(columns, rows[mask], weights[mask], (*path, condition))


def _find_best_split(
    column: Column, rows: Indices, weights: Floats
) -> tuple[float, Condition] | None:
    """Return the largest decrease in Gini impurity that `column` allows, with its condition."""
    if column.numbers is None:
        codes = column.categories.codes[rows]
        values = np.where(codes < 0, np.nan, codes)
    else:
        values = column.numbers[rows]
    is_valid = np.isfinite(values)
    levels, level_indices = np.unique(values[is_valid], return_inverse=True)
    if len(levels) < 2:
        return None
    level_weights = np.column_stack([np.bincount(level_indices, w) for w in weights[is_valid].T])
    total = level_weights.sum(axis=0)
    left = level_weights if column.numbers is None else level_weights.cumsum(axis=0)[:-1]

    def measure_impurity(class_weights: Floats) -> Floats:
        return np.asarray(class_weights.prod(axis=-1) / class_weights.sum(axis=-1).clip(1e-9))

    gains = measure_impurity(total) - measure_impurity(left) - measure_impurity(total - left)
    index = int(gains.argmax())
    value = levels[index] if column.numbers is None else _round_between(*levels[index : index + 2])
    return float(gains[index]), Condition(column, float(value))


def _round_between(low: float, high: float) -> float:
    """Return the number with the fewest digits that is at least `low` and below `high`."""
    rounded_values = (
        float(f"{value:.{digit_count}g}")
        for digit_count in range(1, 16)
        for value in (low, low / 2 + high / 2)
    )
    return next((value for value in rounded_values if low <= value < high), low)


def _strip_zeros(number: str) -> str:
    return number.rstrip("0").rstrip(".") if "." in number and "e" not in number else number
