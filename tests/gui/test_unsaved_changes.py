"""GUI tests that cluster names, unsaved changes and the user's files are never lost."""

import stat
import zipfile

import numpy as np
import pytest
from PySide6.QtCore import QEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

import clusterviz as cv
from clusterviz.workspace.state import WorkspaceState
from tests.helpers import make_blobs

POINTS = make_blobs(n=90, d=3, separation=12)[0].round(2)
CSV_TEXT = "who,x,y,z,salary\n" + "".join(
    f"person{row},{x},{y},{z},grade{row % 3}\n" for row, (x, y, z) in enumerate(POINTS)
)


def get_named_clusters(driver):
    """Return the row indices and the color index of each named cluster, keyed by name."""
    frame = driver.frame
    return {
        name: (np.flatnonzero(frame.step.labels == cluster).tolist(), frame.color_indices[cluster])
        for cluster, name in frame.run.names_by_cluster.items()
    }


@pytest.fixture
def named(show, write):
    """Return the driver of a window with `CSV_TEXT` loaded and its three clusters named."""
    driver = show()
    driver.drop(write(CSV_TEXT))
    driver.press("run")
    for cluster, name in enumerate("ABC"):
        driver.set_cluster_name_in_dialog(cluster, name)
    return driver


def reopen_workspace(driver, show, path):
    """Save the workspace to `path`, open it in a new window, and return that window's driver."""
    driver.pick_file("save", path)
    other_driver = show()
    other_driver.drop(path)
    return other_driver


def test_names_are_restored_after_saving_at_another_k(named, show, tmp_path):
    expected = get_named_clusters(named)
    named.type("k", 1)
    named.get_cluster_table_model()
    assert "A, B and C" in named.find("clusters")._note_label.text()
    driver = reopen_workspace(named, show, tmp_path / "w.clusterviz")
    driver.type("k", 3)
    driver.choose("algorithm", "k-medoids")
    driver.press("last")
    assert get_named_clusters(driver) == expected


def test_names_are_saved_without_a_run(named, show, tmp_path, monkeypatch):
    expected = get_named_clusters(named)
    monkeypatch.setattr(WorkspaceState, "can_auto_run", False)  # Simulate a large table.
    named.toggle_column_checkbox("z")
    assert named.frame.run is None
    driver = reopen_workspace(named, show, tmp_path / "w.clusterviz")
    driver.toggle_column_checkbox("z")
    driver.type("seed", 5)
    driver.press("run")
    assert get_named_clusters(driver) == expected


def test_names_persist_after_cancellation_and_manual_initialization(named):
    expected = get_named_clusters(named)
    named.press("run", wait=False)
    named.press("cancel")
    named.choose("init", "Placed by clicking")
    assert named.frame.run is None
    named.choose("init", "Automatic")
    named.press("last")
    assert get_named_clusters(named) == expected


def test_names_apply_only_to_their_hierarchy_level(named):
    named.choose("algorithm", "Agglomerative")
    named.press("last")
    expected = get_named_clusters(named)
    named.seek(len(named.frame.run.steps) - 20)
    named.set_cluster_name_in_dialog(0, "Tiny")
    assert named.frame.names_by_cluster == {0: "Tiny"}
    named.press("last")
    assert get_named_clusters(named) == expected


def test_naming_a_merged_cluster_preserves_the_names_of_its_children(show):
    driver = show(
        np.repeat([0.0, 3, 50], [80, 20, 50]) + np.linspace(0, 0.1, 150), cv.Agglomerative(k=3)
    )
    driver.press("run")
    driver.set_cluster_name_in_dialog(int(driver.frame.labels[0]), "Part")
    driver.type("k", 2)
    driver.set_cluster_name_in_dialog(int(driver.frame.labels[0]), "Whole")
    driver.type("k", 3)
    assert driver.frame.names_by_cluster == {driver.frame.labels[0]: "Part"}


def test_reverting_a_rename_clears_the_modified_flag(named, tmp_path):
    named.pick_file("save", tmp_path / "w.clusterviz")
    for name, is_modified in (("Q", True), ("A", False)):
        named.set_cluster_name_in_dialog(0, name)
        assert named.window.isWindowModified() == is_modified


def test_recovered_workspace_retains_its_input_path(named, show, tmp_path):
    named.window.close()
    driver = show()
    driver.controller.document.offer_recovery(driver.controller.loader.open_file)
    driver.click("remedy")
    assert driver.frame.dataset.spec.input_path == tmp_path / "table.csv"


def test_lesson_of_a_sample_contains_only_the_sampled_rows(show, tmp_path):
    driver = show()
    driver.click("more", "data_panel")
    driver.type("sample", 50, "data_panel")
    driver.press("run")
    driver.press("write_lesson")
    driver.click("save_lesson")
    driver.pick_file(None, path := tmp_path / "week.cvlesson")
    student_driver = show()
    student_driver.drop(path)
    student_driver.press("copy_python")
    exec(QApplication.clipboard().text(), namespace := {})
    assert namespace["labels"].tolist() == driver.frame.labels.tolist()


def test_undoing_a_column_change_preserves_later_names(named):
    named.toggle_column_checkbox("z")
    named.set_cluster_name_in_dialog(0, "Renamed")
    named.press("undo")
    assert "Renamed" in named.frame.run.names_by_cluster.values()


