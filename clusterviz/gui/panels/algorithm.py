"""The Algorithm dock."""

from PySide6.QtWidgets import QVBoxLayout, QWidget

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.capabilities import get_cluster_count
from clusterviz.algorithms.registry import ALGORITHMS
from clusterviz.core.docstrings import get_summary
from clusterviz.gui.common.form import ParameterForm
from clusterviz.gui.common.widgets import CompactComboBox, format_tooltip, set_widget_metadata
from clusterviz.gui.controllers.controller import Controller
from clusterviz.workspace.edits import SetAlgorithm


class AlgorithmPanel(QWidget):
    """A combo box that selects the algorithm, above a form for its parameters."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        set_widget_metadata(self, "algorithm_panel")
        self._controller = controller
        self._last_used_by_class: dict[type, AnyAlgorithm] = {}
        self._algorithm_combo = CompactComboBox("algorithm", "")
        self._algorithm_combo.set_items(
            [algorithm_class.title for algorithm_class in ALGORITHMS], 0
        )
        self._form = ParameterForm(controller.state.algorithm)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 6, 8, 6)
        layout.addWidget(self._algorithm_combo)
        layout.addWidget(self._form)
        layout.addStretch()
        self._algorithm_combo.activated.connect(self._on_algorithm_selected)
        self._form.edited.connect(
            lambda algorithm: controller.workspace.dispatch(
                SetAlgorithm(algorithm), self._form.gesture
            )
        )
        controller.workspace.algorithm_changed.connect(self._show_algorithm)
        controller.workspace.dataset_changed.connect(self._on_dataset_changed)
        self._show_algorithm()

    def _on_algorithm_selected(self, index: int) -> None:
        """Select `ALGORITHMS[index]` with its last used parameters and the current k."""
        algorithm_class = ALGORITHMS[index]
        current_algorithm = self._controller.state.algorithm
        if algorithm_class is type(current_algorithm):
            return
        self._last_used_by_class[type(current_algorithm)] = (
            current_algorithm.reset_data_dependent_parameters()
        )
        selected_algorithm = self._last_used_by_class.get(algorithm_class) or algorithm_class()
        if get_cluster_count(selected_algorithm) and (k := get_cluster_count(current_algorithm)):
            selected_algorithm = selected_algorithm.replace_parameters(k=k)
        self._controller.workspace.set_algorithm(selected_algorithm)

    def _on_dataset_changed(self) -> None:
        state = self._controller.state
        automatic_values = state.algorithm.describe_automatic_choices(state.dataset.features)
        if automatic_values != self._form.automatic_values:
            self._show_algorithm()

    def _show_algorithm(self) -> None:
        algorithm = self._controller.state.algorithm
        self._algorithm_combo.setCurrentIndex(ALGORITHMS.index(type(algorithm)))
        self._algorithm_combo.setToolTip(format_tooltip(get_summary(type(algorithm))))
        features = self._controller.state.dataset.features
        self._form.automatic_values = algorithm.describe_automatic_choices(features)
        self._form.show_value(algorithm)
