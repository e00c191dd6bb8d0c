"""Time every feature at many data sizes, ranked by the ratio of measured to estimated time.

The estimate is a rough lower bound: an imperceptible 100 ms, plus the time for the feature's own
arithmetic or I/O. It is used only to rank the rows, and is printed as "the need".

Each `iter_*_cases` function takes the points `X` and the `path` of a CSV file that contains them.
It yields a name, the function to time, and the estimated seconds without the 100 ms.
"""

import re
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from PySide6.QtCore import QTimer

import clusterviz as cv
from benchmarks.cases import write_csv
from benchmarks.timing import make_blobs, run_in_subprocess, time_call
from benchmarks.window import (
    find_widget,
    measure_longest_stall,
    open_window,
    run_event_loop,
    wait_until_idle,
)
from clusterviz.algorithms.registry import ALGORITHMS
from clusterviz.core.progress import CancelledError, ProgressMonitor

# A million rows of 500 columns exceed the 4 GB limit on the size of a table.
DATA_SHAPES = [(n, d) for n, d in product((200, 20_000, 1_000_000), (2, 20, 500)) if n * d < 5e8]
TIMEOUT_SECONDS = 10  # a computation is canceled after this time
MEMORY_SECONDS_PER_CELL = 2e-9  # for one pass over the data in memory
TEXT_SECONDS_PER_CELL = 40e-9  # for parsing or formatting
MULTIPLY_ADD_SECONDS = 1e-10
STARTUP_SECONDS = 0.9  # for starting Python and importing NumPy and Numba
TAB_NAMES = "choose_k", "profiles", "quality", "rows", "components", "runs", "gallery"


def run_with_timeout(function):
    """Call `function`, and cancel it after `TIMEOUT_SECONDS`. An `InputError` is ignored."""
    monitor = ProgressMonitor()
    timer = threading.Timer(TIMEOUT_SECONDS, setattr, (monitor, "cancelled", True))
    timer.start()
    with suppress(CancelledError, cv.InputError), monitor.activate_monitor():
        function()
    timer.cancel()


def iter_api_cases(X, path):
    """Yield the cases for the Python API."""
    cv.choose_k(X[:100, :2], max_k=2)  # warm-up
    table = cv.read_table(path)
    features = cv.prepare(table)
    cell_count = X.size
    yield (
        "generate",
        lambda: cv.generate.blobs(n=len(X), d=X.shape[1]),
        10 * MEMORY_SECONDS_PER_CELL * cell_count,
    )
    yield "read", partial(cv.read_table, path), TEXT_SECONDS_PER_CELL * cell_count
    yield "prepare", partial(cv.prepare, table), 3 * MEMORY_SECONDS_PER_CELL * cell_count
    yield (
        "pca",
        partial(cv.pca, X, 2),
        (3 * MEMORY_SECONDS_PER_CELL + MULTIPLY_ADD_SECONDS * min(X.shape)) * cell_count,
    )
    for algorithm_class in ALGORITHMS:
        algorithm_class().fit(X[:100, :2])  # warm-up
        yield (
            algorithm_class.name,
            partial(algorithm_class().fit, features),
            MULTIPLY_ADD_SECONDS * algorithm_class().estimate_cost(features),
        )
    yield (
        "choose_k",
        partial(cv.choose_k, features),
        2e4 * MULTIPLY_ADD_SECONDS * min(len(X), 4000) * X.shape[1],
    )


def iter_cli_cases(X, path):
    """Yield the cases for the command line."""

    def run_command(*arguments):
        subprocess.run(
            [sys.executable, "-m", "clusterviz", *arguments], check=True, capture_output=True
        )

    yield (
        "describe",
        partial(run_command, "describe", path),
        STARTUP_SECONDS + TEXT_SECONDS_PER_CELL * X.size,
    )
    yield (
        "run",
        partial(run_command, "run", path, "kmeans", "--output", path.with_name("rows.csv")),
        STARTUP_SECONDS + 3 * TEXT_SECONDS_PER_CELL * X.size,
    )


