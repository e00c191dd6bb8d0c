"""Progress reporting and cooperative cancellation.

Long computations call `raise_if_cancelled` between slices. The caller activates a `ProgressMonitor`
for their duration; without one, the functions of this module have no effect.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np


class CancelledError(BaseException):
    """Unwinds a canceled computation, bypassing libraries that catch `Exception`."""


class ProgressMonitor:
    """The progress and cancellation state that a worker thread shares with its observer."""

    def __init__(self) -> None:
        self.activity = ""
        self.is_compiling = False
        self.progress_buffer = np.array([0.0, np.nan])  # cancellation flag, completed fraction

    @property
    def cancelled(self) -> bool:
        return bool(self.progress_buffer[0])

    @cancelled.setter
    def cancelled(self, cancelled: bool) -> None:
        self.progress_buffer[0] = cancelled

    @property
    def fraction(self) -> float | None:
        fraction = float(self.progress_buffer[1])
        return None if np.isnan(fraction) else fraction

    @contextmanager
    def activate_monitor(self) -> Iterator[None]:
        """Make this the current monitor within the context."""
        token = _current_monitor.set(self)
        try:
            yield
        finally:
            _current_monitor.reset(token)


_current_monitor: ContextVar[ProgressMonitor | None] = ContextVar("monitor", default=None)


def raise_if_cancelled() -> None:
    """Raise `CancelledError` if the current monitor has been canceled."""
    monitor = _current_monitor.get()
    if monitor is not None and monitor.cancelled:
        raise CancelledError


def report_progress(activity: str, fraction: float | None = None) -> None:
    """Check for cancellation, then report `activity` and its completed `fraction`, if known."""
    raise_if_cancelled()
    if (monitor := _current_monitor.get()) is not None:
        monitor.activity = activity
        monitor.progress_buffer[1] = np.nan if fraction is None else fraction


def get_monitor() -> ProgressMonitor | None:
    return _current_monitor.get()


def set_compiling(*, is_compiling: bool) -> None:
    if (monitor := _current_monitor.get()) is not None:
        monitor.is_compiling = is_compiling
