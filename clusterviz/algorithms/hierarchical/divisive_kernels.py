"""Kernels for divisive clustering.

Each cluster occupies a contiguous range of positions, and a split partitions that range in place.
"""

import numpy as np

from clusterviz.algorithms.kmeans.kernels import accumulate_rows, fill_nearest_labels
from clusterviz.core.array_types import Floats, Indices, Labels
from clusterviz.numerics.distance_kernels import compute_distances, copy_point, swap_points
from clusterviz.numerics.jit import kernel, no_alloc_kernel, poll_cancellation
from clusterviz.numerics.metric_spec import MetricSpec

_RESTART_COUNT = 5
_MAX_ITERATIONS = 100


@no_alloc_kernel
def _push_subclusters(stack: Indices, stack_size: int, start: int, middle: int, stop: int) -> int:
    """Push each of the two subranges that has more than one point, and return the stack size."""
    for child_start, child_stop in ((start, middle), (middle, stop)):
        if child_stop - child_start > 1:
            stack[stack_size, 0] = child_start
            stack[stack_size, 1] = child_stop
            stack_size += 1
    return stack_size


@kernel
def run_diana(
    metric_spec: MetricSpec, columns: Floats, pairs: Indices, progress_buffer: Floats
) -> None:
    """Run Kaufman and Rousseeuw's DIANA in linear memory. This permutes `columns`.

    Fill `pairs`, of shape (n - 1, 2), in reverse order. Each pair holds a row of the remaining
    group and the first row of the splinter group.
    """
    point_count = columns.shape[1]
    row_indices = np.arange(point_count)
    query = np.empty(len(columns))
    distances = np.empty(2 * point_count)
    # For each point: the sum of distances to its own group, the value of that sum when it was last
    # computed in full, and the sum of distances to the other group.
    distance_sums = np.zeros((3, point_count))
    within_sums = distance_sums[0]
    baseline_sums = distance_sums[1]
    between_sums = distance_sums[2]
    stack = np.empty((point_count, 2), np.int64)
    stack_size = _push_subclusters(stack, 0, 0, point_count, point_count)
    for split_index in range(point_count - 2, -1, -1):
        stack_size -= 1
        start, stop = stack[stack_size, 0], stack[stack_size, 1]
        for position in range(start, stop):
            # A sum that subtraction has greatly reduced has lost precision, so it is recomputed.
            if (
                split_index == point_count - 2
                or stop - start <= 32
                or within_sums[position] < baseline_sums[position] / 100
            ):
                if poll_cancellation(progress_buffer, 1 - split_index / point_count):
                    return
                copy_point(columns, position, query)
                compute_distances(metric_spec, columns, query, start, stop, distances)
                within_sums[position] = baseline_sums[position] = distances[: stop - start].sum()
            between_sums[position] = 0.0
        middle = stop
        while middle - start > 1:
            if poll_cancellation(progress_buffer, 1 - split_index / point_count):
                return
            best_position = _find_max_gain_position(
                within_sums, between_sums, row_indices, start, middle, stop
            )
            if best_position < 0:
                break
            middle -= 1
            swap_points(columns, best_position, middle)
            swap_points(distance_sums, best_position, middle)
            row_indices[best_position], row_indices[middle] = (
                row_indices[middle],
                row_indices[best_position],
            )
            within_sums[middle] = baseline_sums[middle] = between_sums[middle]
            copy_point(columns, middle, query)
            compute_distances(metric_spec, columns, query, start, stop, distances)
            _update_distance_sums(
                within_sums[start:stop], between_sums[start:stop], distances, middle - start
            )
        pairs[split_index, 0] = row_indices[start]
        pairs[split_index, 1] = row_indices[stop - 1]
        stack_size = _push_subclusters(stack, stack_size, start, middle, stop)


@no_alloc_kernel
def _find_max_gain_position(
    within_sums: Floats,
    between_sums: Floats,
    row_indices: Indices,
    start: int,
    middle: int,
    stop: int,
) -> int:
    """Return the position in [`start`, `middle`) that gains most by joining the splinter group.

    The splinter group is the range [`middle`, `stop`). If it is not empty and no gain is positive,
    return -1. Ties are broken in favor of the lowest row index.
    """
    within_weight = 1 / (middle - start - 1)
    between_weight = 1 / max(stop - middle, 1)
    best_position = -1
    max_gain = 0.0 if middle < stop else -np.inf
    for position in range(start, middle):
        gain = (
            within_sums[np.uint64(position)] * within_weight
            - between_sums[np.uint64(position)] * between_weight
        )
        if gain > max_gain or (
            gain == max_gain
            and best_position >= 0
            and row_indices[position] < row_indices[best_position]
        ):
            best_position = position
            max_gain = gain
    return best_position


