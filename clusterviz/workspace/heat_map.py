"""The matrix of a clustered heat map: rows and columns in order, and optionally as z-scores."""

from dataclasses import dataclass

import numpy as np

from clusterviz.algorithms.hierarchical.agglomerative import Agglomerative
from clusterviz.algorithms.hierarchical.linkage_tree import LinkageTree
from clusterviz.core.array_types import Float32Array, Floats, Indices
from clusterviz.core.errors import InputError
from clusterviz.core.memory import require_memory
from clusterviz.core.progress import report_progress
from clusterviz.data.preprocessing.column_transforms import NumericTransform
from clusterviz.data.preprocessing.preprocessor import Preprocessor
from clusterviz.numerics.features import Features
from clusterviz.numerics.sampling import sample_row_indices
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.view_settings import HeatMapScaling

_MAX_COMPARED_ROWS = 300  # by which the columns are clustered
_MAX_SAMPLED_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class HeatMapColumns:
    """The numeric features of a dataset in the order of their dendrogram."""

    values: Float32Array  # n x d: in the user's units or their logarithms, or else z-scores
    names: list[str]
    tree: LinkageTree | None
    value_range: tuple[float, float]  # of the color scale
    scaling: HeatMapScaling

    @classmethod
    def from_frame(cls, frame: Frame, scaling: HeatMapScaling) -> HeatMapColumns:
        features = frame.dataset.features.unembedded
        preprocessor = features.preprocessor
        transforms = (
            preprocessor.column_transforms if isinstance(preprocessor, Preprocessor) else ()
        )
        if not (numeric_transforms := [t for t in transforms if isinstance(t, NumericTransform)]):
            raise InputError("The heat map needs features that are numbers.")
        require_memory(16.0 * len(features) * len(numeric_transforms), "The heat map")
        columns = np.empty((len(numeric_transforms), len(features)))
        for index, transform in enumerate(numeric_transforms):
            report_progress("Arranging the heat map", index / len(numeric_transforms))
            encoded = transform.encode(frame.dataset.table.get_column(transform.name))
            columns[index] = features.gather_from_table_rows(encoded)
        tree = None
        order = np.arange(len(columns))
        if len(columns) > 1:
            sample = columns[:, sample_row_indices(len(features), _MAX_COMPARED_ROWS)]
            points = Features.from_array(np.nan_to_num(_standardize(sample, axis=1)))
            tree = Agglomerative(linkage="ward", k=1).fit(points).tree
            order = tree.leaf_order.row_indices
        if scaling != "none":
            columns = _standardize(columns, axis=1 if scaling == "columns" else 0)
        values = columns.clip(-1e38, 1e38).astype(np.float32)[order].T.copy()
        cells = values.ravel()[sample_row_indices(values.size, _MAX_SAMPLED_CELLS)]
        cells = cells[~np.isnan(cells)]
        low, high = np.quantile(cells, [0.01, 0.99]).tolist() if len(cells) else (0.0, 0.0)
        if scaling != "none":
            high = float(np.clip(np.ceil(max(-low, high)), 1, 3))
            low = -high
        return cls(
            values, [numeric_transforms[index].name for index in order], tree, (low, high), scaling
        )

    def order_rows(self, frame: Frame) -> Indices:
        """Return the leaf order of a hierarchy, or else the rows by cluster and by their mean."""
        if frame.tree is not None:
            return frame.tree.leaf_order.row_indices
        totals = np.nansum(self.values, axis=1)
        if frame.labels is None:
            return np.argsort(totals, kind="stable")
        return np.lexsort((totals, frame.labels, frame.labels < 0))


def _standardize(values: Floats, axis: int) -> Floats:
    """Return the z-scores of `values` along `axis`, ignoring NaN. Constant values give 0."""
    is_present = ~np.isnan(values)
    counts = is_present.sum(axis=axis, keepdims=True).clip(1)
    deviations = values - np.nansum(values, axis=axis, keepdims=True) / counts
    scales = np.sqrt(np.nansum(deviations**2, axis=axis, keepdims=True) / counts)
    return np.asarray(deviations / np.where(scales > 0, scales, 1))
