"""What a view is given: a `RenderState` to draw, commands to send, and executors to compute on."""

from collections.abc import Sequence
from typing import Any, Protocol

from PySide6.QtCore import QObject, QPoint, Qt, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.core.array_types import Floats, Mask
from clusterviz.data.preprocessing.options import PreprocessingOptions
from clusterviz.data.table import ColumnType, Role
from clusterviz.gui.common.task_executor import ExecutorManager
from clusterviz.projections.base import Projection
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.point_editing import PointEdit
from clusterviz.workspace.render_state import RenderState
from clusterviz.workspace.run_summary import RunSummary
from clusterviz.workspace.store import SelectionMode


class DataCommands(Protocol):
    """The edits of the columns and of their preprocessing. Each can be undone."""

    @property
    def spec(self) -> DatasetSpec:
        """The options that the next edit starts from, which can be ahead of `dataset`."""

    @property
    def dataset(self) -> Dataset: ...

    def set_column_role(self, column_names: Sequence[str], role: Role) -> None: ...

    def set_column_type(self, column_names: Sequence[str], column_type: ColumnType) -> None: ...

    def set_feature_columns(self, column_names: Sequence[str]) -> None: ...

    def set_log_transform(self, column_names: Sequence[str], *, is_enabled: bool) -> None: ...

    def set_outlier_removal(self, column_names: Sequence[str], *, is_enabled: bool) -> None: ...

    def apply_changes(self, changes: dict[str, Any]) -> None: ...

    def revert_changes(
        self, changes: dict[str, Any], earlier_options: PreprocessingOptions
    ) -> None: ...


class ViewCommands(Protocol):
    """The requests of a view. One about an outdated dataset, frame or projection is ignored."""

    @property
    def data(self) -> DataCommands: ...

    def seek(self, step_index: int) -> None: ...

    def select_rows(self, dataset: Dataset, row_mask: Mask, mode: SelectionMode) -> None: ...

    def clear_selection(self) -> None: ...

    def update_view_settings(self, **changes: Any) -> None:
        """Change fields of `ViewSettings`."""

    def set_algorithm(
        self, algorithm: AnyAlgorithm, *, gesture: object = None, force_run: bool = False
    ) -> None:
        """Select `algorithm`. With `force_run`, it is run even if that is expensive."""

    def show_result(self, algorithm: AnyAlgorithm) -> None:
        """Run `algorithm` and show its last step."""

    def show_clustering(self, spec: DatasetSpec, algorithm: AnyAlgorithm) -> None:
        """Prepare `spec`, run `algorithm` on it and show its last step."""

    def play_run(self, algorithm: AnyAlgorithm) -> None:
        """Run `algorithm` and play it from its first step."""

    def add_initial_center(self, dataset: Dataset, position: Floats) -> None: ...

    def move_center(self, frame: Frame, center_index: int, position: Floats) -> None: ...

    def rename_cluster(self, frame: Frame, cluster: int, text: str) -> None: ...

    def edit_points(self, projection: Projection, edit: PointEdit, *, is_stroke_end: bool) -> None:
        """Apply `edit`, which was drawn on `projection`."""

    def pin_run(self, summary: RunSummary, name: str) -> None:
        """Keep `summary` in the list of runs under `name`, or unpin it if that is blank."""

    def export_new_rows(self) -> None: ...

    def remove_new_rows(self) -> None: ...

    def undo(self) -> None: ...

    def submit_guess(
        self, frame: Frame, projection: Projection, point: Floats, pixel_size: Floats
    ) -> bool:
        """Answer the quiz with a click at `point`, and return whether a question was open."""

    def show_figure_menu(self, view: QWidget, global_position: QPoint) -> None: ...


class ViewContext(QObject):
    """Shared by the views that show one state. A view of another run gets its own context."""

    state_changed = Signal()

    def __init__(
        self, state: RenderState, commands: ViewCommands, executors: ExecutorManager
    ) -> None:
        super().__init__(executors)
        self.state = state
        self.commands = commands
        self.executors = executors

    def set_state(self, state: RenderState) -> None:
        self.state = state
        self.state_changed.emit()


def get_selection_mode() -> SelectionMode:
    """Return how the modifier keys that are down now combine new rows with the selection."""
    modifiers = QGuiApplication.keyboardModifiers()
    if modifiers & Qt.KeyboardModifier.AltModifier:
        return "subtract"
    if modifiers & (Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier):
        return "add"
    return "replace"
