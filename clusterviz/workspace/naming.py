"""Naming and renaming of the clusters of a frame."""

from dataclasses import dataclass

import numpy as np

from clusterviz.workspace.cluster_names import ClusterName
from clusterviz.workspace.colors import get_color_indices
from clusterviz.workspace.frame import Frame

# A name with a smaller overlap belongs to only a part of the cluster, and is kept.
_MIN_RENAME_JACCARD_INDEX = 0.9


@dataclass(frozen=True)
class Renaming:
    """A new name for `cluster` of `frame`. A name without text removes `replaced_name`."""

    frame: Frame
    cluster: int
    new_name: ClusterName
    replaced_name: ClusterName | None

    @classmethod
    def from_text(cls, frame: Frame, cluster: int, text: str) -> Renaming:
        """Name the final rows of `cluster` or, at another level of a hierarchy, its current rows.

        This takes a pass over the data.
        """
        assert frame.run is not None
        assert frame.labels is not None
        labels = frame.labels if frame.is_non_final_cut else frame.run.steps[-1].compute_labels()
        if cluster not in labels:
            labels = frame.labels
        color_index = int(get_color_indices(np.array([cluster]), frame.run.color_indices)[0])
        replaced_name = frame.get_named_clusters().get(cluster)
        if text and replaced_name is not None:
            _, jaccard_index = replaced_name.compute_overlap(frame.dataset, labels)
            if jaccard_index < _MIN_RENAME_JACCARD_INDEX:
                replaced_name = None
        new_name = ClusterName.create(text, color_index, frame.dataset, labels == cluster)
        return cls(frame, cluster, new_name, replaced_name)

    def apply_to_names(self, names: tuple[ClusterName, ...]) -> tuple[ClusterName, ...]:
        """Return the workspace's `names` after the change, and update the run's named clusters."""
        run = self.frame.run
        assert run is not None
        named_clusters = dict(self.frame.get_named_clusters())
        named_clusters.pop(self.cluster, None)
        # The new name also replaces one with the same text that no other cluster has.
        new_names = tuple(
            name
            for name in names
            if name is not self.replaced_name
            and (name.text != self.new_name.text or name in named_clusters.values())
        )
        if self.new_name.text:
            new_names += (self.new_name,)
            named_clusters[self.cluster] = self.new_name
        if not self.frame.is_non_final_cut:
            run.named_clusters = named_clusters
            if run.matched_names is names:
                run.matched_names = new_names
        return new_names
