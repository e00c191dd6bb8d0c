"""Clustering results as tables, in the original units. Clusters count from 1; noise is 0."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import compress, starmap
from pathlib import Path

import numpy as np
import pyarrow as pa

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.hierarchical.steps import TreeStep
from clusterviz.algorithms.prediction import extend_labels
from clusterviz.algorithms.step import Step
from clusterviz.core.array_types import Floats, Indices, Labels, Mask
from clusterviz.core.errors import InputError
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.data.table import Column, Table, deduplicate_names
from clusterviz.numerics.group_means import compute_group_means
from clusterviz.persistence.atomic_write import open_atomic_writer
from clusterviz.projections.base import CoordinateSystem
from clusterviz.workspace.assignment import Assignment, build_classifier
from clusterviz.workspace.frame import Frame


def build_rows_table(
    table: Table,
    step: Step,
    names_by_cluster: Mapping[int, str] = {},
    coordinate_systems: Sequence[CoordinateSystem] = (),
    *,
    algorithm: AnyAlgorithm,
    score_columns: Sequence[Column] = (),
) -> Table:
    """Return `table` with columns for each row's cluster, cluster name and memberships.

    The scores of `coordinate_systems`, such as principal components, are appended too.
    """
    features = step.features
    labels, clustered_mask = _compute_table_labels(step, algorithm)
    memberships = step.compute_memberships()
    has_number = clustered_mask & ((labels >= 0) | step.has_noise)
    cluster_numbers = np.where(has_number, labels + 1.0, np.nan)
    result_columns = [_build_numeric_column("cluster", cluster_numbers)]
    if names_by_cluster:
        result_columns.append(_build_name_column(labels, names_by_cluster, step.cluster_count))
    if memberships is not None:
        for cluster_number, weights in enumerate(memberships.T, 1):
            row_weights = features.scatter_to_table_rows(weights, np.nan)
            result_columns.append(
                _build_numeric_column(f"membership_{cluster_number}", row_weights)
            )
    return append_coordinates(table, coordinate_systems, [*result_columns, *score_columns])


def build_assignment_table(assignment: Assignment) -> Table:
    """Return the new rows with their clusters, the clusters' names and a column of flags."""
    frame = assignment.frame
    labels = assignment.labels
    is_included = assignment.features.table_row_mask
    columns = [_build_numeric_column("cluster", np.where(is_included, labels + 1.0, np.nan))]
    if names := frame.names_by_cluster:
        columns.append(_build_name_column(labels, names, len(frame.cluster_sizes)))
    masks_by_flag = {"left out": ~is_included, "far from every cluster": assignment.far_mask} | {
        f"unseen category in {name}": mask for name, mask in assignment.unseen_masks.items()
    }
    is_flagged = np.any(list(masks_by_flag.values()), axis=0)
    patterns, pattern_indices = np.unique(
        np.column_stack([mask[is_flagged] for mask in masks_by_flag.values()]),
        axis=0,
        return_inverse=True,
    )
    texts = [None, *("; ".join(compress(masks_by_flag, pattern)) for pattern in patterns)]
    codes = np.zeros(len(labels), np.int32)
    codes[is_flagged] = pattern_indices + 1
    flags = pa.chunked_array([texts], pa.string()).take(codes)
    return append_coordinates(
        assignment.table, [], [*columns, Column("flag", "text", "label", text=flags)]
    )


def append_cluster_column(frame: Frame, name: str) -> Table:
    """Return the table of `frame` with its clusters as a text column that is not a feature."""
    assert frame.run is not None
    assert frame.step is not None
    table = frame.dataset.table
    labels, is_clustered = _compute_table_labels(frame.step, frame.run.algorithm)
    cluster_count = len(frame.cluster_sizes)
    texts = {index: frame.format_cluster_label(index) for index in range(cluster_count)}
    texts[cluster_count] = "noise"
    labels = np.where(is_clustered & (labels < 0), np.int32(cluster_count), labels)
    column = _build_name_column(labels, texts, cluster_count + 1)
    unique_name = deduplicate_names([*table.column_names, name])[-1]
    return replace(
        table, columns=(*table.columns, replace(column, name=unique_name, role="ignored"))
    )


def append_coordinates(
    table: Table,
    coordinate_systems: Sequence[CoordinateSystem],
    leading_columns: Sequence[Column] = (),
) -> Table:
    """Return `table` followed by `leading_columns`, and then the scores of `coordinate_systems`."""
    scores_by_name = {
        name: scores
        for system in coordinate_systems
        for name, scores in system.compute_score_columns().items()
    }
    result_columns = [*leading_columns, *starmap(_build_numeric_column, scores_by_name.items())]
    # On a name collision, the input column is renamed and the result column keeps its name.
    result_names = [column.name for column in result_columns]
    input_names = deduplicate_names(result_names + table.column_names)[len(result_names) :]
    input_columns = [
        replace(column, name=name) for column, name in zip(table.columns, input_names, strict=True)
    ]
    return replace(table, columns=(*input_columns, *result_columns))


def build_centers_table(
    table: Table, step: Step, names_by_cluster: Mapping[int, str] = {}
) -> Table:
    """Return one row per cluster: its medoid, or else its center, or else its mean."""
    features = step.features
    labels = _require_labels(step)
    if step.exemplar_indices is not None:
        row_indices = np.array(
            [features.get_table_row_index(index) for index in step.exemplar_indices]
        )
        columns = [
            _build_numeric_column("row", row_indices + 1.0),
            *(column.take(row_indices) for column in table.columns),
        ]
    elif features.kind != "points":
        raise InputError("These clusters have no centres. Export their profiles, or use k-medoids.")
    else:
        centers = step.center_positions if features.source is None else None
        features = features.unembedded
        if centers is None:
            centers = compute_group_means(features.values, labels, step.cluster_count)
        columns = list(
            map(
                _build_numeric_column,
                features.names,
                features.inverse_transform(centers).T,
                strict=True,
            )
        )
    return _build_cluster_table(table, step, labels, names_by_cluster, columns)


