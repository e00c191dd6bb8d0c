"""Tests of the keyboard in plots, tables and fields, and of the manual."""

import re

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

import clusterviz as cv
from clusterviz.gui.app.manual import MANUAL_DIRECTORY
from clusterviz.gui.views.view import View

Key = Qt.Key
SHIFT = Qt.KeyboardModifier.ShiftModifier
CONTROL = Qt.KeyboardModifier.ControlModifier


def tab_to(driver, widget):
    for _ in range(80):
        QTest.keyClick(driver.window.windowHandle(), Key.Key_Tab)
        if widget.hasFocus():
            return
    raise AssertionError(f"Tab does not reach {widget}")


def press_keys(driver, *keys):
    for key in keys:
        QTest.keyClick(driver.window.windowHandle(), key)
    driver.wait()


def test_keys_zoom_pan_and_fit_the_scatter_without_stepping(show):
    driver = show(cv.generate.blobs())
    view_box = driver.scatter.plot.view_box
    fitted_limits = view_box.limits
    tab_to(driver, driver.scatter.plot)
    press_keys(driver, Key.Key_Plus)
    assert np.ptp(view_box.limits, axis=1) == pytest.approx(0.8 * np.ptp(fitted_limits, axis=1))
    left = view_box.limits[0, 0]
    press_keys(driver, Key.Key_Space, Key.Key_Right, Key.Key_Space)
    assert view_box.limits[0, 0] == pytest.approx(left - 10 * view_box.pixel_size[0])
    press_keys(driver, Key.Key_0)
    assert view_box.limits == pytest.approx(fitted_limits)
    assert driver.frame.run is None
    press_keys(driver, Key.Key_Escape, Key.Key_Right)
    assert driver.frame.run is not None


def test_keys_select_a_box(show):
    driver = show(cv.generate.cube())
    driver.choose("drag_tool", "Box")
    plot = driver.scatter.plot
    tab_to(driver, plot)
    low = plot.keyboard_cursor.point
    press_keys(driver, Key.Key_Space, *[Key.Key_Right, Key.Key_Up] * 12, Key.Key_Space)
    points = driver.scatter.scene.projection.points
    expected = np.all((points > low) & (points < plot.keyboard_cursor.point), axis=1)
    assert expected.any()
    assert np.array_equal(driver.controller.state.selection_mask, expected)


def test_enter_cuts_at_the_stopping_curve(show):
    driver = show(cv.generate.blobs(n=60), cv.Agglomerative())
    driver.press("run")
    plot = driver.find("stopping_curve").plot
    tab_to(driver, plot)
    merge_count = round(plot.keyboard_cursor.point[0])
    assert driver.frame.cut.cluster_count != 60 - merge_count
    press_keys(driver, Key.Key_Return)
    assert driver.frame.cut.cluster_count == 60 - merge_count


def test_arrows_step_after_a_click_on_the_plot_and_after_typing_k(show):
    driver = show(cv.generate.blobs())
    driver.click_at(driver.scatter.plot, (0, 0))
    press_keys(driver, Key.Key_Right, Key.Key_Right)
    assert driver.frame.step_index == 1
    driver.type("k", 4)
    press_keys(driver, Key.Key_Right)
    assert driver.frame.step_index == 2


def test_drag_works_after_a_context_menu_took_the_release(show):
    driver = show(cv.generate.cube())
    plot = driver.scatter.plot
    QTest.mousePress(plot.viewport(), Qt.MouseButton.RightButton)
    assert not plot.scene().clickEvents
    QTest.mouseRelease(driver.window, Qt.MouseButton.RightButton)
    for menu in driver.window.findChildren(QMenu):
        menu.close()
    limits = plot.view_box.limits
    driver.drag(plot, (0, 0), (0.5, 0))
    assert plot.view_box.limits[0] == pytest.approx(limits[0] - 0.5, abs=0.02)


