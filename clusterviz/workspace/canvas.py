"""The empty plane on which painting can start."""

from dataclasses import replace

import numpy as np

from clusterviz.data.table import Column, Table
from clusterviz.projections.cache import ProjectionCache
from clusterviz.projections.linear import LinearCoordinateSystem
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec

CANVAS_KEY = "canvas"  # the `table_key` of a canvas
_HALF_WIDTH = 5.0


def create_empty_canvas() -> Dataset:
    """Return a dataset of no rows, whose unscaled columns x and y are plotted from 0 to 10."""
    corners = np.array([0, 2 * _HALF_WIDTH])
    columns = [Column(name, "number", "feature", corners) for name in "xy"]
    # A preprocessor cannot be fitted on no rows, so the corners are prepared and then removed.
    spec = DatasetSpec(Table("Canvas", tuple(columns), scale="none"), table_key=CANVAS_KEY)
    features = Dataset.from_spec(spec).features
    features = replace(features, values=np.empty((0, 2)), table_row_count=0)
    empty_columns = (replace(column, numbers=np.empty(0)) for column in columns)
    spec = replace(spec, table=spec.table.replace_columns(empty_columns))
    system = LinearCoordinateSystem(features, np.full(2, _HALF_WIDTH), _HALF_WIDTH)
    return Dataset(spec, features, ProjectionCache(features, system))
