"""Measure event loop stalls and the latency of cancellation, lab sliders and point painting."""

import re
from functools import partial
from itertools import product

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSlider, QWidget

import clusterviz as cv
from benchmarks.timing import make_blobs, time_call
from benchmarks.window import (
    find_widget,
    open_window,
    report_longest_stall,
    run_event_loop,
    trigger_action,
    wait_until,
    wait_until_idle,
)
from clusterviz.algorithms.hierarchical.base import HierarchicalAlgorithm
from clusterviz.algorithms.registry import ALGORITHMS

# Each entry has a name, an algorithm and a row count.
CASES = (
    ("k-means", cv.KMeans(k=10), 1_000_000),
    ("Ward", cv.Agglomerative(linkage="ward"), 100_000),
    ("single link", cv.Agglomerative(linkage="single"), 100_000),
    ("k-medoids", cv.KMedoids(k=10), 100_000),
    ("mixture", cv.GaussianMixture(k=10, max_iter=20), 1_000_000),
    ("spectral", cv.Spectral(k=10), 50_000),
    ("DBSCAN", cv.DBSCAN(), 200_000),
)


def measure_dendrogram_stalls(window, name):
    """Print the longest stalls while dragging the cut line and zooming, labeled with `name`."""
    dendrogram = window.findChild(QWidget, "dendrogram")
    view_box = dendrogram.plot.view_box
    with report_longest_stall(f"{name}: dragging the cut"):
        cut_height = dendrogram.get_cut_height(dendrogram.cut.cluster_count)
        drag_handler = view_box.begin_drag(np.array([0, cut_height]))
        for height in np.geomspace(1, 0.001, 80):
            drag_handler(np.array([0, height]), False)  # the drag is not finished
            run_event_loop(16)
    with report_longest_stall(f"{name}: zooming the tree"):
        for factor in [0.8] * 45 + [1.25] * 45:
            view_box.scaleBy(x=factor)
            run_event_loop(16)


def measure_algorithm_responsiveness(name, algorithm, row_count):
    """Print the longest stalls while running and scrubbing `algorithm`, and its cancel latency."""
    window = open_window(make_blobs(row_count, 2, 10, separation=5), algorithm)
    run_action = window.findChild(QAction, "run")
    timeline = window.findChild(QSlider, "timeline")
    with report_longest_stall(f"{name}: running on {row_count:,} x 2"):
        run_action.trigger()
        wait_until_idle(window)
    with report_longest_stall(f"{name}: scrubbing"):
        for step_index in np.linspace(0, timeline.maximum(), 80).round():
            timeline.setValue(int(step_index))
            run_event_loop(16)
        wait_until_idle(window)
    if isinstance(algorithm, HierarchicalAlgorithm):
        measure_dendrogram_stalls(window, name)
    wait_until_idle(window)
    run_action.trigger()
    run_event_loop(100)
    window.findChild(QAction, "cancel").trigger()
    cancel_seconds, _ = time_call(lambda: wait_until(lambda: window.controller.executors.is_idle))
    print(f"{name + ': Cancel':48} took {cancel_seconds * 1000:.0f} ms")
    window.close()


def measure_analysis_view_stalls():
    """Print the longest stalls while opening each analysis tab and using the data table."""
    window = open_window(make_blobs(1_000_000, 4, 5, separation=6), cv.KMeans(k=5))
    window.findChild(QAction, "run").trigger()
    wait_until_idle(window)
    tabs = window.findChild(QWidget, "companions")
    for name in (
        "column_details",
        "choose_k",
        "profiles",
        "quality",
        "components",
        "runs",
        "gallery",
        "rows",
    ):
        with report_longest_stall(f"{name} on 1,000,000 x 4"):
            window.controller.workspace.store.update_view_settings(view=name)
            run_event_loop(150)
            wait_until_idle(window)
    table_view = tabs.currentWidget().table
    with report_longest_stall("sorting, selecting and scrolling the rows"):
        table_view.horizontalHeader().setSortIndicator(3, Qt.SortOrder.DescendingOrder)
        find_widget(window, "scatter").select_cluster(0)
        wait_until_idle(window)
        for row_index in range(0, 1_000_000, 20_000):
            table_view.verticalScrollBar().setValue(row_index)
            run_event_loop(16)
    window.close()


def measure_latency(window, label, interactions):
    """Print the median and maximum time from calling each of `interactions` to the repaint."""

    def run_interaction(interaction):
        interaction()
        wait_until_idle(window)

    latencies_ms = []
    for interaction in interactions:
        run_event_loop(60)
        seconds, _ = time_call(partial(run_interaction, interaction))
        latencies_ms.append(1000 * seconds)
    median_ms = np.median(latencies_ms)
    max_ms = max(latencies_ms)
    print(f"{label:48} answers in {median_ms:3.0f} ms, at worst {max_ms:.0f}", flush=True)


def measure_lab_latency():
    """Print the latency of each lab slider in presentation mode."""
    window = open_window(None, None)
    trigger_action(window, "present")
    parameter_names_by_lab = {"cube": ["n", "d", "e"], "normal": ["n"], "components": ["angle"]}
    for lab_name, parameter_names in parameter_names_by_lab.items():
        trigger_action(window, f"lab_{lab_name}")
        for parameter_name in parameter_names:
            slider = find_widget(find_widget(window, f"{lab_name}_lab"), f"{parameter_name}_slider")
            slider_values = np.linspace(0, slider.maximum(), 12).astype(int).tolist()
            interactions = [partial(slider.setValue, value) for value in slider_values]
            measure_latency(window, f"{lab_name} lab, {parameter_name}", interactions)
    window.close()


def measure_painting_latency():
    """Print the latency of a brush drag for each algorithm, on 300 and on 2,000 points."""
    for row_count, algorithm_class in product((300, 2000), ALGORITHMS):
        window = open_window(make_blobs(row_count, 2, 3, separation=5), algorithm_class())
        trigger_action(window, "run")
        trigger_action(window, "paint")
        drag_handler = find_widget(window, "scatter").plot.view_box.begin_drag(np.zeros(2))
        interactions = [
            partial(drag_handler, np.array([x, 0]), False)  # the drag is not finished
            for x in np.linspace(0.2, 1.6, 8)
        ]
        label = f"painting on {row_count:,} points, {algorithm_class.title}"
        measure_latency(window, label, interactions)
        window.close()


def main(options):
    """Run the suites whose names match the pattern `options.only`."""
    suites = {
        name: partial(measure_algorithm_responsiveness, name, algorithm, row_count)
        for name, algorithm, row_count in CASES
    }
    suites |= {
        "explore": measure_analysis_view_stalls,
        "labs": measure_lab_latency,
        "painting": measure_painting_latency,
    }
    for name, run_suite in suites.items():
        if re.search(options.only, name):
            run_suite()
