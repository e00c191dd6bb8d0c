"""The assignment of new rows to the clusters of a finished run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterviz.core.array_types import Floats, Labels
from clusterviz.core.errors import InputError, NoRowsError
from clusterviz.core.formatting import format_count, format_list
from clusterviz.data.preprocessing.pipeline import as_table, has_columns
from clusterviz.data.table import Table
from clusterviz.numerics.features import Features, FittedPreprocessor
from clusterviz.numerics.nearest_rows import ReferenceRows

# Labels rows of the clustered space, each independently of the others. It must be picklable.
type Classifier = Callable[[Features], Labels]

_BATCH_CELL_COUNT = 10_000_000  # limits the memory of a classifier's intermediate arrays
_RELATIVE_TOLERANCE = 1e-12  # for the rounding of a distance that equals its limit


@dataclass(frozen=True, eq=False)
class NeighborClassifier:
    """Gives a row the label of its nearest reference, or noise if it is beyond that one's limit."""

    references: ReferenceRows
    labels: Labels
    max_distances: Floats | float = np.inf  # for each reference, or for all

    def __call__(self, features: Features) -> Labels:
        if not len(self.labels):
            return np.full(len(features), -1, np.int32)
        indices, distances = self.references.find_nearest(features)
        limits = np.broadcast_to(self.max_distances, self.labels.shape)[indices]
        is_near = distances <= limits * (1 + _RELATIVE_TOLERANCE)
        return np.where(is_near, self.labels[indices], np.int32(-1))


@dataclass(frozen=True, eq=False)
class Predictor:
    """The fitted preprocessing of a run, followed by its classifier."""

    preprocessor: FittedPreprocessor | None  # None after a fit on an array
    column_count: int
    classifier: Classifier

    def predict_labels(self, data: Any) -> Labels:
        """Return a label for each row of `data`, with -1 for a row that is left out."""
        if isinstance(data, Features):
            if data.preprocessor is not self.preprocessor:
                raise InputError("Pass the table itself here, not the features prepared from it.")
            self._check_column_count(len(data.column_names))
            return classify_table_rows(self.classifier, data)
        if self.preprocessor is None:
            if has_columns(data):
                raise InputError(
                    "The fit was on an array, whose columns have no names to match. "
                    "Pass an array with the same columns."
                )
            features = Features.from_array(data)
            self._check_column_count(features.feature_count)
            return classify_table_rows(self.classifier, features)
        table = as_table(data)
        if not has_columns(data):  # an array has the columns in order
            self._check_column_count(len(table.columns))
            table = table.with_column_names(self.preprocessor.column_names)
        table = match_columns(table, self.preprocessor)
        try:
            return classify_table_rows(self.classifier, self.preprocessor.transform(table))
        except NoRowsError:
            return np.full(len(table), -1, np.int32)

    def _check_column_count(self, column_count: int) -> None:
        if column_count != self.column_count:
            raise InputError(
                f"The fit used {format_count(self.column_count, 'column')}, "
                f"but this data has {column_count:,}."
            )


def match_columns(table: Table, preprocessor: FittedPreprocessor) -> Table:
    """Check that `table` has the fitted columns, and return it with their types."""
    from clusterviz.data.inference.type_conversion import convert_columns

    present_names = set(table.column_names)
    if absent_names := [repr(n) for n in preprocessor.column_names if n not in present_names]:
        noun = "column" if len(absent_names) == 1 else "columns"
        raise InputError(
            f"{table.name} lacks the {noun} {format_list(absent_names)}, which the fit used."
        )
    # A few rows of categories, such as postal codes, can all look like numbers.
    return convert_columns(table, preprocessor.text_column_names, "text")


def classify_table_rows(classifier: Classifier, features: Features) -> Labels:
    """Return a label for each table row of `features`, which are in the clustered space."""
    batch_size = max(_BATCH_CELL_COUNT // (features.feature_count + 10), 1)
    labels = np.empty(len(features), np.int32)
    for start in range(0, len(features), batch_size):
        row_indices = np.arange(start, min(start + batch_size, len(features)))
        labels[row_indices] = classifier(features.select_rows(row_indices))
    return features.scatter_to_table_rows(labels)


def extend_labels(classifier: Classifier, features: Features, labels: Labels) -> Labels:
    """Convert `labels` to table rows, classifying those of the population outside `features`."""
    if features.get_population is None:
        return features.scatter_to_table_rows(labels)
    table_labels = classify_table_rows(classifier, features.get_population())
    table_labels[features.table_row_indices] = labels
    return table_labels
