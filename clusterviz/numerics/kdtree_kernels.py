"""Kernels that build a k-d tree, and the depth-first traversal that all searches share."""

import numpy as np

from clusterviz.core.array_types import Floats, Indices
from clusterviz.numerics.distance_kernels import compute_reduced_distances, copy_point, swap_points
from clusterviz.numerics.jit import no_alloc_kernel, poll_cancellation
from clusterviz.numerics.kdtree_types import KdTree, TraversalBuffers
from clusterviz.numerics.metric_spec import SQUARED_EUCLIDEAN, MetricSpec

NO_TAG = -2


@no_alloc_kernel
def compute_bounding_box(columns: Floats, start: int, stop: int, box: Floats) -> None:
    """Write the minimum and maximum coordinates of the points `start:stop` into `box` (d x 2)."""
    for axis in range(len(columns)):
        column = columns[axis, start:stop]
        low = np.inf
        high = -np.inf
        for offset in range(stop - start):
            low, high = min(low, column[offset]), max(high, column[offset])
        box[axis, 0], box[axis, 1] = low, high


@no_alloc_kernel
def partition_at_median(
    columns: Floats, row_indices: Indices, box: Floats, start: int, middle: int, stop: int
) -> None:
    """Partition the points `start:stop` at position `middle`, along the longest side of `box`.

    Hoare's selection algorithm is used, because many equal values do not slow it down.
    """
    split_axis = 0
    left = start
    right = stop - 1
    for axis in range(len(box)):
        if box[axis, 1] - box[axis, 0] > box[split_axis, 1] - box[split_axis, 0]:
            split_axis = axis
    column = columns[split_axis]
    random_state = middle
    while left < right:
        # The pivot is the median of both ends and a pseudorandom element.
        random_state = (random_state * 1103515245 + 12345) & 0x7FFFFFFF
        a, b, c = column[left], column[right], column[left + random_state % (right - left)]
        pivot = max(min(a, b), min(max(a, b), c))
        low = left
        high = right
        while low <= high:
            while column[np.uint64(low)] < pivot:
                low += 1
            while column[np.uint64(high)] > pivot:
                high -= 1
            if low <= high:
                swap_points(columns, low, high)
                row_indices[low], row_indices[high] = row_indices[high], row_indices[low]
                low, high = low + 1, high - 1
        left, right = low if high < middle else left, high if middle < low else right


@no_alloc_kernel
def _split_node(tree: KdTree, node: int) -> None:
    node_ranges = tree.node_ranges
    box = tree.bounding_boxes[node]
    start, stop = node_ranges[node, 0], node_ranges[node, 1]
    compute_bounding_box(tree.columns, start, stop, box)
    if 2 * node + 1 < len(node_ranges):
        middle = (start + stop) // 2
        partition_at_median(tree.columns, tree.row_indices, box, start, middle, stop)
        node_ranges[2 * node + 1, 0], node_ranges[2 * node + 1, 1] = start, middle
        node_ranges[2 * node + 2, 0], node_ranges[2 * node + 2, 1] = middle, stop


@no_alloc_kernel
def split_nodes(tree: KdTree, root: int, level_count: int, progress_buffer: Floats) -> None:
    """Compute the boxes of `level_count` levels from `root` down, and split the nodes."""
    for level in range(level_count):
        first_node = (root + 1 << level) - 1
        for node in range(first_node, first_node + (1 << level)):
            if poll_cancellation(progress_buffer, np.nan):
                return
            _split_node(tree, node)


@no_alloc_kernel
def compute_min_box_distance(
    formula: int, boxes: Floats, node: int, query_lower: Floats, query_upper: Floats
) -> float:
    """Return the minimum reduced distance between the box of `node` and the query box.

    The query box extends from `query_lower` to `query_upper`, which are equal for a point.
    """
    total = 0.0
    node_index = np.uint64(node)
    for axis in range(len(query_lower)):
        lower_difference = boxes[node_index, axis, 0] - query_upper[axis]
        upper_difference = query_lower[axis] - boxes[node_index, axis, 1]
        axis_distance = (
            lower_difference if lower_difference > upper_difference else upper_difference
        )
        axis_distance = axis_distance if axis_distance > 0 else 0.0
        total += axis_distance * axis_distance if formula == SQUARED_EUCLIDEAN else axis_distance
    return total


