"""The dissimilarity between rows, for every algorithm, score and view."""

from dataclasses import dataclass, field, replace

import numpy as np

from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.decisions import RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_quantity, format_squared_unit
from clusterviz.core.memory import has_enough_memory, require_square_matrix_memory
from clusterviz.core.parallel import map_slices
from clusterviz.core.progress import raise_if_cancelled, report_progress
from clusterviz.numerics.features import Features
from clusterviz.numerics.geographic import EARTH_RADIUS_KM
from clusterviz.numerics.metric_spec import (
    BRAY_CURTIS,
    GOWER,
    JACCARD,
    MANHATTAN,
    MIN_QUERIES_PER_SLICE,
    PRECOMPUTED,
    SQUARED_EUCLIDEAN,
    MetricSpec,
)

METRIC_LABELS = {
    "auto": "Automatic",
    "euclidean": "Euclidean",
    "sqeuclidean": "Squared Euclidean",
    "manhattan": "Manhattan",
    "cosine": "Cosine",
    "correlation": "Correlation",
    "jaccard": "Jaccard",
    "braycurtis": "Bray-Curtis",
    "haversine": "Haversine",
    "gower": "Gower",
    "precomputed": "Given matrix",
}
_MIN_PRECOMPUTE_COST = 500  # dimensions x passes
MAX_MATRIX_ROWS = 20_000  # the matrix then takes 3.2 GB
_DEFAULT_METRIC_BY_FEATURE_KIND = {
    "points": "euclidean",
    "mixed": "gower",
    "matrix": "precomputed",
    "graph": "precomputed",
}


