"""The Data dock, for column selection, preprocessing and synthetic data generation."""

from PySide6.QtWidgets import QHBoxLayout, QPushButton, QTabWidget, QVBoxLayout, QWidget

from clusterviz.core.formatting import format_count
from clusterviz.data.synthetic.base import DatasetGenerator
from clusterviz.data.synthetic.registry import GENERATOR_CLASSES
from clusterviz.gui.common.form import ParameterForm
from clusterviz.gui.common.widgets import (
    CompactComboBox,
    create_label,
    create_tool_button,
    format_tooltip,
    set_label_text,
    set_widget_metadata,
    wrap_in_scroll_area,
)
from clusterviz.gui.controllers.controller import Controller
from clusterviz.gui.panels.columns import ColumnList
from clusterviz.gui.panels.decisions import DecisionList

_MAX_PREVIEW_VALUE_COUNT = 2_000_000  # the largest n * d that is regenerated on every edit
# The Columns view and the column menus edit `drop_outliers`.
_OMITTED_FIELDS = {
    "points": ("drop_outliers",),
    "mixed": ("drop_outliers", "scale", "component_count", "embedding"),
    "matrix": ("drop_outliers", "scale", "component_count", "embedding", "missing", "column_count"),
    "graph": ("drop_outliers", "scale", "component_count", "embedding", "missing", "column_count"),
}


class _TablePage(QWidget):
    """Shows the loaded table's summary, import decisions, columns and preprocessing options."""

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller = controller
        dataset_controller = controller.data
        self._name_label = create_label(bold=True)
        self._summary_label = create_label()
        self._decision_list = DecisionList(controller.recovery)
        self._summary_label.setObjectName("data_summary")
        self._form = ParameterForm(dataset_controller.spec.preprocessing)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 6, 8, 6)
        layout.setSpacing(4)
        self._format_label = create_label(muted=True)
        self._import_options_button = create_tool_button(
            "Options…", "import_options", "Change how it is read.", flat=False
        )
        self._all_rows_button = create_tool_button(
            "Back to all rows", "all_rows", "Include the rows that were excluded.", flat=False
        )
        self._all_rows_button.clicked.connect(dataset_controller.use_all_rows)
        self._import_options_button.clicked.connect(self._request_import_options)
        source_row = QHBoxLayout()
        source_row.addWidget(self._format_label, 1)
        source_row.addWidget(self._import_options_button)
        layout.addWidget(self._name_label)
        layout.addWidget(self._summary_label)
        layout.addLayout(source_row)
        layout.addWidget(self._decision_list)
        layout.addWidget(self._all_rows_button)
        layout.addWidget(ColumnList(dataset_controller), 1)
        layout.addWidget(self._form)
        self._form.edited.connect(dataset_controller.set_preprocessing)
        dataset_controller.spec_changed.connect(self._show_dataset)
        self._show_dataset()

    def _request_import_options(self) -> None:
        self._controller.loader.import_options_requested.emit(self._controller.data.spec.source)

    def _show_dataset(self) -> None:
        dataset = self._controller.state.dataset
        table = dataset.table
        features = dataset.features
        self._name_label.setText(table.name)
        self._name_label.setToolTip(format_tooltip(table.credit or table.name))
        row_count_text = format_count(len(table), "row")
        if len(features) < len(table):
            row_count_text = f"{len(features):,} of {row_count_text}"
        feature_count_text = format_count(len(features.column_names), "feature")
        if features.source is not None:
            feature_count_text += ", by UMAP"
        elif features.basis is not None:
            feature_count_text += f" in {format_count(features.feature_count, 'component')}"
        self._summary_label.setText(
            f"{row_count_text}, {feature_count_text}"
            if features.kind in ("points", "mixed")
            else row_count_text
        )
        self._form.omitted_fields = list(_OMITTED_FIELDS[features.kind])
        is_automatic = dataset.spec.preprocessing.scale == "auto"
        applied_scale = "km" if features.unembedded.globe else features.unembedded.scale
        self._form.automatic_values = {"scale": applied_scale} if is_automatic else {}
        if not 0 <= len(table.columns) - len(table) <= 3:
            self._form.omitted_fields.append("square")
        self._decision_list.show_decisions(features.decisions)
        self._all_rows_button.setVisible(dataset.spec.row_mask is not None)
        source = dataset.spec.source
        self._import_options_button.setVisible(
            source is not None and not source.is_workspace and not table.credit
        )
        self._import_options_button.setToolTip(
            format_tooltip(f"Read as: {table.format_description}. Change how.")
        )
        set_label_text(self._format_label, "" if table.credit else table.format_description)
        self._form.show_value(self._controller.data.spec.preprocessing)


class _GeneratorPage(QWidget):
    """Selects a synthetic dataset generator and edits its parameters."""

    def __init__(self, controller: Controller, generator: DatasetGenerator) -> None:
        super().__init__()
        self._controller = controller
        self._generator_combo = CompactComboBox("shape", "The shape of the synthetic data.")
        self._form = ParameterForm(generator)
        self._generator_combo.set_items(
            [generator_class.title for generator_class in GENERATOR_CLASSES],
            GENERATOR_CLASSES.index(type(generator)),
        )
        generate_button = set_widget_metadata(
            QPushButton("Generate"), "generate_now", tooltip="Replace the table with these points."
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(8, 6, 8, 6)
        for widget in (self._generator_combo, self._form, generate_button):
            layout.addWidget(widget)
        layout.addStretch()
        self._generator_combo.activated.connect(self._on_generator_selected)
        self._form.edited.connect(self._preview_dataset)
        generate_button.clicked.connect(self._generate_dataset)

    @property
    def _generator(self) -> DatasetGenerator:
        assert isinstance(self._form.value, DatasetGenerator)
        return self._form.value

    def _on_generator_selected(self, index: int) -> None:
        self._form.show_value(
            GENERATOR_CLASSES[index](n=self._generator.n, seed=self._generator.seed)
        )
        self._preview_dataset()

    def _preview_dataset(self) -> None:
        """Regenerate a small synthetic dataset. Only the button replaces an imported table."""
        is_small = self._generator.cell_count <= _MAX_PREVIEW_VALUE_COUNT
        if is_small and self._controller.data.spec.generator is not None:
            self._generate_dataset()

    def _generate_dataset(self) -> None:
        self._controller.loader.generate_table(self._generator)


class DataPanel(QTabWidget):
    """The tab widget that holds the Table and Generate pages."""

    def __init__(self, controller: Controller) -> None:
        super().__init__(documentMode=True)
        set_widget_metadata(self, "data_panel")
        self._controller = controller
        generator = controller.data.spec.generator or GENERATOR_CLASSES[0]()
        self.addTab(wrap_in_scroll_area(_TablePage(controller)), "Table")
        self.addTab(wrap_in_scroll_area(_GeneratorPage(controller, generator)), "Generate")
        controller.workspace.dataset_changed.connect(self._on_dataset_changed)

    def show_generator(self) -> None:
        self.setCurrentIndex(1)

    def _on_dataset_changed(self) -> None:
        if self._controller.data.spec.generator is None:
            self.setCurrentIndex(0)