@no_alloc_kernel
def compute_max_box_distance(formula: int, boxes: Floats, node: int, query: Floats) -> float:
    """Return the reduced distance from `query` to the farthest corner of the box of `node`."""
    total = 0.0
    node_index = np.uint64(node)
    for axis in range(len(query)):
        lower_difference = query[axis] - boxes[node_index, axis, 0]
        upper_difference = boxes[node_index, axis, 1] - query[axis]
        axis_distance = (
            lower_difference if lower_difference > upper_difference else upper_difference
        )
        total += axis_distance * axis_distance if formula == SQUARED_EUCLIDEAN else axis_distance
    return total


@no_alloc_kernel
def _descend_to_leaf(
    formula: int, tree: KdTree, buffers: TraversalBuffers, position: int, query_upper: Floats
) -> int:
    """Push the siblings along the path to the leaf of `position`, and then that leaf.

    The path is known, so only the siblings need a distance bound. Return the stack size.
    """
    node = stack_size = 0
    while node < len(tree.node_ranges) // 2:
        node = find_child_containing(tree, node, position)
        sibling = ((node + 1) ^ 1) - 1
        stack_index = np.uint64(stack_size)
        buffers.node_stack[stack_index] = sibling
        buffers.bound_stack[stack_index] = compute_min_box_distance(
            formula, tree.bounding_boxes, sibling, buffers.query, query_upper
        )
        stack_size += 1
    buffers.node_stack[stack_size] = node
    buffers.bound_stack[stack_size] = 0.0
    return stack_size + 1


@no_alloc_kernel
def begin_point_traversal(
    metric_spec: MetricSpec, tree: KdTree, buffers: TraversalBuffers, position: int
) -> int:
    """Start a traversal from the point at `position`, and return the stack size."""
    copy_point(tree.columns, position, buffers.query)
    return _descend_to_leaf(metric_spec.formula, tree, buffers, position, buffers.query)


@no_alloc_kernel
def begin_leaf_traversal(
    metric_spec: MetricSpec, tree: KdTree, buffers: TraversalBuffers, leaf: int
) -> int:
    """Start a traversal from the bounding box of `leaf`, and return the stack size.

    The corners of the box are stored in `buffers.query` and `buffers.query_upper`.
    """
    for axis in range(len(buffers.query)):
        buffers.query[axis] = tree.bounding_boxes[leaf, axis, 0]
        buffers.query_upper[axis] = tree.bounding_boxes[leaf, axis, 1]
    return _descend_to_leaf(
        metric_spec.formula, tree, buffers, tree.node_ranges[leaf, 0], buffers.query_upper
    )


@no_alloc_kernel
def find_next_leaf(
    formula: int,
    tree: KdTree,
    buffers: TraversalBuffers,
    query_upper: Floats,
    stack_size: int,
    threshold: float,
    node_tags: Indices,
    excluded_tag: int,
) -> tuple[int, int]:
    """Find the next leaf that could contain a reduced distance below `threshold`.

    The nearer child of a node is visited first. Nodes whose entry in `node_tags` equals
    `excluded_tag` are skipped; with `NO_TAG`, `node_tags` is not read. Return the leaf, or -1 if
    the traversal is complete, and the new stack size.
    """
    node_stack = buffers.node_stack
    bound_stack = buffers.bound_stack
    first_leaf = len(tree.node_ranges) // 2
    while stack_size:
        stack_size -= 1
        node = node_stack[np.uint64(stack_size)]
        bound = bound_stack[np.uint64(stack_size)]
        while bound < threshold and (
            excluded_tag == NO_TAG or node_tags[np.uint64(node)] != excluded_tag
        ):
            if node >= first_leaf:
                return node, stack_size
            left_bound = compute_min_box_distance(
                formula, tree.bounding_boxes, 2 * node + 1, buffers.query, query_upper
            )
            right_bound = compute_min_box_distance(
                formula, tree.bounding_boxes, 2 * node + 2, buffers.query, query_upper
            )
            near_child_offset = int(right_bound < left_bound)
            far_bound = left_bound if right_bound < left_bound else right_bound
            node_stack[np.uint64(stack_size)] = 2 * node + 2 - near_child_offset
            bound_stack[np.uint64(stack_size)] = far_bound
            stack_size += far_bound < threshold
            node = 2 * node + 1 + near_child_offset
            bound = right_bound if right_bound < left_bound else left_bound
    return -1, 0


