"""The stages of the search, from the quick methods to the final ranking."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from clusterviz.algorithms.structure.assessment import StructureAssessment, assess_structure
from clusterviz.analysis.search.candidate import Candidate
from clusterviz.analysis.search.model_proposals import (
    list_mixture_tasks,
    propose_latent_classes,
)
from clusterviz.analysis.search.proposals import Proposer
from clusterviz.analysis.search.scoring import Scorer
from clusterviz.analysis.search.selection import CandidateSelector
from clusterviz.analysis.search.source import SearchSource
from clusterviz.analysis.search.space import Proposal, SearchSpace
from clusterviz.core.array_types import Labels
from clusterviz.core.parallel import limit_scipy_blas_threads, map_in_parallel
from clusterviz.core.progress import report_progress

_PREVIEW_COUNT = 3

type _Method = Callable[[], Iterable[Proposal]]


@dataclass(frozen=True, eq=False)
class ClusterSearch:
    """The result of `find_clusters`."""

    has_structure: bool
    reason: str  # the evidence for `has_structure`
    candidates: tuple[Candidate, ...]  # distinct, best first; empty for under 3 rows, or equal ones
    source: SearchSource

    def __repr__(self) -> str:
        return f"ClusterSearch(has_structure={self.has_structure}, candidates={self.candidates})"

    @property
    def labels(self) -> Labels:
        """The labels of the first candidate or, without any, of one cluster."""
        if self.candidates:
            return self.candidates[0].labels
        features = self.source.prepare_all_rows({})
        return features.scatter_to_table_rows(np.zeros(len(features), np.int32))


class Searcher:
    """Call `find_preview` for a quick first answer, if needed, and then `find_result`."""

    def __init__(self, source: SearchSource, seed: int = 0) -> None:
        self._source = source
        self._seed = seed
        self._selector = CandidateSelector(source)
        self._quick_proposals: dict[Proposer, list[Proposal]] = {}
        self._proposers = [
            Proposer(
                SearchSpace(source.prepare_sample(preparation), preparation, source.metric), seed
            )
            for preparation in source.list_preparations()
        ]

    def find_preview(self) -> list[Candidate]:
        """Return the best results of the quick methods under the user's own preparation."""
        proposer = self._proposers[0]
        with limit_scipy_blas_threads():
            scorer = Scorer(proposer.space, self._get_quick_proposals(proposer))
            return self._selector.select_clusterings([scorer], _PREVIEW_COUNT)

    def find_result(self) -> ClusterSearch:
        """Search each preparation that has structure or, if none has, the best scaled one."""
        with limit_scipy_blas_threads():
            assessments = map_in_parallel(self._assess_structure, self._proposers)
            pairs = zip(self._proposers, assessments, strict=True)
            proposers = [proposer for proposer, assessment in pairs if assessment.has_structure]
            if proposers:
                scorers = list(map(self._build_scorer, proposers))
                candidates = self._selector.select_clusterings(scorers)
            else:
                scorer = self._build_scorer(self._proposers[-1])
                candidates = self._selector.select_segmentations(scorer)
        assessment = max(assessments, key=lambda assessment: assessment.has_structure)
        reason = assessment.reason
        if assessment.has_structure and assessment is not assessments[0]:
            reason += " It shows only once the advice on the columns is applied."
        if not assessment.has_structure and candidates:
            reason += " These are the most stable segmentations of one cloud."
        return ClusterSearch(assessment.has_structure, reason, tuple(candidates), self._source)

    def _assess_structure(self, proposer: Proposer) -> StructureAssessment:
        # All rows are passed, so that the judgement is the one that Choose k makes.
        features = self._source.prepare_all_rows(proposer.space.preparation)
        return assess_structure(features, self._source.metric)

    def _get_quick_proposals(self, proposer: Proposer) -> list[Proposal]:
        if proposer not in self._quick_proposals:
            report_progress("Building the hierarchy and the neighbour graph")
            methods = [
                proposer.propose_spectral,
                proposer.propose_centers,
                proposer.propose_hierarchies,
                proposer.propose_tree_cuts,
            ]
            self._quick_proposals[proposer] = _run_methods(
                methods if proposer.cluster_counts else []
            )
        return self._quick_proposals[proposer]

    def _build_scorer(self, proposer: Proposer) -> Scorer:
        space = proposer.space
        proposals = self._get_quick_proposals(proposer)
        if not proposals:
            return Scorer(space, [])
        report_progress("Trying mixtures and graph methods")
        starts = [p for p in proposals if p.algorithm.name in ("kmeans", "spectral")]
        methods: list[_Method] = [
            proposer.propose_on_embedding,
            partial(propose_latent_classes, space, self._source, self._seed),
            proposer.propose_densities,
            proposer.propose_communities,
            *list_mixture_tasks(space, self._source, starts, self._seed),
        ]
        return Scorer(space, proposals + _run_methods(methods))


def _run_methods(methods: Sequence[_Method]) -> list[Proposal]:
    proposals: Iterator[Proposal] = chain(*map_in_parallel(lambda method: list(method()), methods))
    return [proposal for proposal in proposals if proposal.is_valid]
