"""GUI tests of each algorithm and its views."""

import numpy as np
import pytest

import clusterviz as cv
from clusterviz.algorithms.overlays import EpsNeighborhood, GaussianComponents, GraphEdges
from clusterviz.algorithms.registry import ALGORITHMS
from clusterviz.gui.plotting.cluster_palette import get_cluster_colors
from clusterviz.gui.views.scatter.overlays.density import compute_density_contours
from tests.helpers import make_blobs

VIEW_NAMES = {
    "kmeans": ["objective"],
    "kmedoids": ["objective", "matrix"],
    "agglomerative": ["tree", "matrix"],
    "divisive": ["tree", "matrix"],
    "gmm": ["objective", "shares"],
    "latent-class": ["responses", "objective", "shares"],
    "fuzzy": ["objective", "shares"],
    "archetypes": ["objective", "shares"],
    "spectral": ["embedding", "objective", "matrix", "spectrum"],
    "dbscan": ["k_distance", "matrix"],
    "hdbscan": ["condensed_tree"],
    "lumbermark": ["matrix"],
    "leiden": ["objective"],
}


@pytest.mark.parametrize(
    "algorithm_class", ALGORITHMS, ids=lambda algorithm_class: algorithm_class.name
)
@pytest.mark.parametrize(("n", "d"), [(12, 1), (150, 2), (3500, 10)])
def test_algorithm_steps_to_its_result_in_every_view(show, algorithm_class, n, d):
    X, _ = make_blobs(n=n, d=d)
    driver = show(X)
    driver.choose("algorithm", algorithm_class.title)
    tabs = driver.find("companions")
    visible_indices = [index for index in range(tabs.count()) if tabs.isTabVisible(index)]
    tab_indices = [index for index in visible_indices if not tabs.widget(index).is_analysis]
    view_names = [tabs.widget(index).objectName() for index in tab_indices]
    assert view_names == VIEW_NAMES[algorithm_class.name]
    assert tabs.currentIndex() == tab_indices[0]
    for action_name in ["step_forward"] * 3 + ["last"]:
        driver.press(action_name)
        assert len(driver.get_highlighted_lines()) == 1
        for tab_index in tab_indices:
            tabs.setCurrentIndex(tab_index)
            driver.wait()
    assert np.array_equal(driver.scatter.scene.frame.labels, algorithm_class().fit(X).labels)
    assert driver.get_label_text("ending")


def test_ellipses_are_projected_and_a_mean_can_be_dragged(show):
    X, _ = make_blobs(n=500, d=5, k=1, covariance="full")
    driver = show(X, cv.GaussianMixture(k=1))
    driver.press("run")
    driver.choose("x_axis", "x2")
    scene = driver.scatter.scene
    [ellipse] = driver.find_renderer(GaussianComponents).ellipses
    assert ellipse @ ellipse.T == pytest.approx(np.cov(scene.projection.points.T, bias=True))
    driver.drag(driver.scatter.plot, [0, 0], [0.6, 0.3])
    assert driver.frame.step.title == "Centre moved by hand"
    driver.press("last")
    assert driver.frame.step.centers[0] == pytest.approx(X.mean(axis=0))


def test_normal_density_contours_are_circles_enclosing_expected_mass():
    bounds = np.array([[-4.0, 4], [-4, 4]])
    segments = compute_density_contours(np.zeros((1, 2)), np.eye(2)[None], np.ones(1), bounds)
    enclosed_mass = 1 - np.exp(-(segments**2).sum(axis=2).ravel() / 2)
    assert np.abs(enclosed_mass[:, None] - [0.25, 0.5, 0.75, 0.9, 0.98]).min(axis=1).max() < 0.01


def test_memberships_are_shown_as_blended_colors_tooltips_and_bars(show):
    driver = show([[0, 0], [0, 1], [5, 0.5], [10, 0], [10, 1]], cv.FuzzyCMeans(k=2, tol=0))
    driver.press("run")
    color_mapping = driver.scatter.scene.rendering.color_mapping
    mean_color = get_cluster_colors(driver.frame.color_indices, driver.scatter.theme).mean(axis=0)
    assert color_mapping.colors[color_mapping.codes[2] + 1] == pytest.approx(mean_color, abs=9)
    driver.hover(driver.scatter.plot, driver.scatter.scene.projection.points[2])
    assert driver.scatter.mouse_handler.tooltip_lines[0].count("50% cluster") == 2
    driver.find("companions").setCurrentIndex(1)
    driver.wait()
    bars = driver.find("shares").bars
    assert bars.memberships == pytest.approx(driver.frame.step.memberships[bars.row_order])


def test_each_spectral_stage_activates_its_view(show):
    driver = show(cv.generate.rings(), cv.Spectral(k=2))
    driver.press("step_forward")
    assert len(driver.find_renderer(GraphEdges).overlay.endpoint_indices) > 300
    for view_name in ("matrix", "spectrum", "embedding"):
        driver.press("step_forward")
        assert driver.find(view_name).isVisible()
    driver.press("last")
    embedding_scene = driver.find("embedding").scene
    assert embedding_scene.projection.axes[0].title == "Eigenvector 1"
    assert embedding_scene.frame.labels is driver.scatter.scene.frame.labels


def test_dragging_eps_reruns_dbscan(show):
    driver = show(cv.generate.moons(), cv.DBSCAN())
    driver.press("run")
    view = driver.find("k_distance")
    eps = driver.frame.find_overlay(EpsNeighborhood).eps
    assert driver.frame.step.cluster_count == 2
    driver.drag(view.plot, [100, eps / view.scale], [100, eps / 3 / view.scale])
    assert (
        driver.find("eps").value()
        == driver.frame.find_overlay(EpsNeighborhood).eps
        == pytest.approx(eps / 3, rel=0.1)
    )
    assert driver.frame.step.cluster_count > 2
    color_mapping = driver.scatter.scene.rendering.color_mapping
    point_styles = set(zip(color_mapping.codes < 0, color_mapping.emphasis, strict=True))
    assert len(point_styles) == 3, "core, border and noise points must have distinct styles"


def test_categorical_table_uses_kmedoids_and_shows_medoid_identifiers(show, write):
    driver = show()
    csv_rows = "Ann,cat,red\nBob,cat,red\nCy,cat,grey\nDee,fox,tan\nEd,fox,tan\n"
    driver.drop(write(f"name,pet,coat\n{csv_rows}"))
    assert driver.find("algorithm").currentText() == "k-medoids"
    driver.type("k", 2)
    driver.press("run")
    summary = driver.get_cluster_table_model().summary
    assert {summary.format_cell(cluster, 1) for cluster in range(2)} == {"Ann", "Dee"}


def test_manual_initialization_is_rejected_for_a_dissimilarity_matrix(show):
    driver = show(cv.dissimilarity(make_blobs(n=9)[0]))
    driver.choose("algorithm", "k-means")
    driver.choose("init", "Placed by clicking")
    driver.press("run")
    assert "needs columns of numbers" in driver.notification_text


def test_eps_is_reset_when_another_table_is_loaded(show):
    driver = show(None, cv.DBSCAN(eps=0.3))
    driver.press("sample_wine")
    assert driver.find("eps").text() == "From the data"
