"""The parameters and the result of the Leiden algorithm."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from clusterviz.algorithms.base import PseudocodeLine, Result
from clusterviz.algorithms.leiden.steps import LeidenStep
from clusterviz.algorithms.metric_algorithm import MetricAlgorithm
from clusterviz.core.docstrings import document_parameters
from clusterviz.core.formatting import format_count
from clusterviz.core.parameters import ParameterMetadata, Seed
from clusterviz.numerics.features import Features
from clusterviz.numerics.neighbor_graph import (
    DEFAULT_NEIGHBOR_COUNT,
    estimate_graph_cost,
    find_neighbor_index,
    get_neighbor_index,
)


@dataclass(frozen=True, eq=False)
class LeidenResult(Result):
    """The labels, numbered from the largest community, and their modularity at the resolution."""

    modularity: float


@document_parameters
@dataclass(frozen=True, kw_only=True)
class Leiden(MetricAlgorithm[LeidenStep, LeidenResult]):
    """Find the communities of the nearest-neighbour graph that maximise its modularity.

    The result of `fit` has `labels` and `modularity`.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> result = cv.Leiden(neighbors=2).fit([0, 1, 2, 10, 11, 12])
    >>> len(set(result.labels)), result.modularity
    (2, 0.5)
    """

    name = "leiden"
    title = "Leiden"
    citation = "Traag et al., 2019"
    objective_name = "Modularity"
    maximizes_objective = True

    resolution: Annotated[
        float,
        ParameterMetadata(
            "Resolution",
            "A higher resolution gives more and smaller communities.",
            minimum=0,
            maximum=1000,
            slider_range=(0.02, 10),
        ),
    ] = 1.0
    neighbors: Annotated[
        int | None,
        ParameterMetadata(
            "Neighbours",
            "How many nearest points each is joined to. Automatic is 15, or under half the rows.",
            minimum=1,
        ),
    ] = None
    seed: Seed = 0

    @property
    def assumes_compact_clusters(self) -> bool:
        return False

    def describe_automatic_choices(self, features: Features) -> dict[str, str]:
        return {"neighbors": str(self._resolve_neighbor_count(len(features)))}

    def get_pseudocode(self) -> list[PseudocodeLine]:
        return [
            PseudocodeLine("start", "Join each point to its nearest neighbours"),
            PseudocodeLine("move", "Move nodes to raise the modularity"),
            PseudocodeLine("refine", "Refine into well-connected parts"),
            PseudocodeLine("aggregate", "Aggregate each part into one node"),
            PseudocodeLine("done", "Repeat from 2 until little changes"),
        ]

    def estimate_cost(self, features: Features) -> float:
        neighbor_count = self._resolve_neighbor_count(len(features))
        index = find_neighbor_index(features, self.metric)
        cost = 1000.0 * neighbor_count * len(features)
        if index is None or not index.has_graph(neighbor_count):
            cost += 4 * estimate_graph_cost(features, self.metric)
        return cost

    def estimate_retained_bytes(self, features: Features) -> float:
        return features.values.nbytes + 700.0 * len(features)

    def generate_steps(self, features: Features) -> Iterator[LeidenStep]:
        from clusterviz.algorithms.leiden import optimization

        index = get_neighbor_index(features, self.metric)
        graph = index.get_graph(self._resolve_neighbor_count(len(features)))
        network = optimization.build_network(graph)
        singletons = np.arange(len(features), dtype=np.int32)
        description = (
            f"Each point is joined to its {format_count(graph.neighbor_count, 'nearest neighbour')}"
            f", by {format_count(len(network.targets) // 2, 'edge')} in all, and starts as its own "
            "community. Modularity is the fraction of edges within communities, less the "
            f"resolution times that fraction in a random graph. {graph.describe_accuracy()}"
        )
        start_step = LeidenStep(
            features=features,
            phase="start",
            objective=optimization.compute_modularity(network, singletons, self.resolution),
            graph=graph,
            row_labels=singletons,
            description=description.strip(),
        )
        yield start_step
        yield from optimization.iter_leiden_steps(start_step, network, self.resolution, self.seed)

    def build_result(self, last_step: LeidenStep) -> LeidenResult:
        assert last_step.objective is not None
        return LeidenResult(last_step.labels, last_step.objective)

    def _resolve_neighbor_count(self, row_count: int) -> int:
        return self.neighbors or max(1, min(DEFAULT_NEIGHBOR_COUNT, (row_count - 1) // 2))
