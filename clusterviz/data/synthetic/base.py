"""The base class of the dataset generators."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from numpy.random import Generator

from clusterviz.core.array_types import Floats, Labels
from clusterviz.core.errors import InputError
from clusterviz.core.memory import require_memory
from clusterviz.core.parameters import ParameterMetadata, Parameters, Seed
from clusterviz.core.progress import report_progress
from clusterviz.data.from_array import convert_array_to_table
from clusterviz.data.table import MAX_ROWS, Table

type NoiseLevel = Annotated[
    float,
    ParameterMetadata("Noise", "The standard deviation around the curve.", minimum=0, maximum=10),
]
_CHUNK_SIZE = 2_000_000  # random numbers drawn between progress reports


@dataclass(frozen=True, kw_only=True)
class DatasetGenerator(Parameters, ABC):
    """The base class of the generators, whose fields are the parameters of a dataset."""

    title: ClassVar[str]

    n: Annotated[
        int, ParameterMetadata("Points (n)", "How many rows.", minimum=1, maximum=MAX_ROWS)
    ] = 300
    seed: Seed = 0

    @property
    def cell_count(self) -> int:
        """The number of coordinates in the table."""
        return self.n * int(vars(self).get("d", 2))

    def generate_table(self) -> Table:
        """Sample the points with `seed`, and return them with their labels as a table."""
        points, true_labels = self.sample_points(np.random.default_rng(self.seed))
        return convert_array_to_table(points, self.title, true_labels)

    @abstractmethod
    def sample_points(self, rng: Generator) -> tuple[Floats, Labels]:
        """Return the points, of shape (n, d), and their zero-based labels, of shape (n,)."""

    def _check_memory(self, dimension_count: int) -> None:
        require_memory(
            24.0 * self.n * dimension_count, f"A table of {self.n:,} × {dimension_count:,}"
        )

    def _check_group_count(self, group_count: int) -> None:
        if self.n < group_count:
            raise InputError(
                f"{group_count} groups need at least {group_count} points, but n is {self.n}."
            )

    def _sample_matrix(
        self, dimension_count: int, rng: Generator, *, uniform: bool = False
    ) -> Floats:
        """Sample an (n, `dimension_count`) matrix, standard normal or `uniform` in [0, 1)."""
        self._check_memory(dimension_count)
        numbers = np.empty(self.n * dimension_count)
        for start in range(0, len(numbers), _CHUNK_SIZE):
            report_progress("Generating", start / len(numbers))
            fill = rng.random if uniform else rng.standard_normal
            fill(out=numbers[start : start + _CHUNK_SIZE])
        return numbers.reshape(self.n, dimension_count)

    def _sample_labels(self, weights: Floats, rng: Generator) -> Labels:
        """Return shuffled labels in proportion to `weights`, with at least one per group."""
        self._check_group_count(len(weights))
        cumulative_fractions = np.cumsum(weights) / weights.sum()
        cumulative_counts = np.round(cumulative_fractions * (self.n - len(weights))).astype(int)
        group_sizes = np.diff(cumulative_counts, prepend=0) + 1
        labels = np.repeat(np.arange(len(weights), dtype=np.int32), group_sizes)
        rng.shuffle(labels)
        return labels
