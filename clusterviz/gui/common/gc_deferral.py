"""Deferral of automatic garbage collection while tasks run on worker threads.

A collection runs on whichever thread allocates, and finalizing a Qt object on a worker thread
crashes the process. The host program's interpreter settings are restored when no task is running.
"""

import ctypes
import gc
import sys
from threading import Lock

_SWITCH_INTERVAL_SECONDS = 0.0005  # painting a frame acquires the GIL hundreds of times

_lock = Lock()
_task_count = 0
# While collection is deferred, this holds the original `gc.isenabled()` and switch interval.
_host_settings: tuple[bool, float] | None = None


def is_deferred() -> bool:
    return _host_settings is not None


def begin_task() -> None:
    """Defer collection and shorten the switch interval. Call on the GUI thread before a task."""
    global _task_count, _host_settings
    with _lock:
        _task_count += 1
    if _host_settings is None:
        _host_settings = gc.isenabled(), sys.getswitchinterval()
        gc.disable()
        sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)


def end_task() -> None:
    """Schedule restoring the settings if no task remains. Call on the worker after a task."""
    global _task_count
    with _lock:
        _task_count -= 1
        is_idle = not _task_count
    if is_idle:
        # A Qt signal would not be delivered if the host program is not running the event loop.
        ctypes.pythonapi.Py_AddPendingCall(_RESTORE_CALLBACK, None)


def _restore_settings(_: object) -> int:
    """Restore the host settings. As a pending call, this runs on the main thread."""
    global _host_settings
    if _host_settings is not None and not _task_count:
        was_gc_enabled, switch_interval = _host_settings
        _host_settings = None
        sys.setswitchinterval(switch_interval)
        if was_gc_enabled:
            gc.collect(0)  # otherwise the next allocation, possibly on a worker, would collect
            gc.enable()
    return 0


_RESTORE_CALLBACK = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)(_restore_settings)
