"""The table model: named columns in their original units, with rows in their original order."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from clusterviz.core.array_types import Floats, Indices, Labels
from clusterviz.core.decisions import Decision, RecoveryAction, get_decision_texts
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import (
    elide_text,
    format_byte_size,
    format_count,
    format_list,
    format_number,
)
from clusterviz.numerics.features import Scale

type ColumnType = Literal["number", "text", "date"]
type Role = Literal["feature", "identifier", "label", "ignored"]
# A chunked PyArrow array, of strings unless stated otherwise. The alias is `Any` so that tables
# without such arrays never import PyArrow.
type Cells = Any

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_BYTES = 4_000_000_000
_MAX_DISPLAY_LENGTH = 1000
_MAX_LEGEND_NAMES = 100


@dataclass(frozen=True, eq=False)
class Categories:
    """The encoding of a column as indices into its sorted distinct values (-1 where missing)."""

    codes: Labels
    distinct_values: Cells | Floats
    legend_names: Sequence[str]  # the names of the first `_MAX_LEGEND_NAMES` categories

    @property
    def category_count(self) -> int:
        return len(self.distinct_values)


UNIT_PREFIX = "Read as numbers in "  # of the decision that names a column's unit


@dataclass(frozen=True)
class ColumnDecision:
    """A decision about one column. Columns with the same `prefix` share one sentence."""

    prefix: str  # the sentence up to the column names
    # An empty list in `reversal.changes` is a placeholder for the column names.
    reversal: RecoveryAction | None = None
    cell_count: int = 0


@dataclass(frozen=True, eq=False)
class Column:
    """A named column, with `numbers` if `kind` is "number" and with `text` otherwise."""

    name: str
    kind: ColumnType
    role: Role
    numbers: Floats | None = field(default=None, repr=False)  # NaN where missing
    text: Cells | None = field(default=None, repr=False)  # trimmed, and null where missing
    # The values as the source had them, in any Arrow type. None if `numbers` or `text` is exact.
    source_values: Cells | None = field(default=None, repr=False)
    value_labels: tuple[tuple[float, str], ...] = ()  # from an SPSS, Stata or SAS file
    type_decisions: tuple[ColumnDecision, ...] = ()
    role_decision: ColumnDecision | None = None  # why a numeric column is not a feature

    @property
    def unit(self) -> str:
        """The unit that the cells were written with, such as "kg", or "" if they had none."""
        prefixes = (d.prefix for d in self.type_decisions if d.prefix.startswith(UNIT_PREFIX))
        return next(prefixes, "").removeprefix(UNIT_PREFIX).removesuffix(":")

    def __len__(self) -> int:
        return len(self.numbers if self.text is None else self.text)  # type: ignore[arg-type]

    @property
    def floats(self) -> Floats:
        """The `numbers` array, which the caller knows is not None."""
        assert self.numbers is not None
        return self.numbers

    @cached_property
    def missing_count(self) -> int:
        if self.numbers is not None:
            return int(np.count_nonzero(np.isnan(self.numbers)))
        assert self.text is not None
        return int(self.text.null_count)

    def get_source_values(self) -> Cells:
        """Return the exact values as an Arrow array of the source's type."""
        import pyarrow as pa

        if self.source_values is not None:
            return self.source_values
        if self.text is not None:
            return self.text
        return pa.chunked_array([pa.array(self.numbers, from_pandas=True)])

    def format_cells(self) -> Cells:
        """Return the exact values as strings."""
        from clusterviz.data.cell_text import format_values

        return format_values(self.get_source_values())

    def take(self, row_indices: Indices) -> Column:
        """Return a column of the rows at `row_indices`."""
        source_values = self.source_values
        return replace(
            self,
            numbers=None if self.numbers is None else self.numbers[row_indices],
            text=None if self.text is None else self.text.take(row_indices),
            source_values=None if source_values is None else source_values.take(row_indices),
        )

    def append_missing(self, row_count: int) -> Column:
        """Return the column with `row_count` missing cells appended."""

        def append_nulls(cells: Cells | None) -> Cells | None:
            if cells is None:
                return None
            import pyarrow as pa

            return pa.chunked_array([*cells.chunks, pa.nulls(row_count, cells.type)])

        numbers = (
            None if self.numbers is None else np.append(self.numbers, np.full(row_count, np.nan))
        )
        return replace(
            self,
            numbers=numbers,
            text=append_nulls(self.text),
            source_values=append_nulls(self.source_values),
        )

    def format_cell(self, row_index: int) -> str:
        """Format the cell at `row_index`, truncated to `_MAX_DISPLAY_LENGTH` characters."""
        cells = self.text if self.source_values is None else self.source_values
        if cells is None:
            number = self.floats[row_index]
            return "" if np.isnan(number) else format_number(number, 6, is_data=True)
        from clusterviz.data.cell_text import format_values

        text = format_values(cells[row_index : row_index + 1])[0].as_py()
        return str(text or "").strip()[:_MAX_DISPLAY_LENGTH]

    @cached_property
    def categories(self) -> Categories:
        """The column encoded as categories, one for each distinct value."""
        if self.numbers is not None:
            is_present = ~np.isnan(self.numbers)
            distinct_numbers = np.unique(self.numbers[is_present])
            codes = np.where(is_present, distinct_numbers.searchsorted(self.numbers), -1).astype(
                np.int32
            )
            names = [f"{value:.15g}" for value in distinct_numbers[:_MAX_LEGEND_NAMES]]
            return Categories(codes, distinct_numbers, names)
        import pyarrow.compute as pc

        distinct_texts = pc.unique(self.text).drop_null().sort()
        codes = pc.index_in(self.text, distinct_texts).fill_null(-1).to_numpy().astype(np.int32)
        names = [
            text[:_MAX_DISPLAY_LENGTH] for text in distinct_texts[:_MAX_LEGEND_NAMES].to_pylist()
        ]
        return Categories(codes, distinct_texts, names)


