"""Kernels for the three phases of the Leiden algorithm (Traag, Waltman and van Eck, 2019).

Up to a constant factor, a node of degree k gains w - `penalty` * k * K in modularity by joining a
community of total degree K to which its edges weigh w. `penalty` is the resolution over twice the
graph's edge count.
"""

from typing import NamedTuple

import numpy as np

from clusterviz.core.array_types import Floats, Indices, Labels
from clusterviz.numerics.jit import kernel, no_alloc_kernel, poll_cancellation


class Network(NamedTuple):
    """An undirected graph in CSR form. The edges within a node count only in its degree."""

    offsets: Indices
    targets: Labels
    weights: Labels  # the number of original edges that an edge stands for
    degrees: Floats


@no_alloc_kernel
def _add_edge_weights(
    network: Network, node: int, labels: Labels, totals: Labels, found_labels: Labels, count: int
) -> int:
    """Add the edges of `node` to `totals` by their targets' `labels`.

    Labels that are new are appended to the `count` in `found_labels`. Return the new count.
    """
    for edge in range(np.uint64(network.offsets[node]), np.uint64(network.offsets[node + 1])):
        label = np.uint32(labels[np.uint32(network.targets[edge])])
        found_labels[np.uint64(count)] = label
        count += totals[label] == 0
        totals[label] += network.weights[edge]
    return count


@kernel
def move_nodes(
    network: Network, penalty: float, order: Indices, communities: Labels, progress_buffer: Floats
) -> int:
    """Move nodes to the community that gains most, until none gains. Return the number of moves.

    The nodes are visited in `order`, and again whenever a neighbor has left for another community.
    """
    node_count = len(order)
    community_degrees = np.zeros(node_count)
    for node in range(node_count):
        community_degrees[communities[node]] += network.degrees[node]
    empty_communities = np.empty(node_count + 1, np.int64)
    empty_count = 0
    for community in range(node_count):
        empty_communities[empty_count] = community
        empty_count += community_degrees[community] == 0
    totals = np.zeros(node_count, np.int32)
    found_labels = np.empty(node_count + 1, np.int32)
    queue = order.copy()
    is_queued = np.ones(node_count, np.bool_)
    head = tail = move_count = 0
    queue_size = node_count
    while queue_size and not poll_cancellation(progress_buffer, np.nan):
        node = queue[head]
        head = head + 1 if head + 1 < node_count else 0
        queue_size -= 1
        is_queued[node] = False
        found_count = _add_edge_weights(network, node, communities, totals, found_labels, 0)
        degree = network.degrees[node]
        current = best = communities[node]
        community_degrees[current] -= degree
        # The margin keeps rounding errors from moving a node back and forth.
        best_gain = totals[current] - penalty * degree * community_degrees[current] + 1e-9 * degree
        if best_gain < 0 and empty_count:
            best = empty_communities[empty_count - 1]
            best_gain = 0.0
        for community in found_labels[:found_count]:
            gain = totals[community] - penalty * degree * community_degrees[community]
            totals[community] = 0
            if gain > best_gain:
                best = community
                best_gain = gain
        if best != current:
            empty_count -= community_degrees[best] == 0
            empty_communities[empty_count] = current
            empty_count += community_degrees[current] == 0
            communities[node] = best
            move_count += 1
            for neighbor in network.targets[network.offsets[node] : network.offsets[node + 1]]:
                if not is_queued[neighbor] and communities[neighbor] != best:
                    is_queued[neighbor] = True
                    queue[tail] = neighbor
                    tail = tail + 1 if tail + 1 < node_count else 0
                    queue_size += 1
        community_degrees[best] += degree
    return move_count


@kernel
def refine_communities(
    network: Network, penalty: float, order: Indices, communities: Labels, progress_buffer: Floats
) -> Labels:
    """Return a partition of each community into well-connected parts, each named after a node.

    Every node starts alone. In `order`, a node that is still alone joins the part of its community
    that gains most, if both are well connected to the rest of the community.
    """
    node_count = len(order)
    parts = np.arange(node_count).astype(np.int32)
    part_degrees = network.degrees.copy()
    community_degrees = np.zeros(node_count)
    cut_weights = np.zeros(node_count)  # from each part to the rest of its community
    for node in range(node_count):
        community_degrees[communities[node]] += network.degrees[node]
        for edge in range(network.offsets[node], network.offsets[node + 1]):
            is_internal = communities[network.targets[edge]] == communities[node]
            cut_weights[node] += network.weights[edge] * is_internal
    totals = np.zeros(node_count, np.int32)
    found_labels = np.empty(node_count + 1, np.int32)
    for node in order:
        if poll_cancellation(progress_buffer, np.nan):
            break
        degree = network.degrees[node]
        community_degree = community_degrees[communities[node]]
        if part_degrees[node] > degree or cut_weights[node] < penalty * degree * (
            community_degree - degree
        ):
            continue
        best = node
        best_gain = 0.0
        best_weight = 0
        for part in found_labels[
            : _add_edge_weights(network, node, parts, totals, found_labels, 0)
        ]:
            gain = totals[part] - penalty * degree * part_degrees[part]
            min_cut_weight = penalty * part_degrees[part] * (community_degree - part_degrees[part])
            if (
                gain > best_gain
                and communities[part] == communities[node]
                and cut_weights[part] >= min_cut_weight
            ):
                best = part
                best_gain = gain
                best_weight = totals[part]
            totals[part] = 0
        if best != node:
            parts[node] = best
            part_degrees[best] += degree
            cut_weights[best] += cut_weights[node] - 2 * best_weight
    return parts


@kernel
def aggregate_nodes(
    network: Network, parts: Labels, sorted_nodes: Indices, part_count: int
) -> Network:
    """Return the network of `parts`, numbered from 0. `sorted_nodes` lists the nodes by part."""
    offsets = np.zeros(part_count + 1, np.int64)
    targets = np.empty(len(network.targets), np.int32)
    weights = np.empty_like(targets)
    degrees = np.zeros(part_count)
    totals = np.zeros(part_count, np.int32)
    found_labels = np.empty(part_count + 1, np.int32)
    position = edge_count = 0
    for part in range(part_count):
        found_count = 0
        while position < len(parts) and parts[sorted_nodes[position]] == part:
            node = sorted_nodes[position]
            degrees[part] += network.degrees[node]
            found_count = _add_edge_weights(network, node, parts, totals, found_labels, found_count)
            position += 1
        for other in found_labels[:found_count]:
            if other != part:
                targets[edge_count] = other
                weights[edge_count] = totals[other]
                edge_count += 1
            totals[other] = 0
        offsets[part + 1] = edge_count
    return Network(offsets, targets[:edge_count].copy(), weights[:edge_count].copy(), degrees)


@no_alloc_kernel
def sum_cut_weights(network: Network, communities: Labels) -> int:
    """Return the weight of the edges between different communities, counted from both ends."""
    total = 0
    for node in range(len(communities)):
        for edge in range(network.offsets[node], network.offsets[node + 1]):
            total += network.weights[edge] * (
                communities[network.targets[edge]] != communities[node]
            )
    return total
