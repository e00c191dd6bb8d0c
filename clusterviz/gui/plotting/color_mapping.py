"""Point styles, stored as one code per row into a lookup table of colors and markers."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from clusterviz.core.array_types import Floats, Indices, Labels
from clusterviz.core.formatting import format_number
from clusterviz.core.parallel import limit_blas_threads
from clusterviz.data.table import Column
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.plotting.cluster_palette import (
    CROSS_MARKER,
    Colors,
    get_cluster_colors,
    get_marker_indices,
    sample_colormap,
)
from clusterviz.numerics.features import Features
from clusterviz.workspace.frame import Frame

NORMAL, HIGHLIGHTED, DIMMED, MINOR = range(4)
_COLOR_LEVEL_COUNT = 64
_MAX_CLASSES = 20  # a numeric column with more distinct values is treated as continuous


@dataclass(frozen=True, eq=False)
class Legend:
    """The content of a legend: category names or, with a `gradient`, its two endpoint labels."""

    title: str
    names: list[str]
    gradient: Colors | None = None


@dataclass(frozen=True, eq=False)
class ColorMapping:
    """A code for each row, and the color and marker lookup tables, indexed by code + 1."""

    codes: Labels  # the minimum code is -1
    colors: Colors  # one color per code, starting with code -1
    marker_indices: Indices
    emphasis: NDArray[np.uint8] | None = None  # NORMAL, HIGHLIGHTED, DIMMED or MINOR per row
    legend: Legend | None = None

    @classmethod
    def from_color_indices(
        cls, codes: Labels, color_indices: Indices, theme: Theme
    ) -> ColorMapping:
        """Create a mapping in which code i has palette index `color_indices[i]` and -1 is gray."""
        color_indices = np.concatenate([[-1], color_indices])
        return cls(
            codes, get_cluster_colors(color_indices, theme), get_marker_indices(color_indices)
        )

    def with_emphasis(self, emphasis: NDArray[np.uint8] | None) -> ColorMapping:
        return replace(self, emphasis=emphasis)


def map_colors_by_cluster(frame: Frame, theme: Theme) -> ColorMapping:
    """Color the rows of `frame` by cluster, or by membership weights if it has them.

    With hard labels, reassigned rows are HIGHLIGHTED and border points are MINOR.
    """
    labels = frame.labels
    if labels is None:
        labels = np.full(len(frame.dataset.features), -1, np.int32)
    if frame.memberships is not None:
        return _blend_colors(frame.memberships, labels, frame.color_indices, theme)
    color_mapping = ColorMapping.from_color_indices(labels, frame.color_indices, theme)
    core_mask = frame.core_mask
    # Viewed as integers, False is NORMAL and True is HIGHLIGHTED.
    emphasis = None if frame.reassigned_mask is None else frame.reassigned_mask.view(np.uint8)
    if core_mask is not None:
        full_size_mask = core_mask | (labels < 0) if frame.has_noise else core_mask
        size_emphasis = np.where(full_size_mask, np.uint8(NORMAL), np.uint8(MINOR))
        emphasis = (
            size_emphasis if emphasis is None else np.where(emphasis, emphasis, size_emphasis)
        )
        color_mapping.marker_indices[0] = CROSS_MARKER if frame.has_noise else 0
    return color_mapping.with_emphasis(emphasis)


def _blend_colors(
    memberships: Floats, labels: Labels, color_indices: Indices, theme: Theme
) -> ColorMapping:
    """Blend the cluster colors by `memberships` (n x k), quantized to 16 levels per channel.

    A code has the RGB levels in its low 12 bits, and the marker of the row's label above them.
    """
    with limit_blas_threads():
        levels = np.rint(memberships @ (get_cluster_colors(color_indices, theme) / 17))
        color_codes = (levels @ [256.0, 16, 1]).astype(np.int32)
        codes = color_codes + 4096 * get_marker_indices(color_indices)[labels]
    all_codes = np.arange(-1, 4096 * CROSS_MARKER).clip(0)
    colors = 17 * (all_codes[:, None] >> [8, 4, 0] & 15)
    return ColorMapping(codes.astype(np.int32), colors.astype(np.uint8), all_codes >> 12)


def map_colors_by_column(column: Column, features: Features, theme: Theme) -> ColorMapping:
    """Color the rows by `column`: with the palette if it is categorical, else with a colormap."""
    values = column.numbers
    if values is None or _is_categorical(column):
        categories = column.categories
        color_mapping = ColorMapping.from_color_indices(
            features.gather_from_table_rows(categories.codes),
            np.arange(categories.category_count),
            theme,
        )
        names = list(categories.legend_names)
        return replace(color_mapping, legend=Legend(column.name, names))
    values = features.gather_from_table_rows(values)
    finite_mask = np.isfinite(values)
    low, high = (
        (values[finite_mask].min(), values[finite_mask].max()) if finite_mask.any() else (0.0, 0.0)
    )
    fractions = (values / 2 - low / 2) / (high / 2 - low / 2 or 1)
    codes = np.where(finite_mask, fractions * (_COLOR_LEVEL_COUNT - 1), -1).round().astype(np.int32)
    # Trim the end of the colormap that has too little contrast with the background.
    colormap_range = (0.2, 1.0) if theme.is_dark else (0.0, 0.92)
    colors = np.vstack(
        [
            get_cluster_colors(np.array([-1]), theme),
            sample_colormap(*colormap_range, _COLOR_LEVEL_COUNT),
        ]
    )
    legend = Legend(
        column.name, [format_number(limit, is_data=True) for limit in (low, high)], colors[1:]
    )
    return ColorMapping(codes, colors, np.zeros(len(colors), np.int64), legend=legend)


def _is_categorical(column: Column) -> bool:
    assert column.numbers is not None
    if column.role == "feature" or len(np.unique(column.numbers[:2000])) > 5 * _MAX_CLASSES:
        return False
    max_category_count = 5 * _MAX_CLASSES if column.role == "label" else _MAX_CLASSES
    return column.categories.category_count <= max_category_count