@dataclass(frozen=True, eq=False)
class Table:
    """An immutable table of named, equally long columns.

    `read_table`, `read_text`, `as_table` and the functions of `generate` create one. `len(table)`
    is its row count, and `table[name]` is an array of a column's values.

    Attributes
    ----------
    name : str
        The name of its file or generator.
    notes : tuple of str
        What was decided in reading it.

    Examples
    --------
    >>> table = cv.as_table({"height": [1.62, 1.85]})
    >>> len(table), table["height"]
    (2, array([1.62, 1.85]))
    """

    name: str
    columns: tuple[Column, ...] = field(repr=False)
    scale: Scale = "standardise"  # the default feature scaling
    file_decisions: tuple[Decision, ...] = ()  # the decisions that are not about single columns
    credit: str = ""
    has_decimal_comma: bool = False  # whether the source text uses a decimal comma
    format_description: str = ""  # a short description of the file format
    missing_values: tuple[str, ...] = ()  # the import option of the same name

    def __len__(self) -> int:
        return len(self.columns[0])

    def __repr__(self) -> str:
        names = format_list(self.column_names, max_count=8)
        return f"<Table {self.name!r}: {len(self):,} rows; {names}>"

    def __getitem__(self, name: str) -> Any:
        """Return the values of column `name`: floats (NaN if missing) or strings (None)."""
        column = self.get_column(name)
        return column.numbers if column.text is None else column.text.to_numpy()

    @property
    def column_names(self) -> list[str]:
        return list(self._columns_by_name)

    @property
    def decimal_mark(self) -> Literal["point", "comma"]:
        return "comma" if self.has_decimal_comma else "point"

    @property
    def notes(self) -> tuple[str, ...]:
        """The text of each decision that the reader made."""
        return get_decision_texts(self.get_decisions())

    def get_decisions(self, *, include_roles: bool = True) -> tuple[Decision, ...]:
        """Return the decisions about the file, then those about column types and roles."""
        column_decisions = [
            (column.name, decision) for column in self.columns for decision in column.type_decisions
        ]
        if include_roles:
            column_decisions += [
                (column.name, column.role_decision)
                for column in self.columns
                if column.role_decision
            ]
        return (*self.file_decisions, *_merge_decisions(column_decisions))

    def get_column(self, name: str) -> Column:
        if name not in self._columns_by_name:
            known_names = format_list(
                [repr(column_name) for column_name in self.column_names], max_count=8
            )
            raise InputError(f"There is no column {name!r}. The columns are {known_names}.")
        return self._columns_by_name[name]

    def get_row_name(self, row_index: int) -> str:
        """Return the name of row `row_index` from `row_name_column`, or "" if it has none."""
        name_column = self.row_name_column
        if name_column is None or not (cell := name_column.format_cell(row_index)[:40]):
            return ""
        return cell if name_column.kind == "text" else f"{name_column.name[:20]} {cell}"

    @property
    def has_row_names(self) -> bool:
        return self.row_name_column is not None

    @cached_property
    def row_name_column(self) -> Column | None:
        """The first text identifier column, or else the first identifier column, or None."""
        identifiers = [column for column in self.columns if column.role == "identifier"]
        return min(identifiers, key=lambda column: column.kind != "text", default=None)

    def with_role(self, names: Collection[str], role: Role) -> Table:
        """Return a copy of the table in which the columns `names` have `role`."""
        if not names:
            return self
        columns = (replace(self.get_column(name), role=role, role_decision=None) for name in names)
        return self.replace_columns(columns)

    def with_column_names(self, names: Sequence[str]) -> Table:
        """Return the table with its columns renamed in order."""
        pairs = zip(self.columns, names, strict=True)
        return replace(self, columns=tuple(replace(column, name=name) for column, name in pairs))

    def replace_columns(self, columns: Iterable[Column]) -> Table:
        """Return the table with each of `columns` in place of the column of the same name."""
        replacements = {column.name: column for column in columns}
        new_columns = tuple(replacements.get(column.name, column) for column in self.columns)
        return replace(self, columns=new_columns)

    @cached_property
    def _columns_by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}


