"""GUI tests of stepping, playback, reruns and cancellation."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

import clusterviz as cv
from clusterviz.data.example_datasets import list_example_datasets
from tests.helpers import SIX_POINTS_1D, make_blobs


def test_stepping_and_dragging_a_center_match_the_python_api(show):
    driver = show()
    driver.press("sample_penguins")
    assert driver.get_label_text("data_summary") == "342 of 344 rows, 4 features"
    assert "2 rows left out" in driver.get_label_text("data_notes")
    assert driver.find("scale").currentText() == "Auto (standardise)"
    assert driver.find("x_axis").currentText() == "PC1 (68.8%)"
    expected_steps = list(cv.KMeans().steps(list_example_datasets()[0].load_table()))
    for step_index, expected_step in enumerate(expected_steps):
        driver.press("step_forward")
        assert driver.find("timeline").value() == step_index
        assert np.array_equal(driver.frame.step.labels, expected_step.labels)
        assert driver.get_label_text("explanation") == expected_step.explanation()
    assert "Converged" in driver.get_label_text("ending")
    assert not driver.find_action("step_forward").isEnabled()
    for _ in expected_steps[3:]:
        driver.press("step_back")
    assert driver.get_highlighted_lines() == ["Move each centroid to its points' mean"]

    driver.qtbot.wait(500)  # Wait for the center animation to finish.
    projection = driver.scatter.scene.projection
    original_centers = driver.frame.center_positions
    driver.drag(driver.scatter.plot, projection.project(original_centers[0]), [0.2, -1.0])
    moved_centers = driver.frame.center_positions
    assert (driver.frame.step_index, driver.frame.step.title) == (3, "Centre moved by hand")
    assert projection.project(moved_centers[0]) == pytest.approx([0.2, -1.0], abs=0.03)
    hidden_components = projection.coordinate_system.pca.components[2:]
    assert hidden_components @ moved_centers[0] == pytest.approx(
        hidden_components @ original_centers[0]
    )
    driver.press("last")
    initial_centers = driver.frame.dataset.features.inverse_transform(moved_centers)
    expected_result = cv.KMeans(init=initial_centers).fit(list_example_datasets()[0].load_table())
    assert np.array_equal(driver.frame.step.labels, expected_result.labels)


def test_playback_shortcuts_work_while_a_number_field_has_focus(show):
    driver = show()
    driver.type("k", 5)
    for _ in range(3):
        driver.press_key(Qt.Key.Key_Right)
    driver.press_key(Qt.Key.Key_Left)
    assert (driver.frame.step_index, driver.frame.step.cluster_count) == (1, 5)
    driver.choose("speed", "16×")
    driver.qtbot.waitUntil(driver.window.isActiveWindow)
    driver.press_key(Qt.Key.Key_Space)
    assert driver.find_action("play").isChecked()
    driver.qtbot.waitUntil(lambda: bool(driver.frame.step.stop_reason), timeout=20_000)
    assert not driver.find_action("play").isChecked()


def test_clicks_set_the_initial_centers(show):
    X, _ = make_blobs(n=90)
    driver = show(X, cv.KMeans(k=2))
    driver.choose("init", "Placed by clicking")
    assert "centre 1 of 2" in driver.get_label_text("explanation")
    assert not driver.find_action("run").isEnabled()
    projection = driver.scatter.scene.projection
    expected_centers = np.array([[-2.0, 1], [3, 0]])
    for center in expected_centers:
        driver.click_at(driver.scatter.plot, projection.project(center))
    assert driver.frame.step.phase == "start"
    assert driver.frame.step.centers == pytest.approx(expected_centers, abs=0.1)


def test_click_in_a_projection_uses_the_nearest_row_as_center(show):
    X, _ = make_blobs(n=20, d=5)
    driver = show(X, cv.KMeans(k=1))
    driver.choose("init", "Placed by clicking")
    driver.click_at(driver.scatter.plot, driver.scatter.scene.projection.points[7])
    assert driver.frame.step.centers[0] == pytest.approx(X[7])


def test_rerun_preserves_cluster_colors(show):
    driver = show(SIX_POINTS_1D, cv.KMeans(k=2, init="random"))
    driver.press("run")
    expected_color_indices = driver.frame.color_indices[driver.frame.labels]
    distinct_labelings = set()
    for seed in range(1, 7):
        driver.type("seed", seed)
        distinct_labelings.add(tuple(driver.frame.labels))
        assert np.array_equal(
            driver.frame.color_indices[driver.frame.labels], expected_color_indices
        )
    assert len(distinct_labelings) == 2


def test_expensive_parameter_change_marks_the_result_stale(show):
    driver = show(make_blobs(n=40_000)[0], cv.KMeans(k=2, max_iter=2))
    driver.press("run")
    driver.type("k", 300)
    assert "settings have changed" in driver.notification_text
    assert driver.frame.step.cluster_count == 2
    driver.click("remedy")
    assert (driver.notification_text, driver.frame.step.cluster_count) == ("", 300)


def test_long_run_renders_intermediate_steps_and_can_be_canceled(show):
    driver = show(np.random.default_rng(0).random((300_000, 8)), cv.KMeans(k=200, tol=0))
    assert not driver.find_action("cancel").isEnabled()
    driver.press("run", wait=False)
    driver.qtbot.waitUntil(lambda: driver.scatter.scene.frame.step_index > 1, timeout=60_000)
    driver.press("cancel")
    assert "cancelled before its end" in driver.notification_text
    assert not driver.find_action("cancel").isEnabled()
    driver.press("step_back")
    assert driver.frame.step_index == driver.find("timeline").maximum() - 1


def test_k_above_the_distinct_row_count_preserves_the_result(show):
    driver = show(SIX_POINTS_1D, cv.KMeans(k=2))
    driver.press("run")
    driver.press("step_back")
    original_frame = driver.frame
    driver.type("k", 7)
    assert "only 6 distinct rows" in driver.notification_text
    assert driver.frame is original_frame
    driver.press("step_forward")
    assert driver.frame.step_index == original_frame.step_index + 1


def test_clicking_the_objective_curve_seeks_to_that_step(show):
    driver = show()
    driver.press("run")
    driver.click_at(driver.find("objective").plot, [3, 0.5])
    assert driver.frame.step_index == 3


def test_clusters_pane_shows_sizes_and_centers_in_original_units(show, write):
    driver = show(cv.read_table(write("mass\n1000\n1200\n5000\n5100\n5500\n")), cv.KMeans(k=2))
    driver.press("run")
    model = driver.get_cluster_table_model()
    displayed_rows = {
        tuple(model.index(row, column).data() for column in (1, 2)) for row in range(2)
    }
    assert displayed_rows == {("2", "1100"), ("3", "5200")}
