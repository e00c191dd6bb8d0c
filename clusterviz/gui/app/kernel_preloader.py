"""Background loading of Numba kernels before first use, with progress in the status bar."""

import sys
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QProcess, QTimer
from PySide6.QtWidgets import QMainWindow

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.gui.controllers.controller import Controller
from clusterviz.numerics.kernel_cache import should_precompile_kernels
from clusterviz.workspace.colors import match_colors

_START_DELAY_MS = 100  # lets the first frame be painted before preloading starts
_STATUS_TEMPLATE = "Compiling for this computer, once only: {}. You can go on meanwhile."


def _preload_algorithm(algorithm: AnyAlgorithm) -> None:
    algorithm.reset_data_dependent_parameters().fit(np.random.default_rng(0).random((30, 2)))


def _preload_color_matching() -> None:
    """Import SciPy's optimizers, which would otherwise delay the first rerun or brush stroke."""
    match_colors(np.zeros(1, np.int32), np.zeros(1, np.int64))


class KernelPreloader(QObject):
    """Loads the kernels of the selected algorithm on a worker thread.

    If `should_precompile_all` is true and the kernel cache is incomplete, a subprocess then
    compiles the remaining kernels. The status bar is visible only during that compilation.
    """

    def __init__(self, controller: Controller, window: QMainWindow) -> None:
        super().__init__(window)
        self.should_precompile_all = False
        self._status_message = ""
        self._controller = controller
        self._window = window
        self._executor = controller.executors.create_executor("follow")
        self._process = QProcess(self)
        self._process.readyReadStandardOutput.connect(self._on_process_output)
        self._process.finished.connect(self._clear_status)
        self._process.errorOccurred.connect(self._clear_status)
        controller.close_started.connect(self._kill_process)
        QTimer.singleShot(
            _START_DELAY_MS,
            self,
            lambda: self._executor.submit(should_precompile_kernels, self._start_preloading),
        )

    def _start_preloading(self, is_cache_incomplete: bool) -> None:
        algorithm = self._controller.state.algorithm
        if is_cache_incomplete and self.should_precompile_all:
            self._show_status(algorithm.title)
        on_finished = partial(self._compile_remaining_kernels, is_cache_incomplete)
        self._executor.submit(partial(_preload_algorithm, algorithm), on_finished, on_finished)

    def _compile_remaining_kernels(self, is_cache_incomplete: bool, _: object) -> None:
        self._executor.submit(_preload_color_matching)
        if is_cache_incomplete and self.should_precompile_all:
            # -P prevents modules in the working directory from being imported.
            self._process.start(sys.executable, ["-P", "-m", "clusterviz.gui.app.precompile"])

    def _on_process_output(self) -> None:
        while self._process.canReadLine():
            self._show_status(bytes(self._process.readLine().data()).decode().strip())

    def _show_status(self, stage_name: str) -> None:
        status_bar = self._window.statusBar()
        is_first_message = not self._status_message
        self._status_message = _STATUS_TEMPLATE.format(stage_name)
        if is_first_message:  # opening any menu clears the status bar
            status_bar.messageChanged.connect(self._restore_status)
        status_bar.showMessage(self._status_message)

    def _restore_status(self, current_message: str) -> None:
        if self._status_message and not current_message:
            self._window.statusBar().showMessage(self._status_message)

    def _clear_status(self) -> None:
        self._status_message = ""
        self._window.statusBar().clearMessage()
        self._window.statusBar().hide()

    def _kill_process(self) -> None:
        """Kill the subprocess. The next launch resumes from the kernels that it has cached."""
        self._process.kill()
        self._process.waitForFinished(1000)
