"""GUI tests of unhandled exceptions, crash recovery, random input, layout and accessibility."""

import gc
import os
import subprocess
import sys
import weakref

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QScrollArea,
    QSlider,
    QWidget,
)

import clusterviz as cv
from clusterviz.algorithms.registry import ALGORITHMS
from clusterviz.gui.app.exception_handler import UnhandledExceptionReporter, get_log_path
from clusterviz.persistence.workspace_file import load_workspace
from tests.gui.monkey_tester import MonkeyTester

PASTED_TEXT = "a\tb\n1\t2\n3\t5\n4\t4\n9\t9"


def test_random_input_preserves_the_invariants(show, tmp_path):
    tester = MonkeyTester(tmp_path, seed=0)
    try:
        for _ in range(250):
            tester.run_random_action()
    finally:
        print(*tester.recent_actions, sep="; ")
        tester.driver.window.close()


@pytest.mark.parametrize("origin", ["a worker", "a slot"])
def test_unhandled_exception_is_logged_and_reported_and_saving_still_works(
    qtbot, show, tmp_path, monkeypatch, origin
):
    with qtbot.captureExceptions() as exceptions:
        driver = show()
        # Install the reporter as the application does.
        UnhandledExceptionReporter(driver.controller, driver.find_action("save_as").trigger)
        driver.paste(PASTED_TEXT)
        with monkeypatch.context() as patch:
            patch.setattr(
                cv.KMeans,
                "generate_steps" if origin == "a worker" else "get_pseudocode",
                lambda *_: 1 / 0,
            )
            driver.press("run")
        assert "ZeroDivisionError" in driver.notification_text
        assert "1 / 0" in get_log_path().read_text()
        driver.click("remedy")
        driver.pick_file(None, tmp_path / "kept.clusterviz")
        driver.window.close()
    assert {exception_type for exception_type, *_ in exceptions} == {ZeroDivisionError}
    assert len(load_workspace(tmp_path / "kept.clusterviz").dataset.table) == 4


KILL_DURING_SAVE_SCRIPT = """
import os, pathlib, sys, zipfile
import clusterviz as cv
from clusterviz.data.readers.format_detection import TableSource
from PySide6.QtWidgets import QApplication

controller = cv.show(block=False).controller
target_path = pathlib.Path(sys.argv[1])
controller.loader.read_source(TableSource(sys.argv[2]))
while not controller.document.is_modified:
    QApplication.processEvents()
original_writestr = zipfile.ZipFile.writestr

def write_and_kill_process(archive, *arguments):
    original_writestr(archive, *arguments)
    if pathlib.Path(archive.fp.name).parent == target_path.parent:
        archive.fp.flush()
        os.kill(os.getpid(), 9)

zipfile.ZipFile.writestr = write_and_kill_process
controller.document.save(target_path)
while controller.document.is_modified:
    QApplication.processEvents()
"""


def test_sigkill_during_save_preserves_the_file_and_offers_recovery(show, tmp_path):
    driver = show()
    path = tmp_path / "work.clusterviz"
    driver.pick_file("save", path)
    original_bytes = path.read_bytes()
    command = [sys.executable, "-c", KILL_DURING_SAVE_SCRIPT, path, PASTED_TEXT]
    process = subprocess.run(
        command, env={**os.environ, "XDG_CONFIG_HOME": str(tmp_path)}, timeout=60
    )
    assert process.returncode in (9, -9)
    assert path.read_bytes() == original_bytes
    driver.controller.document.offer_recovery(driver.controller.loader.open_file)
    driver.click("remedy")
    assert driver.frame.dataset.table["b"].tolist() == [2, 5, 4, 9]


def test_closed_window_releases_its_dataset(show):
    first_window = cv.show(np.eye(5), block=False)
    first_window.close()
    second_window = cv.show(np.eye(5), block=False)
    dataset_reference = weakref.ref(second_window.controller.state.dataset)
    second_window.close()
    driver = show()

    def is_released():
        gc.collect()  # a canceled task holds the dataset until its next check
        return dataset_reference() is None

    driver.qtbot.waitUntil(is_released, timeout=60_000)


