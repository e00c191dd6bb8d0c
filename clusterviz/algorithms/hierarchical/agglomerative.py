"""Agglomerative (bottom-up) hierarchical clustering."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from clusterviz.algorithms.base import PseudocodeLine
from clusterviz.algorithms.hierarchical.base import HierarchicalAlgorithm
from clusterviz.algorithms.hierarchical.linkage_tree import LinkageTree
from clusterviz.algorithms.hierarchical.methods import TREE_METHODS
from clusterviz.core.array_types import Indices
from clusterviz.core.decisions import RecoveryAction
from clusterviz.core.docstrings import document_parameters
from clusterviz.core.errors import InputError
from clusterviz.core.parameters import ParameterMetadata
from clusterviz.numerics.dissimilarity import METRIC_LABELS, Dissimilarity, resolve_metric
from clusterviz.numerics.features import Features
from clusterviz.numerics.merges import Merges

if TYPE_CHECKING:
    type GroupLabels = ArrayLike
else:
    GroupLabels = tuple[int | float | str, ...]


@document_parameters
@dataclass(frozen=True, kw_only=True)
class Agglomerative(HierarchicalAlgorithm):
    """Repeatedly merge the two nearest clusters.

    The result of `fit` has `labels` and `tree`. `tree.cut(k)` gives the labels for any k, and
    `tree.linkage` is the tree as a SciPy linkage matrix.

    Parameters
    ----------
    {parameters}

    Examples
    --------
    >>> cv.Agglomerative(linkage="single").fit([0, 1, 5, 12]).tree.linkage[:, 2]
    array([1., 4., 7.])
    """

    name = "agglomerative"
    title = "Agglomerative"
    is_top_down = False

    linkage: Annotated[
        Literal["auto", "single", "complete", "average", "ward"],
        ParameterMetadata(
            "Linkage",
            "How far apart two clusters are. Ward needs Euclidean distance. Automatic is Ward "
            "where that holds, and average link elsewhere.",
            choice_labels={"auto": "Automatic", "ward": "Ward (Euclidean)"}
            | {name: name.capitalize() for name in ("single", "complete", "average")},
        ),
    ] = "auto"
    groups: Annotated[
        GroupLabels | None,
        ParameterMetadata(
            "Groups",
            "Start from this grouping: a label for each row, such as [1, 1, 2, 2, 3].",
            advanced=True,
            none_label="Single rows",
        ),
    ] = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.metric != "auto":
            self._resolve_linkage(self.metric)

    @property
    def assumes_compact_clusters(self) -> bool:
        return self.linkage != "single"

    @property
    def supports_any_metric(self) -> bool:
        return self.linkage != "ward"

    def describe_automatic_choices(self, features: Features) -> dict[str, str]:
        linkage = _get_default_linkage(resolve_metric(self.metric, features))
        return {"linkage": linkage.replace("ward", "Ward")}

    def restrict_rows(self, row_indices: Indices) -> Self:
        """Return the algorithm with `groups` restricted to `row_indices`."""
        if self.groups is None:
            return self
        return self.replace_parameters(groups=np.asarray(self.groups)[row_indices])

    def get_pseudocode(self) -> list[PseudocodeLine]:
        return [
            PseudocodeLine(
                "start", f"Make each {'row' if self.groups is None else 'group'} a cluster"
            ),
            PseudocodeLine("merge", "Merge the two nearest clusters"),
            PseudocodeLine("", "Repeat 2 until one cluster is left"),
            PseudocodeLine("cut", "Cut the dendrogram"),
        ]

    def compute_merges(self, features: Features, dissimilarity: Dissimilarity) -> Merges:
        from clusterviz.algorithms.hierarchical.linkage import compute_agglomerative_merges

        linkage = self._resolve_linkage(dissimilarity.metric)
        groups = self._encode_groups(features)
        if groups is None:
            groups = np.arange(len(features), dtype=np.int64)
        return compute_agglomerative_merges(dissimilarity, TREE_METHODS[linkage].code, groups)

    def build_tree(
        self, features: Features, dissimilarity: Dissimilarity, merges: Merges
    ) -> LinkageTree:
        linkage = self._resolve_linkage(dissimilarity.metric)
        groups = self._encode_groups(features)
        return LinkageTree(features, dissimilarity, merges, TREE_METHODS[linkage], groups)

    def _resolve_linkage(self, metric: str) -> str:
        """Return the linkage to use with `metric`, or raise `InputError` if they conflict."""
        if self.linkage == "auto":
            return _get_default_linkage(metric)
        if self.linkage == "ward" and metric not in ("euclidean", "haversine"):
            raise InputError(
                f"Ward's linkage needs Euclidean distance, not “{METRIC_LABELS[metric]}”.",
                RecoveryAction("Use average link", {"linkage": "average"}),
            )
        return self.linkage

    def _encode_groups(self, features: Features) -> Indices | None:
        """Return the group of each row of `features`, numbered from 0 in sorted label order."""
        if self.groups is None:
            return None
        groups = np.asarray(self.groups)
        if len(groups) != features.table_row_count:
            raise InputError(
                f"groups has {len(groups):,} labels, and needs one for each of the "
                f"{features.table_row_count:,} rows."
            )
        _, group_indices = np.unique(features.gather_from_table_rows(groups), return_inverse=True)
        return group_indices.astype(np.int64)


def _get_default_linkage(metric: str) -> str:
    return "ward" if metric == "euclidean" else "average"
