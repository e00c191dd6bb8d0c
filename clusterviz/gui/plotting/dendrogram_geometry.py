"""Dendrogram layout and segment culling. Heights are fractions of the root height."""

from dataclasses import dataclass

import numpy as np

from clusterviz.algorithms.hierarchical.linkage_tree import LinkageTree
from clusterviz.core.array_types import Floats, Indices


@dataclass(frozen=True, eq=False)
class DendrogramLayout:
    """The coordinates of the nodes of `tree`: n leaves, followed by one node per merge."""

    tree: LinkageTree
    root_height: float  # the largest merge height, or 1 if that is 0
    node_positions: Floats  # shape (nodes, 2): the x position and the normalized height

    @classmethod
    def from_tree(cls, tree: LinkageTree) -> DendrogramLayout:
        from clusterviz.algorithms.hierarchical.leaf_order_kernels import compute_node_positions

        root_height = float(tree.heights.max(initial=0)) or 1.0
        node_heights = np.concatenate([np.zeros(tree.row_count), tree.heights / root_height])
        node_positions = np.column_stack([compute_node_positions(tree.leaf_order), node_heights])
        return cls(tree, root_height, node_positions)

    def get_leaf_span(self, node: int) -> tuple[int, int]:
        """Return the half-open range of the leaf positions under `node`."""
        if node < self.tree.row_count:
            return int(self.node_positions[node, 0]), int(self.node_positions[node, 0]) + 1
        start, _, stop = self.tree.leaf_order.spans[node - self.tree.row_count].tolist()
        return start, stop

    def get_merge_polyline(self, merge_index: int) -> Floats:
        """Return the four vertices of the polyline that joins the two children of a merge."""
        left, right = self.node_positions[self.tree.leaf_order.children[merge_index]]
        height = self.node_positions[self.tree.row_count + merge_index, 1]
        return np.array([left, [left[0], height], [right[0], height], right])

    def compute_visible_segments(
        self, left: float, right: float, size: tuple[float, float]
    ) -> VisibleSegments:
        """Compute the segments between x = `left` and `right` for a view of `size` pixels.

        A subtree narrower than a pixel collapses to one vertical segment, and segments whose
        endpoints fall on the same pixels are deduplicated.
        """
        children, spans, _ = self.tree.leaf_order
        row_count = self.tree.row_count
        pixel_width = (right - left) / max(size[0], 1)
        is_expanded = spans[:, 2] - spans[:, 0] > pixel_width
        merge_indices = np.flatnonzero(is_expanded & (spans[:, 2] > left) & (spans[:, 0] < right))
        heights = self.node_positions[row_count + merge_indices, 1]
        child_nodes = children[merge_indices]
        is_contained = (spans[merge_indices, 0] >= left) & (spans[merge_indices, 2] - 1 <= right)
        max_height = float(heights[is_contained].max(initial=0) or heights.min(initial=1) or 1)

        child_xs = self.node_positions[child_nodes, 0]
        child_heights = self.node_positions[child_nodes, 1]
        child_heights[~is_expanded[(child_nodes - row_count).clip(0)]] = 0
        vertical_lines = [
            np.column_stack([child_xs[:, side], child_heights[:, side], child_xs[:, side], heights])
            for side in (0, 1)
        ]
        horizontal_lines = np.column_stack([child_xs[:, 0], heights, child_xs[:, 1], heights])
        lines = np.vstack([*vertical_lines, horizontal_lines])
        nodes = np.concatenate([child_nodes[:, 0], child_nodes[:, 1], row_count + merge_indices])

        pixel_sizes = np.tile([pixel_width, max_height / max(size[1], 1)], 2)
        pixels = ((lines - [left, 0, left, 0]) / pixel_sizes).clip(-1, 30_000).astype(np.int16)
        is_visible = (
            (lines[:, 2] >= left) & (lines[:, 0] <= right) & (lines[:, 1] <= 1.2 * max_height)
        )
        # The four int16 pixel coordinates of a segment form one int64 deduplication key.
        _, unique_indices = np.unique(pixels[is_visible].view(np.int64), return_index=True)
        retained_indices = np.flatnonzero(is_visible)[unique_indices]
        return VisibleSegments(
            self,
            max_height,
            lines[retained_indices],
            np.tile(merge_indices, 3)[retained_indices],
            nodes[retained_indices],
        )


@dataclass(frozen=True, eq=False)
class VisibleSegments:
    """The line segments of a dendrogram that are drawn for one x range and view size."""

    layout: DendrogramLayout
    max_height: float  # the height of the highest merge whose leaves are all in view
    lines: Floats  # shape (m, 4): x and y of the lower left endpoint, then of the other endpoint
    merge_indices: Indices  # the merge that each segment belongs to
    node_indices: Indices  # the root of the subtree under each segment

    def find_nearest_node(self, point: Floats, pixel_size: Floats, radius: float = 6) -> int | None:
        """Return the node of the segment nearest to `point`, or None beyond `radius` pixels."""
        nearest_points = point.clip(self.lines[:, :2], self.lines[:, 2:])
        distances = np.linalg.norm((nearest_points - point) / pixel_size, axis=1)
        if len(distances) and distances.min() <= radius:
            return int(self.node_indices[distances.argmin()])
        return None
