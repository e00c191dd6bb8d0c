"""The coordinate systems of one set of features, each computed on first use."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from clusterviz.core.errors import InputError
from clusterviz.numerics.dissimilarity import resolve_metric
from clusterviz.numerics.features import Features
from clusterviz.projections.base import CoordinateSystem, ProjectionMethod
from clusterviz.projections.layout import LayoutCoordinateSystem, LayoutStep
from clusterviz.projections.neighbor_embedding import NeighborEmbedding
from clusterviz.projections.registry import PROJECTION_METHODS

_MAX_LAYOUT_COUNT = 4


class ProjectionCache:
    """Where a method is optional, None selects the default one."""

    def __init__(self, features: Features, default_system: CoordinateSystem | None = None) -> None:
        self._features = features
        self._systems_by_method: dict[ProjectionMethod, CoordinateSystem] = {}
        # A worker thread appends to a list, and replaces the dictionary, while others read them.
        self._histories: dict[NeighborEmbedding, list[LayoutCoordinateSystem]] = {}
        if default_system is not None:
            self._systems_by_method[self.methods[0]] = default_system

    @cached_property
    def methods(self) -> list[ProjectionMethod]:
        """The applicable methods, with the default first."""
        return [method for method in PROJECTION_METHODS if method.is_applicable(self._features)]

    def get_method(
        self, name: str = "", parameters: Mapping[str, Any] = {}, metric: str = "auto"
    ) -> ProjectionMethod:
        """Return the method `name` or, if that is unknown or not applicable, the default one.

        A neighbor embedding takes `metric`, and those of `parameters` that it has.
        """
        method = next((method for method in self.methods if method.name == name), self.methods[0])
        if not isinstance(method, NeighborEmbedding):
            return method
        values = {key: value for key, value in parameters.items() if key in vars(method)}
        with suppress(InputError):  # the parameters can come from a file
            method = method.replace_parameters(**values)
        return method.replace_parameters(metric=resolve_metric(metric, self._features))

    def get_cached_system(self, method: ProjectionMethod | None = None) -> CoordinateSystem | None:
        """Return the finished coordinate system of `method`, if there is one."""
        if isinstance(method, NeighborEmbedding):
            return next((s for s in self.get_history(method)[-1:] if s.step.is_final), None)
        return self._systems_by_method.get(method or self.methods[0])

    def get_history(self, method: ProjectionMethod) -> list[LayoutCoordinateSystem]:
        """Return the steps of a neighbor embedding so far. A saved one has only its last."""
        return self._histories.get(method, []) if isinstance(method, NeighborEmbedding) else []

    def get_finished_layouts(self) -> dict[NeighborEmbedding, LayoutCoordinateSystem]:
        histories = self._histories.items()
        return {
            method: steps[-1] for method, steps in histories if steps and steps[-1].step.is_final
        }

    def add_layout(self, method: NeighborEmbedding, step: LayoutStep) -> None:
        self._start_history(method).append(LayoutCoordinateSystem(step, method.title))

    def compute_system(self, method: ProjectionMethod | None = None) -> CoordinateSystem:
        """Return the cached coordinate system, or compute it on the calling thread."""
        method = method or self.methods[0]
        if (system := self.get_cached_system(method)) is not None:
            return system
        if isinstance(method, NeighborEmbedding):
            return self.record_history(method)
        system = method.compute_coordinate_system(self._features)
        return self._systems_by_method.setdefault(method, system)  # another thread can be first

    def record_history(self, method: NeighborEmbedding) -> CoordinateSystem:
        """Optimize `method` from its start, and return its last step."""
        history = self._start_history(method)
        for step in method.iter_steps(self._features):
            history.append(LayoutCoordinateSystem(step, method.title))
        return history[-1]

    def _start_history(self, method: NeighborEmbedding) -> list[LayoutCoordinateSystem]:
        history: list[LayoutCoordinateSystem] = []
        other_items = [item for item in self._histories.items() if item[0] != method]
        self._histories = dict([*other_items[1 - _MAX_LAYOUT_COUNT :], (method, history)])
        return history