def test_table_selects_ranges_and_copies_rows(show, write):
    driver = show()
    driver.drop(write("name,x,y\nAda,1.50,9\n=Bo,2,7\nCy,30,8\nDi,31,1\nEd,32,2\n"))
    driver.type("k", 2)
    driver.press("run")
    table = driver.open_tab("rows").table
    driver.click_cell(table, 0)
    driver.click_cell(table, 2, modifiers=SHIFT)
    assert driver.controller.state.selection_mask.tolist() == [True, True, True, False, False]
    driver.click_cell(table, 2, modifiers=CONTROL)
    QTest.keyClick(table, Key.Key_C, CONTROL)
    driver.wait()
    cluster = driver.frame.labels[0] + 1
    expected = f"name\tx\ty\tcluster\nAda\t1.50\t9\t{cluster}\n'=Bo\t2\t7\t{cluster}\n"
    assert QApplication.clipboard().text() == expected


def test_table_search_finds_noise(show):
    driver = show([0, 0.1, 0.2, 0.3, 9], cv.DBSCAN(eps=0.5, min_points=3))
    driver.press("run")
    view = driver.open_tab("rows")
    QTest.keyClicks(driver.find("search"), "noise")
    driver.wait()
    assert view.model.query_result.visible_indices.tolist() == [4]


def test_f1_opens_the_manual_at_the_current_view(show):
    driver = show(cv.generate.blobs())
    driver.press("run")
    driver.open_tab("quality")
    press_keys(driver, Key.Key_F1)
    browser = driver.find("manual_page")
    assert browser.textCursor().block().text() == "Quality"
    assert browser.viewport().rect().contains(browser.cursorRect())
    driver.type("manual_search", "Bray-Curtis", "manual")
    assert browser.textCursor().selectedText() == "Bray-Curtis"


def test_manual_topic_of_every_view_is_a_heading(show):
    views = [view for view in show().window.findChildren(View) if view.manual_topic]
    assert len(views) > 15
    for view in views:
        page_name, _, anchor = view.manual_topic.partition("#")
        headings = re.findall("(?m)^#+ (.*)", (MANUAL_DIRECTORY / page_name).read_text("utf-8"))
        assert anchor in ["", *(heading.lower().replace(" ", "-") for heading in headings)]


def test_new_canvas_is_painted_from_empty_and_undone_to_empty(show):
    driver = show()
    driver.press("new_canvas")
    assert len(driver.frame.dataset.table) == 0
    assert not driver.find_action("run").isEnabled()
    plot = driver.scatter.plot
    limits = plot.view_box.limits
    driver.click_at(plot, (0.5, -0.5))
    assert not driver.notification_text
    table = driver.frame.dataset.table
    assert [table["x"][0], table["y"][0]] == pytest.approx([7.5, 2.5], abs=0.03)
    driver.drag(plot, (-0.8, 0.5), (0.2, 0.5))
    assert driver.frame.cluster_sizes.sum() == len(driver.frame.dataset.table) > 10
    assert plot.view_box.limits == pytest.approx(limits)
    driver.press("undo")
    driver.press("undo")
    assert len(driver.frame.dataset.table) == 0
    assert not driver.notification_text


@pytest.mark.parametrize("algorithm", [cv.KMeans(), cv.Agglomerative(), cv.Spectral(), cv.DBSCAN()])
def test_every_view_opens_on_an_empty_canvas(show, algorithm):
    driver = show(cv.generate.blobs(), algorithm)
    driver.press("new_canvas")
    tabs = driver.find("companions")
    views_by_title = {tabs.tabText(i): tabs.widget(i) for i in range(tabs.count())}
    for title in driver.list_view_titles():
        assert driver.open_tab(views_by_title[title].objectName()).isVisible()
    assert not driver.notification_text


def test_canvas_that_was_undone_to_empty_does_not_replace_its_file(show, write, tmp_path):
    driver = show(cv.generate.blobs(), cv.KMedoids(metric="gower"))
    driver.press("new_canvas")
    assert not driver.notification_text
    driver.drag(driver.scatter.plot, (-0.8, 0.5), (0.2, 0.1))
    row_count = len(driver.frame.dataset.table)
    driver.pick_file("save", tmp_path / "canvas.clusterviz")
    driver.press("undo")
    driver.drop(write("a,b\n1,2\n3,5\n4,9\n"))
    assert len(driver.frame.dataset.table) == 3
    assert len(cv.read_table(tmp_path / "canvas.clusterviz")) == row_count
