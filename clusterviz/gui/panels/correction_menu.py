"""The menu that corrects the clusters of the selected rows."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QMenu, QWidget

from clusterviz.core.formatting import elide_text, format_list
from clusterviz.gui.common.widgets import set_widget_metadata
from clusterviz.gui.controllers.controller import Controller

_MAX_LISTED_CLUSTERS = 40


class CorrectionMenu(QMenu):
    """Its items depend on the selection, and are rebuilt whenever it opens."""

    def __init__(self, controller: Controller, parent: QWidget) -> None:
        super().__init__("&Correct clusters", parent)
        self._controller = controller
        self.aboutToShow.connect(self._populate)

    def _populate(self) -> None:
        self.clear()
        corrections = self._controller.corrections
        frame = self._controller.playback.frame
        selection_mask = self._controller.state.selection_mask
        if not corrections.can_edit or selection_mask is None or frame.labels is None:
            hint = (
                "Select rows or clusters first" if corrections.can_edit else "Go to a result first"
            )
            self.addAction(hint).setEnabled(False)
            return
        clusters = np.flatnonzero(np.bincount(frame.labels[selection_mask] + 1)[1:]).tolist()
        if len(clusters) > 1:
            numbers = format_list([cluster + 1 for cluster in clusters])
            self._add_item(
                "merge_clusters",
                f"Merge clusters {numbers}",
                partial(corrections.merge_clusters, clusters),
            )
        elif clusters:
            self._add_item(
                "split_cluster",
                f"Split cluster {clusters[0] + 1} in two",
                partial(corrections.split_cluster, clusters[0]),
            )
        self.addSection("Move the selected rows to")
        cluster_count = len(frame.cluster_sizes)
        for cluster in range(min(cluster_count, _MAX_LISTED_CLUSTERS)):
            label = elide_text(frame.format_cluster_label(cluster), 40).replace("&", "&&")
            self._add_item(
                f"move_to_{cluster + 1}",
                f"Cluster {label}",
                partial(corrections.move_selection, cluster),
            )
        self._add_item(
            "move_to_new", "A new cluster", partial(corrections.move_selection, cluster_count)
        )

    def _add_item(self, name: str, text: str, slot: Callable[[], None]) -> None:
        set_widget_metadata(self.addAction(text, slot), name)
