"""Tests of UMAP and t-SNE in the window, and of the controls of the graph methods."""

import time

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

import clusterviz as cv
from clusterviz.algorithms.overlays import VoronoiCells
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.projections.layout import LayoutCoordinateSystem
from tests.gui.window_driver import LEFT_BUTTON
from tests.helpers import make_blobs

X = make_blobs(n=300, d=12, k=3, separation=9)[0]


def get_layout_step(driver):
    system = driver.scatter.scene.request.coordinate_system
    return system.step if isinstance(system, LayoutCoordinateSystem) else None


def wait_for_layout(driver):
    driver.qtbot.waitUntil(
        lambda: (step := get_layout_step(driver)) is not None and step.is_final, timeout=60_000
    )
    driver.wait()
    return get_layout_step(driver)


def test_digits_offer_umap_which_preserves_more_neighbors(show):
    driver = show()
    driver.press("sample_digits")
    pca_percentage = int(driver.get_label_text("preservation").partition("%")[0])
    driver.click("offer_umap")
    wait_for_layout(driver)
    assert int(driver.get_label_text("preservation").partition("%")[0]) > 3 * pca_percentage
    assert not driver.find("offer_umap").isVisible()
    assert not driver.scatter.plot.axes["left"].style["showValues"]


def test_layout_uses_the_metric_and_options_and_is_saved_and_exported(show, tmp_path):
    driver = show(X, cv.KMedoids(metric="manhattan"))
    driver.choose("projection", "t-SNE")
    menu = driver.find("layout_options").menu()
    menu.popup(QPoint())
    driver.type("perplexity", 12, None)
    menu.close()
    expected = cv.TSNE(metric="manhattan", perplexity=12).fit(X).embedding
    driver.qtbot.waitUntil(lambda: np.array_equal(wait_for_layout(driver).embedding, expected))
    driver.pick_file("export_coordinates", tmp_path / "plot.csv")
    assert pd.read_csv(tmp_path / "plot.csv")[["tSNE1", "tSNE2"]].to_numpy() == pytest.approx(
        expected
    )
    driver.pick_file("save", tmp_path / "plot.clusterviz")
    reopened = show()
    reopened.drop(tmp_path / "plot.clusterviz")
    assert np.array_equal(get_layout_step(reopened).embedding, expected)
    assert get_layout_step(reopened).iteration_count == 1  # read, and not computed
    reopened.click("replay_layout")
    reopened.qtbot.waitUntil(lambda: not get_layout_step(reopened).is_final)
    assert np.array_equal(wait_for_layout(reopened).embedding, expected)


def test_clustering_runs_during_a_layout_which_can_be_canceled(show, monkeypatch):
    def optimize_forever(self, index, initial_layout, rng):
        yield from [initial_layout] * 5
        while True:
            raise_if_cancelled()
            time.sleep(0.005)

    driver = show(X)
    with monkeypatch.context() as patch:
        patch.setattr(cv.UMAP, "_optimize", optimize_forever)
        driver.controller.workspace.store.update_view_settings(projection="umap")
        driver.press("run", wait=False)
        driver.qtbot.waitUntil(
            lambda: driver.controller.state.is_at_last_step and get_layout_step(driver) is not None,
            timeout=60_000,
        )
        driver.press("cancel")
        driver.qtbot.waitUntil(
            lambda: "stopped at iteration" in driver.get_label_text("preservation")
        )
    driver.click("replay_layout")
    wait_for_layout(driver)
    scene = driver.scatter.scene
    assert driver.find_renderer(VoronoiCells) is None
    assert scene.centers[0] == pytest.approx(
        np.median(scene.projection.points[driver.frame.labels == 0], axis=0)
    )


def test_click_on_a_point_links_it_to_its_true_neighbors(show):
    driver = show(X)
    points = driver.scatter.scene.projection.points
    row = points[:, 1].argmax()
    driver.click_at(driver.scatter.plot, points[row])
    expected = np.argsort(np.linalg.norm(X - X[row], axis=1))[:11]
    assert driver.scatter.neighbor_links.row_indices.tolist() == expected.tolist()


def test_click_on_the_condensed_tree_selects_a_cluster(show):
    driver = show(X, cv.HDBSCAN())
    driver.press("run")
    view = driver.find("condensed_tree")
    node = view.icicles.tree.select_clusters().max()
    driver.click_at(view.plot, (view.icicles.centers[node], view.icicles.levels[node].mean()))
    assert np.array_equal(
        driver.controller.state.selection_mask, driver.frame.labels == driver.frame.labels.max()
    )


def test_drag_of_the_resolution_slider_is_one_edit(show):
    driver = show(X, cv.Leiden())
    driver.press("run")
    cluster_count = len(driver.frame.cluster_sizes)
    slider = driver.find("resolution_slider")
    handle_x = 8 + (slider.width() - 16) * slider.value() // slider.maximum()
    y = slider.height() // 2
    QTest.mousePress(slider, LEFT_BUTTON, pos=QPoint(handle_x, y))
    for x in (handle_x + 20, slider.width()):
        QTest.mouseMove(slider, QPoint(x, y))
        driver.wait()
    QTest.mouseRelease(slider, LEFT_BUTTON, pos=QPoint(slider.width(), y))
    assert driver.frame.run.algorithm.resolution == driver.find("resolution").value() == 10
    assert len(driver.frame.cluster_sizes) > cluster_count
    assert driver.count_undo_entries() == 1
