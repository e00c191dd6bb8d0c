"""The algorithm interface: parameters, pseudocode, a sequence of steps and a result."""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import InitVar, dataclass, field, replace
from itertools import chain
from typing import (
    Annotated,
    Any,
    ClassVar,
    Self,
)

import numpy as np
from numpy.typing import NDArray

from clusterviz.algorithms.capabilities import get_metric
from clusterviz.algorithms.overlays import Overlay
from clusterviz.algorithms.prediction import (
    Classifier,
    NeighborClassifier,
    Predictor,
    extend_labels,
)
from clusterviz.algorithms.step import LazyStepSequence, Step
from clusterviz.core.array_types import Indices, Labels
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_count
from clusterviz.core.parameters import ParameterMetadata, Parameters, get_parameter_specs
from clusterviz.data.preprocessing.column_selection import has_numeric_feature, is_feature
from clusterviz.data.preprocessing.pipeline import DataLike, as_features, has_columns
from clusterviz.data.table import Table
from clusterviz.numerics.features import FeatureKind, Features, InputKind, get_feature_kind
from clusterviz.numerics.nearest_rows import ReferenceRows

_FEATURE_KIND_DESCRIPTIONS = {
    "points": "a table of scaled points",
    "mixed": "a table of categories, which have no mean",
    "matrix": "a matrix of dissimilarities",
    "graph": "a matrix of edge weights",
}

type ClusterCount = Annotated[
    int,
    ParameterMetadata("Clusters (k)", "How many clusters to look for.", minimum=1, maximum=10_000),
]
type MaxIterations = Annotated[
    int,
    ParameterMetadata(
        "Max. iterations", "The maximum number of iterations.", minimum=1, advanced=True
    ),
]


def create_distinct_rows_error(k: int, distinct_count: int) -> InputError:
    """Return the error for a `k` that exceeds `distinct_count`, the number of distinct rows."""
    return InputError(
        f"k is {k:,}, but the data has only {format_count(distinct_count, 'distinct row')}. "
        f"Choose a k of at most {distinct_count:,}."
    )


@dataclass(frozen=True, eq=False)
class Result:
    """The base class of the values that `Algorithm.fit` returns."""

    labels: Labels  # one per input row: 0 to k-1, or -1 for noise and excluded rows
    # Warnings about the result, followed by the preprocessing notes.
    notes: tuple[str, ...] = field(default=(), kw_only=True)
    # Not a field, so that `dataclasses.asdict` yields the values of the result alone.
    predictor: InitVar[Predictor | None] = field(default=None, kw_only=True)

    def __post_init__(self, predictor: Predictor | None) -> None:
        object.__setattr__(self, "_predictor", predictor)

    def predict(self, data: DataLike) -> Labels:
        """Assign new rows to the fitted clusters, under the fitted preprocessing.

        A method with centres or a model uses those. The others give a row the label of its
        nearest clustered row, and DBSCAN and HDBSCAN call it noise if that row is too far away.

        Parameters
        ----------
        data : array_like, Table or data frame
            The columns of a table or a frame are matched by name, and those of an array by order.

        Returns
        -------
        ndarray of shape (n,)
            A label for each row: 0 to k - 1, or -1 for noise and for a row that the fit would
            have left out.

        Raises
        ------
        InputError
            If a column is absent or has another type, or if the fit was on a matrix or a graph.

        Examples
        --------
        >>> cv.KMeans(k=2, init=[[0], [9]]).fit([0, 1, 9]).predict([2, 7]).tolist()
        [0, 1]
        """
        predictor: Predictor | None = vars(self)["_predictor"]
        if predictor is None:
            raise InputError(
                "predict needs columns, but the fit was on a matrix of dissimilarities or weights."
            )
        return predictor.predict_labels(data)


@dataclass(frozen=True)
class ArraySpec:
    """The shape, the dtype and the range that an array from a workspace file must have."""

    shape: tuple[int, ...]
    dtype: type[np.generic]
    minimum: float
    maximum: float

    def check_array(self, name: str, array: NDArray[Any]) -> None:
        has_expected_type = (array.shape, array.dtype) == (self.shape, np.dtype(self.dtype))
        if not (has_expected_type and np.all((array >= self.minimum) & (array <= self.maximum))):
            raise ValueError(
                f"the array {name!r} must have shape {self.shape}, type {np.dtype(self.dtype)} "
                f"and values from {self.minimum} to {self.maximum}"
            )