def test_names_are_restored_when_the_same_rows_are_regenerated(show):
    driver = show()
    driver.press("run")
    driver.set_cluster_name_in_dialog(1, "Kept")
    expected = get_named_clusters(driver)
    driver.press("generate")
    driver.type("n", 500, "data_panel")
    assert (driver.frame.run.names_by_cluster, driver.window.isWindowModified()) == ({}, True)
    driver.type("n", 400, "data_panel")
    assert get_named_clusters(driver) == expected


def test_modified_flag_tracks_differences_from_the_saved_file(show, tmp_path):
    driver = show(POINTS[:, :2], cv.KMeans())
    driver.press("run")
    driver.press("paint")
    driver.click_at(driver.scatter.plot, (0, 0))
    driver.pick_file("save", tmp_path / "w.clusterviz")
    driver.press("undo")
    assert driver.window.isWindowModified()
    driver.press("copy_python")
    exec(QApplication.clipboard().text(), namespace := {})
    assert len(namespace["labels"]) == len(driver.frame.labels) == 90
    driver.press("redo")
    assert not driver.window.isWindowModified()
    driver.type("k", 4)
    assert driver.window.isWindowModified()


def test_quit_event_prompts_about_unsaved_changes(named):
    QApplication.sendEvent(QApplication.instance(), QEvent(QEvent.Type.Quit))
    named.click_message_box_button("Cancel")
    assert named.window.isVisible()


def test_overwriting_another_windows_changes_requires_confirmation(named, show, tmp_path):
    path = tmp_path / "w.clusterviz"
    other_driver = reopen_workspace(named, show, path)
    other_driver.set_cluster_name_in_dialog(0, "Theirs")
    other_driver.press("save")
    other_bytes = path.read_bytes()
    named.set_cluster_name_in_dialog(0, "Ours")
    named.press("save")
    assert "changed by another window" in named.find_dialog(QMessageBox).text()
    assert (path.read_bytes(), named.window.isWindowModified()) == (other_bytes, True)
    named.click("conflict_overwrite")
    assert (path.read_bytes() != other_bytes, named.window.isWindowModified()) == (True, False)


@pytest.mark.parametrize("action_name", ["export_rows", "export_centres", "export_profiles"])
def test_export_to_a_symlink_to_the_input_file_is_rejected(named, tmp_path, action_name):
    link_path = tmp_path / "link.csv"
    link_path.symlink_to(tmp_path / "table.csv")
    named.press(action_name)
    dialog = named.find_dialog(QFileDialog)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    named.pick_file(None, link_path)
    assert "the file that the data came from" in named.notification_text
    assert link_path.read_text() == CSV_TEXT


def test_each_window_saves_its_own_draft_with_owner_only_permissions(show, tmp_path):
    drivers = [show(), show()]
    for driver, text in zip(drivers, ("First", "Second"), strict=True):
        driver.press("write_lesson")
        QTest.keyClicks(driver.find("notes"), text)
    for driver in drivers:
        driver.window.close()
    draft_paths = list((tmp_path / "state" / "clusterviz").glob("*.cvlesson"))
    assert [stat.S_IMODE(path.stat().st_mode) for path in draft_paths] == [0o600, 0o600]
    restored_texts = set()
    for driver in (show(), show()):
        driver.press("write_lesson")
        restored_texts.add(driver.find("notes").toPlainText())
    assert restored_texts == {"First", "Second"}


@pytest.mark.parametrize("algorithm_title", ["k-means", "k-medoids", "Agglomerative"])
def test_lesson_contains_only_the_data_that_its_pages_use(named, show, tmp_path, algorithm_title):
    named.choose("algorithm", algorithm_title)
    named.toggle_column_checkbox("z")
    named.controller.workspace.store.select_rows(named.frame.dataset, np.arange(90) < 10)
    named.click("exclude_selection")
    named.press("last")
    named.open_tab("choose_k")
    named.press("write_lesson")
    named.click("save_lesson")
    named.pick_file(None, lesson_path := tmp_path / "week.cvlesson")
    workspace_path = tmp_path / "inner.clusterviz"
    workspace_path.write_bytes(zipfile.ZipFile(lesson_path).read("1.clusterviz"))
    table = cv.read_table(workspace_path)
    assert (table.column_names, table["x"].tolist()) == (["x", "y"], POINTS[10:, 0].tolist())
    assert b"person" not in workspace_path.read_bytes()
    student_driver = show()
    student_driver.drop(lesson_path)
    assert np.array_equal(student_driver.frame.labels, named.frame.labels)
    assert student_driver.frame.run.names_by_cluster == named.frame.run.names_by_cluster


def test_reopened_workspace_has_its_axes_color_and_tab(show, tmp_path):
    driver = show()
    driver.press("sample_penguins")
    driver.press("run")
    driver.choose("x_axis", "body_mass_g")
    driver.choose("colour_by", "island")
    driver.open_tab("profiles")
    driver.pick_file("save", tmp_path / "view.clusterviz")
    other_driver = show()
    other_driver.drop(tmp_path / "view.clusterviz")
    assert other_driver.find("x_axis").currentText() == "body_mass_g"
    assert other_driver.find("colour_by").currentText() == "island"
    assert other_driver.find("profiles").isVisible()


def test_replay_of_a_spectral_run_keeps_the_saved_tab(show, tmp_path):
    driver = show(cv.generate.moons(n=60), cv.Spectral(k=2))
    driver.press("run")
    driver.open_tab("spectrum")
    driver.pick_file("save", tmp_path / "spectral.clusterviz")
    other_driver = show()
    other_driver.drop(tmp_path / "spectral.clusterviz")
    assert other_driver.find("spectrum").isVisible()
