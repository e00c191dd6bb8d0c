"""Logging of unhandled exceptions, and their display in the window."""

import sys
import traceback
from collections.abc import Callable
from contextlib import closing
from io import TextIOWrapper
from logging import Formatter, LogRecord, makeLogRecord
from logging.handlers import RotatingFileHandler
from pathlib import Path
from types import TracebackType

from platformdirs import user_log_path
from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QApplication

from clusterviz.gui.controllers.controller import Controller
from clusterviz.persistence.atomic_write import open_private_file

_MAX_LOG_BYTES = 1_000_000


def get_log_path() -> Path:
    return user_log_path("clusterviz") / "faults.log"


class _PrivateLogHandler(RotatingFileHandler):
    """Creates the log readable by its owner only, because a traceback can quote the user's data."""

    def _open(self) -> TextIOWrapper:
        return open(
            self.baseFilename, "a", encoding="utf-8", errors="replace", opener=open_private_file
        )

    def handleError(self, record: LogRecord) -> None:
        raise  # the exception that `emit` is handling


def _append_to_log(traceback_text: str) -> bool:
    """Log `traceback_text` with a timestamp, and return whether the write succeeded."""
    try:
        get_log_path().parent.mkdir(0o700, parents=True, exist_ok=True)
        handler = _PrivateLogHandler(get_log_path(), maxBytes=_MAX_LOG_BYTES, backupCount=1)
        handler.setFormatter(Formatter("%(asctime)s %(message)s"))
        with closing(handler):
            handler.handle(makeLogRecord({"msg": traceback_text}))
    except OSError:
        return False
    return True


class UnhandledExceptionReporter(QObject):
    """A `sys.excepthook` handler that logs exceptions and reports them in the banner.

    Every exception is also forwarded to the previously installed hook.
    """

    _exception_caught = Signal(object)

    def __init__(self, controller: Controller, save_as: Callable[[], None]) -> None:
        super().__init__(controller)
        self._controller = controller
        self._save_as = save_as
        self._last_traceback = ""
        self._previous_hook = sys.excepthook
        sys.excepthook = self._handle_exception
        # The connection is queued because the exception may be raised during a paint event.
        self._exception_caught.connect(self._report_exception, Qt.ConnectionType.QueuedConnection)
        controller.close_started.connect(self._uninstall_hook)

    def _handle_exception(
        self,
        error_type: type[BaseException],
        error: BaseException,
        error_traceback: TracebackType | None,
    ) -> None:
        if isinstance(error, Exception) and not self._controller.executors.is_closed:
            self._exception_caught.emit(error)
        self._previous_hook(error_type, error, error_traceback)

    def _report_exception(self, error: Exception) -> None:
        traceback_text = "".join(traceback.format_exception(error))
        if (
            traceback_text == self._last_traceback
            and self._controller.notifications.current is not None
        ):
            return  # otherwise an exception in a paint event would be reported endlessly
        self._last_traceback = traceback_text
        log_hint = (
            f" The details are in {get_log_path()}." if _append_to_log(traceback_text) else ""
        )
        message = f"Something failed through a fault in clusterviz: {repr(error)[:200]}.{log_hint}"
        recovery_actions = {
            "Save a copy…": self._save_as,
            "Copy the details": lambda: QApplication.clipboard().setText(traceback_text),
        }
        self._controller.notifications.report_error(RuntimeError(message), recovery_actions)

    def _uninstall_hook(self) -> None:
        if sys.excepthook == self._handle_exception:
            sys.excepthook = self._previous_hook
