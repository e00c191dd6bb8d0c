"""Parallel execution of tasks that release the GIL.

The partition into slices depends only on the problem size, and results are returned in order, so
sums are identical for any number of threads.
"""

import math
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from functools import cache, reduce
from importlib import import_module
from operator import add
from threading import Lock, Thread, current_thread, main_thread
from typing import Any

from clusterviz.core.array_types import Floats
from clusterviz.core.progress import (
    ProgressMonitor,
    get_monitor,
    raise_if_cancelled,
    report_progress,
)

# Costs are approximate counts of multiply-adds. The minimum amortizes the dispatch to a thread,
# and the maximum limits the time between cancellation checks.
_MIN_SLICE_COST = 1_000_000
_MAX_SLICE_COST = 60_000_000
_TARGET_SLICE_COUNT = 8
_MIN_THREADED_BLAS_ELEMENTS = 2000
_POLL_INTERVAL_SECONDS = 0.05  # on Windows, a wait without a timeout cannot be interrupted


def get_thread_count() -> int:
    """Return CLUSTERVIZ_THREADS if it is set, or else the number of CPUs of this process."""
    requested_count = os.environ.get("CLUSTERVIZ_THREADS", "")
    if requested_count.isdecimal():
        return max(1, int(requested_count))
    return os.process_cpu_count() or 1


@cache
def _get_thread_pool(process_id: int) -> ThreadPoolExecutor:
    """Return the pool of `process_id`. A forked child inherits none of its parent's threads."""
    return ThreadPoolExecutor(thread_name_prefix="clusterviz-pool")


@cache
def _get_blas_controller(*, is_scipy_loaded: bool) -> Any:
    """Return a controller for the loaded BLAS libraries.

    `is_scipy_loaded` is only a cache key: SciPy bundles its own BLAS, which is detected only after
    it is loaded.
    """
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


_blas_lock = Lock()
_blas_reference_count = 0
_blas_limiters: dict[Any, Any] = {}


@contextmanager
def limit_blas_threads(element_count: float = math.inf) -> Iterator[None]:
    """Limit BLAS to one thread within the context.

    This keeps BLAS from competing with the thread pool, and its sums from depending on the CPU
    count. The limit is global and reference-counted: the last context to exit restores the original
    limits. A small `element_count` needs no limit, because BLAS then uses one thread.
    """
    global _blas_reference_count
    if element_count < _MIN_THREADED_BLAS_ELEMENTS:
        yield
        return
    controller = _get_blas_controller(is_scipy_loaded="scipy.linalg" in sys.modules)
    with _blas_lock:
        _blas_reference_count += 1
        if controller not in _blas_limiters:
            _blas_limiters[controller] = controller.limit(limits=1)
            _release_blas_control()
    try:
        yield
    finally:
        with _blas_lock:
            _blas_reference_count -= 1
            while _blas_limiters and not _blas_reference_count:
                _blas_limiters.popitem()[1].restore_original_limits()
                _release_blas_control()


def _release_blas_control() -> None:
    """Let other threads set limits. Until then, threadpoolctl obeys only the first to set one."""
    from threadpoolctl import OpenBLASController

    OpenBLASController.clear_controlling_thread()


def limit_scipy_blas_threads() -> AbstractContextManager[None]:
    """Load SciPy's BLAS, which kernels use for matrix products, and limit it to one thread."""
    import_module("scipy.linalg")
    return limit_blas_threads()


def map_in_parallel[Item, Output](
    task: Callable[[Item], Output], items: Sequence[Item]
) -> list[Output]:
    """Return the results of `task` for `items` in order, checking for cancellation before each.

    The calling thread also processes items, so it never waits for a pool that another caller
    occupies.
    """
    pending_items = deque(enumerate(items))
    outputs: dict[int, Output] = {}

    def drain_queue() -> None:
        try:
            while True:
                try:
                    index, item = pending_items.popleft()
                except IndexError:
                    return
                raise_if_cancelled()
                outputs[index] = task(item)
        finally:
            pending_items.clear()

    pool_thread_count = min(get_thread_count(), len(items)) - 1
    if pool_thread_count > 0:
        _run_on_threads(drain_queue, pool_thread_count)
    else:
        drain_queue()
    return [outputs[index] for index in range(len(items))]


