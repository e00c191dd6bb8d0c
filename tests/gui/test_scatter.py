"""GUI tests of the scatter view and its rasterizer."""

import numpy as np
import pytest
from PySide6.QtGui import QTextDocument

import clusterviz as cv
from clusterviz.gui.plotting.cluster_palette import get_cluster_color
from clusterviz.gui.views.scatter.overlays.voronoi import compute_voronoi_cells
from clusterviz.gui.views.scatter.rasterizer import Rasterizer
from tests.helpers import SIX_POINTS_1D, make_blobs


def to_rgb_array(color):
    return np.array([color.red(), color.green(), color.blue()])


def test_large_table_is_fully_rasterized_and_uses_markers_when_zoomed_in(show):
    X = np.vstack([make_blobs(n=100_000, k=2, separation=9)[0], [[0, 25]]])
    driver = show(X, cv.KMeans(k=2, init=X[:2] * [[1], [-1]]))
    scatter = driver.scatter
    background_rgb = to_rgb_array(driver.scatter.theme.background)
    rendering = scatter.scene.rendering
    projection = scatter.scene.projection
    top_rows = rendering.image[: rendering.image.shape[0] // 4]
    assert top_rows.any(), "the outlier at (0, 25) is missing from the top quarter of the image"
    driver.press("run")
    probe_point = projection.project(driver.frame.center_positions[0] + [0, 1.9])
    actual = to_rgb_array(driver.get_pixel_color(scatter.plot, probe_point)) - background_rgb
    expected = (
        to_rgb_array(get_cluster_color(driver.frame.color_indices[0], scatter.theme))
        - background_rgb
    )
    assert actual @ expected / np.linalg.norm(actual) / np.linalg.norm(expected) > 0.99
    driver.zoom(scatter.plot, projection.points[0], wheel_step_count=18)
    assert 0 in scatter.scene.rendering.row_indices


def test_markup_in_column_names_and_cells_is_shown_as_plain_text(show, write):
    driver = show(
        cv.read_table(write("name,age<limit,<img src=x>\n<b>Al</b>,1,5\nBo,2,3\nCy,7,4\n"))
    )
    plot = driver.scatter.plot
    title = QTextDocument()
    title.setHtml(plot.axes["bottom"].labelText)
    assert title.toPlainText() == "age<limit"
    driver.hover(plot, driver.scatter.scene.projection.points[0])
    assert driver.scatter.mouse_handler.tooltip_lines == [
        "Row 1",
        "name: <b>Al</b>",
        "age<limit: 1",
        "<img src=x>: 5",
    ]


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1.7e9, 1), (0, 1e-100), (0, 1e100)])
def test_tick_labels_use_original_units_at_any_magnitude(show, offset, unit):
    driver = show(np.column_stack([SIX_POINTS_1D, SIX_POINTS_1D[::-1]]) * unit + offset)
    axis = driver.scatter.plot.axes["bottom"]
    projection = driver.scatter.scene.projection
    [(spacing, ticks)] = axis.tickValues(*projection.bounds[0] * 1.01, 400)
    tick_values = [
        float(text.replace(",", "").replace("−", "-"))
        for text in axis.tickStrings(ticks, 1, spacing)
    ]
    assert (np.array(tick_values) - offset) / unit == pytest.approx(
        np.arange(len(ticks)) * spacing / unit
    )
    assert ticks[0] == pytest.approx(projection.points[0, 0], abs=1e-6)


def test_axes_have_equal_scale_and_regions_are_drawn_only_when_exact(show):
    def is_corner_tinted():
        driver.press("run")
        plot = driver.scatter.plot
        corner = plot.view_box.limits @ [0.995, 0.005]
        return driver.get_pixel_color(plot, corner) != driver.scatter.scene.theme.background

    driver = show()
    assert is_corner_tinted()
    assert driver.scatter.plot.view_box.pixel_size[0] == pytest.approx(
        driver.scatter.plot.view_box.pixel_size[1]
    )
    driver.choose("y_axis", "x1")
    assert not is_corner_tinted()
    driver.press("sample_iris")
    assert not is_corner_tinted()


@pytest.mark.parametrize(
    ("column_name", "expected_names"),
    [("species", ["Adelie", "Chinstrap", "Gentoo"]), ("body_mass_g", ["2700", "6300"])],
)
def test_legend_describes_the_color_column(show, column_name, expected_names):
    driver = show()
    driver.press("sample_penguins")
    driver.choose("colour_by", column_name)
    assert driver.scatter.scene.rendering.color_mapping.legend.names == expected_names


def test_spokes_and_the_dark_theme_change_the_image(show):
    driver = show()
    driver.press("run")
    images = []
    for action_name in ("theme_light", "spokes", "theme_dark", "theme_light"):
        driver.press(action_name)
        images.append(driver.scatter.plot.grab().toImage())
    assert images[0] != images[1]
    assert images[2].pixelColor(1, 1).lightness() < 60 < images[3].pixelColor(1, 1).lightness()


def test_voronoi_cells_partition_the_bounds_by_nearest_center():
    centers = np.random.default_rng(0).random((30, 2))
    cells = compute_voronoi_cells(centers, np.array([[0.0, 1], [0, 1]]))
    areas = [abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 for x, y in (cell.T for cell in cells)]
    assert sum(areas) == pytest.approx(1)
    for index, cell in enumerate(cells):
        distances = np.linalg.norm(cell[:, None] - centers, axis=2)
        assert distances[:, index] == pytest.approx(distances.min(axis=1))


def test_pan_reuses_a_complete_image_and_zoom_renders_a_new_one(show):
    driver = show(make_blobs(n=20_000)[0])
    scatter = driver.scatter
    original_rendering = scatter.scene.rendering
    view_center = scatter.plot.view_box.limits.mean(axis=1)
    driver.drag(scatter.plot, view_center, view_center + scatter.plot.view_box.pixel_size * [30, 0])
    assert scatter.plot.view_box.limits[0].mean() < view_center[0]
    assert scatter.scene.rendering is original_rendering
    driver.zoom(scatter.plot, view_center, wheel_step_count=1)
    assert scatter.scene.rendering.image.shape != original_rendering.image.shape


def test_rasterization_is_independent_of_thread_count_and_previous_renders(show, monkeypatch):
    scene = show(make_blobs(n=400_000)[0]).scatter.scene

    def render_image(rasterizer, thread_count, bounds_factor):
        monkeypatch.setenv("CLUSTERVIZ_THREADS", thread_count)
        limits = scene.projection.bounds * bounds_factor
        return rasterizer.render_points(
            scene.projection, scene.rendering.color_mapping, limits, (300, 200), 1.0, scene.theme
        ).image

    reused_rasterizer = Rasterizer()
    render_image(reused_rasterizer, "3", 0.05)
    np.testing.assert_array_equal(
        render_image(reused_rasterizer, "2", 3), render_image(Rasterizer(), "1", 3)
    )
