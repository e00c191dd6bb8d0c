"""The linkages and the divisive methods, with the properties that explain and draw their trees."""

from dataclasses import dataclass
from typing import Literal

from clusterviz.algorithms.hierarchical.linkage_types import AVERAGE, COMPLETE, SINGLE, WARD


@dataclass(frozen=True)
class TreeMethod:
    """The rule that gave a tree its merges and their heights."""

    title: str
    description: str
    code: int = -1  # identifies a linkage to the kernels
    defining_pair: Literal["nearest", "farthest"] | None = None  # whose distance is the height
    averages_pairs: bool = False
    uses_centroids: bool = False
    has_diameter_heights: bool = False  # whether a height is the diameter of the merged cluster
    has_splinter_seed: bool = False  # whether the second row of a merge started the split


TREE_METHODS = {
    "single": TreeMethod(
        "single link",
        "Single link: two clusters are as far apart as their nearest two rows.",
        SINGLE,
        defining_pair="nearest",
    ),
    "complete": TreeMethod(
        "complete link",
        "Complete link: two clusters are as far apart as their farthest two rows.",
        COMPLETE,
        defining_pair="farthest",
        has_diameter_heights=True,
    ),
    "average": TreeMethod(
        "average link",
        "Average link: two clusters are as far apart as their rows are on average.",
        AVERAGE,
        averages_pairs=True,
    ),
    "ward": TreeMethod(
        "Ward's linkage",
        "Ward: the height of a merge is √(2 × the rise in the sum of squares), as in SciPy "
        "and R's ward.D2.",
        WARD,
        uses_centroids=True,
    ),
    "diana": TreeMethod(
        "DIANA",
        "DIANA: the height of a split is the diameter of the cluster.",
        has_diameter_heights=True,
        has_splinter_seed=True,
    ),
    "bisecting": TreeMethod(
        "bisecting k-means",
        "Bisecting k-means: the height of a split is the diameter of the cluster.",
        has_diameter_heights=True,
    ),
}
