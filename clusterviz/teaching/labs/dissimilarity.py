"""Euclidean distance, cosine similarity and correlation between two vectors."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.core.errors import InputError
from clusterviz.core.parameters import ParameterMetadata, Parameters, Vectors

MAX_COORDINATE = 6
# In two dimensions every correlation is 1 or -1, so the vectors have five.
_DEFAULT_PAIR = (1.0, 2.0, 3.0, 2.0, 1.0), (2.0, 0.5, 0.5, 1.0, 2.5)
_EPSILON = 1e-9


def _normalize_vectors(pair: Floats) -> Floats:
    """Scale each row of `pair` to unit length. A row of (nearly) zero length becomes NaN."""
    lengths = np.linalg.norm(pair, axis=1, keepdims=True)
    return np.asarray(pair / np.where(lengths > _EPSILON, lengths, np.nan))


def _center_vectors(pair: Floats) -> Floats:
    return np.asarray(pair - pair.mean(axis=1, keepdims=True))


@dataclass(frozen=True, kw_only=True)
class DissimilarityExperiment(Parameters):
    """A pair of vectors whose dissimilarity measures are compared."""

    name: ClassVar[str] = "dissimilarity"
    title: ClassVar[str] = "Dissimilarity"

    pair: Annotated[
        Vectors,
        ParameterMetadata(
            "x and y", "The two vectors.", minimum=-MAX_COORDINATE, maximum=MAX_COORDINATE
        ),
    ] = _DEFAULT_PAIR

    def __post_init__(self) -> None:
        super().__post_init__()
        if np.shape(self.pair) != np.shape(_DEFAULT_PAIR):
            raise InputError(f"pair must be two vectors of {len(_DEFAULT_PAIR[0])} numbers.")

    def with_pair(self, pair: Floats) -> DissimilarityExperiment:
        """Return a copy with `pair`, scaling down any vector that exceeds `MAX_COORDINATE`."""
        divisors = np.maximum(np.abs(pair).max(axis=1, keepdims=True) / MAX_COORDINATE, 1)
        return self.replace_parameters(pair=(pair / divisors).clip(-MAX_COORDINATE, MAX_COORDINATE))

    def with_centered_vectors(self) -> DissimilarityExperiment:
        return self.with_pair(_center_vectors(np.array(self.pair)))

    def with_unit_vectors(self) -> DissimilarityExperiment:
        return self.with_pair(np.nan_to_num(_normalize_vectors(np.array(self.pair))))

    def compute_result(self) -> DissimilarityLabResult:
        pair = np.array(self.pair)
        unit_vectors = _normalize_vectors(pair)
        centered_unit_vectors = _normalize_vectors(_center_vectors(pair))
        return DissimilarityLabResult(
            self,
            pair,
            _compute_plane_basis(pair),
            distance=float(np.linalg.norm(pair[0] - pair[1])),
            cosine=float(np.clip(unit_vectors[0] @ unit_vectors[1], -1, 1)),
            normalized_squared_distance=float(np.sum((unit_vectors[0] - unit_vectors[1]) ** 2)),
            correlation=float(centered_unit_vectors[0] @ centered_unit_vectors[1]),
        )


def _compute_plane_basis(pair: Floats) -> Floats:
    """Return the orthonormal basis of the plane of `pair` that is nearest to the default pair's."""
    reference_basis = np.linalg.qr(np.transpose(_DEFAULT_PAIR))[0].T
    reference_basis *= np.sign(np.sum(reference_basis * _DEFAULT_PAIR, axis=1, keepdims=True))
    plane_basis = np.linalg.svd(np.vstack([pair, _EPSILON * reference_basis]), full_matrices=False)[
        2
    ][:2]
    u, _, vt = np.linalg.svd(reference_basis @ plane_basis.T)
    return np.asarray(u @ vt @ plane_basis)


@dataclass(frozen=True, eq=False)
class DissimilarityLabResult:
    """The dissimilarity measures of a pair of vectors. An undefined measure is NaN."""

    experiment: DissimilarityExperiment
    pair: Floats
    basis: Floats  # Two orthonormal rows that span the pair, preserving lengths and the angle.
    distance: float
    cosine: float
    normalized_squared_distance: float  # The squared distance between the unit vectors.
    correlation: float
