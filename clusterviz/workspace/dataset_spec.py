"""The user's choices about the data, from which a `Dataset` is prepared."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from clusterviz.core.array_types import Indices, Mask
from clusterviz.data.preprocessing.options import PreprocessingOptions
from clusterviz.data.preprocessing.preprocessor import ColumnScaling
from clusterviz.data.readers.format_detection import FileSignature, TableSource
from clusterviz.data.synthetic.base import DatasetGenerator
from clusterviz.data.table import ColumnType, Table
from clusterviz.numerics.features import InputKind

DATASET_SPEC_OPTIONS = frozenset({"include", "exclude", "log", *vars(PreprocessingOptions())})


@dataclass(frozen=True, eq=False)
class DatasetSpec:
    """A table with its provenance and options. The roles of its columns select the features."""

    table: Table
    preprocessing: PreprocessingOptions = field(default_factory=PreprocessingOptions)
    input_kind: InputKind | None = None  # what the algorithm requires, or None for the table's own
    log_columns: tuple[str, ...] = ()
    row_mask: Mask | None = None  # the included rows of the table, or None for all
    fixed_scaling: ColumnScaling = field(default_factory=dict)  # set by the first brush stroke

    generator: DatasetGenerator | None = None
    source: TableSource | None = None
    file_stamp: FileSignature | None = None  # of `source`, when it was read
    type_conversions: tuple[tuple[str, ColumnType], ...] = ()  # since it was read, in order
    added_column_names: tuple[str, ...] = ()  # kept clusterings, which the source lacks
    input_path: Path | None = None  # the file that was opened, even if the table now differs

    table_id: object = field(default_factory=object)  # shared by all edits of one table
    row_revision: object = field(default_factory=object)  # shared until rows are painted
    edited_row_ids: Indices | None = None  # `row_ids`, once rows have been painted
    table_key: str = ""  # distinguishes generated tables, and survives painting

    @classmethod
    def from_table(
        cls,
        table: Table,
        generator: DatasetGenerator | None = None,
        source: TableSource | None = None,
    ) -> DatasetSpec:
        """Return the default options for `table`, which came from `generator` or `source`."""
        if source is None:
            return cls(table, generator=generator, table_key=repr(generator) if generator else "")
        input_path = source.origin if isinstance(source.origin, Path) else None
        return cls(
            table, source=source, file_stamp=source.get_file_signature(), input_path=input_path
        )

    @property
    def row_ids(self) -> Indices:
        """Increasing identifiers that stay with their rows while others are added or erased."""
        return np.arange(len(self.table)) if self.edited_row_ids is None else self.edited_row_ids

    def apply_changes(self, changes: Mapping[str, Any]) -> DatasetSpec:
        """Apply the `changes` of a recovery action, whose keys are among `DATASET_SPEC_OPTIONS`."""
        options = dict(changes)
        table = self.table.with_role(options.pop("include", ()), "feature")
        table = table.with_role(options.pop("exclude", ()), "ignored")
        spec = replace(self, table=table).with_log_transform(
            options.pop("log", ()), is_enabled=True
        )
        return replace(spec, preprocessing=self.preprocessing.apply_changes(options))

    def revert_changes(
        self, changes: Mapping[str, Any], earlier_options: PreprocessingOptions
    ) -> DatasetSpec:
        """Reverse the `changes` of advice applied to `earlier_options`, keeping later edits."""
        options = dict(changes)
        spec = self.with_log_transform(options.pop("log", ()), is_enabled=False)
        spec = spec.with_outlier_removal(options.pop("drop_outliers", ()), is_enabled=False)
        reversal = {"include": options.pop("exclude", ())}
        return spec.apply_changes(
            reversal | {name: vars(earlier_options)[name] for name in options}
        )

    def has_same_options(self, other: DatasetSpec) -> bool:
        """Test whether `other` differs at most in the input kind, which the algorithm sets."""
        return (
            self.table is other.table
            and self.row_mask is other.row_mask
            and (self.preprocessing, self.log_columns) == (other.preprocessing, other.log_columns)
        )

    def has_changes(self, changes: Mapping[str, Any]) -> bool:
        """Test whether the `changes` of some advice are in effect."""
        current_values = vars(self.preprocessing) | {
            "log": self.log_columns,
            "exclude": [column.name for column in self.table.columns if column.role != "feature"],
        }
        return all(
            set(value) <= set(current_values[name])
            if isinstance(value, list)
            else value == current_values[name]
            for name, value in changes.items()
        )

    def with_log_transform(self, column_names: Sequence[str], *, is_enabled: bool) -> DatasetSpec:
        log_columns = _update_names(self.log_columns, column_names, is_included=is_enabled)
        return replace(self, log_columns=log_columns)

    def with_outlier_removal(self, column_names: Sequence[str], *, is_enabled: bool) -> DatasetSpec:
        names = _update_names(
            self.preprocessing.drop_outliers, column_names, is_included=is_enabled
        )
        return replace(
            self, preprocessing=self.preprocessing.replace_parameters(drop_outliers=names)
        )

    def with_added_columns(self, table: Table) -> DatasetSpec:
        """Return the spec of `table`, which has further columns after the present ones."""
        new_names = table.column_names[len(self.table.columns) :]
        return replace(self, table=table, added_column_names=(*self.added_column_names, *new_names))

    def with_converted_table(
        self, table: Table, type_conversions: Sequence[tuple[str, ColumnType]]
    ) -> DatasetSpec:
        """Return the spec of `table`, which results from applying `type_conversions`."""
        converted_names = dict(type_conversions)
        return replace(
            self,
            table=table,
            type_conversions=(*self.type_conversions, *type_conversions),
            log_columns=tuple(name for name in self.log_columns if name not in converted_names),
        )


def _update_names(
    names: tuple[str, ...], changed_names: Sequence[str], *, is_included: bool
) -> tuple[str, ...]:
    """Return `names` with `changed_names` appended or removed."""
    changed_set = set(changed_names)
    other_names = tuple(name for name in names if name not in changed_set)
    return (*other_names, *changed_names) if is_included else other_names
