"""The latent class model and its EM iteration (Goodman, 1974).

Within a class the columns are independent. A missing cell contributes no factor to a likelihood.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np

from clusterviz.algorithms.latent_class.encoding import DiscreteColumn, Encoding
from clusterviz.algorithms.overlays import Overlay
from clusterviz.algorithms.soft_clustering.steps import LikelihoodModel, PhaseDescriptions
from clusterviz.core.array_types import Floats

_MIN_PROBABILITY = 1e-12  # keeps the likelihood of every row positive in every class
_MIN_LOG_RATIO = -500.0  # a smaller logarithm would lead to subnormals, which are slow


@dataclass(frozen=True, eq=False)
class LatentClassModel(LikelihoodModel, Overlay):
    """The weight of each class, and its distribution in each column.

    `positions` holds each class's most probable level, or its mean in a continuous column.
    """

    descriptions = PhaseDescriptions(
        "The log-likelihood",
        "expect",
        "E step: each row got its posterior probability of belonging to each class, from the cells "
        "that it has.",
        "maximise",
        "M step: each class refitted its weight and its response probabilities to those rows.",
    )
    encoding: Encoding = field(repr=False)
    weights: Floats
    # For each column, k x levels probabilities, or k x 2 means and variances.
    distributions: tuple[Floats, ...]
    coefficients: Floats  # m x k: a row's statistics times these are its log-likelihoods

    @classmethod
    def from_memberships(cls, encoding: Encoding, memberships: Floats) -> Self:
        """Return the maximum-likelihood model of the fitted rows, weighted by `memberships`."""
        totals = (encoding.get_statistics(encoding.values).T @ memberships).T
        distributions = []
        coefficients = []
        positions = []
        for column, column_slice in zip(encoding.columns, encoding.column_slices, strict=True):
            sums = totals[:, column_slice]
            if isinstance(column, DiscreteColumn):
                counts = sums + 1e-300  # a class without a response here gets equal probabilities
                probabilities = counts / counts.sum(axis=1, keepdims=True)
                distributions.append(probabilities)
                coefficients.append(np.log(probabilities.clip(_MIN_PROBABILITY)))
                positions.append(column.levels[probabilities.argmax(axis=1)])
                continue
            means, mean_squares = sums[:, 1:].T / sums[:, 0].clip(1e-300)
            variances = (mean_squares - means**2).clip(column.min_variance)
            constants = -(np.log(2 * np.pi * variances) + means**2 / variances) / 2
            distributions.append(np.column_stack([means, variances]))
            coefficients.append(np.column_stack([constants, means / variances, -0.5 / variances]))
            positions.append(means)
        return cls(
            np.column_stack(positions),
            encoding,
            memberships.mean(axis=0),
            tuple(distributions),
            np.hstack(coefficients).T.copy(),
        )

    @property
    def parameter_count(self) -> int:
        free_count = sum(column.statistic_count - 1 for column in self.encoding.columns)
        return len(self.weights) * (free_count + 1) - 1

    def compute_memberships(self, points: Floats) -> Floats:
        return self._run_e_step(points)[0]

    def run_iteration(self, points: Floats) -> tuple[float, Self, None]:
        memberships, log_likelihood = self._run_e_step(points)
        return log_likelihood, self.from_memberships(self.encoding, memberships), None

    def _run_e_step(self, points: Floats) -> tuple[Floats, float]:
        """Return the n x k posterior probabilities, and the log-likelihood of `points`."""
        # With a row for each class, the reductions below run along contiguous memory.
        scores = (self.encoding.get_statistics(points) @ self.coefficients).T.copy()
        scores += np.log(self.weights.clip(1e-300))[:, None]
        maxima = scores.max(axis=0)
        likelihoods = np.exp((scores - maxima).clip(_MIN_LOG_RATIO))
        totals = likelihoods.sum(axis=0)
        return (likelihoods / totals).T.copy(), float((maxima + np.log(totals)).sum())
