"""Points scattered around curves in the plane."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from numpy.random import Generator

from clusterviz.core.array_types import Floats, Labels
from clusterviz.core.parameters import ParameterMetadata
from clusterviz.data.synthetic.base import DatasetGenerator, NoiseLevel


@dataclass(frozen=True, kw_only=True)
class CurveGenerator(DatasetGenerator):
    """Points scattered around curves in the plane."""

    noise: NoiseLevel = 0.05

    def sample_points(self, rng: Generator) -> tuple[Floats, Labels]:
        labels = self._sample_labels(self.get_relative_lengths(), rng)
        x, y = self.evaluate_curves(labels, rng.random(self.n))
        return np.column_stack([x, y]) + self.noise * self._sample_matrix(2, rng), labels

    @abstractmethod
    def get_relative_lengths(self) -> Floats:
        """Return the relative curve lengths, which weight the point counts for equal density."""

    @abstractmethod
    def evaluate_curves(
        self, curve_indices: Labels, length_fractions: Floats
    ) -> tuple[Floats, Floats]:
        """Return x and y at `length_fractions` of the arc length of curves `curve_indices`."""


@dataclass(frozen=True, kw_only=True)
class Moons(CurveGenerator):
    """Two interlocking half circles."""

    title = "Moons"

    def get_relative_lengths(self) -> Floats:
        return np.ones(2)

    def evaluate_curves(
        self, curve_indices: Labels, length_fractions: Floats
    ) -> tuple[Floats, Floats]:
        sign = 1.0 - 2.0 * curve_indices
        angle = np.pi * length_fractions
        return sign * np.cos(angle) + curve_indices, curve_indices / 2 + sign * np.sin(angle)


@dataclass(frozen=True, kw_only=True)
class Rings(CurveGenerator):
    """Concentric circles of radius 1, 2, ..., k."""

    title = "Rings"

    k: Annotated[int, ParameterMetadata("Rings (k)", "How many rings.", minimum=1, maximum=100)] = 2

    def get_relative_lengths(self) -> Floats:
        return np.arange(1.0, self.k + 1)

    def evaluate_curves(
        self, curve_indices: Labels, length_fractions: Floats
    ) -> tuple[Floats, Floats]:
        radius = curve_indices.astype(np.float64) + 1
        angle = 2 * np.pi * length_fractions
        return radius * np.cos(angle), radius * np.sin(angle)


@dataclass(frozen=True, kw_only=True)
class Spirals(CurveGenerator):
    """Arms that wind once around the origin, one unit apart."""

    title = "Spirals"

    k: Annotated[int, ParameterMetadata("Arms (k)", "How many arms.", minimum=1, maximum=100)] = 2

    def get_relative_lengths(self) -> Floats:
        return np.ones(self.k)

    def evaluate_curves(
        self, curve_indices: Labels, length_fractions: Floats
    ) -> tuple[Floats, Floats]:
        # The arc length grows with the square of the number of turns.
        turns = np.sqrt(0.25**2 + length_fractions * (1.25**2 - 0.25**2))
        angle = 2 * np.pi * (turns + curve_indices / self.k)
        return self.k * turns * np.cos(angle), self.k * turns * np.sin(angle)


@dataclass(frozen=True, kw_only=True)
class Stripes(CurveGenerator):
    """Long parallel lines, which k-means cuts across and a Gaussian mixture can follow."""

    title = "Stripes"
    k: Annotated[
        int, ParameterMetadata("Stripes (k)", "How many stripes.", minimum=1, maximum=100)
    ] = 3

    def get_relative_lengths(self) -> Floats:
        return np.ones(self.k)

    def evaluate_curves(
        self, curve_indices: Labels, length_fractions: Floats
    ) -> tuple[Floats, Floats]:
        along = 2.0 * self.k * (length_fractions - 0.5)
        across = 0.6 * (curve_indices - (self.k - 1) / 2)
        return (along - across) / np.sqrt(2), (along + across) / np.sqrt(2)
