"""Divisive (top-down) hierarchical clustering."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

import numpy as np

from clusterviz.algorithms.base import PseudocodeLine
from clusterviz.algorithms.hierarchical.base import HierarchicalAlgorithm
from clusterviz.algorithms.hierarchical.diameters import DiameterCalculator
from clusterviz.algorithms.hierarchical.leaf_order import compute_leaf_order
from clusterviz.algorithms.hierarchical.linkage_tree import LinkageTree
from clusterviz.algorithms.hierarchical.methods import TREE_METHODS
from clusterviz.core.decisions import RecoveryAction
from clusterviz.core.docstrings import document_parameters
from clusterviz.core.errors import InputError
from clusterviz.core.parallel import run_interruptibly
from clusterviz.core.parameters import ParameterMetadata, Seed
from clusterviz.numerics.dissimilarity import METRIC_LABELS, Dissimilarity
from clusterviz.numerics.features import Features
from clusterviz.numerics.merges import Merges


@document_parameters
@dataclass(frozen=True, kw_only=True)
class Divisive(HierarchicalAlgorithm):
    """Repeatedly split the cluster with the largest diameter in two.

    The result of `fit` has `labels` and `tree`. `tree.cut(k)` gives the labels for any k, and
    `tree.linkage` is the tree as a SciPy linkage matrix.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> cv.Divisive(k=2).fit([0, 1, 2, 10, 11]).labels.tolist()
    [0, 0, 0, 1, 1]
    """

    name = "divisive"
    title = "Divisive"
    citation = "Kaufman and Rousseeuw, 1990"
    is_top_down = True

    method: Annotated[
        Literal["diana", "bisecting"],
        ParameterMetadata(
            "Method",
            "DIANA grows a splinter group. Bisecting k-means is quicker, and needs means.",
            choice_labels={"diana": "DIANA", "bisecting": "Bisecting k-means"},
        ),
    ] = "diana"
    seed: Seed = 0

    def is_parameter_active(self, name: str) -> bool:
        return name != "seed" or self.method == "bisecting"

    def get_pseudocode(self) -> list[PseudocodeLine]:
        method_text = "by growing a splinter group" if self.method == "diana" else "by 2-means"
        return [
            PseudocodeLine("start", "Put all rows in one cluster"),
            PseudocodeLine("split", f"Split the largest-diameter cluster {method_text}"),
            PseudocodeLine("", "Repeat 2 until each row is alone"),
            PseudocodeLine("cut", "Cut the dendrogram"),
        ]

    def compute_merges(self, features: Features, dissimilarity: Dissimilarity) -> Merges:
        """Split down to single rows, and return the splits as merges sorted by diameter.

        The split of a cluster is independent of the other splits, so they can be sorted afterward.
        """
        from clusterviz.algorithms.hierarchical.divisive_kernels import (
            run_bisecting_kmeans,
            run_diana,
        )

        row_count = len(features)
        splits = Merges.allocate(row_count - 1)
        if self.method == "diana":
            dissimilarity = dissimilarity.precompute_matrix(pass_count=5)
            run_kernel = partial(
                run_diana, dissimilarity.metric_spec, dissimilarity.copy_transposed_coordinates()
            )
        elif dissimilarity.metric_spec.needs_sqrt or dissimilarity.is_squared:
            random_values = np.random.default_rng(self.seed).random(10_000)
            run_kernel = partial(
                run_bisecting_kmeans, dissimilarity.coordinates.copy(), random_values
            )
        else:
            raise InputError(
                "Bisecting k-means uses cluster means, which are incompatible with the metric "
                f"“{METRIC_LABELS[dissimilarity.metric]}”.",
                RecoveryAction("Use DIANA", {"method": "diana"}),
            )
        run_interruptibly("Splitting clusters", partial(run_kernel, splits.pairs))
        leaf_order, _ = compute_leaf_order(splits, row_count)
        node_diameters = DiameterCalculator(dissimilarity, leaf_order).compute_node_diameters()
        return Merges(splits.pairs, node_diameters[row_count:]).sort_by_height()

    def build_tree(
        self, features: Features, dissimilarity: Dissimilarity, merges: Merges
    ) -> LinkageTree:
        return LinkageTree(features, dissimilarity, merges, TREE_METHODS[self.method])
