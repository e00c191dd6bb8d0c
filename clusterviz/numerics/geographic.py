"""Conversion between latitude and longitude and Cartesian coordinates in kilometers."""

from dataclasses import dataclass

import numpy as np

from clusterviz.core.array_types import Floats, Labels

EARTH_RADIUS_KM = 6371.0  # the mean radius
GEOGRAPHIC_AXIS_NAMES = ("East (km)", "North (km)", "Up (km)")
_CANDIDATE_COUNT = 400
_SAMPLE_SIZE = 2000
_FINITE_DIFFERENCE_STEP_KM = 1.0


@dataclass(frozen=True, eq=False)
class GeographicTransform:
    """Converts between degrees and a frame whose origin is on the surface, near the data.

    Points lie on the sphere, in three dimensions. With `is_flat` they are in the stereographic
    projection instead, which is conformal and so suits a model with a covariance.
    """

    basis: Floats  # unit vectors east, north and up at the origin, one per row
    latitude_index: int  # 0 or 1: the position of latitude in the user's pair of columns
    min_longitude: float  # -180, or 0 if the user's longitudes run to 360
    is_flat: bool

    @classmethod
    def fit(
        cls, degrees: Floats, latitude_index: int, *, is_flat: bool = False
    ) -> GeographicTransform:
        """Create a transform whose origin is at the center of the n x 2 array `degrees`."""
        sample = _to_unit_vectors(degrees[:: len(degrees) // _SAMPLE_SIZE + 1], latitude_index)
        up = _find_center(sample)
        east = (
            np.cross([0.0, 0.0, 1.0], up) if abs(up[2]) < 1 - 1e-12 else np.array([0.0, 1.0, 0.0])
        )
        east /= np.linalg.norm(east)
        min_longitude = 0.0 if degrees[:, 1 - latitude_index].max() > 180 else -180.0
        return cls(np.array([east, np.cross(up, east), up]), latitude_index, min_longitude, is_flat)

    def from_degrees(self, degrees: Floats) -> Floats:
        """Convert `degrees`, whose last axis has length 2, to points in kilometers."""
        local_vectors = np.einsum(
            "...j,ij->...i", _to_unit_vectors(degrees, self.latitude_index), self.basis
        )
        if self.is_flat:
            points = (
                2
                * EARTH_RADIUS_KM
                * local_vectors[..., :2]
                / np.maximum(1 + local_vectors[..., 2:], 1e-12)
            )
        else:
            points = EARTH_RADIUS_KM * (local_vectors - [0.0, 0.0, 1.0])
        return np.ascontiguousarray(points)

    def to_degrees(self, points: Floats) -> Floats:
        """Convert `points` to degrees.

        A point inside the sphere, such as a mean, is projected onto the surface.
        """
        local_vectors = points / EARTH_RADIUS_KM
        if self.is_flat:
            height = 1 - np.square(local_vectors).sum(axis=-1, keepdims=True) / 4
            local_vectors = np.concatenate([local_vectors, height], axis=-1)
        else:
            local_vectors = local_vectors + np.array([0.0, 0.0, 1.0])
        x, y, z = np.einsum("...i,ij->j...", local_vectors, self.basis)
        latitude = np.degrees(np.arctan2(z, np.hypot(x, y)))
        longitude = self.wrap_longitudes(np.degrees(np.arctan2(y, x)))
        pair = (latitude, longitude) if self.latitude_index == 0 else (longitude, latitude)
        # Ten decimals are 0.01 mm, which removes the rounding errors of the rotation.
        return np.stack(pair, axis=-1).round(10)

    def wrap_longitudes(self, longitudes: Floats) -> Floats:
        """Return `longitudes` in the range that the user's column has."""
        return shift_angles_toward(longitudes, self.min_longitude + 180)

    def unwrap_longitudes(self, longitudes: Floats, labels: Labels) -> Floats:
        """Shift `longitudes` by multiples of 360 so that no cluster has a discontinuity."""
        radians = np.radians(longitudes)
        sine_sums = np.bincount(labels, np.sin(radians))
        cosine_sums = np.bincount(labels, np.cos(radians))
        origin_longitude = np.degrees(np.arctan2(self.basis[2, 1], self.basis[2, 0]))
        circular_means = shift_angles_toward(
            np.degrees(np.arctan2(sine_sums, cosine_sums)), origin_longitude
        )
        return shift_angles_toward(longitudes, circular_means[labels])

    def compute_jacobians(self, points: Floats) -> Floats:
        """Return, for each of the k `points`, the 2 x d derivative of `to_degrees`."""
        steps = _FINITE_DIFFERENCE_STEP_KM * np.eye(points.shape[1])
        forward_degrees = self.to_degrees(points[:, None] + steps)
        backward_degrees = self.to_degrees(points[:, None] - steps)
        differences = np.asarray((forward_degrees - backward_degrees + 180) % 360 - 180)
        return differences.swapaxes(1, 2) / (2 * _FINITE_DIFFERENCE_STEP_KM)


def find_invalid_position(degrees: Floats, latitude_index: int) -> tuple[int, int] | None:
    """Return the row and the column of the first value that is not a latitude or a longitude."""
    limits = np.array([[-90, 90], [-180, 360]])[[latitude_index, 1 - latitude_index]]
    row_indices, column_indices = np.nonzero((degrees < limits[:, 0]) | (degrees > limits[:, 1]))
    return (int(row_indices[0]), int(column_indices[0])) if len(row_indices) else None


def shift_angles_toward(angles: Floats, targets: Floats | float) -> Floats:
    """Add to each of `angles` the multiple of 360 that brings it nearest to its target."""
    return angles + 360 * np.round((targets - angles) / 360)


def _to_unit_vectors(degrees: Floats, latitude_index: int) -> Floats:
    latitude = np.radians(degrees[..., latitude_index])
    longitude = np.radians(degrees[..., 1 - latitude_index] % 360)
    radius = np.cos(latitude)
    return np.stack(
        [radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)], axis=-1
    )


def _find_center(vectors: Floats) -> Floats:
    """Return the mean direction of `vectors`, if they all lie in the hemisphere around it.

    Otherwise, return the antipode of the largest empty region, because the stereographic projection
    maps the antipode of the center to infinity.
    """
    mean = vectors.mean(axis=0)
    if np.all(vectors @ mean > 0):
        return np.asarray(mean / np.linalg.norm(mean))
    candidates = np.random.default_rng(0).normal(size=(_CANDIDATE_COUNT, 3))
    candidates /= np.linalg.norm(candidates, axis=1, keepdims=True)
    min_cosines = np.einsum("ik,jk->ij", candidates, vectors).min(axis=1)
    return np.asarray(candidates[min_cosines.argmax()])
