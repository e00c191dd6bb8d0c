"""GUI tests of paint mode, which adds, moves and erases data points."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import clusterviz as cv
from tests.helpers import POINT_ALGORITHMS

TWO_CLUSTERS = {
    "name": list("abcdef"),
    "x": [0, 1, 0, 80, 81, 80.0],
    "y": [0, 0, 0.001, 0.1, 0.1, 0.11],
}


def start_painting(show, data, algorithm):
    """Run `algorithm` on `data` and enter paint mode. Return the driver and the scatter plot."""
    driver = show(data, algorithm)
    driver.press("run")
    driver.press("paint")
    return driver, driver.scatter.plot


def test_stroke_adds_points_and_preserves_scaling_and_axis_limits(show):
    driver, plot = start_painting(show, TWO_CLUSTERS, cv.KMeans(k=2))
    original_frame = driver.frame
    original_limits = plot.view_box.limits
    original_points = plot.projection.points
    driver.drag(plot, (-0.5, 0.4), (0, 0.4), (0.5, 0.4))
    painted_frame = driver.frame
    assert len(painted_frame.labels) > 10
    assert painted_frame.step.stop_reason
    assert np.array_equal(
        painted_frame.dataset.features.values[:6], original_frame.dataset.features.values
    )
    assert np.array_equal(plot.projection.points[:6], original_points)
    assert np.array_equal(plot.view_box.limits, original_limits)
    assert plot.projection.points[6:, 1] == pytest.approx(0.4, abs=0.02)
    assert np.array_equal(
        painted_frame.color_indices[painted_frame.labels[:6]],
        original_frame.color_indices[original_frame.labels],
    )
    assert driver.window.isWindowModified()
    driver.press("undo")
    assert driver.frame.run is original_frame.run
    driver.press("redo")
    assert driver.frame.run is painted_frame.run


def test_clustering_updates_while_a_point_is_dragged(show):
    driver, plot = start_painting(show, TWO_CLUSTERS, cv.KMeans(k=2))
    driver.click("paint_move")
    start, end = plot.projection.points[[1, 4]]
    QTest.mousePress(
        plot.viewport(), Qt.MouseButton.LeftButton, pos=driver.map_to_viewport(plot, start)
    )
    driver.hover(plot, (start + end) / 2)
    driver.hover(plot, end * 0.9)
    assert driver.frame.labels[1] == driver.frame.labels[4]
    QTest.mouseRelease(
        plot.viewport(), Qt.MouseButton.LeftButton, pos=driver.map_to_viewport(plot, end * 0.9)
    )
    driver.wait()
    assert driver.count_undo_entries() == 1
    assert driver.frame.dataset.table["name"].tolist() == TWO_CLUSTERS["name"]


def test_spray_adds_points_and_erasing_below_k_reports_an_error(show):
    driver, plot = start_painting(show, TWO_CLUSTERS, cv.KMeans(k=2))
    points = plot.projection.points
    driver.click("paint_spray")
    driver.click_at(plot, (0, 0))
    assert len(driver.frame.labels) == 12
    driver.click("undo_stroke")
    driver.click("paint_erase")
    driver.click_at(plot, points[0])
    assert driver.frame.dataset.table["name"].tolist() == list("def")
    driver.click_at(plot, points[3])
    assert len(driver.frame.dataset.table) == 1
    assert "only 1 distinct row" in driver.notification_text


def test_rapid_clicks_each_add_a_point_and_an_undo_entry(show):
    driver, plot = start_painting(show, TWO_CLUSTERS, cv.KMeans(k=2))
    for x in np.linspace(-0.5, 0.5, 6):
        QTest.mouseClick(
            plot.viewport(), Qt.MouseButton.LeftButton, pos=driver.map_to_viewport(plot, (x, 0))
        )
    driver.wait()
    assert (len(driver.frame.labels), driver.count_undo_entries()) == (12, 6)


@pytest.mark.parametrize("algorithm_class", POINT_ALGORITHMS)
def test_every_algorithm_reruns_after_painting(show, algorithm_class):
    driver, plot = start_painting(show, cv.generate.blobs(n=60), algorithm_class())
    driver.click_at(plot, (0, 0))
    assert np.array_equal(
        driver.frame.labels, algorithm_class().fit(driver.frame.dataset.features).labels
    )
    assert len(driver.frame.labels) == 61


def test_workspace_and_script_preserve_the_scaling_of_painted_data(show, tmp_path):
    driver, plot = start_painting(show, TWO_CLUSTERS, cv.KMeans(k=2))
    driver.drag(plot, (-0.5, 0.4), (0.5, 0.4))
    painted_frame = driver.frame
    namespace = {}
    driver.press("copy_python")
    exec(QApplication.clipboard().text(), namespace)
    assert np.array_equal(namespace["features"].values, painted_frame.dataset.features.values)
    driver.pick_file("save", tmp_path / "painted.clusterviz")
    other_driver = show()
    other_driver.drop(tmp_path / "painted.clusterviz")
    assert other_driver.frame.step.objective == painted_frame.step.objective
    assert not other_driver.notification_text


def test_painting_requires_two_features_and_offers_to_select_them(show):
    driver = show()
    driver.press("sample_penguins")
    driver.press("paint")
    assert "needs two features, and this table has 4" in driver.notification_text
    assert not driver.find_action("paint").isChecked()
    driver.click("remedy")
    driver.click_at(driver.scatter.plot, (0, 0))
    assert (len(driver.frame.dataset.table), len(driver.frame.labels)) == (345, 343)
    driver.toggle_column_checkbox("body_mass_g")
    assert not driver.find_action("paint").isChecked()


def test_imputed_points_keep_their_screen_position_when_the_banner_appears(show):
    driver = show({"x": [0, 1, None, 6.0], "y": [0, 0.2, 3, 5]}, cv.KMeans(k=4))
    driver.click("more", "data_panel")
    driver.choose("missing", "Fill with the median")
    driver.press("paint")
    plot = driver.scatter.plot
    points = plot.projection.points

    def get_screen_position():
        return plot.mapToGlobal(driver.map_to_viewport(plot, points[2]))

    original_position = get_screen_position()
    driver.click("paint_erase")
    driver.click_at(plot, points[0])
    assert "only 3 distinct rows" in driver.notification_text
    assert np.array_equal(plot.projection.points, points[1:])
    assert (get_screen_position() - original_position).manhattanLength() <= 2
