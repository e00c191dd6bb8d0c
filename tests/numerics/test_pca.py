"""Tests of principal component analysis."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

import clusterviz as cv
from tests.helpers import FIVE_POINTS


@pytest.mark.parametrize("shape", [(400, 6), (8, 50)])
@pytest.mark.parametrize("offset", [0, 1e8])
def test_pca_matches_scikit_learn_at_any_offset(shape, offset):
    X = np.random.default_rng(0).normal(size=shape) * np.linspace(1, 4, shape[1])
    actual = cv.pca(X + offset, 3)
    expected = PCA(3, svd_solver="full").fit(X)
    assert actual.components == pytest.approx(expected.components_, abs=1e-6)
    assert actual.explained == pytest.approx(expected.explained_variance_ratio_)
    assert actual.scores == pytest.approx(expected.transform(X), abs=1e-5)


def test_first_component_variance_matches_five_point_example():
    assert cv.pca(FIVE_POINTS).singular_values[0] ** 2 / 5 == pytest.approx(3.16, abs=0.005)


@pytest.mark.parametrize("row_order", [[0, 1, 2, 3], [1, 0, 2, 3]])
def test_signs_do_not_depend_on_the_order_of_rows(row_order):
    result = cv.pca(np.array([[-2, -4], [2, 4], [-2, 1], [2, -1]])[row_order])
    assert result.components[0] == pytest.approx([0.447214, 0.894427], abs=1e-6)
    assert result.explained == pytest.approx([0.8, 0.2])
