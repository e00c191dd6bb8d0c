"""Numba kernels that rasterize points. Colors in one pixel are averaged, to avoid occlusion."""

import numpy as np
from numpy.typing import NDArray

from clusterviz.core.array_types import Floats, Indices, Labels
from clusterviz.numerics.jit import kernel

_LOW_WORD_MASK = np.uint64(0xFFFFFFFF)
_HIGH_WORD_SHIFT = np.uint64(32)


@kernel
def locate_points(
    points: Floats,
    limits: Floats,
    width: int,
    height: int,
    margin: int,
    locations: NDArray[np.uint32],
) -> int:
    """Write the row index and pixel index of each point within `limits` to `locations` (n x 2).

    The pixel index is a flat index into a `width` x `height` image that is padded by `margin`
    pixels on each side. Return the number of visible points.
    """
    left, top = limits[0, 0], limits[1, 1]
    x_scale = width / (limits[0, 1] - left)
    y_scale = height / (limits[1, 0] - top)
    stride = width + 2 * margin
    visible_count = 0
    for row in range(len(points)):
        x, y = (points[row, 0] - left) * x_scale, (points[row, 1] - top) * y_scale
        is_visible = (x >= 0) & (x < width) & (y >= 0) & (y < height)
        # An unconditional write is faster than an unpredictable branch on `is_visible`.
        x, y = (x, y) if is_visible else (0.0, 0.0)
        locations[np.uint64(visible_count), 0] = row
        locations[np.uint64(visible_count), 1] = (int(y) + margin) * stride + int(x) + margin
        visible_count += is_visible
    return visible_count


@kernel
def accumulate_colors(
    locations: NDArray[np.uint32],
    codes: Labels,
    emphasis: NDArray[np.uint8],
    packed_colors: NDArray[np.uint64],
    footprint_offsets: Indices,
    sums: NDArray[np.uint64],
) -> None:
    """Add each point's packed color to `sums` at each of `footprint_offsets` from its pixel.

    A packed color is four 32-bit fields in two 64-bit words: red and green, then blue and a point
    count. `packed_colors` is indexed by code + 1 and emphasis level. `emphasis` may be empty.
    """
    flat_sums = sums.reshape(-1)
    color_words = packed_colors.reshape(-1)
    level_count = packed_colors.shape[1]
    has_emphasis = len(emphasis) > 0
    one = np.uint64(1)
    for offset in footprint_offsets:
        for index in range(len(locations)):
            row = locations[index, 0]
            sum_index = np.uint64(2 * (np.int64(locations[index, 1]) + offset))
            emphasis_level = np.int64(emphasis[row]) if has_emphasis else 0
            color_index = np.uint64(2 * ((codes[row] + 1) * level_count + emphasis_level))
            red_green = flat_sums[sum_index] + color_words[color_index]
            blue_count = flat_sums[sum_index + one] + color_words[color_index + one]
            flat_sums[sum_index] = red_green
            flat_sums[sum_index + one] = blue_count


@kernel
def resolve_pixels(
    accumulation_buffers: NDArray[np.uint64],
    margin: int,
    opacities: Floats,
    image: NDArray[np.uint32],
    start: int,
    step: int,
) -> None:
    """Convert every `step`-th scanline from `start` to premultiplied ARGB pixels in `image`.

    The scanlines are summed over `accumulation_buffers` and then zeroed. The margins are zeroed
    too, because the next image may have a different shape. `opacities` is indexed by point count.
    """
    max_point_count = np.uint64(len(opacities) - 1)
    for y in range(start, accumulation_buffers.shape[1], step):
        scanline = accumulation_buffers[0, y].reshape(-1)
        for buffer_index in range(1, len(accumulation_buffers)):
            other_scanline = accumulation_buffers[buffer_index, y].reshape(-1)
            for word_index in range(len(scanline)):
                scanline[word_index] += other_scanline[word_index]
            other_scanline[:] = 0
        for x in range(image.shape[1] if 0 <= y - margin < len(image) else 0):
            sum_index = np.uint64(2 * (x + margin))
            red_green = scanline[sum_index]
            blue_count = scanline[sum_index + np.uint64(1)]
            point_count = blue_count >> _HIGH_WORD_SHIFT
            color = 0
            if point_count:
                opacity = opacities[min(point_count, max_point_count)]
                scale = 2 * opacity / np.int64(point_count)
                red = np.int64(red_green & _LOW_WORD_MASK) * scale
                green = np.int64(red_green >> _HIGH_WORD_SHIFT) * scale
                blue = np.int64(blue_count & _LOW_WORD_MASK) * scale
                color = int(255 * opacity) << 24 | int(red) << 16 | int(green) << 8 | int(blue)
            image[np.uint64(y - margin), x] = color
        scanline[:] = 0
