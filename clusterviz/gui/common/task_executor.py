"""Execution of tasks on worker threads.

Each `SerialExecutor` runs one task at a time. Tasks are submitted, and their callbacks are called,
on the GUI thread.
"""

import os
import sys
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, Literal

from PySide6.QtCore import QObject, Qt, Signal

from clusterviz.core.errors import InputError
from clusterviz.core.progress import CancelledError, ProgressMonitor
from clusterviz.gui.common import gc_deferral

# On submission, "replace" cancels the running task and discards the pending tasks, "follow"
# discards only the pending tasks, and "queue" keeps all tasks.
type SchedulingPolicy = Literal["replace", "follow", "queue"]
THREAD_NAME_PREFIX = "clusterviz-executor"
_SHUTDOWN_TIMEOUT_SECONDS = 0.4  # how long closing waits for canceled tasks to exit
_NICENESS = 6  # gives the GUI thread priority when all cores are busy


@dataclass(eq=False)
class _Task:
    """A submitted function with its callbacks, progress monitor and outcome."""

    function: Callable[[], Any]
    on_success: Callable[[Any], object]
    on_error: Callable[[InputError], object]
    monitor: ProgressMonitor = field(default_factory=ProgressMonitor)
    result: Any = None
    error: Exception | None = None


def _lower_thread_priority() -> None:
    if sys.platform == "linux":  # only Linux applies niceness per thread
        os.nice(_NICENESS)


class SerialExecutor(QObject):
    """Runs tasks one at a time on its own worker thread, according to a `SchedulingPolicy`."""

    changed = Signal()  # emitted when a task is submitted, finishes or is canceled
    _task_finished = Signal()

    def __init__(self, manager: ExecutorManager, policy: SchedulingPolicy) -> None:
        super().__init__(manager)
        self._manager = manager
        self._policy = policy
        self._pending_tasks: deque[_Task] = deque()
        self._current_task: _Task | None = None
        self._thread_pool = ThreadPoolExecutor(1, THREAD_NAME_PREFIX, _lower_thread_priority)
        self._running_futures: list[Future[None]] = []
        self._task_finished.connect(self._deliver_result, Qt.ConnectionType.QueuedConnection)

    @property
    def is_idle(self) -> bool:
        return self._current_task is None and not self._pending_tasks

    @property
    def monitor(self) -> ProgressMonitor | None:
        """The progress monitor of the first running or pending task that is not canceled."""
        active_tasks = [
            task
            for task in (self._current_task, *self._pending_tasks)
            if task and not task.monitor.cancelled
        ]
        return active_tasks[0].monitor if active_tasks else None

    def submit[ResultT](
        self,
        function: Callable[[], ResultT],
        on_success: Callable[[ResultT], object] = lambda _: None,
        on_error: Callable[[InputError], object] | None = None,
    ) -> None:
        """Schedule `function`, and pass its result to `on_success` or its error to `on_error`.

        `on_error` defaults to emitting the manager's `task_failed` signal. Neither callback is
        called if the task is canceled.
        """
        if self._policy != "queue":
            self._pending_tasks.clear()
        if self._policy == "replace" and self._current_task is not None:
            self._current_task.monitor.cancelled = True
        self._pending_tasks.append(
            _Task(function, on_success, on_error or self._manager.task_failed.emit)
        )
        self._start_next_task()

    def cancel(self) -> None:
        """Cancel all tasks without blocking.

        The running task exits at its next cancellation check, and its outcome is discarded.
        """
        self._pending_tasks.clear()
        if self._current_task is not None:
            self._current_task.monitor.cancelled = True
        self.changed.emit()

    def close(self) -> list[Future[None]]:
        """Shut down the worker thread, and return the futures that may still be running.

        With the "queue" policy, tasks write files, so this blocks until all of them have finished.
        With the other policies, they are canceled.
        """
        if self._policy == "queue":
            for task in self._pending_tasks:
                self._launch_task(task)
        else:
            self.cancel()
        self._thread_pool.shutdown(wait=self._policy == "queue")
        # The callbacks of a task refer to its view, and would keep the dataset in memory.
        self._pending_tasks.clear()
        self._current_task = None
        return self._running_futures

    def _start_next_task(self) -> None:
        if self._current_task is None and self._pending_tasks and not self._manager.is_closed:
            self._current_task = self._pending_tasks.popleft()
            self._running_futures = [self._launch_task(self._current_task)]
        self.changed.emit()

    def _launch_task(self, task: _Task) -> Future[None]:
        gc_deferral.begin_task()
        future = self._thread_pool.submit(self._run_task, task)
        future.add_done_callback(lambda _: gc_deferral.end_task())
        return future

    def _run_task(self, task: _Task) -> None:
        try:
            with task.monitor.activate_monitor():
                task.result = task.function()
        except CancelledError:
            pass
        except MemoryError:
            task.error = InputError("There is not enough free memory for this operation.")
        except Exception as error:
            task.error = error
        if not self._manager.is_closed:
            self._task_finished.emit()

    def _deliver_result(self) -> None:
        """Call the finished task's callback on the GUI thread, then start the next task."""
        task = self._current_task
        self._current_task = None
        try:
            if task is None or task.monitor.cancelled:  # None after `close`
                return
            if task.error is None:
                task.on_success(task.result)
            elif isinstance(task.error, InputError):
                task.on_error(task.error)
            else:
                task.on_error(
                    InputError(f"This failed through a fault in clusterviz: {task.error!r}")
                )
                raise task.error
        finally:
            self._start_next_task()


class ExecutorManager(QObject):
    """Owns all executors. `monitor` and `cancel` cover those created with `shows_progress`."""

    changed = Signal()
    task_failed = Signal(object)  # the InputError of a task that has no on_error callback

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_closed = False
        self.has_abandoned_tasks = False  # whether a task was still running after close()
        self._executors: list[SerialExecutor] = []
        self._progress_executors: list[SerialExecutor] = []

    def create_executor(
        self, policy: SchedulingPolicy, shows_progress: bool = False
    ) -> SerialExecutor:
        """Create an executor. With `shows_progress`, the user can see and cancel its tasks."""
        executor = SerialExecutor(self, policy)
        self._executors.append(executor)
        if shows_progress:
            self._progress_executors.append(executor)
            executor.changed.connect(self.changed)
        return executor

    @property
    def monitor(self) -> ProgressMonitor | None:
        return next(filter(None, (executor.monitor for executor in self._progress_executors)), None)

    @property
    def is_idle(self) -> bool:
        return self.is_closed or all(executor.is_idle for executor in self._executors)

    def cancel(self) -> None:
        for executor in self._progress_executors:
            executor.cancel()

    def close(self) -> None:
        """Close all executors, waiting up to `_SHUTDOWN_TIMEOUT_SECONDS` for canceled tasks."""
        self.is_closed = True
        running_futures = [future for executor in self._executors for future in executor.close()]
        self.has_abandoned_tasks = bool(wait(running_futures, _SHUTDOWN_TIMEOUT_SECONDS).not_done)
