"""Fixtures for the GUI tests."""

import threading

import pytest
from PySide6.QtCore import QSettings

import clusterviz as cv
from clusterviz.gui.common.task_executor import THREAD_NAME_PREFIX
from tests.gui.window_driver import WindowDriver


@pytest.fixture
def show(qtbot, tmp_path, monkeypatch):
    """Yield a function that opens a main window and returns its `WindowDriver`.

    pytest-qt fails a test on any exception in a slot.
    """
    QSettings.setPath(QSettings.Format.NativeFormat, QSettings.Scope.UserScope, str(tmp_path))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    drivers = []

    def open_window(X=None, algorithm=None):
        window = cv.show(X, algorithm, block=False)
        window.resize(1366, 768)
        window.activateWindow()
        qtbot.waitUntil(window.isActiveWindow)
        driver = WindowDriver(window, qtbot)
        drivers.append(driver)
        driver.wait()
        return driver

    yield open_window
    for driver in drivers:
        driver.window.close()
    qtbot.waitUntil(
        lambda: (
            not any(thread.name.startswith(THREAD_NAME_PREFIX) for thread in threading.enumerate())
        ),
        timeout=30_000,
    )
