"""Tests of the Profiles, Table and Heat map views, the report and the figure dialog."""

import html
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

import clusterviz as cv
from clusterviz.algorithms.registry import ALGORITHMS
from clusterviz.gui.export.figure_dialog import FigureDialog

MARKUP = "<img src=x>"


@pytest.fixture
def driver(show):
    rng = np.random.default_rng(0)
    groups = np.repeat([0, 1, 2], 12)
    columns = {
        name: rng.normal(9 * (groups == index)) for index, name in enumerate(["a", "b", MARKUP])
    }
    columns["a"][0] = 19
    columns["site"] = np.where(groups == 0, "east", "west")
    driver = show(columns, cv.Agglomerative(k=3))
    driver.press("run")
    return driver


def test_profiles_list_every_column_and_the_markers_of_a_group(driver):
    plot = driver.open_tab("profiles").plot
    assert {row.label for row in plot.rows} == {"a", "b", MARKUP, "site: east", "site: west"}
    assert (plot.rows[0].label, plot.rows[0].profile.p_value < 0.001) == ("site: east", True)
    driver.choose("profile_order", f"Markers of {driver.frame.labels[12] + 1}")
    assert plot.rows[0].label == "b"
    driver.click_cell(driver.find("sentences"), int(driver.frame.labels[24]))
    driver.choose("profile_order", "Markers of Selected")
    assert plot.rows[0].label == MARKUP
    assert "precision 100%, recall 100%" in driver.find("sentences").item(0).text()


def test_typical_and_unusual_rows_take_one_click(driver):
    driver.open_tab("rows")
    driver.click("unusual_rows")
    assert driver.controller.state.selection_mask[0]
    driver.click("typical_rows")
    selection_mask = driver.controller.state.selection_mask
    assert not selection_mask[0]
    assert set(driver.frame.labels[selection_mask]) == {0, 1, 2}


def test_scatter_is_colored_by_a_score(driver):
    driver.choose("colour_by", "(silhouette)")
    assert driver.scatter.scene.rendering.color_mapping.legend.title == "Silhouette"


def test_heat_map_selects_rows_and_exports_its_names_track_and_keys(driver, tmp_path):
    view = driver.open_tab("heat_map")
    driver.choose("heat_map_track", "site")
    row_order = view.image.heat_map.row_order
    assert row_order.tolist() == driver.frame.tree.leaf_order.row_indices.tolist()
    driver.click_at(view.plot, [1, 20])
    assert np.flatnonzero(driver.controller.state.selection_mask).tolist() == [row_order[20]]
    driver.choose("heat_map_scaling", "Row z-scores")
    assert view.result.values.mean(axis=1) == pytest.approx(0, abs=1e-6)
    driver.save_figure("heat_map", tmp_path / "map.svg")
    texts = {text.strip() for text in ElementTree.parse(tmp_path / "map.svg").getroot().itertext()}
    assert {"a", "site", "east", "Row z"} <= texts


def test_report_shows_markup_literally_in_both_formats(driver, tmp_path):
    driver.set_cluster_name_in_dialog(0, f"{MARKUP}!")
    driver.pick_file("export_report", tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text()
    assert MARKUP not in text
    assert f"1 {html.escape(MARKUP)}!" in text
    assert "linkage: Ward" in text
    assert str(driver.frame.dataset.table["b"][7]) not in text
    driver.pick_file("export_report", tmp_path / "report.pdf")
    pages = PdfReader(tmp_path / "report.pdf").pages
    text = " ".join(word for page in pages for word in page.extract_text().split())
    assert f"1 {MARKUP}!" in text
    assert f"a, b and {MARKUP}" in text
    assert "print(labels)" in text
    assert sum(len(page.images) for page in pages) >= 2


def test_every_algorithm_has_a_report(show, tmp_path):
    driver = show(cv.generate.blobs(n=90, k=3, separation=9))
    for algorithm_class in ALGORITHMS:
        driver.choose("algorithm", algorithm_class.title)
        driver.press("run")
        driver.pick_file("export_report", path := tmp_path / f"{algorithm_class.name}.html")
        assert f"The method was {algorithm_class.title}" in path.read_text()


def test_figure_dialog_sets_size_and_title_and_restores_the_plot(driver, tmp_path):
    original_size = driver.scatter.plot.size()
    driver.find_action("export").menu().aboutToShow.emit()
    driver.press("save_scatter")
    dialog = driver.find_dialog(FigureDialog)
    preview = driver.find("figure_preview")
    driver.qtbot.waitUntil(lambda: not preview.pixmap().isNull())
    first_image = preview.pixmap().toImage()
    driver.find("figure_title").setText(MARKUP)
    driver.find("figure_width").setValue(1200)
    driver.qtbot.waitUntil(lambda: preview.pixmap().toImage() != first_image)
    dialog.accept()
    driver.pick_file(None, tmp_path / "figure.png")
    with Image.open(tmp_path / "figure.png") as image:
        assert image.width == 3000
        assert len(image.crop((0, 0, 3000, 70)).getcolors()) > 1
    assert driver.scatter.plot.size() == original_size


def test_unusual_rows_of_a_large_table_are_drawn_as_markers(show):
    driver = show(cv.generate.blobs(n=5000), cv.KMeans())
    driver.press("run")
    driver.open_tab("rows")
    driver.click("unusual_rows")
    scene = driver.scatter.scene
    point = scene.projection.points[scene.rendering.selected_indices[0]]
    assert driver.get_pixel_color(driver.scatter.plot, point).saturation() > 60
