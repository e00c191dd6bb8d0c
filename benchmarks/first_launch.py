"""Time a launch with an empty kernel cache, then check that a later launch compiles nothing."""

import os
import subprocess
import sys
import tempfile
import time
from functools import partial

import clusterviz as cv
from benchmarks.timing import make_blobs, run_in_subprocess, time_call
from benchmarks.window import (
    find_widget,
    open_window,
    report_longest_stall,
    run_event_loop,
    trigger_action,
    wait_until,
    wait_until_idle,
)
from clusterviz.algorithms.registry import ALGORITHMS
from clusterviz.data.example_datasets import list_example_datasets
from clusterviz.gui.app import launch


def measure_first_launch():
    """Print the times until the first two k-means steps appear and all kernels are compiled."""
    start_time = time.perf_counter()
    window = launch.open_window(None, None, owns_process=True)
    window.kernel_preloader.should_precompile_all = True
    playback = window.controller.playback

    def is_step_shown(step_index):
        return playback.frame.step is not None and playback.frame.step_index == step_index

    with report_longest_stall("while k-means compiles"):
        for step_index, label in enumerate(("start", "first assignment")):
            trigger_action(window, "step_forward", wait=False)
            wait_until(partial(is_step_shown, step_index))
            elapsed_seconds = time.perf_counter() - start_time
            print(f"{label:48} {elapsed_seconds:.1f} s after the launch", flush=True)
    with report_longest_stall("while the rest compiles"):
        print(f"The status bar says: {window.statusBar().currentMessage()}")
        wait_until(lambda: not window.statusBar().isVisible())
    print(f"{'everything':48} {time.perf_counter() - start_time:.0f} s after the launch")
    window.close()


def check_cached_launch():
    """Run every algorithm in the window, and print the names of the kernels that Numba compiles."""
    from numba.core import event

    variants = [cv.Agglomerative(linkage=linkage) for linkage in ("single", "complete", "average")]
    variants += [
        cv.Divisive(method="bisecting"),
        cv.KMedoids(metric="gower"),
        cv.GaussianMixture(covariance="diagonal"),
    ]
    with event.install_recorder("numba:compile") as recorder:
        cv.KMeans().fit(make_blobs(100_000, 2, 3))
        for X in (make_blobs(4000, 2, 3), make_blobs(300, 9, 3)):
            window = open_window(X, None)
            tabs = find_widget(window, "companions")
            default_algorithms = [algorithm_class() for algorithm_class in ALGORITHMS]
            for algorithm in default_algorithms + variants:
                window.controller.workspace.show_result(algorithm)
                wait_until_idle(window)
                trigger_action(window, "step_back")
                views = [tabs.widget(index) for index in range(tabs.count())]
                for view in views if len(X) < 1000 else views[:2]:
                    window.controller.workspace.store.update_view_settings(view=view.active_pane)
                    run_event_loop(10)
                    wait_until_idle(window)
                tabs.setCurrentIndex(0)
            window.close()
    kernel_names = {record.data["dispatcher"].py_func.__name__ for _, record in recorder.buffer}
    print(f"{'compiled by a later launch':48} {sorted(kernel_names) or 'nothing'}")


def main(options):
    """Run both launches and a command-line run, which share an initially empty kernel cache."""
    with tempfile.TemporaryDirectory() as cache_directory:
        os.environ["NUMBA_CACHE_DIR"] = cache_directory
        run_in_subprocess(measure_first_launch)
        run_in_subprocess(check_cached_launch)
        dataset_path = list_example_datasets()[0].path
        command = [sys.executable, "-m", "clusterviz", "run", dataset_path, "kmeans"]
        seconds = time_call(lambda: subprocess.run(command, check=True, capture_output=True))[0]
        print(f"{'a small clusterviz run':48} {seconds:.1f} s")