def _merge_decisions(column_decisions: Iterable[tuple[str, ColumnDecision]]) -> Iterator[Decision]:
    """Yield one decision for each distinct prefix, naming all the columns that it applies to."""
    groups: dict[str, dict[str, ColumnDecision]] = {}
    for name, decision in column_decisions:
        groups.setdefault(decision.prefix, {})[name] = decision
    for prefix, decisions in groups.items():
        names = list(decisions)
        text = f"{prefix} {format_list([elide_text(name, 40) for name in names])}"
        if cell_count := sum(decision.cell_count for decision in decisions.values()):
            text += f" ({format_count(cell_count, 'cell')})"
        if (reversal := decisions[names[0]].reversal) is not None:
            changes = {key: value or names for key, value in reversal.changes.items()}
            reversal = RecoveryAction(reversal.label, changes)
        yield Decision(f"{text}.", reversal)


def check_table_size(row_count: int, column_count: int) -> None:
    """Raise `InputError` if `row_count` or `column_count` exceeds its limit."""
    for count, max_count, axis_name in (
        (row_count, MAX_ROWS, "rows"),
        (column_count, MAX_COLUMNS, "columns"),
    ):
        if count > max_count:
            raise InputError(
                f"The table has {count:,} {axis_name}, and the limit is {max_count:,}."
            )


def check_byte_count(byte_count: float) -> None:
    """Raise `InputError` if `byte_count` exceeds `MAX_BYTES`."""
    if byte_count > MAX_BYTES:
        raise InputError(
            f"The input holds {format_byte_size(byte_count)}, "
            f"and the limit is {format_byte_size(MAX_BYTES)}."
        )


def deduplicate_names(names: Sequence[str]) -> list[str]:
    """Make `names` unique. Empty names are derived from the position, and repeats are numbered."""
    unique_names: dict[str, None] = {}
    reserved_names = set(names)
    repeat_counts: dict[str, int] = {}
    for position, original_name in enumerate(names, 1):
        base_name = original_name or f"column {position}"
        name = base_name
        while name in unique_names or (name != original_name and name in reserved_names):
            repeat_counts[base_name] = repeat_counts.get(base_name, 1) + 1
            name = f"{base_name} ({repeat_counts[base_name]})"
        unique_names[name] = None
    return list(unique_names)
