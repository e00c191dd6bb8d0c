"""Utilities that drive the main window and measure how long its event loop is blocked."""

import os
import sys
import tempfile
import time
from contextlib import contextmanager
from itertools import pairwise

from clusterviz.gui.app import launch

# Use a temporary directory, so that the user's window layout and recent files are not modified.
_settings_directory = tempfile.TemporaryDirectory()
os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_STATE_HOME"] = _settings_directory.name


def wait_until(condition):
    """Process events until `condition()` is true. There is no timeout."""
    from PySide6.QtCore import QCoreApplication, QEventLoop

    while not condition():
        QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def run_event_loop(milliseconds):
    from PySide6.QtCore import QEventLoop, QTimer

    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_until_idle(window):
    """Process events until the background tasks of `window` finish and their results are shown."""
    for _ in range(2):
        run_event_loop(0)
        wait_until(lambda: window.controller.executors.is_idle)


def find_widget(window, name):
    from PySide6.QtWidgets import QWidget

    return window.findChild(QWidget, name)


def trigger_action(window, name, *, wait=True):
    """Trigger the action with object name `name`. With `wait`, wait until `window` is idle."""
    from PySide6.QtGui import QAction

    window.findChild(QAction, name).trigger()
    if wait:
        wait_until_idle(window)


def open_window(X, algorithm):
    """Open a 1366 x 768 main window for `X` and `algorithm`, and return it once it is idle."""
    window = launch.open_window(X, algorithm, owns_process=True)
    window.resize(1366, 768)
    run_event_loop(300)
    wait_until_idle(window)
    return window


def close_windows():
    """Close all main windows, without importing QtWidgets if it is not loaded."""
    if qt_widgets := sys.modules.get("PySide6.QtWidgets"):
        for window in qt_widgets.QApplication.topLevelWidgets():
            if isinstance(window, qt_widgets.QMainWindow):
                window.close()


@contextmanager
def measure_longest_stall():
    """Measure the longest interval between the ticks of a 1 ms timer within the context.

    Yield a list, to which that interval is appended on exit, in milliseconds.
    """
    from PySide6.QtCore import Qt, QTimer

    tick_times = [time.perf_counter()]
    longest_stall_ms = []
    timer = QTimer(interval=1, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: tick_times.append(time.perf_counter()))
    timer.start()
    yield longest_stall_ms
    timer.stop()
    tick_times.append(time.perf_counter())
    longest_stall_ms.append(1000 * max(end - start for start, end in pairwise(tick_times)))


@contextmanager
def report_longest_stall(label):
    """Print `label` and the longest event loop stall within the context."""
    with measure_longest_stall() as longest_stall_ms:
        yield
    print(f"{label:48} longest stall {longest_stall_ms[0]:5.1f} ms", flush=True)
