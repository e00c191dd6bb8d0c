"""UMAP and t-SNE: projections that keep each row near its neighbors, optimized step by step."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated, ClassVar

import numpy as np

from clusterviz.algorithms.metric_algorithm import MetricParameter, get_required_feature_kind
from clusterviz.core.array_types import Float32Array, Floats
from clusterviz.core.docstrings import document_parameters
from clusterviz.core.errors import InputError
from clusterviz.core.parameters import ParameterMetadata, Parameters, Seed
from clusterviz.data.preprocessing.pipeline import DataLike, as_features
from clusterviz.numerics.features import Features
from clusterviz.numerics.neighbor_graph import NeighborIndex, get_neighbor_index
from clusterviz.projections.layout import LayoutCoordinateSystem, LayoutStep

_MIN_ROW_COUNT = 3
_MAX_STEP_COUNT = 60
_MAX_STEP_BYTES = 100_000_000  # for all steps together


@dataclass(frozen=True, eq=False)
class EmbeddingResult:
    """The final coordinates, and the steps that led to them."""

    embedding: Floats  # n x 2, with NaN for a row that was left out
    steps: tuple[LayoutStep, ...] = field(repr=False)
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class NeighborEmbedding(Parameters, ABC):
    """A projection method whose dataclass fields are its parameters."""

    name: ClassVar[str]
    title: ClassVar[str]

    metric: MetricParameter = "auto"
    seed: Seed = 0

    def fit(self, data: DataLike) -> EmbeddingResult:
        """Place the rows in the plane.

        Parameters
        ----------
        data : array_like, Table, data frame or Features
            An array is used as given. A table or a data frame is prepared with the defaults.

        Returns
        -------
        EmbeddingResult
            Has `embedding` (n x 2, with NaN for a row that was left out), `steps` and `notes`.
        """
        steps = tuple(self.steps(data))
        return EmbeddingResult(steps[-1].embedding, steps, steps[-1].features.notes)

    def steps(self, data: DataLike) -> Iterator[LayoutStep]:
        """Yield up to about 60 states of the optimization, from the principal coordinates on.

        Parameters
        ----------
        data : array_like, Table, data frame or Features
            As for `fit`.

        Returns
        -------
        iterator of LayoutStep
            Each has `embedding`, `iteration` and `iteration_count`.
        """
        return self.iter_steps(as_features(data, get_required_feature_kind(self.metric)))

    def iter_steps(self, features: Features) -> Iterator[LayoutStep]:
        from clusterviz.numerics.layout.initial_layout import compute_initial_layout

        if len(features) < _MIN_ROW_COUNT:
            raise InputError(
                f"{self.title} needs at least {_MIN_ROW_COUNT} rows, but there are {len(features)}."
            )
        index = get_neighbor_index(features, self.metric)
        rng = np.random.default_rng(self.seed)
        initial_layout = compute_initial_layout(features, index.dissimilarity, rng)
        iteration_count = self._get_iteration_count(len(features))
        step_count = int(np.clip(_MAX_STEP_BYTES // initial_layout.nbytes, 4, _MAX_STEP_COUNT))
        # The points move most at first, so the early iterations are recorded more often.
        recorded_iterations = set(
            np.ceil(np.linspace(0, 1, step_count) ** 2 * iteration_count).tolist()
        )
        yield LayoutStep(features, initial_layout, 0, iteration_count)
        for iteration, points in enumerate(self._optimize(index, initial_layout, rng), 1):
            if iteration in recorded_iterations:
                yield LayoutStep(features, points, iteration, iteration_count)

    def is_applicable(self, features: Features) -> bool:
        is_planar = features.kind == "points" and (
            features.feature_count <= 2 or bool(features.globe)
        )
        return len(features) >= _MIN_ROW_COUNT and not is_planar

    def compute_coordinate_system(self, features: Features) -> LayoutCoordinateSystem:
        return LayoutCoordinateSystem(deque(self.iter_steps(features), maxlen=1)[0], self.title)

    @abstractmethod
    def _get_iteration_count(self, row_count: int) -> int: ...

    @abstractmethod
    def _optimize(
        self, index: NeighborIndex, initial_layout: Float32Array, rng: np.random.Generator
    ) -> Iterator[Float32Array]: ...


@document_parameters
@dataclass(frozen=True, kw_only=True)
class UMAP(NeighborEmbedding):
    """Lay out the nearest-neighbour graph in the plane, so that groups stand apart.

    Distances between groups, and their areas, have no meaning in the result.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> cv.UMAP().fit(cv.generate.blobs(n=100, d=20)).embedding.shape
    (100, 2)
    """

    name = "umap"
    title = "UMAP"

    neighbors: Annotated[
        int,
        ParameterMetadata(
            "Neighbours",
            "How many nearest points attract each. More keep broader structure, and less detail.",
            minimum=2,
            maximum=1000,
        ),
    ] = 15
    min_distance: Annotated[
        float,
        ParameterMetadata(
            "Min. distance", "How loosely the nearest points are packed.", minimum=0, maximum=1
        ),
    ] = 0.1

    def _get_iteration_count(self, row_count: int) -> int:
        from clusterviz.numerics.layout.umap import get_epoch_count

        return get_epoch_count(row_count)

    def _optimize(
        self, index: NeighborIndex, initial_layout: Float32Array, rng: np.random.Generator
    ) -> Iterator[Float32Array]:
        from clusterviz.numerics.layout.umap import optimize_umap

        return optimize_umap(
            index.get_graph(self.neighbors), initial_layout, self.min_distance, rng
        )


@document_parameters
@dataclass(frozen=True, kw_only=True)
class TSNE(NeighborEmbedding):
    """Place the rows in the plane so that the probabilities of being neighbours are kept.

    Distances between groups, and their areas, have no meaning in the result.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> cv.TSNE().fit(cv.generate.blobs(n=100, d=20)).embedding.shape
    (100, 2)
    """

    name = "tsne"
    title = "t-SNE"

    perplexity: Annotated[
        float,
        ParameterMetadata(
            "Perplexity",
            "The effective number of neighbours of a point. It is at most a third of the rows.",
            minimum=1,
            maximum=1000,
        ),
    ] = 30

    def _get_iteration_count(self, row_count: int) -> int:
        from clusterviz.numerics.layout.tsne import ITERATION_COUNT

        return ITERATION_COUNT

    def _optimize(
        self, index: NeighborIndex, initial_layout: Float32Array, rng: np.random.Generator
    ) -> Iterator[Float32Array]:
        from clusterviz.numerics.layout.tsne import optimize_tsne

        perplexity = min(self.perplexity, max((len(initial_layout) - 1) / 3, 1.5))
        return optimize_tsne(index.get_graph(round(3 * perplexity)), initial_layout, perplexity)
