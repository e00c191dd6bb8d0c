"""Sorting, searching and filtering of the table's rows."""

from dataclasses import dataclass, replace

import numpy as np

from clusterviz.core.array_types import Indices, Labels, Mask
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.data.table import Column, Table
from clusterviz.workspace.frame import Frame

_TYPICAL_ROW_COUNT = 3
_UNUSUAL_ROW_COUNT = 10
_NOISE_TEXT = "noise"
_EXCLUDED_TEXT = "left out"


@dataclass(frozen=True)
class RowQuery:
    """The sort order and the filters of the data table."""

    sort_column: int  # 0 is the row number, 1 is the cluster, and i + 2 is table column i.
    is_descending: bool
    search_text: str
    selected_only: bool
    has_scores: bool = False


@dataclass(frozen=True, eq=False)
class RowQueryResult:
    """The rows that match a `RowQuery` in one frame.

    `feature_row_indices` and `labels` have one element per table row, with -1 for an excluded row.
    `selection_mask` has one element per feature row.
    """

    frame: Frame
    table: Table  # that of the frame, followed by any scores
    query: RowQuery
    feature_row_indices: Indices
    labels: Labels
    selection_mask: Mask | None
    matching_indices: Indices  # The table rows that match the search text, in sort order.
    visible_indices: Indices  # The matching rows that also pass the `selected_only` filter.

    @classmethod
    def from_query(
        cls,
        frame: Frame,
        selection_mask: Mask | None,
        query: RowQuery,
        previous_result: RowQueryResult | None,
    ) -> RowQueryResult:
        """Evaluate `query`, reusing the order of `previous_result` if labels cannot affect it."""
        features = frame.dataset.features
        table = frame.dataset.table
        if query.has_scores and (score_columns := frame.compute_score_columns()):
            table = replace(table, columns=(*table.columns, *score_columns))
        labels = np.full(len(features), -1, np.int32) if frame.labels is None else frame.labels
        table_labels = features.scatter_to_table_rows(labels)
        if (
            previous_result
            and previous_result.frame.dataset is frame.dataset
            and previous_result.query == query
            and query.sort_column != 1
            and query.sort_column < len(frame.dataset.table.columns) + 2
            and not query.search_text
        ):
            matching_indices = previous_result.matching_indices
        else:
            matching_indices = _sort_row_indices(table, table_labels, query)
            if query.search_text:
                search_mask = _compute_search_mask(frame, table_labels, query.search_text)
                matching_indices = matching_indices[search_mask[matching_indices]]
        if not query.selected_only:
            visible_indices = matching_indices
        elif selection_mask is None:
            visible_indices = matching_indices[:0]
        else:
            table_selection_mask = features.scatter_to_table_rows(selection_mask, False)
            visible_indices = matching_indices[table_selection_mask[matching_indices]]
        return cls(
            frame,
            table,
            query,
            features.scatter_to_table_rows(np.arange(len(features))),
            table_labels,
            selection_mask,
            matching_indices,
            visible_indices,
        )

    def is_selected(self, row_index: int) -> bool:
        feature_row_index = self.feature_row_indices[row_index]
        return self.selection_mask is not None and bool(
            feature_row_index >= 0 and self.selection_mask[feature_row_index]
        )

    def compute_range_mask(self, start: int, stop: int) -> Mask:
        """Return the mask of the feature rows that are among `visible_indices[start:stop]`."""
        feature_rows = self.feature_row_indices[self.visible_indices[start:stop]]
        mask = np.zeros(len(self.frame.dataset.features), bool)
        mask[feature_rows[feature_rows >= 0]] = True
        return mask

    def format_cell(self, row_index: int, column_index: int) -> str:
        if column_index == 0:
            return f"{row_index + 1:,}"
        if column_index > 1:
            return self.table.columns[column_index - 2].format_cell(row_index)[:200]
        if self.labels[row_index] >= 0:
            return self.frame.format_cluster_label(int(self.labels[row_index]))
        if self.feature_row_indices[row_index] < 0:
            return _EXCLUDED_TEXT
        return _NOISE_TEXT if self.frame.has_noise else ""


def _sort_row_indices(table: Table, labels: Labels, query: RowQuery) -> Indices:
    """Return the row indices in the order of `query`, with missing values always last."""
    if not 0 < query.sort_column < len(table.columns) + 2:
        return np.arange(len(table))[:: -1 if query.is_descending else 1]
    column = table.columns[query.sort_column - 2]
    if query.sort_column > 1 and column.numbers is not None:
        sort_keys = column.numbers
    else:
        codes = labels if query.sort_column == 1 else column.categories.codes
        sort_keys = np.where(codes < 0, np.nan, codes)
    return np.argsort(-sort_keys if query.is_descending else sort_keys, kind="stable")


def _compute_search_mask(frame: Frame, labels: Labels, search_text: str) -> Mask:
    """Return the mask of the table rows whose cluster or any cell contains `search_text`."""
    search_text = search_text.lower()
    matching_clusters = [
        cluster
        for cluster in range(len(frame.cluster_sizes))
        if search_text in frame.format_cluster_label(cluster).lower()
    ]
    search_mask = np.isin(labels, matching_clusters)
    is_clustered = frame.dataset.features.scatter_to_table_rows(
        np.ones(len(frame.dataset.features), bool), False
    )
    if frame.has_noise and search_text in _NOISE_TEXT:
        search_mask |= is_clustered & (labels < 0)
    if search_text in _EXCLUDED_TEXT:
        search_mask |= ~is_clustered
    for column in frame.dataset.table.columns:
        raise_if_cancelled()
        search_mask |= _match_substring(column, search_text)
    return search_mask


def _match_substring(column: Column, search_text: str) -> Mask:
    import pyarrow.compute as pc

    matches = pc.match_substring(column.format_cells(), search_text, ignore_case=True)
    return np.asarray(matches.fill_null(False).to_numpy())


def find_typical_rows(frame: Frame) -> Mask:
    """Return the mask of the few rows of each cluster that are nearest to its center."""
    assert frame.labels is not None
    order = np.lexsort((frame.row_scores.distance_to_centre, frame.labels))
    labels = frame.labels[order]
    ranks = np.arange(len(order)) - labels.searchsorted(labels)
    mask = np.zeros(len(order), bool)
    mask[order[(labels >= 0) & (ranks < _TYPICAL_ROW_COUNT)]] = True
    return mask


def find_unusual_rows(frame: Frame) -> Mask:
    """Return the mask of the rows with the highest outlier scores."""
    scores = frame.row_scores.outlier_score
    mask = np.zeros(len(scores), bool)
    mask[np.argsort(-scores, kind="stable")[: min(_UNUSUAL_ROW_COUNT, len(scores) // 4 + 1)]] = True
    return mask
