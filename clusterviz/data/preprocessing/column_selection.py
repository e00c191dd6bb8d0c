"""Selection of the columns that become features, and notes on those that are left out."""

from collections.abc import Iterator, Sequence

import numpy as np

from clusterviz.core.decisions import Decision, RecoveryAction
from clusterviz.core.errors import InputError, create_column_error
from clusterviz.core.formatting import elide_text, format_list
from clusterviz.data.inference.roles import is_class_name
from clusterviz.data.table import Column, Table
from clusterviz.numerics.column_names import find_coordinate_pair
from clusterviz.numerics.features import FeatureKind, Features, InputKind

_DURATION_SAMPLE_SIZE = 100  # cells that are parsed to tell durations from dates


def is_feature(column: Column, kind: FeatureKind) -> bool:
    """Test whether features of `kind` include `column`.

    Mixed features include text by default, unless it identifies the row or a known class.
    """
    if kind != "mixed":
        return column.kind != "date" and column.role == "feature"
    is_default = column.kind == "text" and column.role == "label" and not is_class_name(column.name)
    return is_default or column.role == "feature"


def has_numeric_feature(table: Table) -> bool:
    """Test whether `table` has one. If not, its text columns are features by default."""
    return any(column.kind == "number" and column.role == "feature" for column in table.columns)


def select_columns(
    table: Table, names: Sequence[str] | None, kind: InputKind | None
) -> list[Column]:
    """Return the columns called `names` or, without `names`, those whose role is feature."""
    if names is None:
        columns = _select_by_role(table, kind)
    else:
        columns = [table.get_column(name) for name in names]
    if not columns:
        raise InputError("Choose at least one column to cluster.")
    if len(set(columns)) < len(columns):
        raise InputError("A column is chosen twice.")
    for column in columns:
        if column.kind != "number" and kind == "geographic":
            raise create_column_error(f"Column {column.name!r} does not hold numbers.", column.name)
    check_columns(columns)
    return columns


def check_columns(columns: Sequence[Column]) -> None:
    for column in columns:
        if column.missing_count == len(column):
            raise create_column_error(f"Column {column.name!r} is empty.", column.name)


def _select_by_role(table: Table, kind: InputKind | None) -> list[Column]:
    uses_text = kind == "mixed" or not has_numeric_feature(table)
    columns = [c for c in table.columns if is_feature(c, "mixed" if uses_text else "points")]
    if not columns:
        names = [c.name for c in table.columns if c.role_decision and c.missing_count < len(c)]
        actions = [RecoveryAction("Use its numeric columns", {"include": names})] if names else []
        raise InputError(
            f"{table.name} has no column of measurements to cluster by. "
            f"Its columns are {format_list(table.column_names)}.",
            *actions,
        )
    if kind == "geographic" and (pair := find_coordinate_pair([c.name for c in columns])):
        return [columns[index] for index in sorted(pair)]
    return columns


def describe_unused_columns(
    table: Table, features: Features, kind: InputKind | None
) -> Iterator[Decision]:
    """Describe the columns of `table` that are not in `features`, but could be used."""
    used_names = set(features.column_names)
    unused = [column for column in table.columns if column.name not in used_names]
    if features.kind == "mixed":
        names = [c.name for c in unused if c.role == "label" and c.kind == "text"]
        prefix = "Class labels"
        action = RecoveryAction("Use", {"include": names})
    else:
        is_geographic = kind == "geographic"
        names = [
            c.name
            for c in unused
            if is_feature(c, "mixed") and (is_geographic or c.numbers is None)
        ]
        prefix = "Not coordinates" if is_geographic else "Text"
        action = RecoveryAction("Use Gower's distance", {"metric": "gower"})
    if names:
        listing = format_list([elide_text(name, 40) for name in names])
        yield Decision(f"{prefix}, and so not used: {listing}.", action)
    yield from _describe_unused_dates(table)


def _describe_unused_dates(table: Table) -> Iterator[Decision]:
    columns = [c for c in table.columns if c.kind == "date" and c.role in ("label", "feature")]
    duration_names = [column.name for column in columns if _has_durations(column)]
    if duration_names:
        yield Decision(
            f"Times, and so not used: {format_list(duration_names)}.",
            RecoveryAction("Use as seconds", {"as_number": duration_names}),
        )
    if date_names := [column.name for column in columns if column.name not in duration_names]:
        yield Decision(f"Dates, and so not used: {format_list(date_names)}.")


def _has_durations(column: Column) -> bool:
    from clusterviz.data.inference.durations import parse_durations

    sample = column.take(np.arange(min(len(column), _DURATION_SAMPLE_SIZE)))
    return not np.isnan(parse_durations(sample.format_cells())).all()
