"""The visible part of a heat map, reduced to the pixels that it gets. It needs no GUI thread."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from clusterviz.algorithms.hierarchical.linkage_tree import LinkageTree
from clusterviz.core.array_types import Float32Array, Floats, Indices, Mask
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.plotting.cluster_palette import Colors, sample_colormap
from clusterviz.gui.plotting.color_mapping import ColorMapping, map_colors_by_column
from clusterviz.gui.plotting.dendrogram_geometry import DendrogramLayout
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.heat_map import HeatMapColumns

_DIVERGING_STOPS = [33, 102, 172], [146, 197, 222], [247, 247, 247], [244, 165, 130], [178, 24, 43]
_MISSING_COLOR = 128


class Track(NamedTuple):
    """A strip beside the rows that shows their clusters or a column."""

    title: str
    color_mapping: ColorMapping


@cache
def get_value_colors(*, is_diverging: bool) -> Colors:
    """Return the 256 colors of the value scale."""
    if not is_diverging:
        return sample_colormap(0.0, 1.0, 256)
    positions = np.linspace(0, len(_DIVERGING_STOPS) - 1, 256)
    stops = np.arange(len(_DIVERGING_STOPS))
    channels = [np.interp(positions, stops, channel) for channel in np.transpose(_DIVERGING_STOPS)]
    return np.column_stack(channels).astype(np.uint8)


@dataclass(frozen=True, eq=False)
class HeatMap:
    """Everything about a heat map that does not depend on the zoom."""

    frame: Frame
    columns: HeatMapColumns
    row_order: Indices
    tracks: list[Track]
    row_layout: DendrogramLayout | None
    column_layout: DendrogramLayout | None

    @classmethod
    def from_frame(
        cls, frame: Frame, columns: HeatMapColumns, track_names: Sequence[str], theme: Theme
    ) -> HeatMap:
        table, features = frame.dataset.table, frame.dataset.features
        tracks = [
            Track(name, map_colors_by_column(table.get_column(name), features, theme))
            for name in track_names
            if name in table.column_names
        ]
        if frame.labels is not None:
            mapping = ColorMapping.from_color_indices(frame.labels, frame.color_indices, theme)
            tracks.append(Track("Cluster", mapping))

        def lay_out(tree: LinkageTree | None) -> DendrogramLayout | None:
            return None if tree is None or tree.row_count < 2 else DendrogramLayout.from_tree(tree)

        row_order = columns.order_rows(frame)
        return cls(frame, columns, row_order, tracks, lay_out(frame.tree), lay_out(columns.tree))

    @property
    def full_limits(self) -> Floats:
        """The range of the columns, and then that of the rows."""
        return np.array([[-0.5, count - 0.5] for count in self.columns.values.shape[::-1]])


@dataclass(frozen=True, eq=False)
class HeatMapImage:
    heat_map: HeatMap
    index_ranges: Indices  # the half-open column range, then the row range
    pixels: Colors
    track_pixels: list[Colors]  # each is height x 1 x 3
    selected_mask: Mask | None  # for each row of `pixels`
    row_lines: Floats  # m x 4: the position and the relative height of both ends of a branch
    column_lines: Floats

    @classmethod
    def from_limits(
        cls, heat_map: HeatMap, limits: Floats, size: tuple[int, int], selection_mask: Mask | None
    ) -> HeatMapImage:
        """Average the cells within `limits` into at most `size` pixels."""
        values = heat_map.columns.values
        counts = np.array(values.shape[::-1])
        starts = np.floor(limits[:, 0] + 0.5).astype(np.int64).clip(0, counts - 1)
        stops = np.ceil(limits[:, 1] + 0.5).astype(np.int64).clip(starts + 1, counts)
        column_edges, row_edges = (
            np.linspace(0, count, min(count, max(length, 1)) + 1).astype(np.int64)
            for count, length in zip(stops - starts, size, strict=True)
        )
        rows = heat_map.row_order[starts[1] : stops[1]]
        cells = values[rows, starts[0] : stops[0]]

        def sum_blocks(array: Floats | Float32Array) -> Floats:
            row_sums = np.add.reduceat(array, row_edges[:-1], axis=0, dtype=np.float64)
            return np.asarray(np.add.reduceat(row_sums, column_edges[:-1], axis=1))

        is_missing = np.isnan(cells)
        cell_counts = np.outer(np.diff(row_edges), np.diff(column_edges)).astype(np.float64)
        if is_missing.any():
            cells[is_missing] = 0
            cell_counts -= sum_blocks(is_missing.astype(np.float64))
        low, high = heat_map.columns.value_range
        fractions = (sum_blocks(cells) / cell_counts.clip(1) - low) / (high - low or 1)
        colors = get_value_colors(is_diverging=heat_map.columns.scaling != "none")
        pixels = colors[(fractions.clip(0, 1) * 255).astype(np.uint8)]
        pixels[cell_counts == 0] = _MISSING_COLOR
        shown_rows = rows[(row_edges[:-1] + row_edges[1:]) // 2]
        mappings = [track.color_mapping for track in heat_map.tracks]
        return cls(
            heat_map,
            np.column_stack([starts, stops]),
            pixels,
            [mapping.colors[mapping.codes[shown_rows] + 1][:, None] for mapping in mappings],
            None
            if selection_mask is None
            else np.logical_or.reduceat(selection_mask[rows], row_edges[:-1]),
            _compute_branches(heat_map.row_layout, limits[1], size[1]),
            _compute_branches(heat_map.column_layout, limits[0], size[0]),
        )


def _compute_branches(layout: DendrogramLayout | None, limits: Floats, length: int) -> Floats:
    if layout is None:
        return np.empty((0, 4))
    segments = layout.compute_visible_segments(limits[0], limits[1], (length / 2, 50))
    return np.asarray(segments.lines / [1, segments.max_height, 1, segments.max_height])
