"""GUI tests of exports, generated scripts and workspace files."""

from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from PySide6.QtWidgets import QApplication

import clusterviz as cv
from clusterviz.algorithms.registry import ALGORITHMS
from clusterviz.gui.controllers.document import get_recovery_directory
from tests.helpers import make_blobs

EDGE_CASE_CSV = "who,age<limit,<img src=x>\n=1+1,1,5\nb,2,3\nc,7,4\nd,8,9\ne,3,3\n"


def populate_export_menu(driver):
    driver.find_action("export").menu().aboutToShow.emit()


def run_copied_script(driver):
    """Copy the Python script of the current step, execute it, and return its `labels`."""
    driver.press("copy_python")
    exec(QApplication.clipboard().text(), namespace := {})
    return namespace["labels"]


def drag_first_center(driver):
    driver.seek(2)
    driver.qtbot.wait(500)  # Wait for the center animation to finish.
    driver.drag(driver.scatter.plot, driver.scatter.scene.centers[0], [0.5, 0.5])


def test_figures_contain_axis_titles_legend_and_unaltered_text(show, write, tmp_path):
    driver = show(cv.read_table(write(EDGE_CASE_CSV)), cv.Agglomerative(k=2))
    driver.press("run")
    driver.set_cluster_name_in_dialog(0, "<b>R&D</b>")
    populate_export_menu(driver)
    cluster_sizes = driver.frame.cluster_sizes
    for view_name, expected_texts in (
        ("scatter", {"age<limit", "<img src=x>"}),
        ("dendrogram", {"=1+1", "Merge height"}),
    ):
        driver.save_figure(view_name, path := tmp_path / f"{view_name}.svg")
        actual_texts = {text.strip() for text in ElementTree.parse(path).getroot().itertext()}
        assert (
            expected_texts | {f"<b>R&D</b> ({cluster_sizes[0]})", f"Cluster 2 ({cluster_sizes[1]})"}
            <= actual_texts
        )
    assert "<image" not in (tmp_path / "scatter.svg").read_text()
    driver.save_figure("stopping_curve", tmp_path / "curve.pdf")
    assert (tmp_path / "curve.pdf").read_bytes().startswith(b"%PDF")
    driver.save_figure("scatter", tmp_path / "scatter.png")
    driver.press("copy_scatter")
    with Image.open(tmp_path / "scatter.png") as image:
        assert (
            image.width
            == QApplication.clipboard().image().width()
            > 2 * driver.scatter.plot.width()
        )
        assert len(image.getcolors(100_000)) > 50


@pytest.mark.parametrize("n", [200, 20_000])
def test_gif_export_has_one_frame_per_step(show, tmp_path, n):
    driver = show(make_blobs(n=n)[0], cv.KMeans(init="random", max_iter=3))
    driver.press("run")
    original_frame = driver.frame
    driver.pick_file("export_gif", tmp_path / "run.gif")
    with Image.open(tmp_path / "run.gif") as image:
        assert image.n_frames == driver.find("timeline").maximum() + 1
    assert driver.frame is original_frame


def test_exported_tables_include_cluster_names(show, write, tmp_path):
    driver = show(cv.read_table(write(EDGE_CASE_CSV)), cv.Agglomerative(k=2))
    driver.press("run")
    driver.set_cluster_name_in_dialog(1, "=Old")
    driver.choose("linkage", "Complete")
    for table_name in ("rows", "centres", "profiles"):
        driver.pick_file(f"export_{table_name}", path := tmp_path / f"{table_name}.xlsx")
        assert set(pd.read_excel(path, engine="openpyxl")["cluster_name"].dropna()) == {"=Old"}
    driver.pick_file("export_linkage", tmp_path / "tree.npy")
    assert np.array_equal(np.load(tmp_path / "tree.npy"), driver.frame.tree.linkage)


@pytest.mark.parametrize(
    "algorithm_class", ALGORITHMS, ids=lambda algorithm_class: algorithm_class.name
)
def test_copy_as_python_reproduces_the_labels(show, algorithm_class):
    driver = show(None, algorithm_class())
    driver.press("sample_penguins")
    driver.toggle_column_checkbox("bill_depth_mm")
    driver.select_column_menu_item("body_mass_g", "Logarithm")
    driver.press("run")
    assert np.array_equal(run_copied_script(driver), driver.frame.step.labels)
    driver.seek(driver.find("timeline").maximum() - 2)
    assert np.array_equal(run_copied_script(driver), driver.frame.step.labels)