def iter_gui_cases(window, X, path):
    """Yield the cases for `window`. Each depends on the state that the previous cases leave."""
    from clusterviz.gui.export.figure import Figure
    from clusterviz.persistence.result_tables import build_rows_table
    from clusterviz.persistence.table_export import write_table

    controller = window.controller
    scatter = find_widget(window, "scatter")
    update_view_settings = controller.workspace.store.update_view_settings
    cell_count = X.size
    workspace_path = path.with_name("saved.clusterviz")
    export_executor = controller.executors.create_executor("queue")

    def select_rectangle():
        scatter.update_view_settings({"drag_tool": "box"})
        drag_handler = scatter.plot.view_box.begin_drag(np.zeros(2))
        drag_handler(np.ones(2), True)  # the drag is finished

    def export_rows():
        frame = controller.playback.frame
        write_table(build_rows_table(frame.dataset.table, frame.step), path.with_name("rows.csv"))

    yield (
        "open",
        partial(controller.loader.open_file, path),
        (TEXT_SECONDS_PER_CELL + MULTIPLY_ADD_SECONDS * min(X.shape)) * cell_count,
    )
    yield "run", controller.start_run, 20 * MEMORY_SECONDS_PER_CELL * cell_count
    yield (
        "seek",
        partial(find_widget(window, "timeline").setValue, 2),
        MEMORY_SECONDS_PER_CELL * cell_count,
    )
    yield "hover", partial(scatter.plot.hovered.emit, np.zeros(2)), MEMORY_SECONDS_PER_CELL * len(X)
    yield "select", select_rectangle, MEMORY_SECONDS_PER_CELL * len(X)
    for tab_name in TAB_NAMES:
        pass_count = {"gallery": 300, "quality": 50, "choose_k": 50}.get(tab_name, 5)
        yield (
            tab_name,
            partial(update_view_settings, view=tab_name),
            pass_count * MEMORY_SECONDS_PER_CELL * cell_count,
        )
    update_view_settings(view="")
    yield (
        "export rows",
        partial(export_executor.submit, export_rows),
        TEXT_SECONDS_PER_CELL * cell_count,
    )
    yield "export figure", lambda: Figure(scatter.plot, scatter.theme, []).record().to_svg(), 0
    yield (
        "save",
        partial(controller.document.save, workspace_path),
        TEXT_SECONDS_PER_CELL * cell_count,
    )
    yield (
        "reopen",
        partial(controller.loader.open_file, workspace_path),
        (TEXT_SECONDS_PER_CELL + 20 * MEMORY_SECONDS_PER_CELL) * cell_count,
    )
    if len(X) <= 20_000:
        for algorithm, tab_name in ((cv.Agglomerative(), "matrix"), (cv.FuzzyCMeans(), "shares")):
            multiply_add_count = algorithm.estimate_cost(controller.state.dataset.features)
            yield (
                algorithm.name,
                partial(controller.workspace.show_result, algorithm),
                MULTIPLY_ADD_SECONDS * multiply_add_count,
            )
            yield (
                tab_name,
                partial(update_view_settings, view=tab_name),
                MEMORY_SECONDS_PER_CELL * cell_count,
            )


def measure_data_shape(row_count, column_count, seed, shape_pattern):
    """Time every case on `row_count` x `column_count` points, if `shape_pattern` matches that.

    Return a list of pairs: the ratio of measured to estimated time, and the line to print.
    """
    measurements = []
    shape_label = f"{row_count:,} x {column_count}"

    def record_measurement(case_name, seconds, estimated_seconds, remark=""):
        if seconds >= TIMEOUT_SECONDS:
            remark += " cancelled"
        label = f"{case_name}, {shape_label}"
        ratio = seconds / (estimated_seconds + 0.1)
        line = f"{label:44}{seconds:7.2f} s {ratio:6.1f} times the need {remark}"
        measurements.append((ratio, line))
        print(line, file=sys.stderr, flush=True)

    def run_until_idle(window, function):
        function()
        wait_until_idle(window)

    if not re.search(shape_pattern, shape_label):
        return measurements
    with tempfile.TemporaryDirectory() as directory:
        X = make_blobs(row_count, column_count, 5, 5.0, seed)
        path = Path(directory, "table.csv")
        write_csv(X, path)
        for interface, iter_cases in (("Python", iter_api_cases), ("command", iter_cli_cases)):
            for name, function, estimated_seconds in iter_cases(X, path):
                seconds, _ = time_call(partial(run_with_timeout, function))
                record_measurement(f"{interface} {name}", seconds, estimated_seconds)
        window = open_window(None, None)
        timeout_timer = QTimer(singleShot=True, timeout=window.controller.cancel_tasks)
        for name, function, estimated_seconds in iter_gui_cases(window, X, path):
            run_event_loop(150)
            timeout_timer.start(1000 * TIMEOUT_SECONDS)
            with measure_longest_stall() as longest_stall_ms:
                seconds, _ = time_call(partial(run_until_idle, window, function))
            remark = f" stall {longest_stall_ms[0]:.0f} ms"
            record_measurement(f"window {name}", seconds, estimated_seconds, remark)
        window.close()
    return measurements


def main(options):
    """Measure each shape in its own process, and print the rows by descending ratio."""
    measurements = []
    for row_count, column_count in DATA_SHAPES:
        measurements += run_in_subprocess(
            measure_data_shape, row_count, column_count, options.seed, options.only
        )
    lines = [line for _, line in sorted(measurements, reverse=True)]
    print(f"seed {options.seed}", *lines, sep="\n")