@dataclass(frozen=True, eq=False)
class Dissimilarity:
    """A metric, together with the coordinates of the rows that it applies to."""

    metric: str
    coordinates: Floats = field(repr=False)  # n x d, transformed as `metric_spec` requires
    metric_spec: MetricSpec = field(repr=False)
    unit: str = ""  # the unit of the values; empty if it is the unit of the input data

    @classmethod
    def from_features(
        cls, features: Features, metric: str = "auto", reference: Features | None = None
    ) -> Dissimilarity:
        """Create the dissimilarity `metric` for `features`. "auto" selects it by their kind.

        With `reference`, the coordinates are comparable to those of its rows.
        """
        reference = features if reference is None else reference
        default_metric = _DEFAULT_METRIC_BY_FEATURE_KIND[features.kind]
        values = features.values
        no_matrix = np.empty((0, 0))
        is_on_sphere = features.is_on_sphere
        metric = resolve_metric(metric, features)
        if metric != default_metric and (features.kind != "points" or metric == "precomputed"):
            raise InputError(
                f"These features were prepared for metric {default_metric!r}, not {metric!r}. "
                "Pass the table or the array itself."
            )
        if metric == "precomputed":
            if features.kind == "graph":  # for plotting: a larger weight gives a smaller distance
                values = 1 - values / (values.max() or 1)
                np.fill_diagonal(values, 0)
            return cls.from_matrix(values)
        if metric == "gower":
            metric_spec = MetricSpec(GOWER, needs_sqrt=False, matrix=no_matrix)
            return cls(metric, _prepare_gower_coordinates(features, reference), metric_spec)
        if metric == "haversine":
            if not is_on_sphere:
                values = features.with_globe(reference.fit_globe()).values
            metric_spec = MetricSpec(
                SQUARED_EUCLIDEAN, needs_sqrt=True, matrix=no_matrix, sphere_radius=EARTH_RADIUS_KM
            )
            return cls(metric, values, metric_spec, "km")
        if metric == "jaccard":
            metric_spec = MetricSpec(JACCARD, needs_sqrt=False, matrix=no_matrix)
            return cls(metric, _to_presence_absence(features), metric_spec)
        if metric == "braycurtis":
            _check_abundances(features)
            metric_spec = MetricSpec(BRAY_CURTIS, needs_sqrt=False, matrix=no_matrix)
            return cls(metric, values, metric_spec)
        if metric in ("cosine", "correlation"):
            values = _normalize_rows(features, subtract_mean=metric == "correlation")
            metric_spec = MetricSpec(SQUARED_EUCLIDEAN, needs_sqrt=False, matrix=no_matrix)
            return cls(metric, values, metric_spec)
        if metric == "manhattan" and is_on_sphere:  # the axes must point east and north
            values = features.with_globe(reference.fit_globe(is_flat=True)).values
        formula = MANHATTAN if metric == "manhattan" else SQUARED_EUCLIDEAN
        unit = (
            format_squared_unit(features.distance_unit)
            if metric == "sqeuclidean"
            else features.distance_unit
        )
        metric_spec = MetricSpec(formula, needs_sqrt=metric == "euclidean", matrix=no_matrix)
        return cls(metric, values, metric_spec, unit)

    def __len__(self) -> int:
        return len(self.coordinates)

    @property
    def dimension_count(self) -> int:
        return int(self.coordinates.shape[1])

    @property
    def is_squared(self) -> bool:
        return self.metric_spec.formula == SQUARED_EUCLIDEAN and not self.metric_spec.needs_sqrt

    @property
    def zero_tolerance(self) -> float:
        """The distance up to which rows are equal. Normalization leaves rounding errors."""
        return 1e-28 if self.metric in ("cosine", "correlation") else 0.0

    def select_rows(self, row_indices: Indices) -> Dissimilarity:
        return replace(self, coordinates=self.coordinates[row_indices])

    def precompute_matrix(self, pass_count: float) -> Dissimilarity:
        """Return an equivalent precomputed dissimilarity if that is faster, or else `self`.

        `pass_count` is the expected number of passes over all pairs of rows.
        """
        cost = self.dimension_count * pass_count
        is_faster = cost >= _MIN_PRECOMPUTE_COST and not self.is_squared
        if not is_faster or len(self) > MAX_MATRIX_ROWS:
            return self
        if not has_enough_memory(8.0 * len(self) ** 2):
            return self
        return self.from_matrix(self.compute_matrix())

    @classmethod
    def from_matrix(cls, matrix: Floats) -> Dissimilarity:
        """Wrap the n x n `matrix`. The only coordinate of each row is its index."""
        coordinates = np.arange(float(len(matrix)))[:, None]
        metric_spec = MetricSpec(PRECOMPUTED, needs_sqrt=False, matrix=matrix)
        return cls("precomputed", coordinates, metric_spec)

    def convert_reduced_distances(self, reduced_distances: Floats) -> Floats:
        """Convert `reduced_distances`, as kernels return them, to dissimilarities."""
        if diameter := 2 * self.metric_spec.sphere_radius:
            return np.asarray(
                diameter * np.arcsin(np.minimum(np.sqrt(reduced_distances) / diameter, 1))
            )
        return np.sqrt(reduced_distances) if self.metric_spec.needs_sqrt else reduced_distances

    def to_reduced_distances(self, distances: Floats) -> Floats:
        """Convert the dissimilarities `distances` to the reduced distances that kernels compare."""
        if diameter := 2 * self.metric_spec.sphere_radius:
            # From half the circumference on, the chord must exceed the diameter despite rounding.
            angles = distances / diameter
            distances = np.where(angles < np.pi / 2, diameter * np.sin(angles), distances)
        return distances * distances if self.metric_spec.needs_sqrt else distances

    def to_reduced_distance(self, distance: float) -> float:
        with np.errstate(over="ignore", invalid="ignore"):
            return float(self.to_reduced_distances(np.array(distance, float)))

    def to_chord_distance(self) -> Dissimilarity:
        """Return the straight-line distance on the same coordinates, which means require."""
        return replace(self, metric_spec=self.metric_spec._replace(sphere_radius=0.0))

    def format_value(self, value: float) -> str:
        return format_quantity(value, self.unit)

    def copy_transposed_coordinates(self, row_indices: Indices | None = None) -> Floats:
        """Return a d x n copy of the coordinates of `row_indices` (default: all) for kernels."""
        return (self.coordinates if row_indices is None else self.coordinates[row_indices]).T.copy()

    def compute_pairwise(
        self, row_indices: Indices, column_indices: Indices | None = None
    ) -> Floats:
        """Return the dissimilarities from `row_indices` to `column_indices` (default: all rows)."""
        from clusterviz.numerics.distance_kernels import fill_dissimilarities

        queries = self.coordinates[row_indices]
        columns = self.copy_transposed_coordinates(column_indices)
        distances = np.empty((len(row_indices), columns.shape[1]))
        map_slices(
            lambda row_slice: fill_dissimilarities(
                self.metric_spec, queries[row_slice], columns, 0, distances[row_slice]
            ),
            len(row_indices),
            columns.size + 8 * columns.shape[1],
            MIN_QUERIES_PER_SLICE,
        )
        return distances

    @property
    def title(self) -> str:
        if self.metric == "precomputed":
            return "Dissimilarity"
        return f"{METRIC_LABELS[self.metric]} distance"

    def compute_downsampled_matrix(
        self, row_indices: Indices, column_indices: Indices, max_size: int
    ) -> Floats:
        """Return the dissimilarities of at most `max_size` evenly spaced rows and columns."""

        def downsample_indices(indices: Indices) -> Indices:
            sample_size = min(max_size, len(indices))
            positions = (np.arange(sample_size) + 0.5) * len(indices) / sample_size
            return np.asarray(indices[positions.astype(int)])

        return self.compute_pairwise(
            downsample_indices(row_indices), downsample_indices(column_indices)
        )

    def compute_matrix(self) -> Floats:
        """Return the n x n matrix, or raise `InputError` if it exceeds free memory."""
        from clusterviz.numerics.distance_kernels import fill_dissimilarities

        row_count = len(self)
        require_square_matrix_memory(row_count, "The dissimilarity matrix")
        columns = self.copy_transposed_coordinates()
        matrix = np.empty((row_count, row_count))

        def fill_rows(row_slice: slice) -> None:
            report_progress(
                "Measuring every pair of rows", 1 - (1 - row_slice.start / row_count) ** 2
            )
            fill_dissimilarities(
                self.metric_spec,
                self.coordinates[row_slice],
                columns,
                row_slice.start,
                matrix[row_slice],
            )

        map_slices(fill_rows, row_count, columns.size + 8 * row_count, MIN_QUERIES_PER_SLICE)
        return symmetrize_matrix(matrix)


