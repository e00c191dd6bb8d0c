"""The prepared input of every algorithm, and the validation of input arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from clusterviz.core.array_types import Floats, Indices, Labels, Mask
from clusterviz.core.decisions import Decision, get_decision_texts
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_list
from clusterviz.core.parallel import map_slices
from clusterviz.numerics.column_names import find_coordinate_pair
from clusterviz.numerics.geographic import (
    GEOGRAPHIC_AXIS_NAMES,
    GeographicTransform,
    find_invalid_position,
)
from clusterviz.numerics.sampling import sample_row_indices

# Outside these limits, squared distances overflow or underflow.
_MAX_MAGNITUDE = 1e140
_MIN_MAGNITUDE = 1e-140

# Points have coordinates. Mixed rows hold numbers scaled to 0..1, category codes and NaN for
# missing cells. A matrix holds dissimilarities, and a graph the weights of its edges.
type FeatureKind = Literal["points", "mixed", "matrix", "graph"]
# The input that an algorithm requires. "profiles" are points that are not scaled by default, and
# "geographic" points are on the sphere. "planar" is like None, but projects latitude and longitude
# onto a plane.
type InputKind = Literal["points", "profiles", "geographic", "planar", "mixed", "matrix", "graph"]
type Scale = Literal["none", "standardise", "robust", "range"]

_DISTANCE_UNITS = {
    "none": "",
    "standardise": "standardised units",
    "robust": "interquartile ranges",
    "range": "range-scaled units",
}


def get_feature_kind(kind: InputKind | None) -> FeatureKind | None:
    """Return the feature kind that the input `kind` requires, or None if the table decides."""
    match kind:
        case "profiles" | "geographic":
            return "points"
        case "planar":
            return None
        case _:
            return kind


class FittedPreprocessor(Protocol):
    """The mapping that produced some features. `data.preprocessing` implements it."""

    @property
    def column_names(self) -> tuple[str, ...]: ...

    @property
    def text_column_names(self) -> frozenset[str]:
        """The columns that are read as categories."""

    def transform(self, table: Any) -> Features:
        """Return the features of the rows of another table."""

    def get_column_scaling(self) -> Mapping[str, tuple[float, ...]]:
        """Return the offset, the scale factor and any fill value of each column."""


@dataclass(frozen=True, eq=False)
class ComponentBasis:
    """The leading principal components of some scaled columns."""

    column_space: Features  # has no rows; converts between the scaled columns and their units
    mean: Floats
    components: Floats  # q x d, with orthonormal rows
    explained_fractions: Floats

    @cached_property
    def axis_names(self) -> tuple[str, ...]:
        fractions = enumerate(self.explained_fractions.tolist(), 1)
        return tuple(f"PC{number} ({fraction:.1%})" for number, fraction in fractions)


@dataclass(frozen=True, eq=False)
class Features:
    """Rows in the clustered space, with the mapping back to the table's rows and units.

    `prepare` creates them, and every algorithm accepts them.

    Attributes
    ----------
    values : ndarray of shape (n, d)
        The scaled values of the rows that are clustered.
    names : tuple of str
        The columns that they come from. A category is named "column=value".
    notes : tuple of str
        What was decided in reading and preparing the table.

    Examples
    --------
    >>> cv.prepare({"height": [1.62, None, 1.85]}).notes
    ('1 row left out for missing values.',)
    """

    values: Floats  # n x d, or n x n; C order
    names: tuple[str, ...]  # of the values of `inverse_transform`
    offset: Floats  # a value in the original units is value * scale_factors + offset
    scale_factors: Floats
    table_row_indices: Indices | None  # the table row of each row; None if no row is excluded
    table_row_count: int
    decisions: tuple[Decision, ...] = ()  # those of the preparation, then those of the reader
    kind: FeatureKind = "points"
    row_name_getter: Callable[[int], str] | None = None  # takes a table row index
    log_shifts: Floats | None = None  # where not NaN, the column is log10(value + shift)
    scale: Scale = "none"  # the scaling that was applied
    globe: GeographicTransform | None = None  # set if the columns are latitude and longitude
    basis: ComponentBasis | None = None  # set if the values are principal component scores
    source: Features | None = None  # the rows before embedding, if the values are an embedding
    # If these rows are a sample and the others are to be assigned, this returns all of them.
    get_population: Callable[[], Features] | None = None
    # If the scaling or the kind was automatic, this prepares the same table for another `kind`.
    prepare_again: Callable[..., Features] | None = None
    preprocessor: FittedPreprocessor | None = None  # None for an array, a matrix or a graph

    @classmethod
    def from_unscaled_values(
        cls, values: Floats, names: Sequence[str], kind: FeatureKind
    ) -> Features:
        """Wrap `values` without validation, scaling or excluded rows."""
        offset = np.zeros(len(names))
        scale_factors = np.ones(len(names))
        return cls(values, tuple(names), offset, scale_factors, None, len(values), kind=kind)

    @classmethod
    def from_array(cls, array: ArrayLike) -> Features:
        """Validate and wrap the n x d `array` without scaling. A 1-D array is one column."""
        values = to_float_matrix(array)
        check_magnitude(values)
        names = [f"x{index + 1}" for index in range(values.shape[1])]
        return cls.from_unscaled_values(values, names, "points")

    def __len__(self) -> int:
        return len(self.values)

    @property
    def feature_count(self) -> int:
        return len(self.axis_names)

    @property
    def axis_names(self) -> tuple[str, ...]:
        """The name of each column of `values`."""
        if self.basis is not None:
            return self.basis.axis_names
        return self.names if self.globe is None else GEOGRAPHIC_AXIS_NAMES[: self.values.shape[1]]

    @property
    def column_names(self) -> tuple[str, ...]:
        """The names of the table's columns that the features are computed from."""
        return self.names if self.preprocessor is None else self.preprocessor.column_names

    @property
    def has_encoded_categories(self) -> bool:
        return self.unembedded.names != self.column_names

    @property
    def table_row_mask(self) -> Mask:
        """The mask of the table's rows that these features include."""
        return self.scatter_to_table_rows(np.ones(len(self), bool), False)

    @property
    def unembedded(self) -> Features:
        """The same rows before any embedding, in a space that maps back to the columns."""
        return self if self.source is None else self.source

    @property
    def is_on_sphere(self) -> bool:
        """Whether the rows are three-dimensional positions on the globe."""
        return self.globe is not None and not self.globe.is_flat

    @property
    def notes(self) -> tuple[str, ...]:
        return get_decision_texts(self.decisions)

    @property
    def distance_unit(self) -> str:
        """The unit of lengths in the clustered space, or "" if it is the original unit."""
        return _DISTANCE_UNITS[self.scale] if self.globe is None else "km"

    def with_decisions(self, *decisions: Decision) -> Features:
        return replace(self, decisions=(*self.decisions, *decisions))

    def needs_preparation_for(self, kind: InputKind | None) -> bool:
        """Return whether the automatic choices for `kind` differ from those that were made."""
        if self.source is not None:
            return False
        if self.kind == "mixed":
            return get_feature_kind(kind) == "points"
        if kind == "mixed":
            return self.has_encoded_categories
        if kind == "planar":
            return self.globe is not None
        return kind == "geographic" or (kind == "profiles" and bool(self.distance_unit))

    def fit_globe(self, *, is_flat: bool = False) -> GeographicTransform:
        """Fit the conversion of the two columns from degrees to kilometers.

        The column names determine which is latitude; by default it is the first.
        """
        if len(self.names) != 2:
            raise InputError(
                "Haversine distance needs two columns, latitude and longitude in degrees, "
                f"but the features are {format_list(self.names)}."
            )
        coordinate_pair = find_coordinate_pair(self.names)
        latitude_index = 0 if coordinate_pair is None else coordinate_pair[0]
        degrees = self._get_valid_degrees(latitude_index)
        return GeographicTransform.fit(degrees, latitude_index, is_flat=is_flat)

    def _get_valid_degrees(self, latitude_index: int) -> Floats:
        degrees = self.inverse_transform(self.values)
        invalid_position = find_invalid_position(degrees.round(9), latitude_index)
        if invalid_position is not None:
            row, column = invalid_position
            coordinate_name = "latitude" if column == latitude_index else "longitude"
            raise InputError(
                f"{self.names[column]} is {degrees[row, column]:g} in row "
                f"{self.get_table_row_index(row) + 1:,}, which is not a "
                f"{coordinate_name} in degrees."
            )
        return degrees

    def with_globe(self, globe: GeographicTransform) -> Features:
        """Convert the two columns from degrees to the coordinates of `globe`."""
        degrees = self._get_valid_degrees(globe.latitude_index)
        values = globe.from_degrees(degrees)
        offset = np.zeros(values.shape[1])
        scale_factors = np.ones(values.shape[1])
        return replace(
            self,
            values=values,
            offset=offset,
            scale_factors=scale_factors,
            log_shifts=None,
            scale="none",
            globe=globe,
        )

    def unwrap_column(self, name: str, values: Floats, labels: Labels) -> Floats:
        """Return `values` of column `name`, made continuous in each cluster if it is longitude."""
        if self.globe is None or name != self.names[1 - self.globe.latitude_index]:
            return values
        return self.globe.unwrap_longitudes(values, labels)

    def wrap_column(self, name: str, values: Floats) -> Floats:
        """Invert `unwrap_column`, for statistics of its result such as means."""
        if self.globe is None or name != self.names[1 - self.globe.latitude_index]:
            return values
        return self.globe.wrap_longitudes(values)

    def inverse_transform(self, points: Floats) -> Floats:
        """Convert `points` from the clustered space to the original units."""
        if self.globe is not None:
            return self.globe.to_degrees(points)
        if self.basis is not None:
            scaled_values = points @ self.basis.components + self.basis.mean
            return self.basis.column_space.inverse_transform(scaled_values)
        values = points * self.scale_factors + self.offset
        if self.log_shifts is not None:
            log_mask = ~np.isnan(self.log_shifts)
            values[..., log_mask] = (
                10 ** values[..., log_mask].clip(-300, 300) - self.log_shifts[log_mask]
            )
        return values

    def transform(self, points: Floats) -> Floats:
        """Convert `points` from the original units to the clustered space."""
        if self.globe is not None:
            return self.globe.from_degrees(points)
        if self.basis is not None:
            scaled_values = self.basis.column_space.transform(points)
            return np.asarray((scaled_values - self.basis.mean) @ self.basis.components.T)
        if self.log_shifts is not None:
            log_mask = ~np.isnan(self.log_shifts)
            points = points.copy()
            shifted_values = points[..., log_mask] + self.log_shifts[log_mask]
            if not np.all(shifted_values > 0):
                invalid_index = tuple(np.argwhere(log_mask & ~(points + self.log_shifts > 0))[0])
                column = invalid_index[-1]
                raise InputError(
                    f"{self.names[column]} is on a log scale, so a starting value must be greater "
                    f"than {0.0 - self.log_shifts[column]:g}, not {points[invalid_index]:g}."
                )
            points[..., log_mask] = np.log10(shifted_values)
        return (points - self.offset) / self.scale_factors

    def to_display_values(self, points: Floats) -> Floats:
        """Convert `points` to the original units, with rounding errors around zero removed."""
        values = self.inverse_transform(points)
        sample = self.inverse_transform(self.values[:: len(self) // 100 + 1])
        return np.where(np.abs(values) < 1e-12 * np.abs(sample).max(axis=0), 0.0, values)

    def check_position(self, position: ArrayLike) -> Floats:
        """Return `position` as an array, or raise `InputError` unless it has one value per axis."""
        point = np.asarray(position, np.float64)
        if point.size != self.feature_count:
            raise InputError(
                f"position must have a value for each of {format_list(self.axis_names)}."
            )
        return point

    def get_table_row_index(self, row_index: int) -> int:
        return int(
            row_index if self.table_row_indices is None else self.table_row_indices[row_index]
        )

    def sample_row_indices(self, sample_size: int, seed: int = 0) -> Indices:
        return sample_row_indices(len(self), sample_size, seed)

    def select_rows(self, row_indices: Indices) -> Features:
        """Return the rows `row_indices`, which must be ascending, with the same scaling."""
        if len(row_indices) == len(self):
            return self
        if self.kind in ("matrix", "graph"):
            values = self.values[np.ix_(row_indices, row_indices)]
        else:
            values = self.values[row_indices]
        table_row_indices = (
            row_indices if self.table_row_indices is None else self.table_row_indices[row_indices]
        )
        return replace(
            self,
            values=values,
            table_row_indices=table_row_indices,
            source=None if self.source is None else self.source.select_rows(row_indices),
            get_population=None,
            prepare_again=None,
        )

    def with_table_rows(self, row_indices: Indices, table_row_count: int) -> Features:
        """Refer to a larger table, in which the rows of the present one are `row_indices`."""
        table_row_indices = self.gather_from_table_rows(row_indices)
        return replace(self, table_row_indices=table_row_indices, table_row_count=table_row_count)

    def with_rows_of(self, other: Features) -> Features:
        """Refer to the table of `other`, whose values these features were prepared from."""
        return replace(
            self,
            table_row_indices=other.table_row_indices,
            table_row_count=other.table_row_count,
            row_name_getter=other.row_name_getter,
            prepare_again=None,
        )

    def get_row_name(self, row_index: int) -> str:
        """Return the row's name in the table or, if it has none, its 1-based row number."""
        table_row_index = self.get_table_row_index(row_index)
        name = "" if self.row_name_getter is None else self.row_name_getter(table_row_index)
        return name or f"row {table_row_index + 1:,}"

    def format_row_references(self, row_indices: Sequence[int]) -> str:
        """Format `row_indices` for an error message: by name or, for an array, 0-based."""
        if self.row_name_getter is not None:
            names = [self.get_row_name(row) for row in row_indices[:50]]
            # `format_list` only counts the remaining rows, so their names are not looked up.
            placeholders = [""] * (len(row_indices) - len(names))
            return format_list(names + placeholders)
        noun = "rows" if len(row_indices) > 1 else "row"
        return f"{noun} {format_list(row_indices)} (counting from 0)"

    def gather_from_table_rows(self, table_values: NDArray[Any]) -> NDArray[Any]:
        """Return the entries of `table_values` that belong to the included rows."""
        return (
            table_values if self.table_row_indices is None else table_values[self.table_row_indices]
        )

    def scatter_to_table_rows(
        self, row_values: NDArray[Any], fill_value: float = -1
    ) -> NDArray[Any]:
        """Expand `row_values` to one entry per table row, with `fill_value` for excluded rows."""
        if self.table_row_indices is None:
            return row_values
        table_values = np.full(
            (self.table_row_count, *row_values.shape[1:]), fill_value, row_values.dtype
        )
        table_values[self.table_row_indices] = row_values
        return table_values


def to_float_matrix(array: ArrayLike) -> Floats:
    """Convert `array` to the matrix type that kernels take: float64, C-ordered and writable."""
    try:
        if np.iscomplexobj(array):
            raise TypeError("complex numbers are not supported")
        if hasattr(array, "mask") and np.ma.isMaskedArray(array):  # numpy.ma is slow to load
            array = np.ma.filled(np.ma.asarray(array, dtype=np.float64), np.nan)
        values = np.require(array, np.float64, ["C", "W", "A", "E"])
    except (TypeError, ValueError) as error:
        raise InputError(f"The data must be a rectangular array of numbers: {error}.") from None
    if values.ndim not in (1, 2) or values.size == 0:
        raise InputError(f"The data must have rows and columns, but has shape {values.shape}.")
    return values.reshape(len(values), -1)


def _compute_max_magnitude(values: Floats) -> float:
    """Return the maximum absolute value, in blocks that stay cached between `min` and `max`."""
    blocks = (values[start : start + 50_000] for start in range(0, len(values), 50_000))
    return float(np.max([(-block.min(), block.max()) for block in blocks]))


def check_magnitude(values: Floats) -> None:
    """Raise `InputError` if `values` is not finite, or its maximum magnitude is out of range."""
    flat_values = values.reshape(-1)
    slice_maxima = map_slices(
        lambda value_slice: _compute_max_magnitude(flat_values[value_slice]), len(flat_values), 2
    )
    max_magnitude = np.max(slice_maxima)
    if not np.isfinite(max_magnitude):
        row, column = np.argwhere(~np.isfinite(values))[0]
        cause = "missing (NaN)" if np.isnan(values[row, column]) else "infinite"
        raise InputError(f"The value at row {row}, column {column} (counting from 0) is {cause}.")
    if max_magnitude > _MAX_MAGNITUDE or 0 < max_magnitude < _MIN_MAGNITUDE:
        adjective = "large" if max_magnitude > 1 else "small"
        raise InputError(
            f"Values of magnitude {max_magnitude:.0e} are too {adjective} to compute distances. "
            "Standardise them or change their unit."
        )
