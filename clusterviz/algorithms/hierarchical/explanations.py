"""The explanatory text for each step of hierarchical clustering."""

import numpy as np

from clusterviz.algorithms.hierarchical.linkage_tree import LinkageTree
from clusterviz.core.array_types import Indices
from clusterviz.core.formatting import format_count, format_list, format_number
from clusterviz.numerics.dissimilarity import METRIC_LABELS

_MAX_CANDIDATE_PAIRS = 3
_MAX_CANDIDATE_SEARCH_COST = 3e7  # multiply-adds per step

# The row indices of a cluster, and its start position in leaf order.
type _Cluster = tuple[Indices, int]


def explain_start_or_cut(tree: LinkageTree, phase: str, cluster_count: int) -> str:
    """Return the explanation of the step whose `phase` is "start" or "cut"."""
    method_text = f"{tree.method.description} Distance: {METRIC_LABELS[tree.dissimilarity.metric]}."
    if phase == "cut":
        if not tree.is_cut_tied(cluster_count):
            return method_text
        height_text = _format_height(tree, -cluster_count)
        return (
            f"{method_text} The cut falls inside a tie at height {height_text}, so other "
            f"ways to make {cluster_count:,} clusters are as good."
        )
    if cluster_count == 1:
        return f"All rows start in one cluster. {method_text}"
    leaf_noun = "row" if tree.leaf_count == tree.row_count else "given group"
    leaves_text = format_count(cluster_count, leaf_noun)
    return f"Each of the {leaves_text} starts as a cluster. {method_text}"


def explain_merge(tree: LinkageTree, merge_index: int, linkage_pair: tuple[int, int] | None) -> str:
    """Return the explanation of a merge, followed by the next candidate pairs.

    `linkage_pair` holds the two rows whose distance is the merge height, if the linkage has any.
    """
    larger_name, smaller_name = (
        _format_cluster_name(tree, row_indices, child_start)
        for row_indices, child_start in _get_child_clusters(tree, merge_index)
    )
    start, _, stop = tree.leaf_order.spans[merge_index]
    height = tree.heights[merge_index]
    height_text = _format_height(tree, merge_index)
    reason = f"their rows are {height_text} apart on average"
    if linkage_pair is not None:
        row_names = format_list([tree.features.get_row_name(row) for row in sorted(linkage_pair)])
        reason = f"their {tree.method.defining_pair} rows, {row_names}, are {height_text} apart"
    if stop - start == 2:
        reason = f"they are {height_text} apart"
    elif tree.method.uses_centroids:
        increase_text = format_number(height**2 / 2)
        reason = f"that raises the sum of squares least, by {increase_text} (height {height_text})"
    cluster_number = tree.cluster_indices_by_position[start] + 1
    summary = (
        f"Merged {larger_name} and {smaller_name}: {reason}. "
        f"Together they are now cluster {cluster_number:,}."
    )
    heading, candidates = _find_candidate_pairs(tree, merge_index)
    if not candidates:
        return summary
    _, next_distance = candidates[0]
    if next_distance <= height * (1 + 1e-12):
        summary += " This is a tie; another program may take the other pair first."
    candidate_lines = [
        f"{pair_name}: {format_number(distance)}" for pair_name, distance in candidates
    ]
    return "\n".join([summary, "", heading, *candidate_lines])


def explain_split(tree: LinkageTree, merge_index: int) -> str:
    """Return the explanation of the split that reverses the merge at `merge_index`."""
    (larger_rows, larger_start), (smaller_rows, smaller_start) = _get_child_clusters(
        tree, merge_index
    )
    parent_number = tree.cluster_indices_by_position[larger_start] + 1
    size_text = format_count(len(larger_rows) + len(smaller_rows), "row")
    summary = (
        f"Split cluster {parent_number:,} ({size_text}), "
        f"whose diameter of {_format_height(tree, merge_index)} is the largest."
    )
    if tree.is_cut_tied(tree.row_count - merge_index):
        summary += " The next split ties with it."
    smaller_name = f"cluster {tree.cluster_indices_by_position[smaller_start] + 1:,}"
    if not tree.method.has_splinter_seed:
        smaller_size_text = format_count(len(smaller_rows), "row")
        return f"{summary} 2-means set {smaller_size_text} apart, as {smaller_name}."
    seed_row = tree.pairs[merge_index, 1]
    splinter_rows = smaller_rows if seed_row in smaller_rows else larger_rows
    added_count = len(splinter_rows) - 1
    growth_text = (
        f"drew {format_count(added_count, 'more row')} after it" if added_count else "stayed alone"
    )
    return (
        f"{summary} The splinter group began with {tree.features.get_row_name(seed_row)} (ringed), "
        f"which is farthest from the others on average, and {growth_text}. "
        f"The smaller part is now {smaller_name}."
    )


