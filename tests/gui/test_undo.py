import numpy as np

import clusterviz as cv
from tests.helpers import make_blobs


def test_undo_restores_a_parameter_and_its_result(show):
    driver = show(make_blobs(n=90)[0], cv.KMeans(k=2))
    driver.press("run")
    run = driver.frame.run
    driver.type("k", 5)
    driver.press("undo")
    assert driver.frame.run is run
    assert driver.find("k", "algorithm_panel").value() == 2
    driver.press("redo")
    assert driver.frame.step.cluster_count == 5


def test_undo_takes_back_a_dragged_center(show):
    driver = show(make_blobs(n=90)[0], cv.KMeans(k=2))
    driver.press("run")
    centers = driver.scatter.scene.centers
    driver.drag(driver.scatter.plot, centers[0], centers[0] + 0.4)
    assert driver.frame.step.title == "Centre moved by hand"
    driver.press("undo")
    assert np.array_equal(driver.scatter.plot.center_layer.positions, centers)
    assert driver.frame.run.center_moves == ()


def test_one_drag_of_the_eps_line_is_one_undo_entry(show):
    driver = show(make_blobs(n=200)[0], cv.DBSCAN())
    driver.press("run")
    driver.drag(driver.find("k_distance").plot, [100, 0.8], [100, 0.6], [100, 0.5], [100, 0.3])
    assert driver.controller.state.algorithm.eps is not None
    assert driver.count_undo_entries() == 1
