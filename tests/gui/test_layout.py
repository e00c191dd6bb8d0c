"""Tests of the arrangement of the window, and that nothing in it moves unexpectedly."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

import clusterviz as cv
from clusterviz.algorithms.overlays import CenterTrajectories
from clusterviz.gui.common.settings import get_settings
from tests.gui.window_driver import LEFT_BUTTON


def get_window_rect(widget):
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())


def get_fixed_rects(driver):
    widgets = [driver.scatter.plot, *map(driver.find, ("companions", "details", "timeline"))]
    tab_bar = driver.find("companions").tabBar()
    return [*map(get_window_rect, widgets), tab_bar.tabRect(0), tab_bar.tabRect(2)]


def test_scatter_is_large_and_near_square_beside_both_hierarchy_views(show):
    driver = show(cv.generate.blobs(), cv.Agglomerative())
    driver.press("run")
    view_box = driver.scatter.plot.view_box
    assert min(view_box.width(), view_box.height()) >= 500
    assert 0.85 < view_box.width() / view_box.height() < 1.18
    for name in ("dendrogram", "stopping_curve", "explain", "clusters"):
        assert driver.find(name).isVisible()
        assert get_window_rect(driver.find(name)).left() > get_window_rect(driver.scatter).right()


def test_tabs_selection_and_messages_move_nothing(show, write):
    driver = show(cv.generate.blobs(d=3))
    driver.press("run")
    expected = get_fixed_rects(driver)
    for name in ("choose_k", "profiles", "quality", "rows", "components", "runs", "gallery"):
        assert driver.open_tab(name).isVisible()
        assert get_fixed_rects(driver) == expected, name
    driver.get_cluster_table_model()
    driver.click_cell(driver.find("clusters").table_view, 0)
    assert driver.find("exclude_selection").isVisible()
    driver.drop(write("", "empty.csv"))
    assert driver.notification_text
    assert get_fixed_rects(driver) == expected


def test_at_most_seven_tabs_show_and_the_menu_has_the_others(show):
    driver = show(cv.generate.moons(), cv.Spectral(k=2))
    driver.window.resize(2400, 900)
    driver.press("run")
    tabs = driver.find("companions")
    assert sum(map(tabs.isTabVisible, range(tabs.count()))) == 7
    assert {"Table", "PCA", "Runs"} <= set(driver.list_view_titles()[7:])


@pytest.mark.parametrize(("pane_name", "name"), [("scatter", "scatter"), ("views", "objective")])
def test_maximized_view_fills_the_window_until_escape(show, pane_name, name):
    driver = show(cv.generate.blobs())
    driver.press("run")
    expected = get_fixed_rects(driver)
    driver.click(f"maximize_{pane_name}")
    assert driver.find(name).width() >= driver.window.width() - 4
    driver.press_key(Qt.Key.Key_Escape)
    assert get_fixed_rects(driver) == expected


def test_layout_of_version_1_is_ignored(show):
    driver = show()
    driver.window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, driver.find("data_dock"))
    released_layout = driver.window.saveState(1)
    driver.window.close()
    get_settings().setValue("layout", released_layout)
    driver = show()
    area = driver.window.dockWidgetArea(driver.find("data_dock"))
    assert area == Qt.DockWidgetArea.LeftDockWidgetArea


def test_clusters_of_a_wide_table_are_listed_without_sideways_scrolling(show):
    driver = show(cv.generate.blobs(k=8, d=40), cv.KMeans(k=8))
    driver.press("run")
    driver.set_cluster_name_in_dialog(2, "A rather long name for a cluster")
    model = driver.get_cluster_table_model()
    panel = driver.find("clusters")
    assert model.index(2, 0).data() == "3 A rather long name for a cluster"
    assert [int(model.index(row, 1).data()) for row in range(8)] == list(driver.frame.cluster_sizes)
    assert panel.table_view.horizontalHeader().length() <= panel.table_view.viewport().width()
    center_model = panel.center_table.model()
    assert center_model.rowCount() == 40
    expected = driver.frame.center_positions[2, 0]
    assert float(center_model.index(0, 1).data()) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("algorithm", [cv.KMeans(k=2), cv.DBSCAN()], ids=["center", "label"])
def test_double_click_on_the_plot_names_a_cluster(show, algorithm):
    driver = show(cv.generate.rings(n=600), algorithm)
    driver.press("run")
    plot = driver.scatter.plot
    scene = driver.scatter.scene
    if len(scene.centers):
        point = scene.centers[1]
    else:
        point = plot.view_box.from_pixel(plot.label_rects[1].center())
    position = driver.map_to_viewport(plot, point)
    QTest.mouseClick(plot.viewport(), LEFT_BUTTON, pos=position)
    QTest.mouseDClick(plot.viewport(), LEFT_BUTTON, pos=position)
    QTest.mouseRelease(plot.viewport(), LEFT_BUTTON, pos=position)
    dialog = driver.find_dialog(QInputDialog)
    dialog.setTextValue("Regulars")
    dialog.accept()
    driver.wait()
    assert driver.frame.names_by_cluster == {1: "Regulars"}
    assert plot.label_rects[1].width() > plot.fontMetrics().horizontalAdvance("Regulars")


def test_result_is_drawn_without_trajectories_or_outlines(show):
    driver = show(cv.generate.blobs(k=4), cv.KMeans(k=4, init="random", max_iter=1))
    driver.press("run")
    assert driver.frame.reassigned_mask is None
    assert driver.find_renderer(CenterTrajectories) is None
    driver.press("step_back")
    assert driver.find_renderer(CenterTrajectories) is not None


def test_profile_heat_map_scrolls_instead_of_dropping_cells(show):
    driver = show(cv.generate.blobs(n=600, k=20, d=12), cv.KMeans(k=20))
    driver.press("run")
    plot = driver.open_tab("profiles").plot
    axis = plot.axes["top"]
    (_, ticks), *_ = axis.tickValues(*axis.range, plot.view_box.width())
    assert np.array_equal(ticks, np.arange(24))  # with the overall value and three statistics


def test_lesson_curve_is_usable_in_a_small_window(show):
    driver = show()
    driver.window.resize(1024, 570)
    driver.press("lesson_stopping")
    assert driver.window.height() == 570
    assert driver.find("stopping_curve").plot.view_box.height() >= 110
    assert driver.scatter.plot.view_box.height() >= 200
