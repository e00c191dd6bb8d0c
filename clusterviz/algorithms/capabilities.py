"""Optional capabilities of algorithms and their results, which callers test with `isinstance`."""

from collections.abc import Iterator
from typing import Any, Protocol, runtime_checkable

from clusterviz.algorithms.step import Step
from clusterviz.core.array_types import Floats


@runtime_checkable
class SupportsClusterCount(Protocol):
    """An algorithm that takes the number of clusters. None lets it choose one."""

    @property
    def k(self) -> int | None: ...


@runtime_checkable
class SupportsSeed(Protocol):
    """An algorithm that uses random numbers."""

    @property
    def seed(self) -> int: ...


@runtime_checkable
class SupportsTolerance(Protocol):
    """An algorithm that iterates until its gain falls below a tolerance."""

    @property
    def tol(self) -> float: ...


@runtime_checkable
class SupportsInitialization(Protocol):
    """An algorithm that converges from an initial solution to a local optimum."""

    @property
    def init(self) -> Any: ...


@runtime_checkable
class SupportsMetric(Protocol):
    """An algorithm with a choice of dissimilarity."""

    @property
    def metric(self) -> str: ...


@runtime_checkable
class SupportsCenterMove(SupportsInitialization, Protocol):
    """An algorithm whose centers can be placed initially and moved during a run."""

    @property
    def k(self) -> int: ...

    def resume(self, step: Any, centre: int, position: Floats) -> Iterator[Step]:
        """Generate the steps that follow `step` after moving center `centre` to `position`.

        `position` is in the feature space.
        """


@runtime_checkable
class HasBIC(Protocol):
    """The result of a probabilistic model."""

    @property
    def bic(self) -> float: ...


def get_metric(algorithm: object) -> str:
    """Return the metric of `algorithm`, or "auto" if it has no choice."""
    return algorithm.metric if isinstance(algorithm, SupportsMetric) else "auto"


def get_cluster_count(algorithm: object) -> int | None:
    """Return the `k` of `algorithm`, or None if it has none."""
    return algorithm.k if isinstance(algorithm, SupportsClusterCount) else None
