"""GUI tests of the dendrogram, the stopping curve and the dissimilarity matrix view."""

import numpy as np
import pytest
from PySide6.QtGui import QPainter

import clusterviz as cv
from clusterviz.algorithms.overlays import AveragedPairs, GroupOutlines
from clusterviz.gui.plotting.drawing import to_qpolygon
from tests.helpers import FIVE_POINTS, SIX_POINTS_1D, make_blobs


@pytest.fixture
def driver(show):
    """Return the driver of a window with a finished agglomerative run on four blobs."""
    driver = show(make_blobs(n=240, k=4, separation=10)[0])
    driver.choose("algorithm", "Agglomerative")
    driver.press("run")
    return driver


def get_cluster_count(driver):
    return driver.frame.step.cluster_count


def test_suggested_cut_is_applied_and_explained(driver):
    assert get_cluster_count(driver) == 4
    assert driver.get_label_text("suggestion").startswith("Stop at 4 clusters")
    assert (
        driver.find("dendrogram").suggestion.k
        == driver.find("stopping_curve").curve.suggested_k
        == 4
    )
    assert not driver.find("objective").isVisible()


def test_cut_is_set_by_dendrogram_stopping_curve_and_cluster_count_field(driver):
    dendrogram = driver.find("dendrogram")
    driver.drag(
        dendrogram.plot, [100, dendrogram.get_cut_height(4)], [100, dendrogram.get_cut_height(2)]
    )
    assert get_cluster_count(driver) == driver.scatter.scene.frame.step.cluster_count == 2
    driver.click_at(driver.find("stopping_curve").plot, [240 - 7, 0.5])
    assert get_cluster_count(driver) == 7
    driver.type("cluster_count", 12, parent_name="timeline_bar")
    assert (get_cluster_count(driver), driver.find("timeline").value()) == (12, 228)
    assert "Runners-up" in driver.get_label_text("explanation")
    assert len(driver.find_renderer(GroupOutlines).hulls) == 2


def test_changing_k_reuses_the_tree(driver):
    tree = driver.frame.tree
    driver.type("k", 6)
    assert (get_cluster_count(driver), driver.frame.tree) == (6, tree)


def test_clicking_a_branch_selects_its_points(driver):
    dendrogram = driver.find("dendrogram")
    tree = driver.frame.tree
    smaller_child = tree.leaf_order.children[-1, 1]
    driver.click_at(
        dendrogram.plot, [dendrogram.segments.layout.node_positions[smaller_child, 0], 0.97]
    )
    assert np.array_equal(driver.controller.state.selection_mask, tree.cut(2) == 1)
    assert np.array_equal(
        driver.scatter.scene.rendering.color_mapping.emphasis == 0, tree.cut(2) == 1
    )


def test_zooming_in_shows_leaf_labels(driver, monkeypatch):
    drawn_texts = []
    monkeypatch.setattr(QPainter, "drawText", lambda *arguments: drawn_texts.append(arguments[-1]))
    plot = driver.find("dendrogram").plot
    plot.grab()
    assert not [text for text in drawn_texts if text.startswith("row")]
    driver.zoom(plot, [120, 0.5], wheel_step_count=11)
    plot.grab()
    assert f"row {driver.frame.tree.leaf_order.row_indices[120] + 1}" in drawn_texts


def test_playback_skips_early_merges_and_shows_the_last_twenty(driver):
    displayed_cluster_counts = set()
    driver.controller.playback.frame_changed.connect(
        lambda: displayed_cluster_counts.add(get_cluster_count(driver))
    )
    driver.choose("speed", "16×")
    driver.press("play")
    driver.qtbot.waitUntil(lambda: not driver.find_action("play").isChecked(), timeout=30_000)
    assert set(range(1, 21)) < displayed_cluster_counts
    assert len(displayed_cluster_counts) < 35


def test_ward_linkage_rejects_a_non_euclidean_metric(driver):
    driver.choose("linkage", "Ward (Euclidean)")
    driver.choose("metric", "Manhattan")
    assert "needs Euclidean" in driver.find("complaint", "algorithm_panel").text()
    assert driver.find("metric").currentText() == "Automatic"


def test_deep_tree_is_drawn_and_cleared_by_a_new_table(show, write):
    driver = show(np.arange(2000).cumsum(), cv.Agglomerative(linkage="single", k=2))
    driver.press("run")
    assert len(driver.find("dendrogram").segments.lines) > 100
    driver.drop(write("v\n" + "\n".join(str(value**2 / 2) for value in range(9))))
    assert driver.find("dendrogram").segments is None
    driver.press("run")
    assert driver.find("dendrogram").segments.layout.tree.leaf_count == 9


