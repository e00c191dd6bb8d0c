"""The choice of a few distinct candidates, each reproduced by its ordinary algorithm."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np

from clusterviz.algorithms.step import Step
from clusterviz.analysis.search.candidate import Candidate
from clusterviz.analysis.search.scoring import (
    MIN_REPRODUCED_INDEX,
    Measures,
    Scorer,
    compare_partitions,
)
from clusterviz.analysis.search.source import SearchSource
from clusterviz.analysis.search.space import Proposal
from clusterviz.core.parallel import map_in_parallel
from clusterviz.core.progress import report_progress

MAX_CANDIDATE_COUNT = 6
_CONSENSUS_RANK = 2  # the position of the candidate that is chosen by agreement alone
_MIN_EQUIVALENT_INDEX = 0.99  # adjusted Rand indices, like the next two
_MAX_DISTINCT_INDEX = 0.7  # between two partitions into as many clusters
_MAX_DISTINCT_INDEX_ACROSS_K = 0.95
_MAX_SEGMENT_COUNT = 8
_MIN_SEGMENT_FRACTION = 0.02
_HIGH_STABILITY = 0.85  # Hennig's threshold for a highly stable cluster
_SEGMENTATION_METHODS = "kmeans", "kmedoids", "latent-class"
# Of the methods that give one partition, the first here is the easiest to explain and to reuse.
_PREFERRED_METHODS = "kmeans", "kmedoids", "latent-class", "agglomerative", "gmm", "lumbermark"


@dataclass(frozen=True, eq=False)
class _Entry:
    """A proposal with its measures. It has a `candidate` once its algorithm has been run."""

    scorer: Scorer
    proposal: Proposal
    measures: Measures
    candidate: Candidate | None = None


class CandidateSelector:
    """Selects from successively larger sets of proposals, and runs no algorithm twice."""

    def __init__(self, source: SearchSource) -> None:
        self._source = source
        self._runs_by_proposal: dict[Proposal, tuple[Proposal, Step]] = {}

    def select_clusterings(
        self, scorers: Sequence[Scorer], max_count: int = MAX_CANDIDATE_COUNT
    ) -> list[Candidate]:
        """Return distinct candidates in order of score, with the consensus among them."""
        entries = [
            _Entry(scorer, proposal, scorer.measure_proposal(proposal))
            for scorer in scorers
            for proposal in scorer.proposals
        ]
        candidates: list[Candidate] = []
        while len(candidates) < max_count:
            report_progress("Checking the best clusterings", len(candidates) / max_count)
            score_name = "consensus_score" if len(candidates) == _CONSENSUS_RANK else "score"
            candidate = self._pop_best(entries, candidates, attrgetter(f"measures.{score_name}"))
            if candidate is None:
                break
            candidates.append(candidate)
        return candidates

    def select_segmentations(self, scorer: Scorer) -> list[Candidate]:
        """Return the most stable distinct partitions of data without structure."""
        entries = [
            _Entry(scorer, proposal, scorer.measure_proposal(proposal))
            for proposal in scorer.proposals
            if proposal.algorithm.name in _SEGMENTATION_METHODS
            and proposal.cluster_count <= _MAX_SEGMENT_COUNT
        ]
        entries.sort(key=lambda entry: -entry.measures.consensus_score)
        finished_entries = map(self._run_entry, entries[:_MAX_SEGMENT_COUNT])
        pool = [entry.candidate for entry in finished_entries if entry and entry.candidate]
        # The test for structure can miss weak clusters, so the best clustering competes as well.
        pool += [c for c in self.select_clusterings([scorer], 1) if not c.last_step.features.source]
        map_in_parallel(attrgetter("stability"), pool)
        candidates: list[Candidate] = []
        for candidate in sorted(pool, key=_rank_segmentation, reverse=True):
            if _is_distinct(candidate.proposal, candidates):
                candidates.append(candidate)
        return candidates[:MAX_CANDIDATE_COUNT]

    def _pop_best(
        self,
        entries: list[_Entry],
        chosen: Sequence[Candidate],
        get_score: Callable[[_Entry], float],
    ) -> Candidate | None:
        """Remove entries until the best is distinct from `chosen`, and is an algorithm's result."""
        entries.sort(key=get_score)
        while entries:
            entry = entries.pop()
            if not _is_distinct(entry.proposal, chosen):
                continue
            if entry.candidate is not None:
                return entry.candidate
            if (finished := self._run_entry(_prefer_simple_method(entry))) is None:
                continue
            assert finished.candidate is not None
            is_reproduced = compare_partitions(finished.proposal.labels, entry.proposal.labels)
            if is_reproduced >= _MIN_EQUIVALENT_INDEX and _is_distinct(finished.proposal, chosen):
                return finished.candidate
            entries.append(finished)
            entries.sort(key=get_score)
        return None

    def _run_entry(self, entry: _Entry) -> _Entry | None:
        """Replace the quick partition by that of the algorithm itself, and measure it again."""
        if entry.proposal not in self._runs_by_proposal:
            self._runs_by_proposal[entry.proposal] = _run_algorithm(entry)
        proposal, last_step = self._runs_by_proposal[entry.proposal]
        if not proposal.is_valid:
            return None
        measures = entry.scorer.measure_proposal(proposal)
        candidate = Candidate(self._source, proposal, last_step, measures)
        return _Entry(entry.scorer, proposal, measures, candidate)


