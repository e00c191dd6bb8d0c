"""The parameters and the result of DBSCAN."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np

from clusterviz.algorithms.base import PseudocodeLine, Result
from clusterviz.algorithms.density.cluster_expansion import ClusterExpansion
from clusterviz.algorithms.density.dbscan_steps import DBSCANStep
from clusterviz.algorithms.density.eps_estimation import (
    EpsEstimate,
    LazyKDistances,
    compute_sample_size,
    estimate_eps,
)
from clusterviz.algorithms.metric_algorithm import MetricAlgorithm
from clusterviz.algorithms.overlays import EpsNeighborhood, OrderedMatrix
from clusterviz.algorithms.prediction import Classifier, NeighborClassifier
from clusterviz.algorithms.step import LazyStepSequence
from clusterviz.core.array_types import Labels, Mask
from clusterviz.core.docstrings import document_parameters
from clusterviz.core.formatting import format_count
from clusterviz.core.parameters import ParameterMetadata
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features
from clusterviz.numerics.nearest_rows import ReferenceRows

DEFAULT_MIN_POINTS = 5


@dataclass(frozen=True, eq=False)
class DBSCANResult(Result):
    """The labels, the core mask, and the values of `eps` and `min_points` that were used."""

    eps: float
    core: Mask  # whether each input row is a core point
    min_points: int


@document_parameters
@dataclass(frozen=True, kw_only=True)
class DBSCAN(MetricAlgorithm[DBSCANStep, DBSCANResult]):
    """Grow clusters through the points that have many neighbours, and label the rest as noise.

    The result of `fit` has `labels`, in which noise is -1, the `eps` and `min_points` that were
    used, and the mask `core`.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> cv.DBSCAN(eps=1.5, min_points=2).fit([0, 1, 2, 10, 11, 30]).labels.tolist()
    [0, 0, 0, 1, 1, -1]
    """

    name = "dbscan"
    title = "DBSCAN"
    citation = "Ester et al., 1996"
    overlay_types = (EpsNeighborhood, OrderedMatrix)

    eps: Annotated[
        float | None,
        ParameterMetadata(
            "Radius (ε)",
            "The radius of a neighbourhood, after scaling.",
            minimum=0,
            none_label="From the data",
            is_data_dependent=True,
        ),
    ] = None
    min_points: Annotated[
        int | None,
        ParameterMetadata(
            "minPts",
            "Minimum points: how many within ε, itself included, make a core point. Automatic is "
            "5, or more where ε comes from a large table whose clusters need that to stay apart.",
            minimum=1,
        ),
    ] = None

    @property
    def assumes_compact_clusters(self) -> bool:
        return False

    def get_pseudocode(self) -> list[PseudocodeLine]:
        return [
            PseudocodeLine("start", "Find the core points"),
            PseudocodeLine("seed", "Start a cluster at an unassigned core point"),
            PseudocodeLine("grow", "Add all within ε of its core points"),
            PseudocodeLine("", "Repeat from 2 until every core point is assigned"),
            PseudocodeLine("noise", "The rest is noise"),
        ]

    def estimate_cost(self, features: Features) -> float:
        """Estimate the multiply-add count, including the search for `eps` if it is None."""
        row_count = len(features)
        feature_count = features.feature_count
        rows_per_search = min(row_count, 60 << min(feature_count, 30))
        sample_size = min(
            row_count, compute_sample_size(feature_count, self.min_points or DEFAULT_MIN_POINTS)
        )
        search_count = 2 * row_count if self.eps is not None else 3 * row_count + 15 * sample_size
        return float(search_count) * rows_per_search * (feature_count + 8)

    def generate_steps(
        self, features: Features
    ) -> Iterator[DBSCANStep | LazyStepSequence[DBSCANStep]]:
        """Yield the start step, a lazy sequence of one step per frontier, and the noise step."""
        dissimilarity = Dissimilarity.from_features(features, self.metric)
        min_points = self.min_points or DEFAULT_MIN_POINTS
        get_k_distances = LazyKDistances(dissimilarity, min_points)
        if self.eps is None:
            estimate = estimate_eps(
                dissimilarity,
                get_k_distances(),
                min_points,
                can_raise_min_points=self.min_points is None,
            )
        else:
            estimate = EpsEstimate(self.eps, "", min_points)
        if estimate.min_points != min_points:
            get_k_distances = LazyKDistances(dissimilarity, estimate.min_points)
        expansion = estimate.expansion or ClusterExpansion.from_dissimilarity(
            dissimilarity, estimate.eps, min_points
        )
        start_step = DBSCANStep(
            features=features,
            phase="start",
            expansion=expansion,
            neighborhood=EpsNeighborhood(
                estimate.eps, estimate.min_points, get_k_distances, dissimilarity
            ),
            eps_reason=estimate.reason,
            frontier_count=0,
        )

        def build_frontier_step(frontier_index: int) -> DBSCANStep:
            offset = expansion.frontier_offsets[frontier_index]
            labels = expansion.visited_labels
            is_seed = offset == 0 or labels[offset] != labels[offset - 1]
            return replace(
                start_step, phase="seed" if is_seed else "grow", frontier_count=frontier_index + 1
            )

        frontier_count = len(expansion.frontier_offsets) - 1
        yield start_step
        yield LazyStepSequence(frontier_count, build_frontier_step)
        last_step = replace(start_step, phase="noise", frontier_count=frontier_count)
        stop_reason = f"Done: {format_count(last_step.cluster_count, 'cluster')}."
        if last_step.cluster_count == 0:
            stop_reason += " Raise ε or lower minPts."
        yield replace(last_step, stop_reason=stop_reason)

    def build_classifier(self, last_step: DBSCANStep, labels: Labels) -> Classifier:
        core_indices = np.flatnonzero(last_step.core_mask)
        core_rows = ReferenceRows(last_step.features, self.metric, core_indices)
        return NeighborClassifier(core_rows, labels[core_indices], last_step.neighborhood.eps)

    def build_result(self, last_step: DBSCANStep) -> DBSCANResult:
        return DBSCANResult(
            last_step.labels,
            last_step.neighborhood.eps,
            last_step.features.scatter_to_table_rows(
                last_step.expansion.core_mask, fill_value=False
            ),
            last_step.neighborhood.min_points,
        )
