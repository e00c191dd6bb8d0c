"""Garbage collection on the GUI thread, and memory settings for the standalone application."""

import ctypes
import gc
import sys

from PySide6.QtCore import QObject, QTimer

from clusterviz.gui.common import gc_deferral
from clusterviz.gui.common.task_executor import ExecutorManager

_M_ARENA_MAX = -8
_TICK_INTERVAL_MS = 200
_TICKS_PER_FULL_COLLECTION = 50


def tune_process() -> None:
    """Disable automatic garbage collection, freeze existing objects and use one malloc arena.

    These changes are permanent, so never call this in a host program that embeds the window.
    """
    gc.disable()
    gc.freeze()
    _call_glibc("mallopt", _M_ARENA_MAX, 1)  # malloc_trim fully trims only the main arena


class GarbageCollectionScheduler(QObject):
    """Runs garbage collection from a GUI-thread timer, in place of automatic collection.

    The timer also returns control to the interpreter, which lets Python handle signals.
    """

    def __init__(self, executors: ExecutorManager, parent: QObject, *, owns_process: bool) -> None:
        super().__init__(parent)
        self._executors = executors
        self._executor = executors.create_executor("follow")
        self._needs_trim = False
        self._tick_count = 0
        self._module_count = 0
        self._timer = QTimer(self, interval=_TICK_INTERVAL_MS)
        self._timer.timeout.connect(
            self._maintain_process if owns_process else self._collect_if_deferred
        )
        self._timer.start()

    def close(self) -> None:
        self._timer.stop()

    def _collect_if_deferred(self) -> None:
        if gc_deferral.is_deferred():
            gc.collect(1)

    def _maintain_process(self) -> None:
        """Collect garbage. After a full collection, trim the heap once all executors are idle."""
        self._tick_count += 1
        if len(sys.modules) != self._module_count:
            # Objects created during imports are never freed, and would slow every collection.
            self._module_count = len(sys.modules)
            gc.freeze()
        is_full_collection = self._tick_count % _TICKS_PER_FULL_COLLECTION == 0
        gc.collect(2 if is_full_collection else 1)
        self._needs_trim |= is_full_collection
        if self._needs_trim and self._executors.is_idle:
            self._needs_trim = False
            self._executor.submit(lambda: _call_glibc("malloc_trim", 0))


def _call_glibc(function_name: str, *arguments: int) -> None:
    """Call the glibc function `function_name` with `arguments`, if the platform provides it.

    glibc retains freed memory in per-thread arenas, so without these calls memory use only grows.
    """
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), function_name, None)):
        function(*arguments)