@dataclass(frozen=True)
class PseudocodeLine:
    """A line of pseudocode, highlighted while the current step's phase is in `phases`."""

    phases: str  # separated by spaces
    text: str


@dataclass(frozen=True, kw_only=True)
class Algorithm[StepType: Step, ResultType: Result](Parameters, ABC):
    """The base class of the clustering algorithms. Its dataclass fields are the parameters."""

    name: ClassVar[str]  # the identifier on the command line
    title: ClassVar[str]
    citation: ClassVar[str] = ""  # the authors and year that a report's methods cite
    objective_name: ClassVar[str] = ""
    # Those of its steps' overlays that a view of their own draws.
    overlay_types: ClassVar[tuple[type[Overlay], ...]] = ()
    has_memberships: ClassVar[bool] = False
    accepted_feature_kinds: ClassVar[tuple[FeatureKind, ...]] = ("points",)
    maximizes_objective: ClassVar[bool] = False
    result_retains_data: ClassVar[bool] = True  # whether the result reads the data after `fit`

    @property
    def assumes_compact_clusters(self) -> bool:
        """Whether compactness is a valid measure of the quality of the clusters."""
        return True

    @property
    def required_feature_kind(self) -> InputKind | None:
        """The input kind to prepare a table as, or None to infer it from the table."""
        return None

    def get_input_kind(self, table: Table) -> InputKind | None:
        """Return `required_feature_kind`, or "points" if categories must be one-hot encoded."""
        required_kind = self.required_feature_kind
        if get_feature_kind(required_kind) is not None or "mixed" in self.accepted_feature_kinds:
            return required_kind
        if has_numeric_feature(table) or not any(is_feature(c, "mixed") for c in table.columns):
            return required_kind
        return "points"

    def describe_automatic_choices(self, features: Features) -> dict[str, str]:
        """Return, by parameter name, what the choice "auto" stands for on `features`."""
        return {}

    def steps(self, data: DataLike) -> Iterator[StepType]:
        """Run the algorithm one step at a time.

        Parameters
        ----------
        data : array_like, Table, data frame or Features
            An array is used as given, and a flat list is one column. A table or a data frame is
            prepared with the defaults of `prepare`.

        Returns
        -------
        iterator of Step
            Each step is immutable, and has `phase`, `labels`, `objective` and `explanation()`.

        Examples
        --------
        >>> [step.phase for step in cv.KMeans(k=2, init=[[0], [9]]).steps([0, 1, 9])]
        ['start', 'assign', 'update', 'assign']
        """
        segments = self.start_run(self.prepare_features(data, retain_data=True))
        return chain.from_iterable(
            segment if isinstance(segment, LazyStepSequence) else [segment] for segment in segments
        )

    def fit(self, data: DataLike) -> ResultType:
        """Run the algorithm to its end.

        Parameters
        ----------
        data : array_like, Table, data frame or Features
            An array is used as given, and a flat list is one column. A table or a data frame is
            prepared with the defaults of `prepare`.

        Returns
        -------
        Result
            `labels` has one entry per input row: 0 to k - 1, or -1 for noise and for rows that
            were left out. `notes` has any warnings. Each algorithm adds fields of its own.

        Raises
        ------
        InputError
            If `data` does not suit the algorithm or its parameters.
        """
        return self.complete_result(self.run_to_last_step(data))

    def complete_result(self, last_step: StepType) -> ResultType:
        """Return `build_result` with its notes, its predictor and any rows beyond a sample."""
        features = last_step.features
        result = self.build_result(last_step)
        result = replace(result, notes=(*last_step.get_warnings(), *features.notes))
        if features.kind in ("matrix", "graph"):
            return result
        labels = features.gather_from_table_rows(result.labels)
        classifier = self.build_classifier(last_step, labels)
        if features.get_population is not None:
            result = replace(result, labels=extend_labels(classifier, features, labels))
        predictor = Predictor(features.preprocessor, len(features.column_names), classifier)
        return replace(result, predictor=predictor)

    def build_classifier(self, last_step: StepType, labels: Labels) -> Classifier:
        """Return the classifier for a run that ended at `last_step` and gave its rows `labels`."""
        return NeighborClassifier(
            ReferenceRows(last_step.features, get_metric(self)), labels.copy()
        )

    def run_to_last_step(self, data: DataLike) -> StepType:
        """Run the algorithm on `data` and return only the last step."""
        features = self.prepare_features(data, retain_data=self.result_retains_data)
        last_step = deque(self.start_run(features), maxlen=1)[0]
        assert not isinstance(last_step, LazyStepSequence)
        return last_step

    def start_run(self, features: Features) -> Iterator[StepType | LazyStepSequence[StepType]]:
        """Check that `features.kind` is accepted, and return `generate_steps(features)`."""
        if features.kind not in self.accepted_feature_kinds:
            columns = "columns of numbers" if "points" in self.accepted_feature_kinds else "columns"
            raise InputError(
                f"{self.title} needs {columns}, but this is "
                f"{_FEATURE_KIND_DESCRIPTIONS[features.kind]}. "
                "k-medoids, the hierarchies and DBSCAN work from any dissimilarity."
            )
        return self.generate_steps(features)

    def reuse_run(
        self, previous_algorithm: AnyAlgorithm, last_step: Step
    ) -> Iterator[Step | LazyStepSequence[Any]] | None:
        """Derive this run's steps from a run of `previous_algorithm` that ended at `last_step`.

        Return None if they must be recomputed.
        """
        return None

    def get_cached_arrays(self, last_step: StepType) -> dict[str, NDArray[Any]]:
        """Return the arrays to save so that `restore_run` is faster than a new run."""
        return {}

    def get_cached_array_specs(self, row_count: int) -> dict[str, ArraySpec]:
        """Return the constraints on each array of `get_cached_arrays`, checked on opening."""
        return {}

    def estimate_retained_bytes(self, features: Features) -> float:
        """Estimate the memory that the steps of a run hold, which limits the undo history."""
        return features.values.nbytes + 200.0 * len(features)

    def restore_run(
        self, features: Features, cached_arrays: Mapping[str, NDArray[Any]]
    ) -> Iterator[StepType | LazyStepSequence[StepType]]:
        """Recreate a saved run. The default ignores `cached_arrays` and runs again."""
        return self.start_run(features)

    def prepare_features(self, data: DataLike, *, retain_data: bool = False) -> Features:
        """Convert `data` to the features that this algorithm requires.

        With `retain_data`, an array is copied so that later changes to it have no effect.
        """
        is_point_array = "matrix" not in self.accepted_feature_kinds and not (
            has_columns(data) or isinstance(data, Features)
        )
        input_kind = "points" if is_point_array else self.required_feature_kind
        features = as_features(data, input_kind, copy=retain_data)
        if features.kind == "mixed" and "mixed" not in self.accepted_feature_kinds:
            return as_features(features, "points")
        return features

    def reset_data_dependent_parameters(self) -> Self:
        """Return a copy with defaults for data-dependent values, such as centers or `eps`."""
        defaults = {
            parameter.name: parameter.default
            for parameter in get_parameter_specs(type(self))
            if parameter.metadata.is_data_dependent
            or isinstance(getattr(self, parameter.name), tuple)
        }
        return self.replace_parameters(**defaults)

    def reset_row_dependent_parameters(self) -> Self:
        """Return a copy with defaults for arrays that refer to rows, such as initial medoids."""
        defaults = {
            parameter.name: parameter.default
            for parameter in get_parameter_specs(type(self))
            if parameter.accepts_array
            and not parameter.metadata.is_set_by_clicking
            and isinstance(getattr(self, parameter.name), tuple)
        }
        return self.replace_parameters(**defaults)

    def scale_to_row_count(self, ratio: float) -> Self:
        """Return the algorithm for `ratio` times as many rows from the same distribution."""
        return self

    def restrict_rows(self, row_indices: Indices) -> Self:
        """Return the algorithm for the subset of the table at the sorted `row_indices`."""
        return self

    @abstractmethod
    def generate_steps(self, features: Features) -> Iterator[StepType | LazyStepSequence[StepType]]:
        """Generate the steps of a run on `features`. The last item must be a single step."""

    @abstractmethod
    def build_result(self, last_step: StepType) -> ResultType:
        """Build the result of the run that ended at `last_step`."""

    @abstractmethod
    def get_pseudocode(self) -> list[PseudocodeLine]: ...

    @abstractmethod
    def estimate_cost(self, features: Features) -> float:
        """Estimate a run's multiply-add count, which decides whether it reruns automatically."""


AnyAlgorithm = Algorithm[Any, Any]
