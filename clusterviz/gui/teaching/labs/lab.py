"""The base class of the labs: controls and a value table on the left, plots on the right."""

from collections.abc import Callable, Sequence
from typing import Any

from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

from clusterviz.core.parameters import Parameter, get_parameter_specs
from clusterviz.gui.common.widgets import create_label, create_tool_button, set_widget_metadata
from clusterviz.gui.controllers.controller import Controller
from clusterviz.gui.teaching.labs.controls import FormulaValueTable, ParameterSlider
from clusterviz.gui.teaching.labs.lab_plot import LabPlot
from clusterviz.gui.views.context import ViewContext
from clusterviz.teaching.labs.registry import AnyExperiment


class Lab[Experiment: AnyExperiment, Result](QWidget):
    """A widget that edits an experiment and displays its result.

    The display mode controller owns the experiment. A lab requests changes with
    `request_experiment` and receives the current experiment in `show_experiment`.
    """

    def __init__(
        self, controller: Controller, context: ViewContext, experiment: Experiment
    ) -> None:
        super().__init__()
        set_widget_metadata(self, f"{experiment.name}_lab", experiment.title)
        self.controller = controller
        self.context = context
        self.experiment = experiment
        self.result: Result | None = None
        self.maximized_plot_name = ""  # This is empty while all plots are visible.
        self.is_dragging = False  # The plot ranges must not change during a drag.
        self._executor = controller.executors.create_executor("follow")
        self._sliders: dict[str, ParameterSlider] = {}
        self._plots: list[LabPlot] = []
        self.controls_layout = QGridLayout()
        self._button_layout = QHBoxLayout()
        self._plot_grid = QGridLayout()
        self.value_table = FormulaValueTable(controller.executors.create_executor("queue"))
        self.controls_layout.setColumnStretch(1, 1)
        self._plot_grid.setSpacing(2)
        self.build()
        self._button_layout.addStretch()
        leave_button = create_tool_button("Leave", "leave_lab", "Back to the data.", flat=False)
        self._button_layout.addWidget(leave_button)
        leave_button.clicked.connect(self._close_lab)
        panel = QWidget()
        panel_layout = QVBoxLayout()
        layout = QHBoxLayout(self)
        panel_layout.setContentsMargins(12, 8, 6, 8)
        panel_layout.addWidget(create_label(experiment.title, bold=True))
        panel_layout.addLayout(self.controls_layout)
        panel_layout.addWidget(self.value_table)
        panel_layout.addStretch()
        panel_layout.addLayout(self._button_layout)
        panel.setLayout(panel_layout)
        panel.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(panel, 37)
        layout.addLayout(self._plot_grid, 63)
        self.maximize_plot("")

    def build(self) -> None:
        """Create the lab's controls, value table rows and plots."""
        raise NotImplementedError

    def show_result(self, result: Result) -> None:
        """Update the value table and the plot ranges for `result`."""
        raise NotImplementedError

    def show_experiment(self, experiment: Experiment) -> None:
        """Show the parameters of `experiment`, and compute its result in the background."""
        self.experiment = experiment
        for name, slider in self._sliders.items():
            slider.show_value(getattr(experiment, name))
        self._executor.submit(experiment.compute_result, self._on_result_computed)

    def maximize_plot(self, name: str) -> None:
        """Show only the plot called `name`, or all plots if none has that name."""
        is_known_name = any(plot.objectName() == name for plot in self._plots)
        self.maximized_plot_name = name if is_known_name else ""
        for plot in self._plots:
            plot.setVisible(self.maximized_plot_name in ("", plot.objectName()))
        for column, stretch in enumerate((3, 2) if len(self._plots) == 2 else (1, 1)):
            self._plot_grid.setColumnStretch(column, 0 if self.maximized_plot_name else stretch)

    def request_experiment(self, experiment: AnyExperiment) -> None:
        self.controller.display_mode.show_lab(experiment)

    def update_parameters(self, **changes: Any) -> None:
        self.request_experiment(self.experiment.replace_parameters(**changes))

    def get_parameter(self, name: str) -> Parameter:
        return next(
            parameter
            for parameter in get_parameter_specs(type(self.experiment))
            if parameter.name == name
        )

    def add_slider(self, name: str, *, logarithmic: bool = True) -> None:
        """Add a slider for the experiment's parameter `name`."""
        slider = ParameterSlider(
            self.get_parameter(name), self.controls_layout, logarithmic=logarithmic
        )
        self._sliders[name] = slider
        slider.edited.connect(lambda value: self.update_parameters(**{name: value}))

    def add_button(
        self, text: str, object_name: str, tooltip: str, on_click: Callable[[], object]
    ) -> QWidget:
        button = create_tool_button(text, object_name, tooltip, flat=False)
        self._button_layout.addWidget(button)
        button.clicked.connect(lambda: on_click())
        return button

    def add_resample_button(self) -> QWidget:
        def increment_seed() -> None:
            self.update_parameters(seed=(vars(self.experiment)["seed"] + 1) % 2**32)

        return self.add_button(
            "New points", "new_points", "Draw the points afresh.", increment_seed
        )

    def add_plots(self, plots: Sequence[LabPlot]) -> None:
        """Add `plots` to the grid, two per row. A double-click maximizes or restores a plot."""
        self._plots = list(plots)
        for index, plot in enumerate(plots):
            self._plot_grid.addWidget(plot, *divmod(index, 2))
            plot.maximize_toggled.connect(
                lambda name: self.maximize_plot("" if self.maximized_plot_name else name)
            )

    def _on_result_computed(self, result: Any) -> None:
        self.result = result
        self.show_result(result)
        for plot in self._plots:
            plot.refresh()

    def _close_lab(self) -> None:
        if (page := self.controller.lessons.page) is not None and page.lab is not None:
            self.controller.lessons.close()
        self.controller.display_mode.show_lab(None)