def _format_height(tree: LinkageTree, merge_index: int) -> str:
    return tree.dissimilarity.format_value(tree.heights[merge_index])


def _get_child_clusters(tree: LinkageTree, merge_index: int) -> list[_Cluster]:
    """Return the larger and the smaller child of a merge."""
    starts = tree.leaf_order.spans[merge_index, :2].tolist()
    return list(zip(tree.get_child_rows(merge_index), starts, strict=True))


def _format_cluster_name(
    tree: LinkageTree, row_indices: Indices, start: int, *, omit_size: bool = False
) -> str:
    if len(row_indices) == 1:
        return tree.features.get_row_name(row_indices[0])
    name = f"cluster {tree.cluster_indices_by_position[start] + 1:,}"
    return name if omit_size else f"{name} ({format_count(len(row_indices), 'row')})"


def _find_candidate_pairs(
    tree: LinkageTree, merge_index: int
) -> tuple[str, list[tuple[str, float]]]:
    """Return a heading, and the names and linkage distances of the next nearest cluster pairs.

    If computing all linkage distances would exceed `_MAX_CANDIDATE_SEARCH_COST`, use the next
    merges whose children both exist already instead.
    """
    cluster_count = tree.row_count - merge_index
    distance_count = cluster_count**2 if tree.method.uses_centroids else tree.row_count**2 / 2
    if distance_count * (tree.dissimilarity.dimension_count + 8) > _MAX_CANDIDATE_SEARCH_COST:
        later_children = tree.leaf_order.children[merge_index + 1 : merge_index + 200]
        children_exist = later_children.max(axis=1, initial=0) < tree.row_count + merge_index
        next_merge_indices = merge_index + 1 + np.flatnonzero(children_exist)
        candidates = [
            (_get_child_clusters(tree, index), tree.heights[index])
            for index in next_merge_indices[:_MAX_CANDIDATE_PAIRS]
        ]
        heading = "Next to merge:"
    else:
        candidates = _find_nearest_pairs(tree, cluster_count, merge_index)
        heading = "Runners-up:"
    named_candidates = []
    for clusters, distance in candidates:
        names = [_format_cluster_name(tree, *cluster, omit_size=True) for cluster in clusters]
        named_candidates.append((format_list(names), distance))
    return heading, named_candidates


def _find_nearest_pairs(
    tree: LinkageTree, cluster_count: int, merge_index: int
) -> list[tuple[list[_Cluster], float]]:
    """Return the nearest cluster pairs and their distances, excluding the pair being merged."""
    from clusterviz.algorithms.hierarchical.linkage import compute_linkage_distances

    labels = tree.compute_labels(cluster_count).astype(np.int64)
    distances = compute_linkage_distances(tree.dissimilarity, tree.method.code, labels)
    np.fill_diagonal(distances, np.inf)
    starts, cluster_indices = tree.find_cluster_starts(cluster_count)
    starts_by_cluster = starts[np.argsort(cluster_indices)]
    pair = labels[tree.pairs[merge_index]].tolist()
    nearest_pairs = []
    for _ in range(min(_MAX_CANDIDATE_PAIRS, cluster_count * (cluster_count - 1) // 2 - 1)):
        distances[pair, pair[::-1]] = np.inf
        pair = list(divmod(int(distances.argmin()), cluster_count))
        clusters = [
            (np.flatnonzero(labels == cluster), int(starts_by_cluster[cluster])) for cluster in pair
        ]
        nearest_pairs.append((clusters, float(distances[pair[0], pair[1]])))
    return nearest_pairs
