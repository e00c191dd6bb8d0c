"""Edits of the columns, the rows and the preprocessing of the current table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from clusterviz.core.errors import InputError
from clusterviz.data.import_options import ImportOptions
from clusterviz.data.inference.type_conversion import (
    apply_column_options,
    convert_columns,
)
from clusterviz.data.preprocessing.options import PreprocessingOptions
from clusterviz.data.table import ColumnType, Role, Table
from clusterviz.gui.controllers.notifications import NotificationModel
from clusterviz.gui.controllers.workspace import WorkspaceController
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.edits import SetSpec


class DatasetController:
    """Translates each edit into a `SetSpec`."""

    def __init__(self, workspace: WorkspaceController, notifications: NotificationModel) -> None:
        self._workspace = workspace
        self._notifications = notifications
        self.spec_changed = workspace.spec_changed

    @property
    def spec(self) -> DatasetSpec:
        return self._workspace.state.spec

    @property
    def dataset(self) -> Dataset:
        return self._workspace.state.dataset

    def set_preprocessing(self, preprocessing: PreprocessingOptions) -> None:
        self._workspace.dispatch(SetSpec(replace(self.spec, preprocessing=preprocessing)))

    def apply_changes(self, changes: dict[str, Any]) -> None:
        self._workspace.dispatch(SetSpec(self.spec.apply_changes(changes)))

    def revert_changes(
        self, changes: dict[str, Any], earlier_options: PreprocessingOptions
    ) -> None:
        self._workspace.dispatch(SetSpec(self.spec.revert_changes(changes, earlier_options)))

    def set_column_role(self, column_names: Sequence[str], role: Role) -> None:
        self._set_columns(replace(self.spec, table=self.spec.table.with_role(column_names, role)))

    def set_feature_columns(self, column_names: Sequence[str]) -> None:
        table = self.spec.table
        used_names = {column.name for column in table.columns if self.dataset.uses_column(column)}
        table = table.with_role(used_names, "ignored").with_role(set(column_names), "feature")
        self._set_columns(replace(self.spec, table=table))

    def set_log_transform(self, column_names: Sequence[str], *, is_enabled: bool) -> None:
        self._set_columns(self.spec.with_log_transform(column_names, is_enabled=is_enabled))

    def set_outlier_removal(self, column_names: Sequence[str], *, is_enabled: bool) -> None:
        self._set_columns(self.spec.with_outlier_removal(column_names, is_enabled=is_enabled))

    def set_column_type(self, column_names: Sequence[str], column_type: ColumnType) -> None:
        columns = map(self.spec.table.get_column, column_names)
        if names := [column.name for column in columns if column.kind != column_type]:
            convert = partial(convert_columns, names=names, kind=column_type)
            self._convert_columns(self.spec, convert, [(name, column_type) for name in names])

    def set_column_options(self, changes: dict[str, Any]) -> None:
        """Apply `changes` to `as_text`, `as_number` or `keep_codes` as an undoable edit."""
        options = ImportOptions(**changes)
        conversions: list[tuple[str, ColumnType]] = [(name, "text") for name in options.as_text]
        conversions += [(name, "number") for name in options.as_number]
        spec = self.spec
        if spec.source is not None:
            source = spec.source.apply_changes({"keep_codes": list(options.keep_codes)})
            spec = replace(spec, source=source)
        self._convert_columns(spec, partial(apply_column_options, options=options), conversions)

    def filter_rows_by_selection(self, *, keep_selected: bool) -> None:
        """Cluster only the selected rows, or only the others."""
        selection_mask = self._workspace.state.selection_mask
        if selection_mask is None:
            return
        row_mask = self.dataset.features.scatter_to_table_rows(selection_mask, fill_value=False)
        if not keep_selected:
            row_mask = ~row_mask if self.spec.row_mask is None else self.spec.row_mask & ~row_mask
        self._workspace.dispatch(SetSpec(replace(self.spec, row_mask=row_mask)))

    def use_all_rows(self) -> None:
        self._workspace.dispatch(SetSpec(replace(self.spec, row_mask=None)))

    def _convert_columns(
        self,
        spec: DatasetSpec,
        convert: Callable[[Table], Table],
        type_conversions: list[tuple[str, ColumnType]],
    ) -> None:
        self._workspace.load(
            partial(convert, spec.table),
            lambda table: self._set_columns(spec.with_converted_table(table, type_conversions)),
        )

    def _set_columns(self, spec: DatasetSpec) -> None:
        if any(map(self.dataset.uses_column, spec.table.columns)):
            self._workspace.dispatch(SetSpec(spec))
        else:
            self._notifications.report_error(InputError("Keep at least one column to cluster by."))
