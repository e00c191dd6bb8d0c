"""Tests that clusterviz preserves the global settings and SIGINT handling of a host process."""

import os
import signal
import subprocess
import sys
import time
from textwrap import dedent

import pytest

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="requires Linux signals and displays"
)

SCRIPT_PREAMBLE = "import gc, sys, threading, time\nimport numpy as np\nimport clusterviz as cv\n"
# The calls on 600,000 rows take minutes, so an exit within the timeout shows an interruption.
TIMEOUT_SECONDS = 45


@pytest.fixture
def start(tmp_path):
    """Return a function that starts `code` in a Python subprocess, which teardown kills.

    Its keyword arguments override environment variables; an empty value unsets a variable.
    """
    processes = []

    def start_process(code, **overrides):
        xdg_directories = {"XDG_CONFIG_HOME": str(tmp_path), "XDG_STATE_HOME": str(tmp_path)}
        environment = {
            name: value
            for name, value in (os.environ | xdg_directories | overrides).items()
            if value
        }
        command = [sys.executable, "-u", "-c", SCRIPT_PREAMBLE + dedent(code)]
        processes.append(
            subprocess.Popen(
                command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
            )
        )
        return processes[-1]

    yield start_process
    for process in processes:
        process.kill()
        process.communicate()


def wait_for_output(process):
    """Wait for `process`, assert that it succeeded, and return its stripped stdout."""
    output, error_output = process.communicate(timeout=TIMEOUT_SECONDS)
    assert process.returncode == 0, error_output
    return output.strip()


def test_embedded_window_preserves_interpreter_settings(start):
    code = """
    import clusterviz.gui.app.main_window
    gc.freeze()
    def get_settings():
        return gc.isenabled(), sys.excepthook, sys.getswitchinterval(), gc.get_freeze_count() > 0
    expected = get_settings()
    window = cv.show(np.random.rand(500, 2), block=False)
    window.controller.start_run()
    while get_settings() != expected:  # The settings must be restored without an event loop.
        time.sleep(0.05)
    window.close()
    time.sleep(0.5)
    print(get_settings() == expected)
    """
    assert wait_for_output(start(code)) == "True"


def test_blas_threads_are_restored(start):
    code = """
    import scipy.linalg, threadpoolctl
    def count_threads():
        return [library["num_threads"] for library in threadpoolctl.threadpool_info()]
    expected = count_threads()
    for seed in range(3):
        cv.DBSCAN().fit(np.random.default_rng(seed).random((3000, 20)))
    is_restored = count_threads() == expected
    with threadpoolctl.threadpool_limits(1):
        print(is_restored, set(count_threads()))
    """
    assert wait_for_output(start(code)) == "True {1}"


@pytest.mark.parametrize(
    "call",
    [
        "cv.Divisive().fit(X)",
        "cv.Agglomerative(linkage='single').fit(X)",
        "cv.silhouette(X, np.arange(len(X)) % 2)",
        "cv.show(X[:9])",
    ],
)
def test_ctrl_c_raises_keyboard_interrupt(start, call):
    code = f"""
    import clusterviz.gui.app.main_window, signal
    signal.signal(signal.SIGINT, signal.default_int_handler)
    X = np.random.rand(60, 20)
    {"pass" if "show" in call else call}
    X = np.random.rand(600_000, 20)
    try:
        print("ready")
        {call}
    except KeyboardInterrupt:
        print("interrupted")
    """
    process = start(code)
    assert process.stdout.readline() == "ready\n"
    time.sleep(3)
    process.send_signal(signal.SIGINT)
    assert wait_for_output(process) == "interrupted"


def test_process_exits_when_script_ends_during_run(start):
    code = """
    window = cv.show(np.random.rand(600_000, 20), cv.Divisive(), block=False)
    window.controller.start_run()
    time.sleep(1)
    print(window.controller.workspace.is_running)
    """
    assert wait_for_output(start(code)) == "True"


@pytest.mark.parametrize(
    ("setup", "environment", "expected"),
    [
        ("sys.modules['PyQt6.QtCore'] = sys", {}, "cannot share a process with PyQt6"),
        ("sys.modules['PyQt6'] = sys", {"PYQTGRAPH_QT_LIB": "PyQt6"}, "shown"),
        (
            "show = lambda call=show: threading.Thread(target=call).start()",
            {},
            "from the main thread",
        ),
        ("", {"QT_QPA_PLATFORM": "", "DISPLAY": "", "WAYLAND_DISPLAY": "gone-0"}, "no display"),
        ("", {"QT_QPA_PLATFORM": "wayland;offscreen", "WAYLAND_DISPLAY": "gone-0"}, "shown"),
        ("", {"QT_QPA_PLATFORM": "nonsense"}, "no plugin"),
    ],
)
def test_show_opens_window_or_raises_input_error(start, setup, environment, expected):
    code = f"""
    def show():
        try:
            cv.show(block=False).close()
            print("shown")
        except cv.InputError as error:
            print(error)
    {setup}
    show()
    """
    assert expected in wait_for_output(start(code, **environment))
