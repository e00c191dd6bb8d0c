"""The one notification that the window shows, with its recovery actions."""

from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from clusterviz.core.errors import InputError


def bind_recovery_actions(
    error: InputError,
    apply_changes: Callable[[dict[str, Any]], object],
    option_names: Set[str] | None = None,
) -> dict[str, Callable[[], object]]:
    """Return a callback by label for each action of `error` that changes only `option_names`."""
    return {
        action.label: partial(apply_changes, action.changes)
        for action in error.recovery_actions
        if option_names is None or action.changes.keys() <= option_names
    }


@dataclass(frozen=True)
class Notification:
    message: str
    recovery_actions: Mapping[str, Callable[[], object]] = field(default_factory=dict)


class NotificationModel(QObject):
    changed = Signal()

    current: Notification | None = None

    def report_error(
        self, error: Exception, recovery_actions: Mapping[str, Callable[[], object]] = {}
    ) -> None:
        self.current = Notification(str(error), recovery_actions)
        self.changed.emit()

    def clear(self) -> None:
        if self.current is not None:
            self.current = None
            self.changed.emit()
