"""A table that has been prepared for clustering and plotting."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from clusterviz.core.errors import InputError
from clusterviz.core.formatting import elide_text
from clusterviz.data.preprocessing.column_selection import has_numeric_feature, is_feature
from clusterviz.data.preprocessing.pipeline import prepare
from clusterviz.data.preprocessing.preprocessor import ColumnScaling
from clusterviz.data.table import Column, Table
from clusterviz.numerics.features import Features, InputKind, get_feature_kind
from clusterviz.projections.cache import ProjectionCache
from clusterviz.workspace.dataset_spec import DatasetSpec

_MAX_DESCRIBED_COLUMNS = 10


@dataclass(frozen=True, eq=False)
class Dataset:
    """The features that `spec` yields, with their projections."""

    spec: DatasetSpec
    features: Features
    projections: ProjectionCache

    @classmethod
    def from_spec(cls, spec: DatasetSpec) -> Dataset:
        """Prepare the features of `spec`, without computing any projection."""
        if not len(spec.table):
            raise InputError("The canvas is empty. Paint some points first.")
        features = prepare(
            spec.table,
            kind=spec.input_kind,
            log=spec.log_columns,
            rows=spec.row_mask,
            held=spec.fixed_scaling,
            **vars(spec.preprocessing),
        )
        return cls(spec, features, ProjectionCache(features))

    @property
    def table(self) -> Table:
        return self.spec.table

    @property
    def file_stem(self) -> str:
        """The name of the table without its file suffix."""
        return Path(self.table.name).stem

    @property
    def has_plain_columns(self) -> bool:
        """Whether the features are numeric columns, and not categories or derived axes."""
        features = self.features
        if features.source is not None:
            return False
        return (
            features.kind == "points" and not features.basis and not features.has_encoded_categories
        )

    def get_column_scaling(self) -> ColumnScaling:
        """Return the `fixed_scaling` under which other rows are scaled and filled as these are."""
        assert self.features.preprocessor is not None
        return self.spec.fixed_scaling or self.features.preprocessor.get_column_scaling()

    def can_use_column(self, column: Column) -> bool:
        """Test whether the user can make `column` a feature."""
        kind = self.features.kind
        return kind == "mixed" or (kind == "points" and column.kind != "date")

    def uses_column(self, column: Column) -> bool:
        """Test whether `column`, with its current role, is a feature."""
        if self.features.kind in ("matrix", "graph") or self.spec.input_kind == "geographic":
            return column.name in self.features.names
        return is_feature(column, self.features.kind if self._has_numeric_feature else "mixed")

    @cached_property
    def _has_numeric_feature(self) -> bool:
        return has_numeric_feature(self.table)

    def matches_feature_kind(self, input_kind: InputKind | None) -> bool:
        """Test whether preparing the table as `input_kind` would give these same features."""
        features = self.features
        current_kind = self.spec.input_kind
        if input_kind == current_kind:
            return True
        if "geographic" in (input_kind, current_kind):
            return False
        if (feature_kind := get_feature_kind(input_kind)) is None:
            has_same_columns = get_feature_kind(current_kind) is None
        else:
            has_same_columns = features.kind == feature_kind
        is_automatic = self.spec.preprocessing.scale == "auto" and self.table.scale != "none"
        if not has_same_columns or not is_automatic or features.kind != "points":
            return has_same_columns
        if "profiles" in (input_kind, current_kind):
            return False
        globe = features.unembedded.globe
        return globe is None or globe.is_flat == (input_kind == "planar")

    def describe_row(self, row_index: int) -> list[str]:
        """Return a heading and one line per cell for a row of the features, identifiers first."""
        table_row_index = self.features.get_table_row_index(row_index)
        columns = sorted(self.table.columns, key=lambda column: column.role != "identifier")
        lines = [f"Row {table_row_index + 1:,}"]
        for column in columns[:_MAX_DESCRIBED_COLUMNS]:
            cell_text = column.format_cell(table_row_index)[:60] or "missing"
            lines.append(f"{elide_text(column.name, 40)}: {cell_text}")
        if len(columns) > _MAX_DESCRIBED_COLUMNS:
            lines.append(f"and {len(columns) - _MAX_DESCRIBED_COLUMNS:,} more")
        return lines


def prepare_dataset(spec: DatasetSpec) -> Dataset:
    """Prepare `spec` for a window, whose scatter will ask for the default projection at once."""
    dataset = Dataset.from_spec(spec)
    dataset.projections.compute_system()
    return dataset
