"""Applying a recovery action to the import options, columns, preparation or algorithm."""

from collections.abc import Callable
from functools import partial

from clusterviz.core.decisions import RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.data.import_options import COLUMN_OPTIONS, ImportOptions
from clusterviz.gui.controllers.data import DatasetController
from clusterviz.gui.controllers.loading import TableLoader
from clusterviz.gui.controllers.notifications import NotificationModel
from clusterviz.gui.controllers.workspace import WorkspaceController
from clusterviz.workspace.algorithm_selection import select_algorithm_for_metric
from clusterviz.workspace.dataset_spec import DATASET_SPEC_OPTIONS


class RecoveryController:
    """Routes each action to the controller that owns the options that it changes."""

    def __init__(
        self,
        workspace: WorkspaceController,
        notifications: NotificationModel,
        data: DatasetController,
        loader: TableLoader,
    ) -> None:
        self._workspace = workspace
        self._notifications = notifications
        self._data = data
        self._loader = loader

    def can_apply_action(self, recovery_action: RecoveryAction) -> bool:
        return self._find_handler(recovery_action) is not None

    def apply_action(self, recovery_action: RecoveryAction) -> None:
        try:
            if (action := self._find_handler(recovery_action)) is not None:
                action()
        except InputError as error:  # the recovery action can come from a workspace file
            self._notifications.report_error(error)

    def _find_handler(self, recovery_action: RecoveryAction) -> Callable[[], object] | None:
        data = self._data
        changes = recovery_action.changes
        source = data.spec.source
        can_read_again = source is not None and not source.is_workspace
        if not changes:
            return (
                partial(self._loader.import_options_requested.emit, source)
                if can_read_again
                else None
            )
        if changes.keys() <= COLUMN_OPTIONS:
            return partial(data.set_column_options, changes)
        if changes.keys() <= DATASET_SPEC_OPTIONS:
            return partial(data.apply_changes, changes)
        if changes.keys() <= vars(ImportOptions()).keys():
            if source is None or not can_read_again:
                return None
            return lambda: self._loader.read_source(source.apply_changes(changes))
        return partial(self._set_metric, changes["metric"]) if "metric" in changes else None

    def _set_metric(self, metric: str) -> None:
        algorithm = select_algorithm_for_metric(self._workspace.state.algorithm, metric)
        self._workspace.set_algorithm(algorithm)
