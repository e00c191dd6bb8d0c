"""GUI tests that automatic decisions about the data are reported and reversible in one click."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QLocale, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

import clusterviz as cv
from tests.helpers import POINT_ALGORITHMS

IMPORTS_DIRECTORY = Path(__file__).parents[1] / "data" / "imports"


def assert_script_reproduces_labels(driver):
    """Run the algorithm, and assert that the copied script gives the same labels and features."""
    driver.press("run")
    driver.press("copy_python")
    exec(QApplication.clipboard().text(), namespace := {})
    assert namespace["labels"].tolist() == driver.frame.step.labels.tolist()
    np.testing.assert_allclose(namespace["features"].values, driver.frame.dataset.features.values)


@pytest.mark.parametrize(
    ("file_name", "link_text", "row_count", "feature_count"),
    [
        ("missing_code_999.csv", "Keep as values", 12, 2),
        ("missing_code_999.csv", "Fill with the median", 12, 2),
        ("multi_select.csv", "Read as numbers", 8, 3),
        ("likert_anchored.csv", "Read as text", 8, 2),
        ("durations.csv", "Use as seconds", 6, 2),
        ("postcodes.csv", "Use", 6, 7),
        ("wavenumbers.csv", "Read as data", 7, 4),
        ("coordinates.csv", "Standardise", 12, 2),
        ("country_na.csv", "Use Gower's distance", 5, 2),
    ],
)
def test_link_reverses_its_decision(show, file_name, link_text, row_count, feature_count):
    driver = show()
    driver.drop(IMPORTS_DIRECTORY / file_name)
    driver.click_link(link_text)
    assert driver.frame.dataset.features.values.shape == (row_count, feature_count)
    assert f">{link_text}<" not in driver.get_label_text("data_notes")
    assert_script_reproduces_labels(driver)


def test_missing_code_is_reversible_in_a_reopened_workspace(show, tmp_path):
    driver = show()
    driver.drop(IMPORTS_DIRECTORY / "missing_code_999.csv")
    driver.pick_file("save", path := tmp_path / "w.clusterviz")
    driver.drop(path)
    driver.click_link("Keep as values")
    assert (driver.frame.dataset.table["q2"].min(), driver.window.isWindowModified()) == (
        -999,
        True,
    )
    assert_script_reproduces_labels(driver)
    driver.press("undo")
    assert driver.frame.dataset.table.get_column("q2").missing_count == 2
    assert not driver.window.isWindowModified()


@pytest.mark.parametrize(
    ("button_text", "column_type", "missing_count"),
    [
        ("Read as 0.05", "number", 0),
        ("Read as missing", "number", 2),
        ("Keep it as text", "text", 0),
    ],
)
def test_invalid_cell_has_three_recovery_actions(show, button_text, column_type, missing_count):
    driver = show()
    driver.drop(IMPORTS_DIRECTORY / "detection_limit.csv")
    assert "'<0.05'" in driver.notification_text
    buttons = driver.window.findChildren(QPushButton, "remedy")
    button = next(button for button in buttons if button.text() == button_text)
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)
    driver.wait()
    column = driver.frame.dataset.table.get_column("lead")
    assert (column.kind, column.missing_count) == (column_type, missing_count)


def test_import_options_transpose_and_declare_missing_values(show):
    driver = show()
    driver.drop(IMPORTS_DIRECTORY / "expression.tsv")
    driver.click("import_options")
    checkbox = driver.find("transpose")
    checkbox.setFocus()
    QTest.keyClick(checkbox, Qt.Key.Key_Space)
    driver.type("missing_values", "9.2, n.b.", "import_dialog")
    driver.click("import_now")
    table = driver.frame.dataset.table
    assert (len(table), table.get_column("G1").missing_count) == (4, 1)
    assert_script_reproduces_labels(driver)


def test_scaling_depends_on_the_metric_until_set_explicitly(show):
    driver = show()
    driver.drop(IMPORTS_DIRECTORY / "correlation_profiles.csv")
    driver.choose("algorithm", "Agglomerative")
    driver.choose("metric", "Correlation")
    assert driver.find("scale").currentText() == "Automatic (none)"
    assert driver.frame.dataset.features.values[0].tolist() == [1, 2, 3]
    assert_script_reproduces_labels(driver)
    driver.choose("metric", "Euclidean")
    assert driver.frame.dataset.features.scale == "standardise"
    driver.choose("scale", "Range 0 to 1")
    driver.choose("metric", "Cosine")
    assert driver.frame.dataset.features.scale == "range"


@pytest.mark.parametrize(
    "algorithm_class", POINT_ALGORITHMS, ids=lambda algorithm_class: algorithm_class.name
)
def test_geographic_coordinates_work_in_every_view(show, tmp_path, algorithm_class):
    driver = show()
    driver.drop(IMPORTS_DIRECTORY / "coordinates.csv")
    driver.choose("algorithm", algorithm_class.title)
    assert_script_reproduces_labels(driver)
    assert driver.frame.dataset.features.distance_unit == "km"
    for view_name in ("profiles", "quality", "rows"):
        driver.open_tab(view_name)
    driver.pick_file("export_centres", tmp_path / "centres.csv")
    assert cv.read_table(tmp_path / "centres.csv")["latitude"] == pytest.approx(50.01, abs=0.2)
    assert driver.notification_text == ""


def test_dragged_center_is_converted_to_latitude_and_longitude(show):
    driver = show(cv.read_table(IMPORTS_DIRECTORY / "coordinates.csv"), cv.KMeans())
    driver.press("run")
    driver.qtbot.wait(500)  # Wait for the center animation to finish.
    plot = driver.scatter.plot
    assert [axis.title for axis in plot.projection.axes] == ["longitude", "latitude"]
    driver.drag(plot, driver.scatter.scene.centers[0], [0.5, 0.2])
    longitude, latitude = (
        axis.origin + axis.scale * coordinate
        for axis, coordinate in zip(plot.projection.axes, [0.5, 0.2], strict=True)
    )
    assert driver.frame.step.centers[0] == pytest.approx([latitude, longitude], abs=0.05)


@pytest.mark.parametrize("locale", ["de_DE", "pt_BR", "en_US"])
def test_decimal_mark_is_never_a_thousands_separator(show, locale):
    driver = show(None, cv.DBSCAN())
    for field_name in ("eps", "min_points"):
        driver.find(field_name).setLocale(QLocale(locale))
    for text, expected_eps in (
        ("0.125", 0.125),
        ("0,250", 0.25),
        ("1.125", 1.125),
        ("1.234,5", 1234.5),
    ):
        driver.type("eps", text)
        assert driver.controller.state.algorithm.eps == expected_eps
    driver.type("min_points", "1.000")
    assert driver.controller.state.algorithm.min_points == 1000


def test_log_transformed_column_has_a_labeled_mean_and_center(show):
    driver = show({"income": [1, 10, 100, 5000, 9000.5], "v": [1, 2, 1, 8, 9]}, cv.KMeans(k=2))
    driver.select_column_menu_item("income", "Logarithm")
    driver.press("run")
    driver.open_tab("profiles")
    assert "arithmetic means" in driver.get_label_text("profiles_hint")
    assert "Logs are back-transformed" in driver.get_cluster_table_model().summary.note


def test_control_characters_give_a_valid_svg(show, tmp_path):
    driver = show({"a\x0bb": [1.5, 2, 9], "<i>c\x01": [3, 4, 1.5]})
    driver.find_action("export").menu().aboutToShow.emit()
    driver.save_figure("scatter", tmp_path / "plot.svg")
    svg_root = ElementTree.parse(tmp_path / "plot.svg").getroot()
    assert "a b" in {text.strip() for text in svg_root.itertext()}


def test_link_color_matches_the_theme(show):
    driver = show()
    driver.drop(IMPORTS_DIRECTORY / "missing_code_999.csv")
    for action_name, link_color in (("theme_dark", "#4c9aff"), ("theme_light", "#1f6fd0")):
        driver.press(action_name)
        assert f"color: {link_color}" in driver.get_label_text("data_notes")