@pytest.mark.parametrize("X", [[[1.0]], [[1.0, 2]] * 5, FIVE_POINTS])
@pytest.mark.parametrize("algorithm", [cv.Agglomerative(), cv.Divisive()])
def test_matrix_view_shows_dissimilarities_after_stepping_through_a_small_tree(show, X, algorithm):
    driver = show(X, algorithm)
    for _ in range(len(X) + 1):
        driver.press("step_forward")
    driver.find("companions").setCurrentIndex(1)
    driver.wait()
    matrix_viewport = driver.find("matrix").matrix_viewport
    assert driver.frame.step.phase == "cut"
    assert np.array_equal(
        matrix_viewport.values, cv.dissimilarity(np.array(X)[matrix_viewport.row_order])
    )


def test_similarity_matrix_is_converted_on_request_and_embedded_by_mds(show, write):
    driver = show(SIX_POINTS_1D)
    driver.drop(write(",a,b,c,d\na,1,.9,.2,.1\nb,.9,1,.1,.2\nc,.2,.1,1,.8\nd,.1,.2,.8,1\n"))
    assert "similarities" in driver.notification_text
    driver.click("remedy")
    driver.press("run")
    assert driver.find("x_axis").currentText().startswith("Classical MDS 1")
    assert driver.frame.dataset.features.values[0] == pytest.approx([0, 0.1, 0.8, 0.9])
    assert driver.frame.run.is_finished


def test_gower_metric_includes_categorical_columns(show):
    driver = show(None, cv.Agglomerative(k=3))
    driver.press("sample_penguins")
    driver.press("run")
    driver.choose("metric", "Gower")
    assert len(driver.frame.labels) == 342
    assert "2 mostly empty rows left out" in driver.get_label_text("data_notes")
    feature_names = set(driver.frame.dataset.features.names)
    assert {"island", "sex", "species"} & feature_names == {"island", "sex"}
    driver.choose("metric", "Automatic")
    assert len(driver.frame.step.features.names) == 4


def test_matrix_exceeding_available_memory_offers_a_labeled_sample(show, monkeypatch):
    monkeypatch.setattr("clusterviz.core.memory.get_usable_bytes", lambda: 64e6)
    driver = show(make_blobs(n=5000)[0], cv.Agglomerative(metric="gower"))
    driver.press("run")
    assert "200 MB" in driver.notification_text
    driver.click("remedy")
    assert len(driver.frame.labels) == 2000
    assert "random sample of 2,000 of 5,000" in driver.get_label_text("data_notes")


@pytest.mark.parametrize("algorithm", [cv.Divisive(), cv.Agglomerative(linkage="single")])
def test_cancel_interrupts_tree_construction(show, algorithm):
    algorithm.fit(SIX_POINTS_1D)
    driver = show(np.random.default_rng(0).random((400_000, 20)), algorithm)
    driver.press("run", wait=False)
    driver.qtbot.waitUntil(
        lambda: driver.controller.executors.monitor.fraction is not None, timeout=60_000
    )
    driver.press("cancel")
    assert driver.frame.run is None


@pytest.mark.parametrize("cluster_count", [1, 3, 5, 60])
def test_cut_labels_overlap_neither_branches_nor_each_other(driver, monkeypatch, cluster_count):
    driver.type("cluster_count", cluster_count, parent_name="timeline_bar")
    label_rects = []
    view = driver.find("dendrogram")
    monkeypatch.setattr(
        QPainter, "drawRoundedRect", lambda _, rect, *radii: label_rects.append(rect)
    )
    view.plot.grab()
    cut_rect, suggestion_rect = label_rects
    assert not cut_rect.intersects(suggestion_rect)
    for endpoints in view.plot.view_box.to_pixels(view.segments.lines.reshape(-1, 2, 2)):
        branch_rect = to_qpolygon(endpoints).boundingRect().adjusted(0, 0, 0.01, 0.01)
        assert not branch_rect.intersects(cut_rect)
        assert not branch_rect.intersects(suggestion_rect)


def test_average_linkage_shows_the_averaged_pairs(show):
    driver = show(FIVE_POINTS, cv.Agglomerative(linkage="average"))
    driver.press("run")
    driver.press("step_back")
    pairs = np.array(FIVE_POINTS)[driver.find_renderer(AveragedPairs).overlay.row_indices]
    mean_distance = np.linalg.norm(pairs[:, 0] - pairs[:, 1], axis=1).mean()
    assert mean_distance == pytest.approx(driver.frame.step.objective)
