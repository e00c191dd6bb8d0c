"""Opening of files, pasted text, examples and generated tables. A failure changes nothing."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData, QObject, Signal

from clusterviz.algorithms.capabilities import SupportsMetric
from clusterviz.core.errors import InputError
from clusterviz.data.example_datasets import ExampleDataset
from clusterviz.data.readers.format_detection import TableSource
from clusterviz.data.synthetic.base import DatasetGenerator
from clusterviz.data.table import Table
from clusterviz.gui.controllers.document import Document
from clusterviz.gui.controllers.notifications import NotificationModel, bind_recovery_actions
from clusterviz.gui.controllers.workspace import WorkspaceController
from clusterviz.persistence.workspace_file import WORKSPACE_SUFFIX, load_workspace
from clusterviz.teaching.lessons import LESSON_SUFFIXES
from clusterviz.workspace.canvas import create_empty_canvas
from clusterviz.workspace.dataset import Dataset, prepare_dataset
from clusterviz.workspace.dataset_spec import DATASET_SPEC_OPTIONS, DatasetSpec
from clusterviz.workspace.edits import LoadState, ReplayStoredRun, SetDataset, SetSpec
from clusterviz.workspace.state import WorkspaceState
from clusterviz.workspace.view_settings import ViewSettings


class TableLoader(QObject):
    """Asks before a new table or workspace replaces unsaved work."""

    workspace_opening = Signal()  # emitted just before a workspace file replaces the state
    lesson_requested = Signal(object)  # a Path
    import_options_requested = Signal(object)  # a TableSource

    def __init__(
        self, workspace: WorkspaceController, notifications: NotificationModel, document: Document
    ) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._notifications = notifications
        self._document = document

    def open_file(self, path: Path) -> None:
        if path.suffix.lower() == WORKSPACE_SUFFIX:
            self._workspace.load(partial(load_workspace, path), partial(self._open_workspace, path))
        elif path.suffix.lower() in LESSON_SUFFIXES:
            self.lesson_requested.emit(path)
        else:
            self.read_source(TableSource(path))

    def open_mime_data(self, mime_data: QMimeData | None) -> None:
        """Open what was dropped or pasted: the first local file, or else the text."""
        urls = [] if mime_data is None else mime_data.urls()
        if paths := [url.toLocalFile() for url in urls if url.isLocalFile()]:
            self.open_file(Path(paths[0]))
        else:
            self.read_source(TableSource("" if mime_data is None else mime_data.text()))

    def read_source(self, source: TableSource) -> None:
        def report_error(error: InputError) -> None:
            recovery_actions = bind_recovery_actions(
                error,
                lambda changes: self.read_source(source.apply_changes(changes)),
                vars(source.options).keys(),
            )
            if isinstance(source.origin, str) or source.origin.is_file():
                open_dialog = partial(self.import_options_requested.emit, source)
                recovery_actions["Import options…"] = open_dialog
            self._notifications.report_error(error, recovery_actions)

        self._workspace.load(source.read, partial(self.load_table, source=source), report_error)

    def open_example(self, example: ExampleDataset) -> None:
        source = TableSource(example.path)
        self._workspace.load(example.load_table, partial(self.load_table, source=source))

    def load_table(self, table: Table, source: TableSource) -> None:
        self._prepare_new_table(DatasetSpec.from_table(table, source=source))

    def open_canvas(self) -> None:
        """Replace the table with an empty plane, and start painting on it."""

        def open_and_paint() -> None:
            self._open_dataset(create_empty_canvas())
            algorithm = self._workspace.state.algorithm
            if isinstance(algorithm, SupportsMetric) and algorithm.metric != "auto":
                self._workspace.cancel_update()  # another metric would prepare the empty table
                self._workspace.set_algorithm(algorithm.replace_parameters(metric="auto"))
            self._workspace.store.set_view_settings(ViewSettings(tool="paint"))

        self._document.confirm_discard(open_and_paint)

    def generate_table(self, generator: DatasetGenerator) -> None:
        """Generate a table. Replacing a generated table counts as an edit, and so reruns."""
        is_edit = self._workspace.state.spec.generator is not None

        def use_table(table: Table) -> None:
            spec = DatasetSpec.from_table(table, generator)
            if is_edit:
                self._workspace.dispatch(SetSpec(spec))
            else:
                self._prepare_new_table(spec)

        self._workspace.load(generator.generate_table, use_table)

    def _prepare_new_table(self, spec: DatasetSpec) -> None:
        def confirm_and_open(dataset: Dataset) -> None:
            self._document.confirm_discard(partial(self._open_dataset, dataset))

        def report_error(error: InputError) -> None:
            recovery_actions = bind_recovery_actions(
                error,
                lambda changes: self._prepare_new_table(spec.apply_changes(changes)),
                DATASET_SPEC_OPTIONS,
            )
            self._notifications.report_error(error, recovery_actions)

        self._workspace.load(partial(prepare_dataset, spec), confirm_and_open, report_error)

    def _open_dataset(self, dataset: Dataset) -> None:
        spec = dataset.spec
        self._workspace.dispatch(SetDataset(dataset, is_new_table=True))
        if spec.source is not None:
            self._workspace.store.update_view_settings(view="column_details")
        is_pasted = spec.source is not None and isinstance(spec.source.origin, str)
        self._document.reset_baseline(is_unsaved=is_pasted)
        if spec.input_path is not None and not spec.table.credit:
            self._document.add_recent_file(spec.input_path)

    def _open_workspace(self, path: Path, state: WorkspaceState) -> None:
        if self._document.is_modified:  # saving can rewrite this same file, so it is read again
            self._document.confirm_discard(partial(self.open_file, path))
            return
        self.workspace_opening.emit()
        self._workspace.store.dispatch(LoadState(state))
        self._workspace.dispatch(ReplayStoredRun())
        self._document.reset_baseline(path)
        if self._document.path is not None:
            self._document.add_recent_file(path)
