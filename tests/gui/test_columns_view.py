"""Tests of the Columns view: bulk edits, histograms as row filters, and advice."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

import clusterviz as cv
from tests.gui.window_driver import LEFT_BUTTON
from tests.helpers import create_customer_table, format_csv

SPENDING_NAMES = ["spend_tea", "spend_books", "spend_games"]
FLAG_NAMES = ["took_offer", "complained"]


@pytest.fixture
def driver(show, write):
    driver = show()
    driver.drop(write(format_csv(create_customer_table()), "shop.csv"))
    return driver


def click_advice(driver, text):
    buttons = driver.find("advice").findChildren(QPushButton)
    QTest.mouseClick(next(b for b in buttons if b.isVisible() and b.text() == text), LEFT_BUTTON)
    driver.wait()


def get_histogram_point(driver, name, fraction):
    table = driver.find("column_table")
    row = [column.name for column in table.column_model.columns].index(name)
    rect = table.get_histogram_rect(row)
    return QPoint(rect.left() + round(fraction * rect.width()), rect.center().y())


def get_row_texts(driver, name):
    model = driver.find("column_table").column_model
    row = [column.name for column in model.columns].index(name)
    return [model.index(row, section).data() for section in range(model.columnCount())]


def test_three_clicks_of_advice_prepare_a_customer_table(driver):
    assert driver.find("column_details").isVisible()
    for text in ("Take logarithms", "Leave them out", "Leave those rows out"):
        click_advice(driver, text)
    dataset = driver.frame.dataset
    assert list(dataset.spec.log_columns) == SPENDING_NAMES
    assert not set(FLAG_NAMES) & set(dataset.features.names)
    assert dataset.features.gather_from_table_rows(dataset.table["born"]).min() >= 1940
    assert len(dataset.features) == len(dataset.table) - 2
    assert get_row_texts(driver, "born")[4].startswith("194")


def test_applied_advice_keeps_its_position_and_is_undone_independently(driver):
    buttons = driver.find("advice").findChildren(QPushButton)
    positions = [button.mapTo(driver.window, QPoint()) for button in buttons]
    click_advice(driver, "Take logarithms")
    assert [button.mapTo(driver.window, QPoint()) for button in buttons] == positions
    click_advice(driver, "Leave them out")
    click_advice(driver, "✓ Applied. Undo")
    assert driver.frame.dataset.spec.log_columns == ()
    assert "complained" not in driver.frame.dataset.features.names
    driver.press("undo")
    assert list(driver.frame.dataset.spec.log_columns) == SPENDING_NAMES


def test_transform_applies_to_all_columns_that_match_the_search(driver):
    QTest.keyClicks(driver.find("column_search"), "SPEND")
    assert driver.find("column_table").model().rowCount() == 3
    driver.choose_menu_item("column_transform", "Logarithm")
    assert list(driver.frame.dataset.spec.log_columns) == SPENDING_NAMES
    assert driver.count_undo_entries() == 1


def test_role_and_type_apply_to_the_selected_range(driver):
    table = driver.find("column_table")
    names = driver.frame.dataset.table.column_names
    driver.click_cell(table, names.index(FLAG_NAMES[0]), 1)
    driver.click_cell(table, names.index(FLAG_NAMES[1]), 1, Qt.KeyboardModifier.ShiftModifier)
    driver.choose_menu_item("column_role", "Ignored")
    assert not set(FLAG_NAMES) & set(driver.frame.dataset.features.names)
    driver.choose_menu_item("column_type", "Text")
    assert {driver.frame.dataset.table.get_column(name).kind for name in FLAG_NAMES} == {"text"}


def test_drag_over_histogram_selects_rows_that_exclude_removes(driver):
    viewport = driver.find("column_table").viewport()
    QTest.mousePress(viewport, LEFT_BUTTON, pos=get_histogram_point(driver, "born", 0.01))
    QTest.mouseMove(viewport, get_histogram_point(driver, "born", 0.3))
    QTest.mouseRelease(viewport, LEFT_BUTTON, pos=get_histogram_point(driver, "born", 0.3))
    driver.wait()
    born = driver.frame.dataset.table["born"]
    assert np.array_equal(driver.controller.state.selection_mask, born < 1920)
    driver.click("exclude_selection")
    assert len(driver.frame.dataset.features) == len(born) - 2


def test_click_on_category_selects_its_rows(driver):
    viewport = driver.find("column_table").viewport()
    QTest.mouseClick(viewport, LEFT_BUTTON, pos=get_histogram_point(driver, "region", 0.1))
    driver.wait()
    regions = driver.frame.dataset.table["region"]
    assert np.array_equal(driver.controller.state.selection_mask, regions == "north")


def test_row_shows_missing_count_and_range(show, write):
    driver = show()
    driver.drop(write("year,size\n1964,1.5\n2001,\n1987,4.25\n1990,3\n"))
    assert get_row_texts(driver, "year")[3:] == ["", "1964 to 1990"]
    assert get_row_texts(driver, "size")[3:] == ["1", "1.5 to 4.25"]


@pytest.mark.parametrize("algorithm_title", ["k-means", "Gaussian mixture", "Agglomerative"])
def test_ticked_text_column_is_one_hot_encoded(driver, algorithm_title):
    driver.choose("algorithm", algorithm_title)
    driver.toggle_column_checkbox("region")
    driver.press("run")
    assert not driver.notification_text
    assert "region=north" in driver.frame.dataset.features.names
    assert driver.frame.labels is not None


def test_only_visible_columns_of_a_wide_table_are_summarized(show, monkeypatch):
    from clusterviz.workspace.column_summary import ColumnBins

    names = []
    from_column = ColumnBins.from_column
    monkeypatch.setattr(
        ColumnBins, "from_column", lambda data, name: names.append(name) or from_column(data, name)
    )
    driver = show(np.random.default_rng(0).normal(size=(12, 20_000)), cv.KMeans())
    table = driver.open_tab("column_details").table
    table.scrollToBottom()
    driver.wait()
    driver.qtbot.waitUntil(lambda: "x20000" in names)
    assert len(names) < 100


def test_undoing_advice_restores_the_previous_scaling(show, write):
    rng = np.random.default_rng(0)
    driver = show()
    driver.drop(write(format_csv({f"{name} (cm)": rng.normal(9, 1, 50) for name in "ab"})))
    driver.choose("scale", "Robust (median, IQR)")
    click_advice(driver, "Do not scale")
    click_advice(driver, "✓ Applied. Undo")
    assert driver.frame.dataset.features.scale == "robust"


def test_undone_advice_is_not_shown_as_applied_when_it_lapses(driver):
    click_advice(driver, "Leave them out")
    driver.press("undo")
    driver.choose("scale", "None")
    buttons = driver.find("advice").findChildren(QPushButton)
    assert [b.text() for b in buttons if b.isVisible()] == [
        "Take logarithms",
        "Leave those rows out",
    ]


def test_pca_view_describes_the_columns_behind_the_components(driver):
    expected = cv.pca(driver.frame.dataset.features, 2)
    driver.click("more", "data_panel")
    driver.type("component_count", 2, "data_panel")
    result = driver.open_tab("components").result
    assert result.explained == pytest.approx(expected.explained)
    assert result.components == pytest.approx(expected.components)
    assert result.singular_values == pytest.approx(expected.singular_values)
