"""Find clusters on a workspace's dataset: its input, and its results as states to adopt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.metric_algorithm import Metric, get_required_feature_kind
from clusterviz.analysis.search.candidate import Candidate, Fit
from clusterviz.analysis.search.search import Searcher
from clusterviz.analysis.search.source import SearchSource
from clusterviz.analysis.search.space import Preparation
from clusterviz.numerics.features import Features
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec


@dataclass(frozen=True, eq=False)
class Suggestion:
    """A candidate, with the options and the algorithm that make it the current run."""

    candidate: Candidate
    spec: DatasetSpec
    algorithm: AnyAlgorithm
    evidence: str

    @classmethod
    def from_fit(
        cls, base: DatasetSpec, candidate: Candidate, fit: Fit, evidence: str
    ) -> Suggestion:
        spec = _apply_preparation(base, fit.preparation)
        input_kind = fit.algorithm.get_input_kind(spec.table)
        return cls(candidate, replace(spec, input_kind=input_kind), fit.algorithm, evidence)


@dataclass(frozen=True, eq=False)
class SuggestionList:
    summary: str
    suggestions: Sequence[Suggestion]


def create_searcher(dataset: Dataset, metric: Metric, seed: int = 0) -> Searcher:
    """Return the search under `metric`, whose preparations build on the options of `dataset`."""
    base = replace(dataset.spec, input_kind=get_required_feature_kind(metric))

    def prepare_features(preparation: Preparation) -> Features:
        if not preparation and dataset.matches_feature_kind(base.input_kind):
            return dataset.features
        return Dataset.from_spec(_apply_preparation(base, preparation)).features

    can_change_scale = base.preprocessing.scale == "auto" and not base.fixed_scaling
    return Searcher(SearchSource(prepare_features, base.table, can_change_scale, metric), seed)


def iter_suggestions(dataset: Dataset, metric: Metric) -> Iterator[SuggestionList]:
    """Yield a quick list, then the final one, and that again as each entry's evidence completes."""
    base = dataset.spec

    def list_previews(candidates: Sequence[Candidate]) -> list[Suggestion]:
        return [
            Suggestion.from_fit(base, c, c.sample_fit, c.describe_measures()) for c in candidates
        ]

    searcher = create_searcher(dataset, metric)
    previews = list_previews(searcher.find_preview())
    yield SuggestionList("First results. More methods are running…", previews)
    search = searcher.find_result()
    suggestions = list_previews(search.candidates)
    yield SuggestionList(search.reason, tuple(suggestions))
    for index, candidate in enumerate(search.candidates):
        suggestions[index] = Suggestion.from_fit(
            base, candidate, candidate.full_fit, candidate.evidence
        )
        yield SuggestionList(search.reason, tuple(suggestions))


def _apply_preparation(spec: DatasetSpec, preparation: Preparation) -> DatasetSpec:
    changes = dict(preparation)
    input_kind = changes.pop("kind", spec.input_kind)
    return replace(spec.apply_changes(changes), input_kind=input_kind)
