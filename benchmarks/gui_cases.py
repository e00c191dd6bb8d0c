"""The benchmark cases that open the main window: rendering and startup."""

import subprocess
import sys
from functools import partial
from itertools import count

import numpy as np

import clusterviz as cv
from benchmarks.cases import BenchmarkCase, TimedResult, assert_same_heights
from benchmarks.timing import time_call
from benchmarks.window import (
    find_widget,
    open_window,
    run_event_loop,
    trigger_action,
    wait_until,
    wait_until_idle,
)

PAINT_AND_EXIT_SCRIPT = (
    "import os, pyqtgraph; pyqtgraph.mkQApp().processEvents(); window.grab(); os._exit(0)"
)
CLUSTERVIZ_WINDOW_SCRIPT = (
    "import clusterviz.cli; from clusterviz.gui.app.launch import open_window; "
    "window = open_window(None, None, owns_process=True)"
)
EMPTY_WINDOW_SCRIPT = (
    "import pyqtgraph as pg; app = pg.mkQApp(); window = pg.PlotWidget(); window.show()"
)


def create_baseline_plot(X, labels, size):
    """Show `X` in a pyqtgraph plot of `size`. Return the plot and a function that recolors it.

    Each cluster in `labels` has its own `ScatterPlotItem`, which is the fastest way to use it.
    """
    import pyqtgraph as pg

    plot = pg.PlotWidget()
    plot.resize(size)
    cluster_count = labels.max() + 1
    items = [
        pg.ScatterPlotItem(size=2, pen=None, brush=pg.intColor(cluster, cluster_count))
        for cluster in range(cluster_count)
    ]
    for item in items:
        plot.addItem(item)
    plot.setRange(xRange=(X[:, 0].min(), X[:, 0].max()), yRange=(X[:, 1].min(), X[:, 1].max()))
    plot.show()

    def recolor_points():
        for cluster, item in enumerate(items):
            item.setData(pos=X[labels == cluster, :2])
        return sum(len(item.data) for item in items)

    recolor_points()
    run_event_loop(200)
    return plot, recolor_points


def create_rendering_case(gesture, X, k):
    """Compare the repaint after `gesture` ("recolour", "pan" or "zoom") with pyqtgraph's.

    The time runs until a rendering of every point is painted, not a scaled placeholder image.
    Both results are the number of points in the plot.
    """
    window = open_window(X, cv.KMeans(k=k, init="random"))
    trigger_action(window, "run")
    scatter = find_widget(window, "scatter")
    timeline = find_widget(window, "timeline")
    gesture_counter = count()

    def apply_gesture(view_box, recolor_points):
        direction = (-1) ** next(gesture_counter)
        if gesture == "recolour":
            recolor_points()
        elif gesture == "pan":
            view_rect = view_box.viewRect()
            x_offset = 15 * direction * view_rect.width() / view_box.width()  # 15 pixels
            view_box.setRange(view_rect.translated(x_offset, 0), padding=0)
        else:
            view_box.scaleBy((1.02**direction, 1.02**direction))
        if gesture != "recolour":
            view_box.sigRangeChangedManually.emit([True, True])  # as a mouse event would

    def update_scatter():
        previous_scene = scatter.scene
        view_box = scatter.plot.view_box
        apply_gesture(view_box, lambda: timeline.setValue(timeline.value() + 1))
        if gesture == "recolour" or not scatter.scene.rendering.is_reusable_for(view_box.limits):
            wait_until(lambda: scatter.scene is not previous_scene)
        scatter.plot.viewport().repaint()
        return len(scatter.scene.projection.points)

    def run_clusterviz():
        """Return the mean time of up to 8 gestures: assignment and update steps differ in cost."""
        durations = []
        if gesture == "recolour":
            timeline.setValue(0)
        for _ in range(min(8, timeline.maximum())):
            run_event_loop(500 if gesture == "recolour" else 60)  # let the center animation finish
            wait_until_idle(window)
            seconds, point_count = time_call(update_scatter)
            durations.append(seconds)
        return TimedResult(np.mean(durations), point_count)

    def create_baselines():
        plot, recolor_points = create_baseline_plot(X, scatter.frame.labels, scatter.plot.size())

        def update_baseline_plot():
            apply_gesture(plot.getViewBox(), recolor_points)
            plot.viewport().repaint()
            return sum(len(item.data) for item in plot.listDataItems())

        def run_baseline():
            run_event_loop(60)
            return TimedResult(*time_call(update_baseline_plot))

        return {"ScatterPlotItem": run_baseline}

    return BenchmarkCase(run_clusterviz, create_baselines, np.testing.assert_equal)


def create_dendrogram_case(X, k):
    """Compare computing and painting a Ward dendrogram with SciPy and Matplotlib."""
    window = open_window(X, cv.Agglomerative(linkage="ward", k=k))
    dendrogram = find_widget(window, "dendrogram")

    def build_and_paint_dendrogram():
        previous_segments = dendrogram.segments

        def has_new_layout():
            segments = dendrogram.segments
            return segments is not None and (
                previous_segments is None or segments.layout is not previous_segments.layout
            )

        trigger_action(window, "run", wait=False)
        wait_until(has_new_layout)
        dendrogram.plot.viewport().repaint()
        return dendrogram.segments.layout

    def run_clusterviz():
        wait_until_idle(window)
        return TimedResult(*time_call(build_and_paint_dendrogram))

    def run_baseline():
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure
        from scipy.cluster import hierarchy

        figure = Figure()
        linkage_matrix = hierarchy.linkage(X, "ward")
        sys.setrecursionlimit(len(X) + 1000)
        hierarchy.dendrogram(linkage_matrix, ax=figure.add_subplot(), no_labels=True)
        FigureCanvasAgg(figure).draw()
        return linkage_matrix[:, 2]

    return BenchmarkCase(
        run_clusterviz, lambda: {"SciPy, Matplotlib": run_baseline}, assert_same_heights
    )


def create_launch_case(X, k):
    """Compare the time to the first frame with an empty pyqtgraph window. Ignore `X` and `k`."""

    def run_script(window_script):
        script = f"{window_script}; {PAINT_AND_EXIT_SCRIPT}"
        return subprocess.run([sys.executable, "-c", script]).returncode

    def check_results(exit_code, baseline_exit_code):
        assert exit_code == baseline_exit_code == 0

    return BenchmarkCase(
        partial(run_script, CLUSTERVIZ_WINDOW_SCRIPT),
        lambda: {"empty window": partial(run_script, EMPTY_WINDOW_SCRIPT)},
        check_results,
    )
