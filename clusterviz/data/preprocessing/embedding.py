"""The last, optional stage of preprocessing: replacing the features by their UMAP layout."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.core.decisions import Decision, RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.data.table import Table
from clusterviz.numerics.features import Features, FittedPreprocessor
from clusterviz.numerics.nearest_rows import ReferenceRows
from clusterviz.numerics.neighbor_graph import DEFAULT_NEIGHBOR_COUNT, get_neighbor_index

USE_COLUMNS = RecoveryAction("Use the columns", {"embedding": "none"})
_AXIS_NAMES = "UMAP 1", "UMAP 2"
_MIN_ROW_COUNT = 3
_MIN_DISTANCE = 0.0  # packs each group tightly, which suits clustering better than viewing


@dataclass(frozen=True, eq=False)
class EmbeddingPreprocessor:
    """Gives a row the coordinates of the nearest row that was laid out."""

    column_preprocessor: FittedPreprocessor
    references: ReferenceRows
    coordinates: Floats

    @property
    def column_names(self) -> tuple[str, ...]:
        return self.column_preprocessor.column_names

    @property
    def text_column_names(self) -> frozenset[str]:
        return self.column_preprocessor.text_column_names

    def get_column_scaling(self) -> Mapping[str, tuple[float, ...]]:
        return self.column_preprocessor.get_column_scaling()

    def transform(self, table: Table) -> Features:
        source = self.column_preprocessor.transform(table)
        return replace(
            _embed_new_rows(source, self.references, self.coordinates), preprocessor=self
        )


def embed_features(features: Features) -> Features:
    """Return the two-dimensional UMAP layout of the points `features`, as features."""
    from clusterviz.numerics.layout.initial_layout import compute_initial_layout
    from clusterviz.numerics.layout.umap import optimize_umap

    if len(features) < _MIN_ROW_COUNT:
        raise InputError(
            f"UMAP needs at least {_MIN_ROW_COUNT} rows, but there are {len(features)}.",
            USE_COLUMNS,
        )
    index = get_neighbor_index(features)
    rng = np.random.default_rng(0)
    initial_layout = compute_initial_layout(features, index.dissimilarity, rng)
    graph = index.get_graph(DEFAULT_NEIGHBOR_COUNT)
    layout = deque(optimize_umap(graph, initial_layout, _MIN_DISTANCE, rng), maxlen=1)[0]
    # Equal rows get equal coordinates, as they do from `EmbeddingPreprocessor.transform`.
    coordinates = layout.astype(np.float64)
    if not graph.distances[:, 0].all():
        _, first_indices, inverse = np.unique(
            features.values, axis=0, return_index=True, return_inverse=True
        )
        coordinates = coordinates[first_indices[inverse]]
    references = ReferenceRows(features)
    embedded = _replace_values(features, coordinates)
    if features.preprocessor is not None:
        preprocessor = EmbeddingPreprocessor(features.preprocessor, references, coordinates)
        embedded = replace(embedded, preprocessor=preprocessor)
    if (get_population := features.get_population) is not None:
        embedded = replace(
            embedded,
            get_population=partial(_embed_population, get_population, references, coordinates),
        )
    return embedded.with_decisions(
        Decision("Clustering the UMAP embedding, whose distances have no unit.", USE_COLUMNS)
    )


def _embed_population(
    get_population: Callable[[], Features], references: ReferenceRows, coordinates: Floats
) -> Features:
    return _embed_new_rows(get_population(), references, coordinates)


def _embed_new_rows(source: Features, references: ReferenceRows, coordinates: Floats) -> Features:
    return _replace_values(source, coordinates[references.find_nearest(source)[0]])


def _replace_values(source: Features, coordinates: Floats) -> Features:
    return replace(
        Features.from_unscaled_values(coordinates, _AXIS_NAMES, "points"),
        table_row_indices=source.table_row_indices,
        table_row_count=source.table_row_count,
        decisions=source.decisions,
        row_name_getter=source.row_name_getter,
        source=source,
    )
