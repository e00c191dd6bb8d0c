"""Naming of clusters, and matching of the workspace's names to the current run."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from clusterviz.gui.common.task_executor import ExecutorManager
from clusterviz.gui.controllers.workspace import WorkspaceController
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.naming import Renaming


class ClusterNameController(QObject):
    names_matched = Signal()  # the current run's named clusters have been updated

    def __init__(self, workspace: WorkspaceController, executors: ExecutorManager) -> None:
        super().__init__(executors)
        self._workspace = workspace
        self._executor = executors.create_executor("queue")
        self._is_matching = False
        workspace.changed.connect(self._match_names)

    def set_name(self, frame: Frame, cluster: int, text: str) -> None:
        """Name `cluster` of `frame`, or remove its name if `text` is blank."""
        text = " ".join(text.split())
        if frame.run is not None and text != frame.names_by_cluster.get(cluster, ""):
            create_renaming = partial(Renaming.from_text, frame, cluster, text)
            self._executor.submit(create_renaming, self._workspace.store.rename_cluster)

    def _match_names(self) -> None:
        """Match names to a run that was canceled or restored. Others match them as they end."""
        state = self._workspace.state
        run = state.run
        names = state.cluster_names
        if run is None or run.matched_names == names or state.is_running or self._is_matching:
            return
        self._is_matching = True
        self._executor.submit(lambda: run.apply_names(names, run.steps[-1]), self._on_names_matched)

    def _on_names_matched(self, _: None) -> None:
        self._is_matching = False
        self.names_matched.emit()
        self._match_names()
