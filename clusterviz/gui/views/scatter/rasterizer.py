"""Point rendering: markers if at most `MAX_MARKERS` points are visible, otherwise an image."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.parallel import get_thread_count, map_in_parallel, map_slices
from clusterviz.gui.common.theme import Theme
from clusterviz.gui.plotting.color_mapping import ColorMapping
from clusterviz.projections.base import Projection

MAX_MARKERS = 3000
_MARGIN = 8  # pixels; the radius of the largest point footprint
_MAX_BUFFERS = 4
_MIN_POINTS_PER_BUFFER = 150_000
# A slice of rows, and the row index (within the slice) and pixel index of each visible point.
type _LocatedChunk = tuple[slice, NDArray[np.uint32]]


@dataclass(frozen=True, eq=False)
class PointRendering:
    """The rendered points: either the indices of the rows to draw as markers, or an image."""

    color_mapping: ColorMapping
    row_indices: Indices | None = None  # the rows to draw as markers
    image: NDArray[np.uint32] | None = None
    limits: Floats | None = None  # the region that `image` covers, in plot coordinates
    view_extent: Floats | None = None  # the view's width and height, if the image has every point
    selected_indices: Indices | None = None  # a few rows to draw as markers over the image

    def is_reusable_for(self, limits: Floats) -> bool:
        """Return whether the image can be reused for `limits` by translation alone."""
        return self.view_extent is not None and np.allclose(
            np.ptp(limits, axis=1), self.view_extent, 1e-9, 0
        )


class Rasterizer:
    """A point renderer that reuses its buffers between calls, and so is not thread-safe."""

    def __init__(self) -> None:
        self._zeroed_buffer = np.zeros(0, np.uint64)
        self._locations = np.empty((0, 2), np.uint32)
        self._chunks: list[_LocatedChunk] = []
        self._view_key: object = None

    def render_points(
        self,
        projection: Projection,
        color_mapping: ColorMapping,
        limits: Floats,
        size: tuple[int, int],
        pixel_ratio: float,
        theme: Theme,
    ) -> PointRendering:
        """Render the points of `projection` for a view of `limits`.

        `size` is the view's width and height in logical pixels, and `pixel_ratio` is the number
        of device pixels per logical pixel along each axis.
        """
        if len(projection.points) <= MAX_MARKERS:
            return PointRendering(color_mapping, np.arange(len(projection.points)))
        device_size = np.maximum(np.round(np.array(size) * pixel_ratio), 1)
        image_limits, width, height = _compute_occupied_region(
            limits, device_size, projection.bounds
        )
        chunks = self._locate_points(projection, image_limits, width, height)
        visible_count = sum(len(locations) for _, locations in chunks)
        if visible_count <= MAX_MARKERS:
            visible_indices = [
                locations[:, 0].astype(np.int64) + row_slice.start
                for row_slice, locations in chunks
            ]
            return PointRendering(color_mapping, np.concatenate(visible_indices))
        density = visible_count / device_size.prod()
        footprint_offsets = _compute_footprint_offsets(density, pixel_ratio, width + 2 * _MARGIN)
        image = np.empty((height, width), np.uint32)
        packed_colors = _pack_colors(color_mapping, theme)
        coverage = density * len(footprint_offsets)
        self._fill_image(image, color_mapping, packed_colors, footprint_offsets, coverage)
        view_extent = np.ptp(limits, axis=1) if visible_count == len(projection.points) else None
        return PointRendering(
            color_mapping, image=image, limits=image_limits, view_extent=view_extent
        )

    def _fill_image(
        self,
        image: NDArray[np.uint32],
        color_mapping: ColorMapping,
        packed_colors: NDArray[np.uint64],
        footprint_offsets: Indices,
        coverage: float,
    ) -> None:
        """Rasterize the located points into `image`, with one accumulation buffer per thread."""
        from clusterviz.gui.views.scatter import raster_kernels as kernels

        buffer_count = min(
            get_thread_count(), _MAX_BUFFERS, len(self._locations) // _MIN_POINTS_PER_BUFFER + 1
        )
        shape = buffer_count, image.shape[0] + 2 * _MARGIN, image.shape[1] + 2 * _MARGIN, 2
        # Detach the buffer while it is in use: an interrupted call would leave it nonzero.
        flat_buffer = self._zeroed_buffer
        self._zeroed_buffer = np.zeros(0, np.uint64)
        if len(flat_buffer) < math.prod(shape):
            flat_buffer = np.zeros(math.prod(shape) * 5 // 4, np.uint64)
        buffers = flat_buffer[: math.prod(shape)].reshape(shape)
        opacities = _compute_opacities(coverage)
        emphasis = (
            np.empty(0, np.uint8) if color_mapping.emphasis is None else color_mapping.emphasis
        )

        # The threads share one iterator for load balancing: the GUI thread may occupy one core.
        pending_chunks = iter(self._chunks)

        def accumulate_chunks(buffer_index: int) -> None:
            for row_slice, locations in pending_chunks:
                codes = color_mapping.codes[row_slice]
                kernels.accumulate_colors(
                    locations,
                    codes,
                    emphasis[row_slice],
                    packed_colors,
                    footprint_offsets,
                    buffers[buffer_index],
                )

        def resolve_scanlines(start: int) -> None:
            kernels.resolve_pixels(buffers, _MARGIN, opacities, image, start, buffer_count)

        map_in_parallel(accumulate_chunks, range(buffer_count))
        map_in_parallel(resolve_scanlines, range(buffer_count))
        self._zeroed_buffer = flat_buffer

    def _locate_points(
        self, projection: Projection, limits: Floats, width: int, height: int
    ) -> list[_LocatedChunk]:
        """Return the pixel locations of the visible points, in chunks of rows.

        The result is cached until the view changes, because a new step changes only the colors.
        """
        from clusterviz.gui.views.scatter import raster_kernels as kernels

        def locate_chunk(row_slice: slice) -> _LocatedChunk:
            visible_count = kernels.locate_points(
                points[row_slice], limits, width, height, _MARGIN, self._locations[row_slice]
            )
            return row_slice, self._locations[row_slice][:visible_count]

        points = projection.points
        view_key = (projection, limits.tolist(), width, height)
        if view_key != self._view_key:
            self._view_key = None
            if len(self._locations) != len(points):
                self._locations = np.empty((len(points), 2), np.uint32)
            self._chunks = map_slices(locate_chunk, len(points), cost_per_row=8)
            self._view_key = view_key
        return self._chunks


def _compute_occupied_region(
    limits: Floats, view_size: Floats, bounds: Floats
) -> tuple[Floats, int, int]:
    """Return the limits, width and height of the part of the view that points can cover.

    This is `bounds` padded by `_MARGIN` pixels, aligned to pixels and clipped to `limits`.
    """
    origin = limits[:, :1]
    pixel_size = (np.ptp(limits, axis=1) / view_size)[:, None]
    pixel_limits = np.floor((bounds - origin) / pixel_size) + np.array([-_MARGIN, _MARGIN + 1])
    pixel_limits[:, 0] = pixel_limits[:, 0].clip(0, view_size - 1)
    pixel_limits[:, 1] = pixel_limits[:, 1].clip(pixel_limits[:, 0] + 1, view_size)
    width, height = np.ptp(pixel_limits, axis=1).astype(int).tolist()
    return origin + pixel_limits * pixel_size, width, height


def _compute_footprint_offsets(density: float, pixel_ratio: float, stride: int) -> Indices:
    """Return the flat offsets of the pixels that one point covers, for `stride` pixels per row.

    The footprint is a disk that shrinks to one pixel as `density` (points per pixel) increases.
    """
    area = np.clip(0.45 / density, 1, min(21 * pixel_ratio**2, 150))
    y, x = np.mgrid[-_MARGIN : _MARGIN + 1, -_MARGIN : _MARGIN + 1].reshape(2, -1)
    if 4 <= area < 9:
        return np.array([0, 1, stride, stride + 1])
    squared_distances = x**2 + y**2
    disk_mask = squared_distances < np.sort(squared_distances)[int(area) if area >= 9 else 1]
    return np.asarray(y[disk_mask] * stride + x[disk_mask])


def _pack_colors(color_mapping: ColorMapping, theme: Theme) -> NDArray[np.uint64]:
    """Pack the color of each code and emphasis level into two 64-bit words.

    Channels are reduced to 7 bits, so that a pixel's 32-bit sums cannot overflow even if it
    contains every row of the largest table.
    """
    base_colors = color_mapping.colors.astype(np.float32)
    colors_by_level = [base_colors]
    if color_mapping.emphasis is not None:
        foreground, background = (
            np.array([color.red(), color.green(), color.blue()])
            for color in (theme.foreground, theme.background)
        )
        colors_by_level += [
            0.45 * base_colors + 0.55 * foreground,  # HIGHLIGHTED
            0.22 * base_colors + 0.78 * background,  # DIMMED
            0.5 * base_colors + 0.5 * background,  # MINOR
        ]
    channels = np.ones((len(base_colors), len(colors_by_level), 4), np.uint32)
    channels[..., :3] = np.stack(colors_by_level, axis=1) / 2
    return channels.view(np.uint64)


def _compute_opacities(coverage: float) -> Floats:
    """Return the opacity of a pixel for each point count from 0 to 255.

    The scale is logarithmic and starts at 0.55, so that a single point is visible and dense regions
    still show their density. `coverage` is the mean number of footprints over a pixel.
    """
    saturation_count = np.clip(12 * coverage, 3, 250)
    fractions = np.log(np.arange(256).clip(1, saturation_count)) / np.log(saturation_count)
    return np.asarray(0.55 + 0.45 * fractions)