def resolve_metric(metric: str, features: Features) -> str:
    """Return `metric` or, if that is "auto", the default metric of `features`."""
    if metric != "auto":
        return metric
    return "haversine" if features.is_on_sphere else _DEFAULT_METRIC_BY_FEATURE_KIND[features.kind]


def symmetrize_matrix(matrix: Floats) -> Floats:
    """Copy the upper triangle of `matrix` over the lower in place, and return `matrix`."""
    from clusterviz.numerics.distance_kernels import copy_upper_triangle

    map_slices(
        lambda row_slice: copy_upper_triangle(matrix, row_slice.start, row_slice.stop),
        len(matrix),
        8 * len(matrix),
    )
    return matrix


def _normalize_rows(features: Features, *, subtract_mean: bool) -> Floats:
    """Scale the rows to norm 1/sqrt(2), so that their squared distance is 1 - cosine."""
    values = features.values
    undefined_rows = np.flatnonzero(
        np.ptp(values, axis=1) == 0 if subtract_mean else ~values.any(axis=1)
    )
    if len(undefined_rows):
        metric_name = "Correlation" if subtract_mean else "Cosine"
        reason = "the same in every column" if subtract_mean else "zero"
        row_references = features.format_row_references(undefined_rows.tolist())
        raise InputError(
            f"{metric_name} is undefined for a row that is {reason}: {row_references}."
        )
    if subtract_mean:
        values = values - values.mean(axis=1, keepdims=True)
    values = values / np.abs(values).max(axis=1, keepdims=True)
    return np.asarray(values / np.sqrt(2 * np.einsum("ij,ij->i", values, values))[:, None])


def _to_presence_absence(features: Features) -> Floats:
    """Return 1 where the original value is nonzero, regardless of scaling and log transforms."""
    if features.source is not None:
        raise InputError(
            "Jaccard distance needs the columns themselves, not their embedding.",
            RecoveryAction("Use the columns", {"embedding": "none"}),
        )
    if features.basis is not None:
        raise InputError(
            "Jaccard distance needs the columns themselves, not their principal components.",
            RecoveryAction("Use the columns", {"component_count": None}),
        )
    transformed_zeros = (0.0 - features.offset) / features.scale_factors
    if features.log_shifts is not None:
        transformed_zeros[features.log_shifts == 0] = np.nan  # such a column has no zeros
    return np.asarray(features.values != transformed_zeros, np.float64)


def _check_abundances(features: Features) -> None:
    if features.values.min() >= 0:
        return
    row, column = np.argwhere(features.values < 0)[0].tolist()
    message = (
        f"Bray-Curtis needs values of at least 0, but {features.axis_names[column]} is negative "
        f"in {features.format_row_references([row])}"
    )
    if features.scale in ("standardise", "robust") and features.basis is None:
        raise InputError(
            f"{message} once standardised.", RecoveryAction("Do not scale", {"scale": "none"})
        )
    raise InputError(f"{message}.")


def _prepare_gower_coordinates(features: Features, reference: Features) -> Floats:
    """Return range-scaled values. Raise `InputError` if two rows share no non-missing column."""
    values = features.values
    if features.kind == "points":
        ranges = np.ptp(reference.values, axis=0)
        return np.asarray((values - reference.values.min(axis=0)) / np.where(ranges > 0, ranges, 1))
    if features is not reference:  # these rows are not compared with each other
        return values
    present_mask = ~np.isnan(values)
    # Two rows that each have values in more than half of the columns always share a column.
    sparse_rows = np.flatnonzero(2 * present_mask.sum(axis=1) <= features.feature_count)
    if len(sparse_rows) and not present_mask.all(axis=0).any():
        patterns, pattern_rows = np.unique(present_mask, axis=0, return_index=True)
        for pattern_index in np.flatnonzero(np.isin(pattern_rows, sparse_rows)):
            raise_if_cancelled()
            disjoint_mask = ~patterns[:, patterns[pattern_index]].any(axis=1)
            if disjoint_mask.any():
                row_pair = sorted(
                    [int(pattern_rows[pattern_index]), int(pattern_rows[disjoint_mask.argmax()])]
                )
                raise InputError(
                    f"Gower's measure is undefined for {features.format_row_references(row_pair)}, "
                    "which have no filled column in common."
                )
    return values
