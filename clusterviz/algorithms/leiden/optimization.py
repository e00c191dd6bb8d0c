"""The sequence of local moving, refinement and aggregation, level by level."""

from collections.abc import Generator, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.sparse import csgraph, csr_array

from clusterviz.algorithms.leiden.kernels import (
    Network,
    aggregate_nodes,
    move_nodes,
    refine_communities,
    sum_cut_weights,
)
from clusterviz.algorithms.leiden.steps import LeidenStep
from clusterviz.core.array_types import Labels
from clusterviz.core.formatting import format_change, format_count
from clusterviz.core.parallel import run_interruptibly
from clusterviz.numerics.neighbor_graph import NeighborGraph

_MAX_RUN_COUNT = 6
_RESTART_EDGE_BUDGET = 250_000  # directed edges in all runs together
_MAX_PASS_COUNT = 10
_MIN_PASS_GAIN = 1e-3  # of the modularity; less than this ends the run


def build_network(graph: NeighborGraph) -> Network:
    """Join two rows by an edge of weight 1 if either is among the other's neighbors."""
    directed = graph.to_sparse_matrix(np.ones(graph.indices.shape, bool))
    undirected = csr_array(directed + directed.T)
    offsets = undirected.indptr.astype(np.int64)
    targets = undirected.indices.astype(np.int32)
    return Network(offsets, targets, np.ones_like(targets), np.diff(offsets).astype(np.float64))


def compute_modularity(network: Network, communities: Labels, resolution: float) -> float:
    total_degree = network.degrees.sum()
    if not total_degree:
        return 0.0
    degree_fractions = np.bincount(communities, network.degrees) / total_degree
    cut_fraction = sum_cut_weights(network, communities) / total_degree
    return float(1 - cut_fraction - resolution * np.square(degree_fractions).sum())


def iter_leiden_steps(
    start_step: LeidenStep, network: Network, resolution: float, seed: int
) -> Iterator[LeidenStep]:
    """Yield the steps after `start_step`. On a small graph, they are the best of several runs."""
    rng = np.random.default_rng(seed)
    run_count = min(_MAX_RUN_COUNT, _RESTART_EDGE_BUDGET // (len(network.targets) + 1))
    runs = [_iter_run_steps(start_step, network, resolution, rng) for _ in range(max(run_count, 1))]
    yield from (
        runs[0]
        if len(runs) == 1
        else max(map(list, runs), key=lambda steps: steps[-1].objective or 0)
    )


def _iter_run_steps(
    start_step: LeidenStep, network: Network, resolution: float, rng: np.random.Generator
) -> Iterator[LeidenStep]:
    """Yield the steps of passes that each start again from the rows of `network`."""
    step = start_step
    for pass_number in range(1, _MAX_PASS_COUNT + 1):
        previous_modularity = step.objective or 0.0
        step = yield from _iter_pass_steps(
            replace(step, pass_number=pass_number), network, resolution, rng
        )
        assert step.objective is not None
        gain = step.objective - previous_modularity
        if gain <= _MIN_PASS_GAIN * abs(step.objective):
            break
    count_text = (
        f"{step.cluster_count:,} {'community' if step.cluster_count == 1 else 'communities'}"
    )
    yield replace(
        step,
        description=f"The modularity of these communities is {step.objective:.4f}.",
        stop_reason=f"Done: {count_text}, each connected. Pass {pass_number} gained {gain:.2g}.",
    )


def _iter_pass_steps(
    step: LeidenStep, network: Network, resolution: float, rng: np.random.Generator
) -> Generator[LeidenStep, None, LeidenStep]:
    """Improve the communities of `step` until each is one node, and return the "done" step."""
    penalty = resolution / (network.degrees.sum() or 1)
    communities = step.row_labels.copy()
    row_nodes: Labels = np.arange(len(communities), dtype=np.int32)
    while True:
        node_count = len(communities)
        move_count = run_interruptibly(
            "Leiden",
            partial(move_nodes, network, penalty, rng.permutation(node_count), communities),
        )
        communities = _number_by_degree(communities, network)
        modularity = compute_modularity(network, communities, resolution)
        change_text = format_change("Modularity", step.objective, modularity)
        step = replace(
            step,
            phase="move",
            objective=modularity,
            row_labels=communities[row_nodes] if move_count else step.row_labels,
            description=f"Each of the {format_count(node_count, 'node')} joined the neighbouring "
            f"community that gains most, in {format_count(move_count, 'move')}. {change_text}",
        )
        if move_count:
            yield step
        if communities.max() + 1 == node_count:
            return replace(step, phase="done", row_labels=communities[row_nodes])
        parts = run_interruptibly(
            "Leiden",
            partial(refine_communities, network, penalty, rng.permutation(node_count), communities),
        )
        parts = _number_by_degree(parts, network)
        if parts.max() + 1 == node_count:  # no part can grow, so the aggregation must be forced
            parts = communities = _split_disconnected(network, communities)
            step = replace(step, objective=compute_modularity(network, communities, resolution))
        part_count = int(parts.max()) + 1
        row_nodes = parts[row_nodes]
        yield replace(
            step,
            phase="refine",
            objective=None,
            row_labels=row_nodes,
            description=f"Within the communities, single nodes merged into "
            f"{format_count(part_count, 'well-connected part')}. A part can later change its "
            "community as a whole, and this is what keeps every community connected.",
        )
        network = aggregate_nodes(network, parts, np.argsort(parts, kind="stable"), part_count)
        part_communities = np.empty(part_count, np.int32)
        part_communities[parts] = communities
        communities = part_communities
        step = replace(
            step,
            phase="aggregate",
            row_labels=communities[row_nodes],
            description=f"Each part became one node of a smaller graph, of "
            f"{format_count(part_count, 'node')} and "
            f"{format_count(len(network.targets) // 2, 'edge')}"
            ", and starts in the community that it came from.",
        )
        yield step


def _number_by_degree(labels: Labels, network: Network) -> Labels:
    """Renumber the groups `labels` from 0, in descending order of total degree."""
    order = np.argsort(-np.bincount(labels, network.degrees), kind="stable")
    numbers = np.empty(len(order), np.int32)
    numbers[order] = np.arange(len(order))
    return numbers[labels]


def _split_disconnected(network: Network, communities: Labels) -> Labels:
    """Return the connected components within `communities`, which can only raise the modularity."""
    is_internal = communities.repeat(np.diff(network.offsets)) == communities[network.targets]
    shape = len(communities), len(communities)
    internal_edges = csr_array((is_internal, network.targets, network.offsets), shape, copy=True)
    internal_edges.eliminate_zeros()
    labels = csgraph.connected_components(internal_edges, directed=False)[1]
    return _number_by_degree(labels.astype(np.int32), network)