def test_copy_as_python_reproduces_dragged_centers_and_pasted_text(show):
    driver = show()
    driver.press("run")
    drag_first_center(driver)
    driver.press("step_forward")
    assert np.array_equal(run_copied_script(driver), driver.frame.step.labels)
    driver.paste("a'\"\\\tb\n1\tx\n2\tx\n\ty\n9\ty\n")
    driver.choose("algorithm", "k-medoids")
    driver.choose("metric", "Gower")
    driver.press("run")
    assert np.array_equal(run_copied_script(driver), driver.frame.step.labels)


def test_reopened_workspace_restores_step_centers_and_names(show, write, tmp_path):
    driver = show()
    driver.drop(input_path := write(EDGE_CASE_CSV))
    driver.press("run")
    drag_first_center(driver)
    driver.set_cluster_name_in_dialog(1, "Young")
    assert driver.window.isWindowModified()
    driver.pick_file("save", workspace_path := tmp_path / "work.clusterviz")
    assert not driver.window.isWindowModified()
    input_path.unlink()
    other_driver = show()
    other_driver.drop(workspace_path)
    assert (other_driver.frame.step_index, other_driver.frame.step.title) == (
        3,
        "Centre moved by hand",
    )
    assert np.array_equal(other_driver.frame.step.centers, driver.frame.step.centers)
    assert other_driver.find("timeline").maximum() == driver.find("timeline").maximum()
    assert other_driver.get_cluster_table_model().summary.format_cluster_label(1) == "2 Young"
    assert np.array_equal(run_copied_script(other_driver), driver.frame.step.labels)


def test_unsaved_changes_prompt_before_loading_or_quitting(show, tmp_path):
    driver = show()
    driver.paste(EDGE_CASE_CSV)
    driver.press("sample_iris")
    driver.click_message_box_button("Cancel")
    assert driver.frame.dataset.table.name == "Pasted table"
    driver.press("quit")
    assert driver.window.isVisible()
    driver.click_message_box_button("Save")
    driver.pick_file(None, tmp_path / "kept.clusterviz")
    assert not driver.window.isVisible()
    assert len(cv.read_table(tmp_path / "kept.clusterviz")) == 5
    assert not list(get_recovery_directory().glob("*"))


def test_unsaved_changes_are_recoverable_only_after_their_window_closes(show):
    driver = show()
    driver.paste(EDGE_CASE_CSV)
    driver.press("run")
    driver.qtbot.waitUntil(
        lambda: any(get_recovery_directory().glob("*.clusterviz")), timeout=20_000
    )
    other_driver = show()
    other_driver.controller.document.offer_recovery(other_driver.controller.loader.open_file)
    assert not other_driver.notification_text
    driver.window.close()
    other_driver.controller.document.offer_recovery(other_driver.controller.loader.open_file)
    other_driver.click("remedy")
    assert np.array_equal(other_driver.frame.labels, driver.frame.labels)
    assert other_driver.window.isWindowModified()
    assert np.array_equal(run_copied_script(other_driver), driver.frame.step.labels)


def test_names_persist_after_changing_k_and_reopening(show, tmp_path):
    driver = show()
    driver.press("sample_penguins")
    driver.press("run")
    driver.set_cluster_name_in_dialog(0, "A")
    driver.pick_file("save", tmp_path / "study v1.2")
    driver.set_cluster_name_in_dialog(1, "B")
    driver.set_cluster_name_in_dialog(2, "C")
    for k in (2, 3):
        driver.type("k", k)
    driver.drop(tmp_path / "study v1.2.clusterviz")
    driver.click_message_box_button("Save")
    assert driver.frame.run.names_by_cluster == {0: "A", 1: "B", 2: "C"}


def test_script_does_not_depend_on_a_modified_input_file(show, write):
    driver = show()
    driver.drop(write(EDGE_CASE_CSV))
    driver.press("run")
    write("a,b\n1,2\n")
    assert np.array_equal(run_copied_script(driver), driver.frame.step.labels)
