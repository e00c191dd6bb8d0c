"""Planar datasets on each of which a particular algorithm fails."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from clusterviz.core.array_types import Floats, Labels
from clusterviz.data.synthetic.base import DatasetGenerator


def _sample_unit_disk(point_count: int, rng: Generator) -> Floats:
    angles = rng.uniform(0, 2 * np.pi, point_count)
    return np.asarray(_to_unit_vectors(angles) * np.sqrt(rng.random((point_count, 1))))


def _to_unit_vectors(angles: Floats) -> Floats:
    return np.column_stack([np.cos(angles), np.sin(angles)])


@dataclass(frozen=True, kw_only=True)
class Densities(DatasetGenerator):
    """Two dense disks beside a sparse one. No single radius lets DBSCAN find all three."""

    title = "Unequal densities"

    def sample_points(self, rng: Generator) -> tuple[Floats, Labels]:
        self._check_memory(2)
        labels = self._sample_labels(np.ones(3), rng)
        centers = np.array([[-1.6, 0.27], [-1.6, -0.27], [0.9, 0.0]])
        radii = np.array([[0.2], [0.2], [1.6]])
        return centers[labels] + radii[labels] * _sample_unit_disk(self.n, rng), labels


@dataclass(frozen=True, kw_only=True)
class Bridge(DatasetGenerator):
    """Two disks joined by a chain of points, along which single linkage merges them."""

    title = "Bridge"

    def sample_points(self, rng: Generator) -> tuple[Floats, Labels]:
        self._check_memory(2)
        labels = self._sample_labels(np.ones(2), rng)
        points = _sample_unit_disk(self.n, rng)
        points[:, 0] += np.where(labels, 1.8, -1.8)
        # The spacing in a disk falls as 1 / sqrt(n), and that of the chain must stay below it.
        chain_count = min(round(1.5 * np.sqrt(self.n)), self.n // 4)
        chain_xs = np.linspace(-0.9, 0.9, chain_count)
        points[:chain_count] = np.column_stack([chain_xs, 0.1 * np.sin(np.pi * chain_xs / 0.9)])
        labels[:chain_count] = chain_xs > 0
        return points, labels


@dataclass(frozen=True, kw_only=True)
class Face(DatasetGenerator):
    """Two eyes, a nose and a mouth inside an outline, which no method with centres can separate."""

    title = "Face"

    def sample_points(self, rng: Generator) -> tuple[Floats, Labels]:
        labels = self._sample_labels(np.array([12.0, 4, 1.5, 1.5, 1]), rng)
        points = 0.025 * self._sample_matrix(2, rng)
        outline, mouth, left_eye, right_eye, nose = (
            np.flatnonzero(labels == part) for part in range(5)
        )
        # Even spacing leaves no gap in a curve, however few points it has.
        points[outline] += 1.5 * _to_unit_vectors(
            np.linspace(0, 2 * np.pi, len(outline), endpoint=False)
        )
        points[mouth] += 0.9 * _to_unit_vectors(np.linspace(1.17 * np.pi, 1.83 * np.pi, len(mouth)))
        points[nose, 1] += np.linspace(-0.3, 0.1, len(nose))
        for eye, x in ((left_eye, -0.55), (right_eye, 0.55)):
            points[eye] += [x, 0.55] + 0.16 * _sample_unit_disk(len(eye), rng)
        return points, labels