@no_alloc_kernel
def _update_distance_sums(
    within_sums: Floats, between_sums: Floats, distances: Floats, remaining_count: int
) -> None:
    """Update the sums after a point with the given `distances` has joined the splinter group."""
    for index in range(remaining_count):
        within_sums[index] -= distances[index]
        between_sums[index] += distances[index]
    for index in range(remaining_count, len(within_sums)):
        within_sums[np.uint64(index)] += distances[np.uint64(index)]


@kernel
def _run_two_means(
    points: Floats,
    first_random_value: float,
    second_random_value: float,
    labels: Labels,
    progress_buffer: Floats,
) -> float:
    """Run Lloyd's algorithm with k = 2, fill `labels`, and return the WCSS.

    The two random values, which are in [0, 1), determine the k-means++ initialization.
    """
    point_count, dimension_count = points.shape
    centers = np.empty((2, dimension_count))
    squared_distances = np.empty((point_count, 2))
    _copy_row(points, int(first_random_value * point_count), centers, 0)
    fill_nearest_labels(points, centers[:1], labels, squared_distances)
    remaining_weight = squared_distances[:, 0].sum() * second_random_value
    second_center_row = -1
    for row in range(point_count):
        if squared_distances[row, 0] > 0 and remaining_weight >= 0:
            remaining_weight -= squared_distances[row, 0]
            second_center_row = row
    if second_center_row < 0:  # All points coincide.
        labels[point_count // 2 :] = 1
        return 0.0
    _copy_row(points, second_center_row, centers, 1)
    wcss = np.inf
    for _ in range(_MAX_ITERATIONS):
        fill_nearest_labels(points, centers, labels, squared_distances[:0])
        accumulator = np.zeros((2, dimension_count + 2))
        accumulate_rows(points, labels, centers, accumulator)
        previous_wcss = wcss
        wcss = accumulator[0, dimension_count] + accumulator[1, dimension_count]
        # A cluster can be empty if the points differ only by rounding errors.
        if accumulator[0, -1] == 0 or accumulator[1, -1] == 0:
            labels[:] = 0
            labels[second_center_row] = 1
            break
        if wcss >= previous_wcss * (1 - 1e-6) or poll_cancellation(
            progress_buffer, progress_buffer[1]
        ):
            break
        for cluster in range(2):
            for axis in range(dimension_count):
                centers[cluster, axis] += accumulator[cluster, axis] / accumulator[cluster, -1]
    return wcss


@no_alloc_kernel
def _copy_row(source: Floats, source_index: int, target: Floats, target_index: int) -> None:
    for axis in range(source.shape[1]):
        target[target_index, axis] = source[source_index, axis]


@kernel
def run_bisecting_kmeans(
    points: Floats, random_values: Floats, pairs: Indices, progress_buffer: Floats
) -> None:
    """Split every cluster by the best of several 2-means runs. This permutes `points`.

    Fill `pairs`, of shape (n - 1, 2), in reverse order. Each pair holds a row of the larger child
    and a row of the smaller child.
    """
    point_count = len(points)
    random_index = 0
    row_indices = np.arange(point_count)
    stack = np.empty((point_count, 2), np.int64)
    labels = np.empty(point_count, np.int32)
    best_labels = np.zeros(point_count, np.int32)
    stack_size = _push_subclusters(stack, 0, 0, point_count, point_count)
    for split_index in range(point_count - 2, -1, -1):
        stack_size -= 1
        start, stop = stack[stack_size, 0], stack[stack_size, 1]
        min_wcss = np.inf
        for _ in range(min(_RESTART_COUNT, stop - start - 1)):
            if poll_cancellation(progress_buffer, 1 - split_index / point_count):
                return
            random_index = (random_index + 2) % (len(random_values) - 1)
            wcss = _run_two_means(
                points[start:stop],
                random_values[random_index],
                random_values[random_index + 1],
                labels[start:stop],
                progress_buffer,
            )
            if wcss < min_wcss * (1 - 1e-9):
                min_wcss = wcss
                for position in range(start, stop):
                    best_labels[position] = labels[position]
        middle = start
        majority_label = 2 * best_labels[start:stop].sum() > stop - start
        for position in range(start, stop):
            if best_labels[position] == majority_label:
                for axis in range(points.shape[1]):
                    points[position, axis], points[middle, axis] = (
                        points[middle, axis],
                        points[position, axis],
                    )
                row_indices[position], row_indices[middle] = (
                    row_indices[middle],
                    row_indices[position],
                )
                middle += 1
        pairs[split_index, 0] = row_indices[start]
        pairs[split_index, 1] = row_indices[stop - 1]
        stack_size = _push_subclusters(stack, stack_size, start, middle, stop)
