"""GUI tests of the analysis tabs and of row selection."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

import clusterviz as cv
from clusterviz.algorithms.registry import ALGORITHMS
from clusterviz.data.example_datasets import list_example_datasets
from tests.helpers import make_blobs

ANALYSIS_VIEW_NAMES = ["choose_k", "profiles", "quality", "rows", "components", "runs", "gallery"]
GRID_POINTS = np.array([[x, y] for x in range(5) for y in range(4)], float)


@pytest.fixture
def driver(show):
    """Return the driver of a window with a finished k-means run on the penguins dataset."""
    driver = show()
    driver.press("sample_penguins")
    driver.press("run")
    return driver


def get_selected_indices(driver):
    return np.flatnonzero(driver.controller.state.selection_mask).tolist()


def test_opening_naming_and_exporting_takes_ten_clicks(show, tmp_path):
    driver = show()
    tabs = driver.find("companions")
    assert sum(map(tabs.isTabVisible, range(tabs.count()))) == 1
    driver.pick_file("open", list_example_datasets()[0].path)  # Clicks 1 and 2: Open, the file
    driver.open_tab("choose_k")  # Click 3
    assert "k = 2" in driver.get_label_text("recommendation")
    assert "disagree" in driver.get_label_text("recommendation")
    driver.click("use_k")  # Click 4
    driver.open_tab("profiles")  # Click 5
    for cluster in range(2):  # Clicks 6 and 7
        is_gentoo = "Gentoo" in driver.find("sentences").item(cluster).text()
        driver.click_cell(driver.find("sentences"), cluster, double_click=True)
        driver.find_dialog(QInputDialog).setTextValue("Large" if is_gentoo else "Small")
        driver.find_dialog(QInputDialog).accept()
        driver.wait()
    driver.pick_file("export_rows", tmp_path / "out.csv")  # Clicks 8 to 10: Export, Rows, Save
    exported_rows = pd.read_csv(tmp_path / "out.csv").dropna(subset="cluster")
    assert (
        (exported_rows["species"] == "Gentoo") == (exported_rows["cluster_name"] == "Large")
    ).all()


def test_box_lasso_and_modifier_clicks_update_the_selection(show):
    driver = show(GRID_POINTS)
    plot = driver.scatter.plot
    project = driver.scatter.scene.projection.project
    driver.choose("drag_tool", "Box")
    driver.drag(plot, project([0.5, 0.5]), project([2.5, 1.5]))
    assert get_selected_indices(driver) == [5, 9]
    driver.choose("drag_tool", "Lasso")
    driver.drag(plot, *project(np.array([[-0.08, -0.08], [1.7, -0.08], [0.7, 0.7], [-0.08, 1.7]])))
    assert get_selected_indices(driver) == [0, 1, 4]
    table_view = driver.open_tab("rows").table
    driver.click_cell(table_view, 3, modifiers=Qt.KeyboardModifier.ShiftModifier)
    driver.click_cell(table_view, 1, modifiers=Qt.KeyboardModifier.AltModifier)
    assert get_selected_indices(driver) == [0, 3, 4]
    driver.click_cell(table_view, 2)
    assert driver.get_label_text("selected").startswith("1 row selected")


def test_restricting_rows_to_the_selection_can_be_saved_and_undone(driver, show, tmp_path):
    full_run = driver.frame.run
    cluster_size = driver.frame.cluster_sizes[1]
    driver.get_cluster_table_model()
    driver.click_cell(driver.find("clusters").table_view, 1)
    driver.click("export_selection")
    driver.pick_file(None, tmp_path / "some.csv")
    assert pd.read_csv(tmp_path / "some.csv")["cluster"].tolist() == [2] * cluster_size
    driver.click("keep_selection")
    assert (len(driver.frame.labels), driver.frame.step.cluster_count) == (cluster_size, 3)
    driver.pick_file("save", tmp_path / "some.clusterviz")
    driver.press("undo")
    assert driver.frame.run is full_run
    driver.press("redo")
    driver.click_cell(driver.find("clusters").table_view, 0, 0)
    remaining_count = cluster_size - len(get_selected_indices(driver))
    driver.click("exclude_selection")
    assert len(driver.frame.labels) == remaining_count
    driver.click("all_rows")
    assert len(driver.frame.labels) == 342
    other_driver = show()
    other_driver.drop(tmp_path / "some.clusterviz")
    assert (
        len(other_driver.frame.labels),
        len(other_driver.controller.state.run_summaries),
    ) == (cluster_size, 2)


def test_columns_and_scaling_can_be_undone(driver):
    driver.toggle_column_checkbox("body_mass_g")
    driver.choose("scale", "None")
    for _ in range(2):
        driver.press("undo")
    assert driver.find("scale").currentText() == "Auto (standardise)"
    assert driver.frame.dataset.features.feature_count == 4
    assert not driver.find_action("undo").isEnabled()


def test_rows_table_can_be_sorted_and_searched(driver):
    view = driver.open_tab("rows")
    header = view.table.horizontalHeader()
    view.table.scrollTo(view.model.index(0, 7))
    for _ in range(2):
        QTest.mouseClick(
            header.viewport(),
            Qt.MouseButton.LeftButton,
            pos=view.table.visualRect(view.model.index(0, 7)).center(),
        )
        driver.wait()
    assert [view.model.index(row, 7).data() for row in (0, 343)] == ["6300", "NA"]
    driver.type("search", "chinSTRAP", parent_name="rows")
    assert (driver.get_label_text("row_count"), view.model.index(0, 7).data()) == (
        "68 rows",
        "4800",
    )


def test_quality_view_reports_silhouette_and_external_agreement(driver):
    view = driver.open_tab("quality")
    silhouette_values = cv.silhouette(driver.frame.dataset.features, driver.frame.step.labels)
    assert f"Silhouette {np.nanmean(silhouette_values):.3f}" in driver.get_label_text("verdict")
    assert "against species: 0.793" in driver.get_label_text("verdict")
    table = driver.find("cluster_quality")
    assert sum(int(table.item(row, 4).text()) for row in range(3)) == 123
    chart = driver.find("silhouette")
    driver.click_at(chart.plot, chart.to_plot_coordinates(100.5, 0.2))
    assert (
        driver.frame.labels[get_selected_indices(driver)]
        == driver.frame.labels[view.result.row_order[100]]
    )


def test_cluster_tendency_rejects_uniform_data_but_not_rings(show):
    driver = show(cv.generate.cube(n=300))
    driver.press("run")
    driver.open_tab("quality")
    assert "No cluster structure" in driver.get_label_text("verdict")
    driver = show(cv.generate.rings(), cv.Spectral(k=2))
    driver.press("run")
    driver.open_tab("quality")
    assert driver.get_label_text("verdict").startswith("The data has cluster structure")


def test_chart_clicks_show_a_feature_distribution_and_select_k(driver):
    plot = driver.open_tab("profiles").plot
    driver.click_at(plot, [0, [row.is_fraction for row in plot.rows].index(False)])
    histogram_totals = [series.y.sum() / 2 for series in driver.find("distribution").series]
    assert histogram_totals == pytest.approx([100] * len(driver.frame.cluster_sizes))
    driver.open_tab("choose_k")
    chart = driver.find("gap_by_k")
    driver.click_at(chart.plot, chart.to_plot_coordinates(5, chart.series[0].y[4]))
    assert driver.frame.step.cluster_count == 5


def test_runs_are_compared_and_a_local_optimum_is_replayed(driver):
    driver.choose("algorithm", "Gaussian mixture")
    driver.open_tab("runs")
    driver.qtbot.waitUntil(driver.find("right_run").isVisible)
    left_frame, right_frame = (driver.find(f"{side}_run").scene.frame for side in ("left", "right"))
    mismatch_mask = (
        left_frame.color_indices[left_frame.labels] != right_frame.color_indices[right_frame.labels]
    )
    assert f"disagree on {mismatch_mask.sum()} rows" in driver.get_label_text("comparison")
    assert 0 < mismatch_mask.sum() < 40
    driver.choose("algorithm", "k-means")
    local_optima = driver.open_tab("gallery").result
    driver.click_cell(driver.find("optima"), 1)
    driver.press("last")
    assert (
        driver.frame.step.objective == local_optima[1][0].objective > local_optima[0][0].objective
    )


def test_components_view_reports_reconstruction_error_of_a_wide_table(show):
    X = np.random.default_rng(0).normal(size=(60, 3000))
    driver = show(X)
    driver.open_tab("components")
    driver.press("arrows")
    centered = X - X.mean(axis=0)
    components = cv.pca(X, 3).components
    expected_error = ((centered - centered @ components.T @ components) ** 2).sum()
    assert driver.find("reconstruction").series[0].y[3] == pytest.approx(expected_error)


@pytest.mark.parametrize(
    "algorithm_class", ALGORITHMS, ids=lambda algorithm_class: algorithm_class.name
)
@pytest.mark.parametrize("n", [3, 40])
def test_every_tab_supports_every_algorithm_at_the_first_and_last_step(show, algorithm_class, n):
    X, _ = make_blobs(n=n)
    uses_matrix = n == 40 and "matrix" in algorithm_class.accepted_feature_kinds
    driver = show(cv.dissimilarity(X) if uses_matrix else X, algorithm_class())
    opened_count = 0
    for action_name in ("step_forward", "last"):
        driver.press(action_name)
        for view_name in ANALYSIS_VIEW_NAMES:
            if driver.find(view_name).title in driver.list_view_titles():
                view = driver.open_tab(view_name)
                if view.isVisible():
                    opened_count += 1
                if view_name in ("profiles", "quality") and not driver.frame.cluster_sizes.any():
                    assert view.status_message == "This appears once there are clusters."
                elif view_name != "rows":
                    # An error would replace this status message.
                    assert (view.result is not None, view.status_message) == (True, "Working…")
    assert opened_count >= 8
    assert not driver.notification_text


def test_run_history_lists_each_column_subset_once(show):
    driver = show(np.random.default_rng(0).random((60, 3)), cv.Agglomerative(k=4))
    driver.toggle_column_checkbox("x3")
    driver.press("run")
    for column_name in ("x3", "x1", "x1"):
        driver.toggle_column_checkbox(column_name)
    assert len(driver.controller.state.run_summaries) == 3


def test_quality_view_reports_that_noise_is_excluded(show):
    driver = show([0, 0.1, 0.2, 5, 5.1, 5.2, 20, 40], cv.DBSCAN(eps=0.5, min_points=3))
    driver.press("run")
    driver.open_tab("quality")
    assert "leaves out the 2 rows in no cluster" in driver.get_label_text("verdict")