def _run_on_threads(drain_queue: Callable[[], None], pool_thread_count: int) -> None:
    """Run `drain_queue` on this thread and `pool_thread_count` others. Ctrl+C cancels them all."""
    monitor = get_monitor() or ProgressMonitor()
    with monitor.activate_monitor():
        futures = [
            _get_thread_pool(os.getpid()).submit(copy_context().run, drain_queue)
            for _ in range(pool_thread_count)
        ]
        try:
            with _cancel_on_interrupt(monitor):
                drain_queue()
        finally:
            started_futures = [future for future in futures if not future.cancel()]
            with _cancel_on_interrupt(monitor):
                wait(started_futures)
    for future in started_futures:
        future.result()


def run_interruptibly[Output](activity: str, function: Callable[[Floats], Output]) -> Output:
    """Run a kernel that cannot be split into slices, and return its result.

    `function` receives the progress buffer to pass to `poll_cancellation`. The main thread
    delegates the call to the pool, because Python handles Ctrl+C only between bytecodes.
    """
    report_progress(activity)
    monitor = get_monitor() or ProgressMonitor()
    if current_thread() is main_thread():
        with monitor.activate_monitor(), _cancel_on_interrupt(monitor):
            future = _get_thread_pool(os.getpid()).submit(
                copy_context().run, function, monitor.progress_buffer
            )
            while not wait([future], timeout=_POLL_INTERVAL_SECONDS).done:
                pass
        output = future.result()
    else:
        output = function(monitor.progress_buffer)
    raise_if_cancelled()
    return output


@contextmanager
def _cancel_on_interrupt(monitor: ProgressMonitor) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        monitor.cancelled = True
        raise


def run_in_daemon_thread[Output](function: Callable[[], Output]) -> Output:
    """Run `function`, which rarely checks for cancellation, in a daemon thread.

    Return its result. Cancellation raises in the caller without waiting for `function`, which
    continues until its next check.
    """
    future: Future[Output] = Future()

    def run_function() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    Thread(
        target=copy_context().run, args=[run_function], name="clusterviz-call", daemon=True
    ).start()
    while not wait([future], timeout=_POLL_INTERVAL_SECONDS).done:
        raise_if_cancelled()
    return future.result()


def split_into_slices(row_count: int, cost_per_row: float, min_slice_size: int = 1) -> list[slice]:
    """Split `row_count` rows into consecutive slices, short enough for prompt cancellation."""
    target_cost = row_count * cost_per_row / _TARGET_SLICE_COUNT
    slice_cost = min(max(target_cost, _MIN_SLICE_COST), _MAX_SLICE_COST)
    slice_size = max(int(slice_cost / max(cost_per_row, 1)) + 1, min_slice_size)
    return [
        slice(start, min(start + slice_size, row_count))
        for start in range(0, row_count, slice_size)
    ]


def map_slices[Output](
    task: Callable[[slice], Output], row_count: int, cost_per_row: float, min_slice_size: int = 1
) -> list[Output]:
    """Run `task` in parallel on slices of `row_count` rows, and return the results in order."""
    return map_in_parallel(task, split_into_slices(row_count, cost_per_row, min_slice_size))


def sum_slices(
    task: Callable[[slice], Sequence[Any]],
    row_count: int,
    cost_per_row: float,
    min_slice_size: int = 1,
) -> list[Any]:
    """Run `task` in parallel on slices of `row_count` rows, and sum each of its outputs.

    Only a few partial sums are held in memory, regardless of the number of slices.
    """

    def add_outputs(totals: Sequence[Any], output: Sequence[Any]) -> list[Any]:
        return list(map(add, totals, output, strict=True))

    def sum_outputs(outputs: Iterable[Sequence[Any]]) -> list[Any]:
        return list(reduce(add_outputs, outputs))

    def run_task(row_slice: slice) -> Sequence[Any]:
        raise_if_cancelled()
        return task(row_slice)

    row_slices = split_into_slices(row_count, cost_per_row, min_slice_size)
    chunk_count = min(len(row_slices), _TARGET_SLICE_COUNT)
    chunks = [row_slices[index::_TARGET_SLICE_COUNT] for index in range(chunk_count)]
    return sum_outputs(map_in_parallel(lambda chunk: sum_outputs(map(run_task, chunk)), chunks))
