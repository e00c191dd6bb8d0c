"""The parameters and the result of k-medoids."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from clusterviz.algorithms.base import ClusterCount, PseudocodeLine, Result
from clusterviz.algorithms.kmedoids.steps import MedoidStep
from clusterviz.algorithms.metric_algorithm import MetricAlgorithm
from clusterviz.algorithms.overlays import OrderedMatrix
from clusterviz.algorithms.prediction import Classifier, NeighborClassifier
from clusterviz.core.array_types import Indices, Labels
from clusterviz.core.docstrings import document_parameters
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_count, format_list
from clusterviz.core.parameters import ParameterMetadata, Seed
from clusterviz.numerics.dissimilarity import Dissimilarity
from clusterviz.numerics.features import Features
from clusterviz.numerics.nearest_rows import ReferenceRows

if TYPE_CHECKING:
    type RowIndices = ArrayLike
else:
    RowIndices = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class KMedoidsResult(Result):
    """The result of `KMedoids.fit`."""

    medoids: Indices  # indices of input rows
    objective: float  # the total dissimilarity from each row to its medoid


@document_parameters
@dataclass(frozen=True, kw_only=True)
class KMedoids(MetricAlgorithm[MedoidStep, KMedoidsResult]):
    """Choose k rows that minimise the total dissimilarity of each row to the nearest of them.

    The result of `fit` has `labels`, `medoids` as indices of input rows, and `objective`.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> sorted(cv.KMedoids(k=2).fit([0, 1, 2, 10, 11, 12]).medoids.tolist())
    [1, 4]
    """

    name = "kmedoids"
    title = "k-medoids"
    citation = "Kaufman and Rousseeuw, 1990"
    objective_name = "Total dissimilarity"
    overlay_types = (OrderedMatrix,)

    k: ClusterCount = 3
    method: Annotated[
        Literal["swap", "alternate"],
        ParameterMetadata(
            "Method",
            "Swapping tries every row in place of every medoid. Alternating has more local optima.",
            choice_labels={"swap": "Swap (PAM)", "alternate": "Alternate"},
        ),
    ] = "swap"
    init: Annotated[
        Literal["auto", "random"] | RowIndices,
        ParameterMetadata(
            "Initialisation",
            "The initial medoids.",
            choice_labels={"auto": "Automatic", "random": "Random rows"},
        ),
    ] = "auto"
    seed: Seed = 0

    def get_pseudocode(self) -> list[PseudocodeLine]:
        lines = [
            PseudocodeLine("start", "Pick k rows as medoids"),
            PseudocodeLine("assign", "Assign each row to its nearest medoid"),
        ]
        if self.method == "swap":
            swap_line = PseudocodeLine("swap", "Swap a medoid for a row that lowers the total")
            return [*lines, swap_line, PseudocodeLine("", "Repeat 3 until no swap helps")]
        update_line = PseudocodeLine("update", "Make each cluster's most central member its medoid")
        return [*lines, update_line, PseudocodeLine("", "Repeat from 2 until nothing changes")]

    def restrict_rows(self, row_indices: Indices) -> Self:
        if isinstance(self.init, str):
            return self
        return self.replace_parameters(
            init=row_indices.searchsorted(np.asarray(self.init, np.int64))
        )

    def estimate_cost(self, features: Features) -> float:
        return 6.0 * len(features) ** 2 * (min(features.feature_count, 100) + 8 + self.k)

    def generate_steps(self, features: Features) -> Iterator[MedoidStep]:
        from clusterviz.algorithms.kmedoids import initialization, iteration

        dissimilarity = Dissimilarity.from_features(features, self.metric)
        rng = np.random.default_rng(self.seed)
        if self.init == "auto":
            medoid_indices, init_description = initialization.select_initial_medoids(
                dissimilarity, self.k, rng, uses_swaps=self.method == "swap"
            )
        elif self.init == "random":
            medoid_indices = initialization.select_medoids_greedily(
                dissimilarity, self.k, rng, candidate_count=1
            )
            init_description = "picked at random"
        else:
            medoid_indices = self._resolve_initial_medoids(features, dissimilarity)
            init_description = "as given"
        medoid_names = [features.get_row_name(row) for row in medoid_indices]
        start_step = MedoidStep(
            features=features,
            phase="start",
            dissimilarity=dissimilarity,
            medoid_indices=medoid_indices,
            description=f"The medoids start on {format_list(medoid_names)}: {init_description}.",
        )
        yield start_step
        if self.method == "swap":
            yield from iteration.generate_swap_steps(start_step, rng)
        else:
            yield from iteration.generate_alternating_steps(start_step)

    def build_classifier(self, last_step: MedoidStep, labels: Labels) -> Classifier:
        medoids = ReferenceRows(last_step.features, self.metric, last_step.medoid_indices)
        return NeighborClassifier(medoids, np.arange(self.k, dtype=np.int32))

    def build_result(self, last_step: MedoidStep) -> KMedoidsResult:
        assert last_step.objective is not None
        return KMedoidsResult(last_step.labels, last_step.medoids, last_step.objective)

    def _resolve_initial_medoids(self, features: Features, dissimilarity: Dissimilarity) -> Indices:
        """Validate the input row indices in `init`, and convert them to rows of `features`."""
        table_indices = np.asarray(self.init)
        feature_index_by_table_row = features.scatter_to_table_rows(np.arange(len(features)))
        if len(table_indices) != self.k:
            raise InputError(
                f"init must list {format_count(self.k, 'row')}, but lists {len(table_indices)}."
            )
        for row in table_indices:
            if (
                not 0 <= row < len(feature_index_by_table_row)
                or feature_index_by_table_row[row] < 0
            ):
                raise InputError(f"init names row {row} (counting from 0), which is not clustered.")
        medoid_indices: Indices = feature_index_by_table_row[table_indices]
        distances = dissimilarity.compute_pairwise(medoid_indices, medoid_indices)
        duplicate_pairs = np.argwhere(np.triu(distances == 0, 1))
        if len(duplicate_pairs):
            duplicate_rows = medoid_indices[duplicate_pairs[0]].tolist()
            raise InputError(
                f"init names {features.format_row_references(duplicate_rows)}, which are equal."
            )
        return medoid_indices
