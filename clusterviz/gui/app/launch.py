"""Window creation and startup. Qt is imported only after checking that it can start."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.kmeans.algorithm import KMeans
from clusterviz.data.preprocessing.pipeline import as_table
from clusterviz.data.synthetic.blobs import Blobs
from clusterviz.gui.app.qt_startup import start_qt
from clusterviz.workspace.algorithm_selection import select_compatible_algorithm
from clusterviz.workspace.dataset import prepare_dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.state import WorkspaceState

if TYPE_CHECKING:
    from clusterviz.gui.app.main_window import MainWindow

# These seeds give a poor random initialization, so the demo run takes several iterations.
_INITIAL_GENERATOR = Blobs(n=400, k=4, separation=5.0, seed=29)
_INITIAL_ALGORITHM = KMeans(k=4, init="random", seed=0)

_windows: list[MainWindow] = []  # an unreferenced window would be garbage collected


def run_application(path: Path | None) -> None:
    """Run the standalone application until its window closes, opening `path` if given."""
    window = open_window(None, None, owns_process=True)
    window.kernel_preloader.should_precompile_all = True
    if path is not None:
        window.controller.loader.open_file(path)
    window.controller.document.offer_recovery(window.controller.loader.open_file)
    signal.signal(signal.SIGINT, lambda *_: window.close())
    _wait_until_closed(window)
    if window.controller.executors.has_abandoned_tasks:
        os._exit(0)  # do not wait for an uninterruptible library call whose result is unused


def show_window(data: Any, algorithm: AnyAlgorithm | None, *, block: bool) -> MainWindow:
    """Open a window in a host program, without changing its process-wide settings permanently.

    If `block` is true, run the event loop until the window closes.
    """
    window = open_window(data, algorithm, owns_process=False)
    if block:
        with _close_on_interrupt(window):
            _wait_until_closed(window)
    elif (ipython := sys.modules.get("IPython")) and (shell := ipython.get_ipython()):
        shell.enable_gui("qt")  # process Qt events while the IPython prompt waits for input
    return window


def open_window(data: Any, algorithm: AnyAlgorithm | None, *, owns_process: bool) -> MainWindow:
    """Start Qt if necessary, then create and show a main window for `data` and `algorithm`.

    If `data` is None, use a demo dataset. If `algorithm` is None, use a compatible default.
    """
    if data is None:
        dataset_spec = DatasetSpec.from_table(
            _INITIAL_GENERATOR.generate_table(), _INITIAL_GENERATOR
        )
    else:
        dataset_spec = DatasetSpec.from_table(as_table(data))
    if algorithm is not None:
        dataset_spec = replace(
            dataset_spec, input_kind=algorithm.get_input_kind(dataset_spec.table)
        )
    dataset = prepare_dataset(dataset_spec)
    if algorithm is not None:
        state = WorkspaceState(dataset, algorithm)
    elif data is not None:
        state = WorkspaceState(dataset, select_compatible_algorithm(KMeans(), dataset.features))
    else:
        demo_parameter_names = frozenset({"k", "init"})
        state = WorkspaceState(
            dataset, _INITIAL_ALGORITHM, demo_parameter_names=demo_parameter_names
        )
    was_gc_enabled = gc.isenabled()
    gc.disable()  # importing Qt creates no garbage, but would trigger dozens of collections
    try:
        start_qt()
        from clusterviz.gui.app.gc_scheduler import tune_process
        from clusterviz.gui.app.main_window import MainWindow
    finally:
        if was_gc_enabled:
            gc.enable()
    if owns_process:
        tune_process()
    _free_closed_windows()
    _register_exit_handler()
    window = MainWindow(state, owns_process=owns_process)
    _windows.append(window)
    window.show()
    return window


@cache
def _register_exit_handler() -> None:
    """Register a hook that closes all windows, canceling their tasks, at interpreter exit.

    It must run before Python joins the worker threads. `atexit` handlers run only after that, so
    this uses the same hook as `concurrent.futures`.
    """

    def close_windows() -> None:
        for window in _windows:
            if not window.is_closed:
                window.close()

    threading._register_atexit(close_windows)  # type: ignore[attr-defined]


@contextmanager
def _close_on_interrupt(window: MainWindow) -> Iterator[None]:
    """Close `window` on SIGINT, and raise `KeyboardInterrupt` when the context exits.

    If raised inside the event loop, the exception would be printed and discarded. A SIGINT handler
    installed by the host program is left in place.
    """
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    interrupts = []

    def handle_interrupt(*_: object) -> None:
        from PySide6.QtCore import QTimer

        interrupts.append(KeyboardInterrupt())
        QTimer.singleShot(0, window, window.close)  # the signal can arrive in the middle of a slot

    signal.signal(signal.SIGINT, handle_interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if interrupts:
        raise interrupts[0]


def _free_closed_windows() -> None:
    """Dispose of all closed windows.

    This is not done on closing, because the host program may still inspect a closed window.
    """
    if any(window.is_closed for window in _windows):
        for window in _windows:
            if window.is_closed:
                window.dispose()
        _windows[:] = [window for window in _windows if not window.is_closed]
        gc.collect()


def _wait_until_closed(window: MainWindow) -> None:
    from PySide6.QtCore import QEventLoop

    event_loop = QEventLoop()
    window.closed.connect(event_loop.quit)
    event_loop.exec()
