"""The names that the user gave to clusters. A name belongs to rows, and so outlives any run."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from clusterviz.core.array_types import Indices, Labels
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec

MEMBER, NON_MEMBER, UNKNOWN = 1, 0, -1
_MIN_JACCARD_INDEX = 0.7


@dataclass(frozen=True, eq=False)
class ClusterName:
    """A name, with the rows that the cluster had when it was named."""

    text: str
    color_index: int  # the color index that the cluster had
    table_key: str  # as in `DatasetSpec`
    # For each row of the table as it was: MEMBER, NON_MEMBER, or UNKNOWN if it was not clustered.
    membership: NDArray[np.int8] = field(repr=False)
    edited_row_ids: Indices | None = field(default=None, repr=False)  # as in `DatasetSpec`

    @classmethod
    def create(
        cls, text: str, color_index: int, dataset: Dataset, member_mask: NDArray[np.bool_]
    ) -> ClusterName:
        """Name the rows of `dataset.features` that `member_mask` marks."""
        membership = dataset.features.scatter_to_table_rows(member_mask.astype(np.int8), UNKNOWN)
        return cls(
            text, color_index, dataset.spec.table_key, membership, dataset.spec.edited_row_ids
        )

    @cached_property
    def fingerprint(self) -> tuple[str, str, int]:
        """A key that is equal for two names with the same text and rows."""
        return self.text, self.table_key, zlib.crc32(np.ascontiguousarray(self.membership).data)

    def compute_overlap(self, dataset: Dataset, labels: Labels) -> tuple[int, float]:
        """Return the cluster in `labels` with most of the name's rows, and their Jaccard index.

        Only rows that were clustered both then and now count.
        """
        if self.table_key != dataset.spec.table_key:
            return 0, 0.0
        membership = dataset.features.gather_from_table_rows(self.get_membership(dataset.spec))
        is_member = membership == MEMBER
        overlap_counts = np.bincount(labels[is_member & (labels >= 0)], minlength=1)
        cluster = int(overlap_counts.argmax())
        union_count = np.count_nonzero(is_member | ((labels == cluster) & (membership != UNKNOWN)))
        return cluster, float(overlap_counts[cluster] / max(int(union_count), 1))

    def get_membership(self, spec: DatasetSpec) -> NDArray[np.int8]:
        """Return the membership of each row of `spec`, whose `table_key` must be the name's."""
        return align_rows(self.membership, self.edited_row_ids, spec, UNKNOWN)


def align_rows(
    values: NDArray[Any], edited_row_ids: Indices | None, spec: DatasetSpec, fill_value: int
) -> NDArray[Any]:
    """Map `values` from the rows `edited_row_ids` to those of `spec`. New rows get `fill_value`."""
    if edited_row_ids is spec.edited_row_ids and len(values) == len(spec.table):
        return values
    old_ids = np.arange(len(values)) if edited_row_ids is None else edited_row_ids
    positions = old_ids.searchsorted(spec.row_ids).clip(0, len(old_ids) - 1)
    return np.where(old_ids[positions] == spec.row_ids, values[positions], fill_value).astype(
        values.dtype
    )


def match_cluster_names(
    names: Sequence[ClusterName], dataset: Dataset, labels: Labels
) -> dict[int, ClusterName]:
    """Assign each of `names` to the cluster in `labels` that has mostly the same rows, if any has.

    Where two names fit one cluster, the better fit wins, and then the later name.
    """
    overlaps = [(name, *name.compute_overlap(dataset, labels)) for name in names]
    overlaps.sort(key=lambda overlap: overlap[2])
    return {cluster: name for name, cluster, index in overlaps if index > _MIN_JACCARD_INDEX}
