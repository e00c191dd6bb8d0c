"""The measures of a partition, and the scores that rank it. `docs/algorithms.md` explains them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.analysis.search.boundaries import PartitionShape
from clusterviz.analysis.search.space import Proposal, SearchSpace
from clusterviz.core.array_types import Labels
from clusterviz.numerics.comparison_metrics import compute_adjusted_rand_index

MIN_REPRODUCED_INDEX = 0.9  # the adjusted Rand index from which a run has found the same clusters
_MAX_COMPARED_ROWS = 1500


@dataclass(frozen=True)
class Agreement:
    """The adjusted Rand index with another method's partition into as many clusters."""

    algorithm: AnyAlgorithm
    is_embedded: bool
    index: float


@dataclass(frozen=True)
class Measures:
    """The numbers from which a partition's scores and its evidence follow."""

    agreements: tuple[Agreement, ...]  # the best of each other family of methods, highest first
    mean_agreement: float  # over all families; one without a match counts as 0
    model_agreement: float  # the adjusted Rand index with the most likely mixture
    shape: PartitionShape

    @property
    def score(self) -> float:
        """The shape's score, in which a mixture that others confirm can stand in for a gap."""
        model_evidence = self._model_match * (0.5 + (1 + self.shape.entropy) * self.mean_agreement)
        return self.shape.score + model_evidence + 0.7 * self.mean_agreement

    @property
    def _model_match(self) -> float:
        """Near 1 only for practically the clusters of the most likely mixture."""
        return self.model_agreement**8

    @property
    def consensus_score(self) -> float:
        """How well the methods agree on it. Overlapping clusters have no other evidence."""
        return (
            self.mean_agreement
            + 0.6 * self._model_match
            + 0.1 * float(np.log(self.shape.smallest_fraction))
            - self.shape.noise_fraction
        )


def compare_partitions(first_labels: Labels, second_labels: Labels) -> float:
    """Return the adjusted Rand index on evenly spaced rows, with noise as one more cluster."""
    stride = len(first_labels) // _MAX_COMPARED_ROWS + 1
    return compute_adjusted_rand_index(first_labels[::stride] + 1, second_labels[::stride] + 1)


def _find_best_models(proposals: Sequence[Proposal]) -> list[Proposal]:
    """Return the mixture with the lowest criterion in each family of mixtures.

    A model that does not fit keeps gaining from more components, so the largest does not count.
    """
    best_models = []
    for family in sorted({p.family for p in proposals if p.criterion is not None}):
        models = [proposal for proposal in proposals if proposal.family == family]
        best_model = min(models, key=lambda model: model.criterion or 0)
        if best_model.cluster_count < max(model.cluster_count for model in models):
            best_models.append(best_model)
    return best_models


class Scorer:
    """Measures partitions of `space` against all of its `proposals`."""

    def __init__(self, space: SearchSpace, proposals: Sequence[Proposal]) -> None:
        self.space = space
        self.proposals = proposals
        self._family_count = len({proposal.family for proposal in proposals})
        self._indices_by_pair: dict[frozenset[Proposal], float] = {}
        self._best_models = _find_best_models(proposals)

    def measure_proposal(self, proposal: Proposal) -> Measures:
        agreements_by_family: dict[str, Agreement] = {}
        for other in self.list_rivals(proposal):
            if other.family != proposal.family:
                index = self.compare_proposals(proposal, other)
                best = agreements_by_family.get(other.family)
                if best is None or index > best.index:
                    is_embedded = other.features.source is not self.space.features.source
                    agreements_by_family[other.family] = Agreement(
                        other.algorithm, is_embedded, index
                    )
        agreements = sorted(agreements_by_family.values(), key=lambda a: -a.index)
        model_indices = [
            self.compare_proposals(proposal, model)
            for model in self._best_models
            if abs(model.cluster_count - proposal.cluster_count) <= model.cluster_count // 8
        ]
        return Measures(
            agreements=tuple(agreements),
            mean_agreement=sum(max(a.index, 0) for a in agreements) / self._family_count,
            model_agreement=max([0.0, *model_indices]),
            shape=PartitionShape.from_labels(self.space.boundary_graph, proposal.labels),
        )

    def list_rivals(self, proposal: Proposal) -> list[Proposal]:
        """Return the proposals with as many clusters as `proposal`, in their order."""
        return [other for other in self.proposals if other.cluster_count == proposal.cluster_count]

    def compare_proposals(self, first: Proposal, second: Proposal) -> float:
        pair = frozenset((first, second))
        if pair not in self._indices_by_pair:
            self._indices_by_pair[pair] = compare_partitions(first.labels, second.labels)
        return self._indices_by_pair[pair]
