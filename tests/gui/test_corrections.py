"""Tests of correcting clusters, keeping them, pinning runs and assigning new rows."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QInputDialog, QTableView

import clusterviz as cv
from tests.helpers import invoke_cli, normalize_labels


@pytest.fixture
def data_path(tmp_path):
    rng = np.random.default_rng(0)
    points = rng.normal(np.repeat([[0, 0], [9, 0], [40, 40], [0, 70]], 30, axis=0)).round(3)
    pd.DataFrame(points, columns=["a", "b"]).to_csv(path := tmp_path / "data.csv", index=False)
    return path


@pytest.fixture(params=[cv.KMeans(k=3), cv.Agglomerative(k=3)], ids=["kmeans", "ward"])
def driver(request, show, data_path):
    driver = show(cv.read_table(data_path), request.param)
    driver.press("run")
    return driver


def select_clusters_of_rows(driver, *row_indices):
    table_view = driver.find("clusters").table_view
    cluster_count = len(driver.frame.cluster_sizes)
    driver.qtbot.waitUntil(lambda: table_view.model().rowCount() == cluster_count)
    driver.wait()
    modifier = Qt.KeyboardModifier.NoModifier
    for row_index in row_indices:
        cluster = int(driver.frame.labels[row_index])
        driver.click_cell(table_view, cluster, 0, modifier)
        modifier = Qt.KeyboardModifier.ShiftModifier


def apply_correction(driver, action_name):
    driver.find("correct_clusters").menu().aboutToShow.emit()
    driver.choose_menu_item("correct_clusters", driver.find_action(action_name).text())


def get_group_labels(driver):
    return normalize_labels(driver.frame.labels[::30])


def test_edits_are_undone_scripted_saved_reported_and_applied_to_new_rows(
    driver, data_path, tmp_path
):
    driver.set_cluster_name_in_dialog(int(driver.frame.labels[90]), "north")
    select_clusters_of_rows(driver, 0)
    apply_correction(driver, "split_cluster")
    assert get_group_labels(driver) == [0, 1, 2, 3]
    select_clusters_of_rows(driver, 30, 60)
    apply_correction(driver, "merge_clusters")
    assert get_group_labels(driver) == [0, 1, 1, 2]
    driver.press("undo")
    assert get_group_labels(driver) == [0, 1, 2, 3]
    driver.press("redo")
    driver.click_cell(driver.open_tab("rows").findChild(QTableView), 5)
    apply_correction(driver, f"move_to_{driver.frame.labels[90] + 1}")
    labels = driver.frame.labels
    assert labels[5] == labels[90] != labels[4]
    assert driver.frame.names_by_cluster == {labels[90]: "north"}

    driver.press("copy_python")
    exec(QApplication.clipboard().text(), namespace := {})
    assert namespace["labels"].tolist() == labels.tolist()
    driver.pick_file("export_report", tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text()
    assert all(text in report for text in ("was split", "merged by hand", "cv.move_rows"))

    driver.pick_file("save", workspace_path := tmp_path / "model.clusterviz")
    invoke_cli("assign", workspace_path, data_path, "--output", tmp_path / "out.csv")
    assigned = pd.read_csv(tmp_path / "out.csv")
    assert assigned["cluster"].tolist() == (labels + 1).tolist()
    assert assigned["cluster_name"][5] == "north"
    driver.drop(workspace_path)
    assert driver.frame.labels.tolist() == labels.tolist()
    assert len(driver.frame.run.cluster_edits) == 3


def test_kept_clustering_is_a_column_that_is_not_clustered_on(driver):
    labels = driver.frame.labels
    driver.press("keep_clusters")
    dataset = driver.frame.dataset
    assert dataset.table.columns[-1].text.to_pylist() == [str(label + 1) for label in labels]
    assert dataset.features.column_names == ("a", "b")
    assert driver.frame.labels.tolist() == labels.tolist()
    driver.press("undo")
    assert driver.frame.dataset.table.column_names == ["a", "b"]


def test_pinned_run_outlasts_reruns_and_saving(driver, tmp_path):
    driver.open_tab("runs")
    driver.click("pin_run")
    dialog = driver.find_dialog(QInputDialog)
    dialog.setTextValue("<b>baseline")
    dialog.accept()
    for k in range(4, 26):
        driver.type("k", k)
    driver.pick_file("save", tmp_path / "runs.clusterviz")
    driver.drop(tmp_path / "runs.clusterviz")
    first_run = driver.controller.state.run_summaries[0]
    assert (first_run.name, first_run.algorithm.k) == ("<b>baseline", 3)


def test_two_runs_have_a_contingency_table(driver):
    driver.type("k", 4)
    driver.open_tab("runs")
    table = driver.find("run_contingency")
    driver.qtbot.waitUntil(lambda: table.columnCount() == 4)
    counts = [int(table.item(row, column).text()) for row in range(3) for column in range(4)]
    assert sorted(counts) == [0] * 8 + [30] * 4


def test_new_rows_follow_the_clusters_and_are_exported(driver, write, tmp_path):
    driver.pick_file("assign_rows", write("a\n1\n2\n"))
    assert "b" in driver.notification_text
    assert "New rows" not in driver.list_view_titles()
    (tmp_path / "new.csv").write_text("b,a\n0.5,0.2\n0.1,9.3\n900.5,900.1\n")
    driver.pick_file("assign_rows", tmp_path / "new.csv")
    assert "3 of 3 rows assigned; 1 far" in driver.get_label_text("assignment")
    driver.type("k", 4)
    driver.click("export_new_rows")
    driver.pick_file(None, tmp_path / "out.csv")
    actual = pd.read_csv(tmp_path / "out.csv")["cluster"][:2]
    assert actual.tolist() == (driver.frame.labels[[0, 30]] + 1).tolist()
    driver.click("remove_new_rows")
    assert "New rows" not in driver.list_view_titles()
