"""The rows of another table, assigned to the clusters of a step and checked against its data."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from clusterviz.algorithms.base import Algorithm, AnyAlgorithm
from clusterviz.algorithms.capabilities import get_metric
from clusterviz.algorithms.editing import build_edited_classifier
from clusterviz.algorithms.prediction import Classifier, classify_table_rows, match_columns
from clusterviz.algorithms.step import Step
from clusterviz.core.array_types import Floats, Indices, Labels, Mask
from clusterviz.core.errors import InputError, NoRowsError
from clusterviz.core.formatting import format_count
from clusterviz.data.readers.format_detection import read_table
from clusterviz.data.table import Table
from clusterviz.numerics.features import Features
from clusterviz.numerics.nearest_rows import ReferenceRows
from clusterviz.numerics.neighbor_graph import get_neighbor_index
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.stored_run import StoredStep

_MAX_REFERENCE_COUNT = 2000
# A row is far if it is this much more isolated than nearly all of the clustered rows are.
_FAR_FACTOR = 1.5
_FAR_QUANTILE = 0.99


def build_classifier(algorithm: AnyAlgorithm, step: Step) -> Classifier:
    """Return what assigns new rows to the clusters of `step`, with any edits."""
    if isinstance(step, StoredStep):  # it has no model, so only its rows can decide
        return Algorithm.build_classifier(algorithm, step, step.compute_labels())
    return build_edited_classifier(algorithm, step)


def read_new_rows(path: Path, dataset: Dataset, **options: Any) -> Table:
    """Read the table at `path` with the missing-value codes and the column types of `dataset`."""
    options.setdefault("missing_values", dataset.table.missing_values)
    # Text among numbers is an error only in a column that was fitted as numbers.
    lenient_options: dict[str, Any] = options | {"invalid_cells": "text"}
    table = read_table(path, **lenient_options)
    text_names = {column.name for column in table.columns if column.kind == "text"}
    numeric_names = {column.name for column in dataset.table.columns if column.kind == "number"}
    numeric_names &= set(dataset.features.column_names)
    if text_names.isdisjoint(numeric_names):
        return table
    options["as_text"] = [*options.get("as_text", ()), *(text_names - numeric_names)]
    return read_table(path, **options)


@dataclass(frozen=True, eq=False)
class Assignment:
    """The masks and `labels` have an entry per row of `table`."""

    frame: Frame
    table: Table
    features: Features  # of the rows that are not left out
    labels: Labels
    far_mask: Mask
    unseen_masks: dict[str, Mask]  # by column, the rows with a category that the fit did not have
    nearest_rows: Indices  # for each row of `features`, a similar row of the frame

    @classmethod
    def from_table(cls, frame: Frame, table: Table) -> Assignment:
        """Assign the rows of `table` to the clusters of `frame`, which must be a result."""
        from clusterviz.data.inference.type_conversion import copy_missing_codes

        if frame.run is None or frame.step is None or not frame.is_result:
            raise InputError("New rows need a finished clustering to be assigned to.")
        fitted = frame.dataset.features
        if (preprocessor := fitted.preprocessor) is None:
            raise InputError("New rows cannot be assigned to the clusters of a matrix.")
        matched_table = copy_missing_codes(
            match_columns(table, preprocessor), frame.dataset.table, preprocessor.column_names
        )
        _check_units(matched_table, frame.dataset)
        try:
            features = preprocessor.transform(matched_table)
        except NoRowsError:
            no_rows = np.zeros(0, np.int64)
            features = replace(
                fitted.select_rows(no_rows), table_row_indices=no_rows, table_row_count=len(table)
            )
        except InputError as error:  # its recovery actions would change the fitted preparation
            raise InputError(str(error)) from None
        algorithm = frame.run.algorithm
        labels = classify_table_rows(build_classifier(algorithm, frame.step), features)
        reference_rows = fitted.sample_row_indices(_MAX_REFERENCE_COUNT)
        references = ReferenceRows(fitted.unembedded, get_metric(algorithm), reference_rows)
        positions, distances = references.find_nearest(features.unembedded)
        far_mask = features.scatter_to_table_rows(distances > _find_far_distance(references), False)
        unseen_masks = {
            name: mask
            for name in sorted(preprocessor.text_column_names)
            if (mask := _find_unseen_categories(matched_table, frame.dataset, name)).any()
        }
        return cls(
            frame, table, features, labels, far_mask, unseen_masks, reference_rows[positions]
        )

    @property
    def cluster_sizes(self) -> Indices:
        return np.bincount(self.labels + 1, minlength=len(self.frame.cluster_sizes) + 1)[1:]

    def compute_fractions(self) -> tuple[Floats, Floats]:
        """Return each cluster's fraction of the clustered rows, and of the new ones."""
        old_fractions = self.frame.cluster_sizes / len(self.frame.dataset.features)
        return old_fractions, self.cluster_sizes / max(len(self.features), 1)

    def describe_rows(self) -> str:
        """Return a sentence on how many rows were assigned, left out and flagged."""
        assigned_count = int(self.cluster_sizes.sum())
        is_unseen = np.any([np.zeros(len(self.table), bool), *self.unseen_masks.values()], axis=0)
        counts = {
            "noise": len(self.features) - assigned_count,
            "left out for missing or extreme values": len(self.table) - len(self.features),
            "far from every cluster": int(self.far_mask.sum()),
            "with an unseen category": int(is_unseen.sum()),
        }
        details = "".join(f"; {count:,} {text}" for text, count in counts.items() if count)
        return f"{assigned_count:,} of {format_count(len(self.table), 'row')} assigned{details}."


def _check_units(table: Table, dataset: Dataset) -> None:
    for name in dataset.features.column_names:
        unit, fitted_unit = table.get_column(name).unit, dataset.table.get_column(name).unit
        if unit and fitted_unit and unit.casefold() != fitted_unit.casefold():
            raise InputError(
                f"Column {name!r} of {table.name} is in {unit}, but the fit had it in "
                f"{fitted_unit}."
            )


def _find_far_distance(references: ReferenceRows) -> float:
    """Return the limit on a row's distance to its nearest reference, from theirs to each other."""
    assert references.row_indices is not None
    rows = references.features.select_rows(references.row_indices)
    distances = get_neighbor_index(rows, references.metric).get_exact_graph(1).distances
    if not (distances := distances[distances > 0]).size:  # such as ratings, which all repeat
        return np.inf
    return _FAR_FACTOR * float(np.quantile(distances, _FAR_QUANTILE))


def _find_unseen_categories(table: Table, dataset: Dataset, name: str) -> Mask:
    import pyarrow.compute as pc

    cells = table.get_column(name).text
    fitted_cells = dataset.table.get_column(name).text
    assert fitted_cells is not None
    is_known = pc.is_in(cells, fitted_cells.filter(dataset.features.table_row_mask).unique())
    return np.asarray(pc.and_not(pc.is_valid(cells), is_known).to_numpy())
