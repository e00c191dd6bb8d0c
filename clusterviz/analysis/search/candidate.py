"""A clustering that the search suggests: an ordinary algorithm and preparation, with evidence."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from clusterviz.algorithms.base import AnyAlgorithm, Result
from clusterviz.algorithms.hierarchical.agglomerative import Agglomerative
from clusterviz.algorithms.step import Step
from clusterviz.analysis.search.scoring import (
    MIN_REPRODUCED_INDEX,
    Agreement,
    Measures,
    compare_partitions,
)
from clusterviz.analysis.search.source import SAMPLING, SearchSource
from clusterviz.analysis.search.space import Preparation, Proposal
from clusterviz.analysis.stability import compute_mean_stability
from clusterviz.core.array_types import Labels
from clusterviz.core.formatting import format_count, format_list, format_percent
from clusterviz.numerics.features import Features

_MIN_AGREEMENT = 0.8  # the adjusted Rand index from which a method is said to agree
_MAX_NAMED_METHODS = 3
_MAX_FULL_RUN_COST = 5e9  # multiply-adds: about a second
_MAX_EMBEDDED_ROWS = 20_000


class Fit(NamedTuple):
    """A run of `algorithm` under `preparation`."""

    algorithm: AnyAlgorithm
    preparation: Preparation
    last_step: Step


@dataclass(frozen=True, eq=False, repr=False)
class Candidate:
    """`algorithm.fit(cv.prepare(data, **preparation))` gives its `labels`.

    `stability`, and whatever concerns the rows beyond a sample, are computed when first read.
    """

    source: SearchSource
    proposal: Proposal  # has the labels that its algorithm gives the searched rows
    last_step: Step = field(repr=False)  # of that run
    measures: Measures

    def __repr__(self) -> str:
        return f"<Candidate: {self.title}>"

    @property
    def cluster_count(self) -> int:
        return self.proposal.cluster_count

    @property
    def algorithm(self) -> AnyAlgorithm:
        return self.full_fit.algorithm

    @property
    def preparation(self) -> dict[str, Any]:
        """The keywords of `prepare` that differ from those of the searched data."""
        return dict(self.full_fit.preparation)

    @property
    def features(self) -> Features:
        """The prepared rows that `algorithm` is run on."""
        return self.full_fit.last_step.features

    @property
    def sample_fit(self) -> Fit:
        """The run on the searched rows, which assigns any others to its clusters."""
        sampling = SAMPLING if self.source.is_sampled(self._column_preparation) else {}
        return Fit(
            self.proposal.algorithm, {**self.proposal.preparation, **sampling}, self.last_step
        )

    @cached_property
    def full_fit(self) -> Fit:
        """A run on all rows if that is quick and finds the same clusters, or else `sample_fit`."""
        if not self.source.is_sampled(self._column_preparation):
            return self.sample_fit
        sample = self.last_step.features
        features = self.source.prepare_all_rows(self._column_preparation)
        algorithm = self.proposal.algorithm.scale_to_row_count(len(features) / len(sample))
        is_required = features.kind == "matrix"  # it has no columns to assign rows by
        is_quick = algorithm.estimate_cost(features) <= _MAX_FULL_RUN_COST and (
            "embedding" not in self.proposal.preparation or len(features) <= _MAX_EMBEDDED_ROWS
        )
        if not (is_required or is_quick):
            return self.sample_fit
        features = self.source.prepare_all_rows(self.proposal.preparation)
        last_step = algorithm.run_to_last_step(features)
        labels = sample.gather_from_table_rows(last_step.labels)
        is_same = last_step.cluster_count == self.cluster_count and (
            compare_partitions(labels, self.last_step.compute_labels()) >= MIN_REPRODUCED_INDEX
        )
        if is_required or is_same:
            return Fit(algorithm, self.proposal.preparation, last_step)
        return self.sample_fit

    @cached_property
    def result(self) -> Result:
        """What `algorithm.fit` returns. Its `predict` assigns new rows."""
        result: Result = self.algorithm.complete_result(self.full_fit.last_step)
        return result

    @property
    def labels(self) -> Labels:
        """The cluster of each input row, or -1 for noise and for rows that were left out."""
        return self.result.labels

    @cached_property
    def stability(self) -> float:
        """The clusters' mean Jaccard index with their best matches in resamples, or NaN."""
        return compute_mean_stability(self.proposal.algorithm, self.last_step)

    @property
    def title(self) -> str:
        """The cluster count, the method and any preparation of its own."""
        preparation = self.proposal.preparation
        method = _format_method(self.proposal.algorithm, self.last_step.features)
        parts = [f"{format_count(self.cluster_count, 'cluster')}: {method}"]
        if "embedding" in preparation:
            parts[0] += " on UMAP"
        elif "component_count" in preparation:
            parts[0] += f" on {format_count(preparation['component_count'], 'component')}"
        if "log" in preparation:
            parts.append(f"{format_count(len(preparation['log']), 'column')} logged")
        used_names = self.source.prepare_all_rows({}).column_names
        if flag_count := len(set(preparation.get("exclude", ())).intersection(used_names)):
            parts.append(f"{format_count(flag_count, 'rare flag')} left out")
        if "scale" in preparation:
            parts.append("unscaled" if preparation["scale"] == "none" else "standardised")
        return ", ".join(parts)

    @property
    def evidence(self) -> str:
        """Which methods agree, how clean the boundaries are, and how stable the clusters are."""
        if np.isnan(self.stability):
            return self.describe_measures()
        scope = " within the embedding" if self.last_step.features.source else ""
        return f"{self.describe_measures()} Stability{scope} {self.stability:.2f}."

    def describe_measures(self) -> str:
        """Return the part of `evidence` that needs no further computation."""
        measures = self.measures
        sentences = [self._describe_agreement(), _describe_boundary(measures.shape.boundary_ratio)]
        if measures.model_agreement >= MIN_REPRODUCED_INDEX:
            sentences.append("The most likely mixture has these clusters.")
        if measures.shape.noise_fraction:
            sentences.append(
                f"{format_percent(measures.shape.noise_fraction)} of the rows are noise."
            )
        return " ".join(filter(None, sentences))

    @property
    def _column_preparation(self) -> Preparation:
        preparation = self.proposal.preparation
        return {name: value for name, value in preparation.items() if name != "embedding"}

    def _describe_agreement(self) -> str:
        if not (agreements := self.measures.agreements):
            return "No other method finds as many clusters."
        matches = [a for a in agreements if a.index >= _MIN_AGREEMENT]
        if not matches:
            return (
                f"No other method agrees; {self._format_agreeing_method(agreements[0])} comes "
                f"nearest (adjusted Rand {agreements[0].index:.2f})."
            )
        names = format_list(list(map(self._format_agreeing_method, matches)), _MAX_NAMED_METHODS)
        lowest, highest = f"{matches[-1].index:.2f}", f"{matches[0].index:.2f}"
        index_text = lowest if lowest == highest else f"{lowest} to {highest}"
        return f"Also found by {names} (adjusted Rand {index_text})."

    def _format_agreeing_method(self, agreement: Agreement) -> str:
        if agreement.is_embedded:
            return f"{_format_method(agreement.algorithm, None)} on UMAP"
        name = _format_method(agreement.algorithm, self.source.prepare_sample({}))
        is_own_method = type(agreement.algorithm) is type(self.proposal.algorithm)
        return f"{name} without UMAP" if is_own_method else name


def _format_method(algorithm: AnyAlgorithm, features: Features | None) -> str:
    """Return the method's name within a sentence. Without `features`, the rows are points."""
    if isinstance(algorithm, Agglomerative):
        linkage = (
            "Ward"
            if features is None
            else algorithm.describe_automatic_choices(features)["linkage"]
        )
        return f"{linkage} linkage"
    lowercase_titles = {"spectral": "spectral clustering", "latent-class": "latent classes"}
    return lowercase_titles.get(algorithm.name, algorithm.title)


def _describe_boundary(ratio: float) -> str:
    if not ratio:
        return "No neighbour links cross a boundary."
    if ratio >= 1:
        return "The widest boundary cuts more neighbour links than halving a cluster would."
    return (
        f"The widest boundary cuts {format_percent(ratio)} as many neighbour links as halving a "
        "cluster would."
    )