def _rank_segmentation(candidate: Candidate) -> tuple[bool, float, float]:
    """Order by stability and, among the highly stable, by score."""
    # Setting a few outliers apart is stable, but it is no segmentation.
    is_balanced = candidate.measures.shape.smallest_fraction >= _MIN_SEGMENT_FRACTION
    stability = min(float(np.nan_to_num(candidate.stability)), _HIGH_STABILITY)
    return is_balanced, stability, candidate.measures.score


def _is_distinct(proposal: Proposal, candidates: Sequence[Candidate]) -> bool:
    return all(
        compare_partitions(proposal.labels, candidate.proposal.labels)
        < (
            _MAX_DISTINCT_INDEX
            if candidate.cluster_count == proposal.cluster_count
            else _MAX_DISTINCT_INDEX_ACROSS_K
        )
        for candidate in candidates
    )


def _prefer_simple_method(entry: _Entry) -> _Entry:
    """Return the entry of the simplest method that gives practically the same partition."""

    def rank_complexity(proposal: Proposal) -> tuple[int, int]:
        names = [*_PREFERRED_METHODS, proposal.algorithm.name]
        return len(proposal.preparation), names.index(proposal.algorithm.name)

    equivalents = [
        rival
        for rival in entry.scorer.list_rivals(entry.proposal)
        if entry.scorer.compare_proposals(rival, entry.proposal) >= _MIN_EQUIVALENT_INDEX
    ]
    return replace(entry, proposal=min([entry.proposal, *equivalents], key=rank_complexity))


def _run_algorithm(entry: _Entry) -> tuple[Proposal, Step]:
    """Run the proposal's algorithm, from its centers if those lead to a better optimum."""
    proposal = entry.proposal
    space = entry.scorer.space
    algorithm = proposal.algorithm
    last_step = space.run_algorithm(algorithm, proposal.features)
    labels = space.label_rows(algorithm, last_step)
    if (
        proposal.centers is not None
        and algorithm.reset_data_dependent_parameters() == algorithm
        and (compare_partitions(labels, proposal.labels) < MIN_REPRODUCED_INDEX)
    ):
        centers = proposal.features.inverse_transform(proposal.centers)
        placed_algorithm = algorithm.replace_parameters(init=centers)
        placed_step = placed_algorithm.run_to_last_step(proposal.features)
        gain = placed_step.objective - last_step.objective
        if (gain > 0) == algorithm.maximizes_objective:
            labels = placed_step.compute_labels()
            return replace(proposal, algorithm=placed_algorithm, labels=labels), placed_step
    return replace(proposal, labels=labels), last_step