def build_profiles_table(
    table: Table, step: Step, names_by_cluster: Mapping[int, str] = {}
) -> Table:
    """Return each cluster's mean and standard deviation, or mode, for each column of `table`.

    Identifier columns and columns without any value are omitted.
    """
    features = step.features
    labels = _require_labels(step)
    cluster_count = step.cluster_count
    columns = []
    for column in table.columns:
        raise_if_cancelled()
        if column.role == "identifier" or column.missing_count == len(column):
            continue
        if column.numbers is None:
            codes = features.gather_from_table_rows(column.categories.codes)
            row_indices = features.gather_from_table_rows(np.arange(len(table)))
            columns.append(_build_mode_column(column, codes, labels, cluster_count, row_indices))
            continue
        values = features.gather_from_table_rows(column.numbers)
        is_valid = np.isfinite(values) & (labels >= 0)
        values = values[is_valid]
        valid_labels = labels[is_valid]
        values = features.unwrap_column(column.name, values, valid_labels)
        if len(values):
            means = compute_group_means(values[:, None], valid_labels, cluster_count)[:, 0]
            sizes = np.bincount(valid_labels, minlength=cluster_count)
            sums_of_squares = np.bincount(
                valid_labels, (values - means[valid_labels]) ** 2, cluster_count
            )
            standard_deviations = np.sqrt(sums_of_squares / np.where(sizes > 1, sizes - 1, np.nan))
            columns += [
                _build_numeric_column(
                    f"{column.name} mean", features.wrap_column(column.name, means)
                ),
                _build_numeric_column(f"{column.name} sd", standard_deviations),
            ]
    return _build_cluster_table(table, step, labels, names_by_cluster, columns)


def write_linkage(step: Step, path: Path) -> None:
    """Write the linkage matrix of `step`, as NPY if `path` ends in .npy, or else as CSV."""
    if not isinstance(step, TreeStep):
        raise InputError("Only a hierarchy has a linkage matrix.")
    tree = step.tree
    with open_atomic_writer(path) as stream:
        if path.suffix.lower() == ".npy":
            np.save(stream, tree.linkage)
            return
        for start in range(0, len(tree.linkage), 5000):
            raise_if_cancelled()
            np.savetxt(stream, tree.linkage[start : start + 5000], "%.17g", ",")


def _compute_table_labels(step: Step, algorithm: AnyAlgorithm) -> tuple[Labels, Mask]:
    """Return each table row's label, and the mask of the rows that were clustered or assigned."""
    features = step.features
    labels = step.compute_labels()
    if features.get_population is None or not (step.stop_reason or isinstance(step, TreeStep)):
        return features.scatter_to_table_rows(labels), features.table_row_mask
    classifier = build_classifier(algorithm, step)
    return extend_labels(classifier, features, labels), features.get_population().table_row_mask


def _require_labels(step: Step) -> Labels:
    """Return the labels of `step`, or raise `InputError` if it has no clusters."""
    if not step.cluster_count:
        raise InputError("There are no clusters at this step.")
    return step.compute_labels()


def _build_numeric_column(name: str, values: Floats) -> Column:
    return Column(name, "number", "label", np.ascontiguousarray(values))


def _build_name_column(
    labels: Labels, names_by_cluster: Mapping[int, str], cluster_count: int
) -> Column:
    names = pa.chunked_array(
        [[None, *(names_by_cluster.get(cluster) for cluster in range(cluster_count))]], pa.string()
    )
    return Column("cluster_name", "text", "label", text=names.take(labels + 1))


def _build_mode_column(
    column: Column, codes: Labels, labels: Labels, cluster_count: int, row_indices: Indices
) -> Column:
    """Return the most frequent value of `column` in each cluster.

    `codes`, `labels` and `row_indices` hold each feature row's category, cluster and table row.
    """
    valid_indices = np.flatnonzero((codes >= 0) & (labels >= 0))
    pair_keys = labels[valid_indices].astype(np.int64) << 32 | codes[valid_indices]
    _, first_indices, counts = np.unique(pair_keys, return_index=True, return_counts=True)
    # The pairs are in order of increasing count, so a cluster's last assignment is its mode.
    sorted_indices = valid_indices[first_indices[np.argsort(counts, kind="stable")]]
    mode_row_indices = np.full(cluster_count, -1)
    mode_row_indices[labels[sorted_indices]] = row_indices[sorted_indices]
    assert column.text is not None
    modes = column.text.take(pa.array(mode_row_indices, mask=mode_row_indices < 0))
    return Column(f"{column.name} mode", "text", "label", text=modes)


def _build_cluster_table(
    table: Table,
    step: Step,
    labels: Labels,
    names_by_cluster: Mapping[int, str],
    columns: Sequence[Column],
) -> Table:
    """Return a table of each cluster's number, size and name (if any), followed by `columns`."""
    clusters = np.arange(step.cluster_count, dtype=np.int32)
    all_columns = [
        _build_numeric_column("cluster", clusters.astype(float) + 1),
        _build_numeric_column("size", step.compute_cluster_sizes(labels).astype(float)),
    ]
    if names_by_cluster:
        all_columns.append(_build_name_column(clusters, names_by_cluster, len(clusters)))
    all_columns.extend(columns)
    unique_names = deduplicate_names([column.name for column in all_columns])
    renamed_columns = tuple(
        replace(column, name=name) for column, name in zip(all_columns, unique_names, strict=True)
    )
    return replace(table, columns=renamed_columns)
