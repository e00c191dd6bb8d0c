"""Reduction of a lesson's workspace to the data that its pages use, for distribution."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from clusterviz.analysis.descriptions import find_class_columns
from clusterviz.core.array_types import Indices
from clusterviz.data.table import Table
from clusterviz.teaching.lessons import MAX_NAMED_POINTS, Page
from clusterviz.workspace.cluster_names import ClusterName
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.run import Run
from clusterviz.workspace.state import WorkspaceState

_MAX_NAMED_LEAVES = 100  # A dendrogram or matrix with more rows shows no row names.
_VIEWS_WITH_ROW_NAMES = "tree", "dendrogram", "matrix"
_VIEWS_WITH_CLASSES = "profiles", "quality"


def reduce_workspace(workspace: WorkspaceState, pages: Sequence[Page]) -> WorkspaceState:
    """Return `workspace` without its excluded rows, unused columns and earlier results."""
    dataset = workspace.dataset
    original_run = workspace.run
    spec = dataset.spec
    table = dataset.table
    row_indices = np.arange(len(table)) if spec.row_mask is None else np.flatnonzero(spec.row_mask)
    column_names = _find_used_columns(dataset, pages)
    if len(dataset.features) == len(table) and column_names == set(table.column_names):
        return WorkspaceState(
            dataset,
            workspace.algorithm,
            original_run,
            workspace.step_index,
            cluster_names=_get_assigned_names(workspace),
        )
    reduced_dataset = _reduce_dataset(dataset, row_indices, column_names)
    if dataset.has_plain_columns and len(dataset.features) < len(row_indices):
        # Also drop the rows outside the sample, if a fixed scaling yields the same features.
        unsampled_spec = replace(
            spec,
            preprocessing=spec.preprocessing.replace_parameters(sample=None, drop_outliers=()),
            fixed_scaling=dataset.get_column_scaling(),
        )
        sampled_indices = dataset.features.gather_from_table_rows(np.arange(len(table)))
        sampled_dataset = _reduce_dataset(
            replace(dataset, spec=unsampled_spec), sampled_indices, column_names
        )
        if np.array_equal(sampled_dataset.features.values, dataset.features.values):
            reduced_dataset = sampled_dataset
            row_indices = sampled_indices
    algorithm = workspace.algorithm.restrict_rows(row_indices)
    reduced_workspace = WorkspaceState(
        reduced_dataset, algorithm, cluster_names=_get_assigned_names(workspace)
    )
    if original_run is None:
        return reduced_workspace
    # Recompute the run, because its stored explanations could name rows by a dropped column.
    full_run = original_run.recover_all_steps() or original_run
    step_index = original_run.get_original_step_index(workspace.step_index)
    run = Run(
        original_run.algorithm.restrict_rows(row_indices),
        reduced_workspace.dataset,
        center_moves=full_run.center_moves,
        cluster_edits=tuple(
            edit._replace(rows=tuple(row_indices.searchsorted(edit.rows).tolist()))
            for edit in full_run.cluster_edits
        ),
    )
    run.replay_steps(
        run.algorithm.start_run(reduced_workspace.dataset.features), len(full_run.steps)
    )
    run.color_indices = original_run.color_indices
    run.named_clusters = original_run.named_clusters
    return replace(reduced_workspace, run=run, step_index=min(step_index, len(run.steps) - 1))


def _reduce_dataset(
    dataset: Dataset, row_indices: Indices, column_names: Collection[str]
) -> Dataset:
    """Return `dataset` with a table that has only `row_indices` and `column_names`."""
    spec = dataset.spec
    table = dataset.table
    columns = tuple(
        column.take(row_indices) for column in table.columns if column.name in column_names
    )
    is_square = dataset.features.kind in ("matrix", "graph")
    preprocessing = spec.preprocessing
    if not is_square:
        outlier_names = [name for name in preprocessing.drop_outliers if name in column_names]
        preprocessing = preprocessing.replace_parameters(square="rows", drop_outliers=outlier_names)
    reduced_spec = replace(
        spec,
        table=Table(table.name, columns, table.scale, (), table.credit, table.has_decimal_comma),
        preprocessing=preprocessing,
        generator=spec.generator if len(row_indices) == len(table) else None,
        input_kind=dataset.features.kind if is_square else spec.input_kind,
        log_columns=tuple(name for name in spec.log_columns if name in column_names),
        row_mask=None,
        edited_row_ids=spec.row_ids[row_indices],
    )
    return Dataset.from_spec(reduced_spec)


def _get_assigned_names(workspace: WorkspaceState) -> tuple[ClusterName, ...]:
    """Return the cluster names that are assigned to a cluster of the current run."""
    return () if workspace.run is None else tuple(workspace.run.named_clusters.values())


def _find_used_columns(dataset: Dataset, pages: Sequence[Page]) -> set[str]:
    """Return the names of the feature columns and of the columns that `pages` display."""
    table = dataset.table
    features = dataset.features
    view_names = {page.view_settings.view for page in pages}
    is_square = features.kind in ("matrix", "graph")
    column_names = set(features.column_names)
    if is_square:  # In a square table, excluding a row also excludes its column.
        row_mask = dataset.spec.row_mask
        column_names = {
            name for index, name in enumerate(features.names) if row_mask is None or row_mask[index]
        }
    if "rows" in view_names and not is_square:
        return set(table.column_names)
    column_names |= set(table.column_names) & {page.view_settings.color_column for page in pages}
    if view_names.intersection(_VIEWS_WITH_CLASSES):
        column_names |= {column.name for column in find_class_columns(table)}
    max_named_rows = (
        _MAX_NAMED_LEAVES if view_names.intersection(_VIEWS_WITH_ROW_NAMES) else MAX_NAMED_POINTS
    )
    if table.row_name_column is not None and (len(features) <= max_named_rows or is_square):
        column_names.add(table.row_name_column.name)
    return column_names
