"""Tests that the TOML lesson keys and values documented in release 0.1.0 still work."""

import pytest

HEADER = """
format = 1
title = "Keys"

[tables.blobs]
title = "Three blobs"
shape = { name = "Blobs", n = 60, k = 3 }

[tables.typed]
title = "Typed"
cells = "x,y,site\\n0,1,a\\n2,3,a\\n7,5,b\\n9,9,b"
"""


@pytest.fixture
def open_page(show, write):
    """Return a function that opens a lesson with the one TOML `page` and returns its driver."""

    def open_lesson_page(page, algorithm_name="kmeans", table_name="blobs"):
        setup = (
            f'table = "{table_name}"\nalgorithm = {{ name = "{algorithm_name}" }}\nscale = "none"'
        )
        lesson_text = f'{HEADER}\n[setups.run]\n{setup}\n\n[[pages]]\ntext = "A page."\n{page}\n'
        driver = show()
        driver.drop(write(lesson_text, "lesson.toml"))
        assert not driver.notification_text
        return driver

    return open_lesson_page


@pytest.mark.parametrize(
    ("view_name", "algorithm_name"),
    [
        ("objective", "kmeans"),
        ("dendrogram", "agglomerative"),
        ("stopping_curve", "agglomerative"),
        ("matrix", "agglomerative"),
        ("shares", "gmm"),
        ("embedding", "spectral"),
        ("spectrum", "spectral"),
        ("k_distance", "dbscan"),
        ("choose_k", "kmeans"),
        ("profiles", "kmeans"),
        ("quality", "kmeans"),
        ("rows", "kmeans"),
        ("components", "kmeans"),
        ("gallery", "kmeans"),
    ],
)
def test_released_view_name_opens_its_view(open_page, view_name, algorithm_name):
    driver = open_page(
        f'setup = "run"\nstep = -1\nlook = {{ view = "{view_name}" }}', algorithm_name
    )
    assert driver.find(view_name).isVisible()


@pytest.mark.parametrize("lab_name", ["cube", "normal", "components", "dissimilarity"])
def test_released_lab_name_opens_its_lab(open_page, lab_name):
    driver = open_page(f'lab = {{ name = "{lab_name}" }}\nformula = "x^2"')
    assert driver.find(f"{lab_name}_lab").isVisible()


@pytest.mark.parametrize("tool", ["predict", "paint"])
def test_released_page_keys_are_applied(open_page, tool):
    look = f'colour = "site", axes = ["y", "x"], equal_axes = false, spokes = true, tool = "{tool}"'
    driver = open_page(
        f'setup = "run"\nstep = 1\nuntil = 2\nlook = {{ {look} }}', table_name="typed"
    )
    assert driver.frame.step_index == 1
    assert driver.find_action("spokes").isChecked()
    assert driver.find_action(tool).isChecked()
    selected_columns = [
        driver.find(name).currentText() for name in ("x_axis", "y_axis", "colour_by")
    ]
    assert selected_columns == ["y", "x", "site"]
    assert not driver.find_action("equal_axes").isChecked()
