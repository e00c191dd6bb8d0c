"""The modes that replace the ordinary layout: a lab, a presentation, and a maximized pane."""

from typing import Literal

from PySide6.QtCore import QObject, Signal

from clusterviz.teaching.labs.registry import AnyExperiment

type PaneName = Literal["scatter", "views"]


class DisplayMode(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.experiment: AnyExperiment | None = None  # of the open lab
        self.is_presenting = False
        self.maximized_pane: PaneName | None = None
        self._last_experiment_by_class: dict[type, AnyExperiment | None] = {}

    def show_lab(self, experiment: AnyExperiment | None) -> None:
        if experiment != self.experiment:
            self.experiment = self._last_experiment_by_class[type(experiment)] = experiment
            self.changed.emit()

    def reopen_lab(self, experiment_class: type[AnyExperiment]) -> None:
        self.show_lab(self._last_experiment_by_class.get(experiment_class) or experiment_class())

    def toggle_maximized(self, pane_name: PaneName) -> None:
        self.maximized_pane = None if pane_name == self.maximized_pane else pane_name
        self.changed.emit()

    def restore_panes(self) -> None:
        if self.maximized_pane is not None:
            self.toggle_maximized(self.maximized_pane)

    def set_presenting(self, is_presenting: bool) -> None:
        if is_presenting != self.is_presenting:
            self.is_presenting = is_presenting
            self.changed.emit()
