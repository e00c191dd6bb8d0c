"""Tests of Gaussian mixtures, fuzzy c-means and archetypal analysis."""

import json

import numpy as np
import pytest
from scipy.optimize import nnls
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

import clusterviz as cv
from clusterviz.algorithms.soft_clustering.convex_projection import Support, project_onto_data_hull
from tests.helpers import SIX_POINTS_1D, make_blobs, normalize_labels


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("covariance_type", ["full", "diagonal", "spherical", "tied"])
def test_mixture_matches_scikit_learn_from_the_same_initialization(covariance_type):
    X, _ = make_blobs(n=3000, d=4, separation=2, covariance="full")
    initial_labels = cdist(X, X[:3]).argmin(axis=1)
    weights = np.bincount(initial_labels) / len(X)
    covariances = np.array(
        [np.cov(X[initial_labels == component].T, bias=True) for component in range(3)]
    )
    variances = covariances.diagonal(axis1=1, axis2=2)
    precisions = {
        "full": np.linalg.inv(covariances),
        "tied": np.linalg.inv(np.tensordot(weights, covariances, 1)),
        "diagonal": 1 / variances,
        "spherical": 1 / variances.mean(axis=1),
    }[covariance_type]
    expected = GaussianMixture(
        3,
        covariance_type="diag" if covariance_type == "diagonal" else covariance_type,
        max_iter=9,
        tol=0,
        reg_covar=0,
        means_init=X[:3],
        weights_init=weights,
        precisions_init=precisions,
    ).fit(X)
    actual = cv.GaussianMixture(covariance=covariance_type, init=X[:3], max_iter=9, tol=0).fit(X)
    np.testing.assert_allclose(actual.memberships, expected.predict_proba(X), atol=1e-9)
    np.testing.assert_allclose(actual.means, expected.means_)
    assert actual.bic == pytest.approx(expected.bic(X))
    assert actual.iterations == 9


def test_old_faithful_matches_mclust(shared):
    oracle_directory = shared / "r-oracle"
    case = json.loads((oracle_directory / "expected.json").read_text())["cases"]["faithful"]
    expected = case["mclust_VVV_G2"]["converged"]
    table = cv.read_table(oracle_directory / "faithful.csv")
    unscaled_result = cv.GaussianMixture(k=2).fit(cv.prepare(table, scale="none"))
    assert (unscaled_result.log_likelihood, -unscaled_result.bic) == pytest.approx(
        (expected["loglik"], expected["bic"]), abs=1e-4
    )
    scaled_result = cv.GaussianMixture(k=2).fit(table)
    component_order = scaled_result.means[:, 0].argsort()
    np.testing.assert_allclose(
        scaled_result.covariances[component_order], expected["covariances"], rtol=2e-3
    )


def test_one_component_is_the_maximum_likelihood_normal():
    X, _ = make_blobs(n=200, d=3)
    result = cv.GaussianMixture(k=1).fit(X)
    np.testing.assert_allclose(result.means[0], X.mean(axis=0), atol=1e-12)
    np.testing.assert_allclose(result.covariances[0], np.cov(X.T, bias=True), rtol=1e-10)


def test_collinear_columns_add_a_note():
    result = cv.GaussianMixture(k=2).fit(
        np.column_stack([SIX_POINTS_1D * 1e6, SIX_POINTS_1D * 3e6])
    )
    assert normalize_labels(result.labels) == [0, 0, 0, 1, 1, 1]
    assert "collinear" in result.notes[0]


def test_singleton_component_adds_a_note():
    result = cv.GaussianMixture(k=2).fit([0, 1, 2, 3, 50])
    assert sorted(result.weights) == pytest.approx([0.2, 0.8])
    assert "(1 of the points)" in result.notes[0]
    assert "BIC are unreliable" in result.notes[0]


