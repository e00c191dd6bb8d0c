"""GUI tests of the interactive labs."""

import numpy as np
import pytest
from PySide6.QtCore import Qt

from clusterviz.gui.common.formula import Formula, typeset_latex
from clusterviz.teaching.labs.multivariate_normal import compute_semi_axes
from clusterviz.teaching.labs.registry import EXPERIMENTS


@pytest.mark.parametrize("lab_name", EXPERIMENTS)
def test_lab_hides_the_main_layout_until_it_is_closed(show, lab_name):
    driver = show()
    driver.press(f"lab_{lab_name}")
    formulas = driver.find(f"{lab_name}_lab").findChildren(Formula)
    assert len(formulas) >= 5
    assert all("<path" in formula.svg for formula in formulas)
    assert not driver.find("data_dock").isVisible()
    assert not driver.find_action("step_forward").isEnabled()
    driver.click("leave_lab")
    assert driver.find("data_dock").isVisible()
    assert driver.scatter.isVisible()


def test_cube_lab_statistics_update_with_the_dimension(show):
    driver = show()
    driver.press("lab_cube")
    driver.type("d", 100, "cube_lab")
    readouts = [driver.get_label_text(f"{name}_0") for name in ("rind", "square", "gap")]
    assert readouts == ["0.9941", "33.33", "66.67"]
    driver.find("d_slider").setFocus()
    driver.press_key(Qt.Key.Key_End)
    assert driver.get_label_text("square_0") == "333.3"
    assert driver.find("d", "cube_lab").value() == 1000


def test_cube_lab_shows_the_distance_histogram_of_the_loaded_table(show):
    driver = show(np.random.default_rng(0).random((100, 400)))
    driver.press("lab_cube")
    driver.find("my_table").click()
    driver.wait()
    assert 0.02 < driver.find("cube_lab").table_histogram.standard_deviation < 0.04


def test_normal_lab_parameters_can_be_dragged_and_typed(show):
    driver = show()
    driver.press("lab_normal")
    lab = driver.find("normal_lab")
    plot = driver.find("density").plot
    driver.drag(plot, (0, 0), (1, -1))
    mean = np.array(lab.experiment.mean)
    assert mean == pytest.approx([1, -1], abs=0.05)
    minor_axis, major_axis = compute_semi_axes(np.array(lab.experiment.covariance))
    driver.drag(plot, mean + 2 * major_axis, mean + np.array([0, 4]))
    assert np.array(lab.experiment.covariance) == pytest.approx(
        np.diag([minor_axis @ minor_axis, 4]), abs=0.1
    )
    previous_experiment = lab.experiment
    driver.type("s12", 9, "normal_lab")
    assert "not positive definite" in driver.get_label_text("covariance_complaint")
    assert lab.experiment == previous_experiment
    driver.type("s11", 100, "normal_lab")
    assert lab.experiment.covariance[0] == (100, 9)
    assert not driver.get_label_text("covariance_complaint")


def test_components_lab_axis_rotates_and_snaps_to_maximum_variance(show):
    driver = show()
    driver.press("lab_components")
    driver.choose("cloud", "Five points")
    driver.drag(driver.find("projection").plot, (1, 1), (2, 0))
    assert float(driver.get_label_text("variance_0")) == pytest.approx(1.2, abs=0.03)
    driver.click("snap")
    assert driver.get_label_text("variance_0") == driver.get_label_text("most_0") == "3.16"


def test_dragging_vectors_preserves_the_distance_cosine_identity(show):
    driver = show()
    driver.press("lab_dissimilarity")
    result = driver.find("dissimilarity_lab").result
    driver.drag(driver.find("vectors").plot, result.pair[1] @ result.basis.T, (0, 2))
    assert float(driver.get_label_text("cosine_0").replace("−", "-")) == pytest.approx(0, abs=0.02)
    driver.drag(driver.find("vector_profiles").plot, (3, 3), (3, 0))
    assert driver.find("dissimilarity_lab").result.pair[0, 2] == pytest.approx(0, abs=0.05)
    assert driver.get_label_text("normalized_squared_distance_0") == driver.get_label_text(
        "identity_0"
    )
    driver.click("centre")
    assert driver.get_label_text("cosine_0") == driver.get_label_text("correlation_0")


@pytest.mark.parametrize("latex", [r"\frac{", r"\newcommand{\a}{\a\a}\a", "{" * 300])
def test_invalid_latex_is_typeset_as_an_empty_string(latex):
    assert typeset_latex(latex) == ""
