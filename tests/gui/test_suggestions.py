"""Tests of Find clusters and of the Responses view, through the window."""

import csv

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from sklearn.metrics import adjusted_rand_score

import clusterviz as cv
from tests.helpers import create_survey, make_blobs


def find_suggestions(driver):
    """Press Find clusters, and return the list when it is complete."""
    driver.press("find_clusters")
    suggestion_list = driver.find("suggestion_list")
    driver.qtbot.waitUntil(lambda: "Stability" in suggestion_list.item(0).text())
    return suggestion_list


def get_texts(suggestion_list):
    return [suggestion_list.item(index).text() for index in range(suggestion_list.count())]


def test_click_makes_a_suggestion_a_run_that_can_be_stepped(show):
    table = cv.generate.moons(n=300)
    driver = show(table)
    suggestion_list = find_suggestions(driver)
    assert driver.get_label_text("structure").startswith("The data has cluster structure")
    driver.click_cell(suggestion_list, 0)
    assert adjusted_rand_score(table["label"], driver.frame.labels) == 1
    assert suggestion_list.item(0).isSelected()
    last_index = driver.frame.step_index
    driver.press("step_back")
    assert driver.frame.step_index == last_index - 1


def test_own_preparation_is_one_undo_step_and_survives_saving_and_the_script(show, tmp_path):
    X, labels = make_blobs(n=200, k=3, separation=12)
    driver = show(np.column_stack([X, np.random.default_rng(0).normal(0, 500, len(X))]))
    suggestion_list = find_suggestions(driver)
    texts = get_texts(suggestion_list)
    suggestion_list.setCurrentRow(0)
    QTest.keyClick(suggestion_list, Qt.Key.Key_Return)
    driver.wait()
    actual = driver.frame.labels.tolist()
    assert adjusted_rand_score(labels, actual) > 0.95
    assert driver.frame.dataset.features.scale == "standardise"
    assert get_texts(suggestion_list) == texts
    assert driver.count_undo_entries() == 1
    driver.press("copy_python")
    namespace = {}
    exec(QApplication.clipboard().text(), namespace)
    assert namespace["labels"].tolist() == actual
    driver.pick_file("save", tmp_path / "found.clusterviz")
    reopened = show()
    reopened.drop(tmp_path / "found.clusterviz")
    assert reopened.frame.labels.tolist() == actual


def test_search_starts_from_the_demonstration_and_again_after_cancel(show):
    driver = show()
    driver.press("find_clusters", wait=False)
    driver.press("cancel")
    assert driver.get_label_text("structure").startswith("Cancelled")
    assert get_texts(find_suggestions(driver))[0].startswith("4 clusters")


def test_new_table_gets_a_new_search(show):
    driver = show(np.random.default_rng(0).random((150, 2)))
    find_suggestions(driver)
    assert "segmentations of one cloud" in driver.get_label_text("structure")
    driver.press("sample_iris")
    find_suggestions(driver)
    assert "has cluster structure" in driver.get_label_text("structure")


def test_embedded_sample_exports_every_row_and_centers_in_column_units(show, tmp_path):
    table = cv.generate.blobs(n=300, d=6, k=3, separation=14)
    driver = show(table)
    driver.controller.data.apply_changes({"sample": 120, "embedding": "umap"})
    driver.wait()
    driver.click_link("Assign them")
    driver.press("run")
    driver.pick_file("export_rows", tmp_path / "rows.csv")
    with (tmp_path / "rows.csv").open(encoding="utf-8-sig") as stream:
        labels = [row["cluster"] for row in csv.DictReader(stream)]
    assert adjusted_rand_score(table["label"], labels) == 1
    driver.pick_file("export_centres", tmp_path / "centres.csv")
    assert "x6" in cv.read_table(tmp_path / "centres.csv").column_names
    for name in ("profiles", "quality", "rows", "column_details"):
        driver.open_tab(name)


def test_responses_show_the_probabilities_of_the_fit(show):
    table, _ = create_survey()
    driver = show(table, cv.LatentClass(k=3))
    driver.press("run")
    driver.open_tab("responses")
    response_table = driver.find("response_table")
    expected = cv.LatentClass(k=3).fit(table).response_probabilities["q1"]["agree"]
    assert response_table.verticalHeaderItem(0).text() == "q1: agree"
    assert [response_table.item(0, i).text() for i in range(3)] == [f"{p:.0%}" for p in expected]