@pytest.mark.parametrize("seed", range(5))
def test_default_mixture_recovers_elongated_parallel_clusters(seed):
    means = [[0, 0], [0, 3], [0, 6]]
    X, true_labels = make_blobs(n=450, means=means, covariances=[[[60, 0], [0, 0.15]]], seed=seed)
    assert adjusted_rand_score(true_labels, cv.GaussianMixture().fit(X).labels) > 0.95


@pytest.mark.parametrize("fuzziness", [1.3, 2, 3])
def test_fuzzy_c_means_converges_to_a_fixed_point_of_its_update_equations(fuzziness):
    X, _ = make_blobs(n=300, d=3)
    steps = list(cv.FuzzyCMeans(fuzziness=fuzziness, tol=0).steps(X))
    for step in steps[1:5]:
        costs = step.memberships**fuzziness * cdist(X, step.centers, "sqeuclidean")
        assert step.objective == pytest.approx(costs.sum())
    unnormalized_memberships = cdist(X, steps[-1].centers) ** (-2 / (fuzziness - 1))
    np.testing.assert_allclose(
        steps[-1].memberships,
        unnormalized_memberships / unnormalized_memberships.sum(axis=1, keepdims=True),
    )
    weights = steps[-1].memberships.T ** fuzziness
    np.testing.assert_allclose(
        steps[-1].centers, weights @ X / weights.sum(axis=1)[:, None], atol=1e-6
    )


@pytest.mark.parametrize("n", [300, 4000])
def test_archetypal_analysis_recovers_true_archetypes_and_memberships(n):
    rng = np.random.default_rng(0)
    true_archetypes = rng.normal(size=(4, 7))
    true_memberships = np.vstack([np.eye(4), rng.dirichlet(np.ones(4), n)])
    result = cv.Archetypes(k=4).fit(true_memberships @ true_archetypes)
    component_order = cdist(true_archetypes, result.centers).argmin(axis=1)
    np.testing.assert_allclose(result.centers[component_order], true_archetypes, atol=1e-6)
    np.testing.assert_allclose(result.memberships[:, component_order], true_memberships, atol=1e-6)


@pytest.mark.parametrize(("d", "k"), [(2, 3), (2, 6), (8, 4)])
def test_memberships_give_the_nearest_convex_combination_of_archetypes(d, k):
    X, _ = make_blobs(n=150, d=d)
    *steps, last_step = cv.Archetypes(k=k).steps(X)
    for step in steps[1:5]:
        assert step.objective == pytest.approx(((step.memberships @ step.centers - X) ** 2).sum())
    # The heavily weighted last row constrains the NNLS coefficients to sum to 1.
    design_matrix = np.vstack([last_step.centers.T, np.full(k, 1e4)])
    min_objective = sum(nnls(design_matrix, np.append(row, 1e4))[1] ** 2 for row in X)
    assert last_step.objective == pytest.approx(min_objective, rel=1e-4)
    assert last_step.memberships.min() >= 0
    np.testing.assert_allclose(last_step.memberships.sum(axis=1), 1)


@pytest.mark.parametrize("outlier", [999_999, 1e8])
def test_extreme_outlier_affects_only_its_own_component(outlier):
    X, true_labels = make_blobs(n=120, separation=12)
    result = cv.GaussianMixture(k=4).fit(np.vstack([X, [outlier, outlier]]))
    assert normalize_labels(result.labels) == normalize_labels([*true_labels, 3])
    assert result.notes[0].count("of the points") == 1


@pytest.mark.parametrize(("n", "d"), [(60, 3), (900, 40)])
def test_warm_started_hull_projection_is_optimal(n, d):
    rng = np.random.default_rng(d)
    support = Support()
    X = rng.standard_normal((n, d))
    for target in rng.standard_normal((6, d)) * [[1], [0.5], [3], [0.1], [0.6], [2]]:
        projection, support = project_onto_data_hull(X, target, support)
        np.testing.assert_allclose(support.weights @ X[support.row_indices], projection, atol=1e-9)
        assert support.weights.sum() == pytest.approx(1)
        # At the optimum, no direction toward a row decreases the distance to `target`.
        assert ((X - projection) @ (projection - target)).min() > -1e-8
