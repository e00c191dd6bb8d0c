"""The base class of the algorithms that accept any dissimilarity metric."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from clusterviz.algorithms.base import Algorithm, Result
from clusterviz.algorithms.step import Step
from clusterviz.core.parameters import ParameterMetadata, check_choice
from clusterviz.numerics.dissimilarity import METRIC_LABELS
from clusterviz.numerics.features import FeatureKind, InputKind

type Metric = Literal[
    "auto",
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "cosine",
    "correlation",
    "jaccard",
    "braycurtis",
    "haversine",
    "gower",
    "precomputed",
]
type MetricParameter = Annotated[
    Metric,
    ParameterMetadata(
        "Distance",
        "How unlike two rows are. Automatic is Euclidean for numbers, haversine for latitude "
        "and longitude, Gower for a table without numbers, and the table itself if it holds "
        "dissimilarities.",
        choice_labels=METRIC_LABELS,
    ),
]
_INPUT_KINDS_BY_METRIC: dict[str, InputKind | None] = {
    "auto": None,
    "cosine": "profiles",
    "correlation": "profiles",
    "jaccard": "profiles",
    "braycurtis": "profiles",
    "haversine": "geographic",
    "gower": "mixed",
    "precomputed": "matrix",
}


def get_required_feature_kind(metric: Metric) -> InputKind | None:
    """Validate `metric` and return the input kind that it requires, or None for "auto"."""
    check_choice("metric", metric, METRIC_LABELS)
    return _INPUT_KINDS_BY_METRIC.get(metric, "points")


@dataclass(frozen=True, kw_only=True)
class MetricAlgorithm[StepType: Step, ResultType: Result](Algorithm[StepType, ResultType]):
    """An algorithm with a `metric` parameter, which determines how the data is prepared."""

    accepted_feature_kinds: ClassVar[tuple[FeatureKind, ...]] = ("points", "mixed", "matrix")

    metric: MetricParameter = "auto"

    @property
    def supports_any_metric(self) -> bool:
        """Whether the other parameters leave the choice of `metric` free."""
        return True

    @property
    def required_feature_kind(self) -> InputKind | None:
        return get_required_feature_kind(self.metric)
