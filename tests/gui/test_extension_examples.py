"""Registers the examples of docs/architecture.md as their first lines say, and operates them."""

import re
import runpy
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import clusterviz as cv
from clusterviz.algorithms.overlays import CenterTrajectories, VoronoiCells
from tests.helpers import make_blobs

PAGE_TEXT = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text("utf-8")
EXAMPLE_PATTERN = r"```python\n# (\S+)\.py: add (\S+) to (\w+)\n(.*?)```"


@pytest.fixture
def driver(show, write):
    examples = re.findall(EXAMPLE_PATTERN, PAGE_TEXT, re.DOTALL)
    assert len(examples) == PAGE_TEXT.count("```python") == 3
    registries = []
    for module_path, entry, registry_name, code in examples:
        namespace = runpy.run_path(str(write(f"{code}\nENTRY = {entry}\n", "example.py")))
        module = import_module(f"clusterviz.{module_path.replace('/', '.')}")
        registries.append(getattr(module, registry_name))
        registries[-1].append(namespace["ENTRY"])
    try:
        yield show(make_blobs(n=90)[0], cv.KMeans(k=3))
    finally:
        for registry in registries:
            registry.pop()


def test_example_algorithm_has_a_form_steps_and_a_saved_run(driver, tmp_path):
    driver.choose("algorithm", "Quantiles")
    driver.type("k", 5)
    driver.press("run")
    assert driver.scatter.scene.frame.cluster_sizes.tolist() == [18] * 5
    driver.press("step_back")
    driver.pick_file("save", tmp_path / "quantiles.clusterviz")
    driver.drop(tmp_path / "quantiles.clusterviz")
    assert "4 bins" in driver.get_label_text("explanation")
    assert driver.find("timeline").maximum() == 4


def test_example_projection_draws_median_centers_and_no_linear_overlays(driver):
    driver.press("run")
    assert driver.find_renderer(VoronoiCells)
    driver.choose("projection", "Ranks")
    scene = driver.scatter.scene
    assert driver.find("x_axis").currentText() == "Rank of x1"
    members = scene.projection.points[driver.frame.labels == 0]
    assert scene.centers[0] == pytest.approx(np.median(members, axis=0))
    assert not driver.find_renderer(VoronoiCells)
    assert not driver.find_renderer(CenterTrajectories)
    driver.drag(driver.scatter.plot, scene.centers[0], scene.centers[0] + 0.5)
    assert driver.frame.run.center_moves == ()
    driver.press("first")  # no row is assigned yet
    assert np.isfinite(driver.scatter.scene.centers).all()
    driver.press("paint")
    assert driver.scatter.scene.projection.axes[0].title == "x1"


def test_example_view_gets_a_tab_and_selects_rows(driver):
    assert driver.find("sizes").title not in driver.list_view_titles()
    driver.press("run")
    size_list = driver.open_tab("sizes").size_list
    assert size_list.count() == 3
    driver.click_cell(size_list, 1)
    assert np.array_equal(driver.controller.state.selection_mask, driver.frame.labels == 1)