def test_layout_is_persisted_and_can_be_reset(show):
    driver = show()
    driver.find("algorithm_dock").close()
    driver.window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, driver.find("data_dock"))
    driver.press("present")
    driver.window.close()
    next_driver = show()
    assert not next_driver.window.isFullScreen()
    assert not next_driver.find("algorithm_dock").isVisible()
    assert (
        next_driver.window.dockWidgetArea(next_driver.find("data_dock"))
        == Qt.DockWidgetArea.RightDockWidgetArea
    )
    next_driver.press("reset_layout")
    assert next_driver.find("algorithm_dock").isVisible()
    assert (
        next_driver.window.dockWidgetArea(next_driver.find("data_dock"))
        == Qt.DockWidgetArea.LeftDockWidgetArea
    )


def test_every_control_has_a_tooltip_and_an_accessible_name(show):
    driver = show(cv.generate.blobs(n=40))
    unlabeled_controls = set()
    tabs = driver.find("companions")
    control_classes = (QAbstractButton, QComboBox, QSlider, QAbstractSpinBox, QLineEdit)

    def collect_unlabeled_controls():
        for control_class in control_classes:
            for control in driver.window.findChildren(control_class):
                is_nested = isinstance(control.parent(), control_classes)
                is_qt_internal = control.objectName().startswith(("qt_", "Scroll"))
                if is_nested or is_qt_internal:
                    continue
                has_button_text = isinstance(control, QAbstractButton) and control.text()
                has_accessible_name = control.accessibleName() or has_button_text
                if not (control.toolTip() and has_accessible_name):
                    unlabeled_controls.add(control.objectName() or type(control).__name__)

    for algorithm_class in ALGORITHMS:
        driver.choose("algorithm", algorithm_class.title)
        collect_unlabeled_controls()
    driver.choose("algorithm", "k-means")
    driver.press("run")
    for tab_index in filter(tabs.isTabVisible, range(tabs.count())):
        tabs.setCurrentIndex(tab_index)
    for action_name in (
        "paint",
        "lesson_kmeans",
        "lab_cube",
        "lab_normal",
        "lab_components",
        "write_lesson",
    ):
        driver.press(action_name)
    collect_unlabeled_controls()
    assert not unlabeled_controls


def test_tab_key_moves_focus_from_left_to_right(show):
    driver = show(cv.generate.blobs(n=40))
    expected_order = ["data_dock", "algorithm_dock", "scatter", "companions", "timeline_bar"]
    driver.choose("algorithm", "k-medoids")
    driver.find("columns").setFocus()
    visited_names = []
    for _ in range(40):
        driver.press_key(Qt.Key.Key_Tab)
        focused_widget = QApplication.focusWidget()
        visited_names += [
            name
            for name in expected_order
            if driver.window.findChild(QWidget, name).isAncestorOf(focused_widget)
        ]
        if focused_widget is driver.find("columns"):
            break
    # Collapse consecutive duplicates.
    actual_order = [
        name
        for index, name in enumerate(visited_names)
        if name not in visited_names[index - 1 : index]
    ]
    assert actual_order[: len(expected_order)] == expected_order


def test_forms_are_not_clipped_in_a_small_window(show):
    driver = show(None)
    driver.window.resize(900, 520)
    driver.press("reset_layout")
    scroll_areas = [area for area in driver.window.findChildren(QScrollArea) if area.isVisible()]
    assert driver.window.width() == 900
    assert len(scroll_areas) >= 2
    assert all(area.widget().width() <= area.viewport().width() for area in scroll_areas)


def test_click_on_a_row_of_a_stale_query_result_is_ignored(show, write):
    driver = show(None)
    driver.press("run")
    view = driver.open_tab("rows")
    stale_result = view.model.query_result
    driver.drop(write("a,b\n1,2\n3,5\n4,4\n"))
    # Simulate the interval before the query result of the new table arrives.
    view.model.set_query_result(stale_result)
    for row_index in (1, 9):
        view.table.clicked.emit(view.model.index(row_index, 0))
    assert driver.controller.state.selection_mask is None