@no_alloc_kernel
def scan_next_leaf(
    metric_spec: MetricSpec,
    tree: KdTree,
    buffers: TraversalBuffers,
    stack_size: int,
    threshold: float,
    node_tags: Indices,
    excluded_tag: int,
) -> tuple[int, int, int]:
    """Write the reduced distances from the query point to the next leaf into `buffers.distances`.

    Return the leaf's first position, its size (0 if the traversal is complete) and the stack size.
    """
    node, stack_size = find_next_leaf(
        metric_spec.formula,
        tree,
        buffers,
        buffers.query,
        stack_size,
        threshold,
        node_tags,
        excluded_tag,
    )
    if node < 0:
        return 0, 0, 0
    start, stop = tree.node_ranges[np.uint64(node), 0], tree.node_ranges[np.uint64(node), 1]
    compute_reduced_distances(
        metric_spec, tree.columns, buffers.query, start, stop, buffers.distances
    )
    return start, stop - start, stack_size


@no_alloc_kernel
def find_first_leaf_from(tree: KdTree, position: int) -> int:
    """Return the first leaf that starts at or after `position`, or else the node count."""
    node = 0
    while node < len(tree.node_ranges) // 2:
        node = find_child_containing(tree, node, position)
    return node + int(tree.node_ranges[node, 0] < position)


@no_alloc_kernel
def find_child_containing(tree: KdTree, node: int, position: int) -> int:
    """Return the child of `node` that contains `position`, which is out of range for a leaf."""
    left_child = 2 * node + 1
    return left_child + int(
        left_child < len(tree.node_ranges) and position >= tree.node_ranges[left_child, 1]
    )


@no_alloc_kernel
def expand_bounding_boxes(tree: KdTree, position: int) -> None:
    """Expand the boxes of all nodes that contain `position`, after that point has moved."""
    node = 0
    while node < len(tree.node_ranges):
        box = tree.bounding_boxes[node]
        for axis in range(len(box)):
            value = tree.columns[axis, position]
            box[axis, 0], box[axis, 1] = min(box[axis, 0], value), max(box[axis, 1], value)
        node = find_child_containing(tree, node, position)


@no_alloc_kernel
def tag_nodes(tree: KdTree, group_labels: Indices, node_tags: Indices) -> None:
    """Tag each node with the group that all its positions share, or with -1."""
    for node in range(len(node_tags) - 1, -1, -1):
        if 2 * node + 1 < len(node_tags):
            node_tags[node] = (
                node_tags[2 * node + 1]
                if node_tags[2 * node + 1] == node_tags[2 * node + 2]
                else -1
            )
        else:
            node_tags[node] = group_labels[tree.node_ranges[node, 0]]
            for position in range(tree.node_ranges[node, 0], tree.node_ranges[node, 1]):
                if group_labels[position] != node_tags[node]:
                    node_tags[node] = -1


@no_alloc_kernel
def find_root(parents: Indices, member: int) -> int:
    """Return the root of `member` in the disjoint-set forest `parents`, with path halving."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member
