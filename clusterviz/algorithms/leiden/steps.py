"""The steps of the Leiden algorithm."""

from dataclasses import dataclass, field

import numpy as np

from clusterviz.algorithms.overlays import GraphEdges, GraySingletons, Overlay
from clusterviz.algorithms.step import Step
from clusterviz.core.array_types import Labels
from clusterviz.numerics.neighbor_graph import NeighborGraph

_MAX_DRAWN_EDGES = 500_000
_TITLES = {"move": "local moving", "refine": "refinement", "aggregate": "aggregation"}


@dataclass(frozen=True, eq=False, kw_only=True)
class LeidenStep(Step):
    """A step whose `phase` is "start", "move", "refine", "aggregate" or "done".

    `objective` is the modularity. A refinement has none, since its labels are the parts.
    """

    graph: NeighborGraph = field(repr=False)
    row_labels: Labels = field(repr=False)
    description: str
    pass_number: int = 0

    @property
    def title(self) -> str:
        if self.phase in _TITLES:
            return f"Pass {self.pass_number}, {_TITLES[self.phase]}"
        return "Neighbour graph" if self.phase == "start" else "Communities"

    @property
    def cluster_count(self) -> int:
        return int(self.row_labels.max()) + 1

    def compute_labels(self) -> Labels:
        return self.row_labels.copy()

    def get_overlays(self) -> tuple[Overlay, ...]:
        if self.phase != "start":
            return ()
        indices = self.graph.indices
        rows = np.arange(0, len(indices), indices.size // _MAX_DRAWN_EDGES + 1)
        pairs = np.column_stack([rows.repeat(indices.shape[1]), indices[rows].ravel()])
        return GraphEdges(pairs, np.full(len(pairs), 0.2)), GraySingletons()

    def explanation(self) -> str:
        return self.description
