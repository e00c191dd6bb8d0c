"""Tests of the experiments that the labs display."""

import numpy as np
import pytest
from scipy.spatial.distance import correlation, cosine, pdist

import clusterviz as cv
from clusterviz.teaching.labs.dimensionality import DimensionalityExperiment, DistanceHistogram
from clusterviz.teaching.labs.dissimilarity import DissimilarityExperiment
from clusterviz.teaching.labs.multivariate_normal import NormalExperiment, compute_semi_axes
from clusterviz.teaching.labs.pca import PCAExperiment


def test_exact_cube_statistics_match_the_lecture_values():
    exact_statistics = DimensionalityExperiment(e=0.05).compute_exact_statistics(np.array(100.0))
    assert exact_statistics == pytest.approx((0.9940795, 33.33333, 66.66667), rel=1e-6)


@pytest.mark.parametrize(("d", "e", "n"), [(1, 0.3, 200), (7, 0.05, 5000), (1000, 0.001, 2000)])
@pytest.mark.parametrize("seed", [0, 1])
def test_cube_simulation_matches_exact_statistics_within_sampling_error(d, e, n, seed):
    experiment = DimensionalityExperiment(d=d, e=e, n=n, seed=seed)
    result = experiment.compute_result()
    dimension_counts = result.dimension_counts.astype(float)
    exact_statistics = experiment.compute_exact_statistics(dimension_counts)
    shell_fraction = exact_statistics.shell_fraction
    # These are the variances of the shell indicator, the squared norm and the squared distance.
    variances = (
        shell_fraction * (1 - shell_fraction) + 1 / n,
        4 * dimension_counts / 45,
        28 * dimension_counts / 45,
    )
    assert dimension_counts[-1] == d
    for simulated, expected, variance in zip(
        result.simulated_statistics, exact_statistics, variances, strict=True
    ):
        assert np.all(np.abs(simulated - expected) < 4 * np.sqrt(variance / n))
        assert not np.allclose(simulated, expected, rtol=1e-6)


def test_distance_concentration_matches_a_generated_cube_table():
    standard_deviations = [
        DimensionalityExperiment(d=d, n=5000).compute_result().histogram.standard_deviation
        for d in (2, 20, 200)
    ]
    features = cv.prepare(cv.generate.cube(n=300, d=20))
    distances = pdist(features.values)
    assert standard_deviations == sorted(standard_deviations, reverse=True)
    expected = distances.std() / distances.mean()
    assert DistanceHistogram.from_features(features).standard_deviation == pytest.approx(expected)
    assert standard_deviations[1] == pytest.approx(expected, rel=0.1)


def test_normal_fit_divides_by_n_and_converges_to_the_true_covariance():
    experiment = NormalExperiment(mean=[3, -1], covariance=[[4, -1.5], [-1.5, 1]])
    small_result, large_result = (
        experiment.replace_parameters(n=n).compute_result() for n in (7, 5000)
    )
    assert small_result.fitted_mean == pytest.approx(small_result.sample.mean(axis=0))
    assert small_result.fitted_covariance == pytest.approx(np.cov(small_result.sample.T, bias=True))
    assert large_result.fitted_covariance == pytest.approx(
        np.array(experiment.covariance), rel=0.08
    )


@pytest.mark.parametrize(
    ("covariance", "message"),
    [
        ([[1, 2], [2, 1]], "positive definite"),
        ([[1, 1], [1, 1]], "positive definite"),
        ([[1, 0], [0.5, 1]], "symmetric"),
    ],
)
def test_invalid_covariance_matrix_is_rejected(covariance, message):
    with pytest.raises(cv.InputError, match=message):
        NormalExperiment(covariance=covariance)


def test_with_axis_keeps_both_semi_axes_above_the_minimum_length():
    scales = np.geomspace(1e-9, 1e3, 200)[:, None]
    for semi_axis in np.random.default_rng(0).normal(size=(200, 2)) * scales:
        covariance = np.array(NormalExperiment().with_axis(semi_axis, 19).covariance)
        assert np.linalg.norm(compute_semi_axes(covariance), axis=1).min() > 0.09


def test_variance_plus_error_is_constant_and_variance_is_maximal_at_the_first_component():
    result = PCAExperiment().compute_result()
    angles = np.linspace(0, 180, 1801)
    direction = result.compute_direction(40.0)
    residuals = result.points - np.outer(result.points @ direction, direction)
    expected_error = (residuals**2).sum(axis=1).mean()
    assert result.compute_reconstruction_error(40.0) == pytest.approx(expected_error)
    variances = result.compute_variance(angles)
    errors = result.compute_reconstruction_error(angles)
    assert variances + errors == pytest.approx(result.points.var(axis=0).sum())
    assert angles[variances.argmax()] == pytest.approx(result.best_angle, abs=0.1)


def test_dissimilarity_measures_match_scipy_and_basis_spans_the_vectors():
    pair = np.random.default_rng(1).uniform(-3, 3, (2, 5))
    experiment = DissimilarityExperiment(pair=pair)
    result = experiment.compute_result()
    assert result.cosine == pytest.approx(1 - cosine(*pair))
    assert result.normalized_squared_distance == pytest.approx(2 * cosine(*pair))
    assert result.correlation == pytest.approx(1 - correlation(*pair))
    assert experiment.with_centered_vectors().compute_result().cosine == pytest.approx(
        result.correlation
    )
    assert pair @ result.basis.T @ result.basis == pytest.approx(pair)
    assert np.isnan(DissimilarityExperiment(pair=pair * [[0], [1]]).compute_result().cosine)
