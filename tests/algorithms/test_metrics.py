"""Tests of Jaccard, Bray-Curtis and haversine distances, and of geographic coordinates."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import DBSCAN
from sklearn.metrics import silhouette_samples
from sklearn.metrics.pairwise import haversine_distances

import clusterviz as cv
from clusterviz.analysis.profiles import compute_feature_profiles
from clusterviz.data.preprocessing.pipeline import as_table
from clusterviz.persistence.result_tables import build_profiles_table
from tests.helpers import POINT_ALGORITHMS, normalize_labels

METRICS = ["jaccard", "braycurtis", "haversine"]


def create_metric_case(metric, row_count):
    """Return random rows for `metric`, with the reference library's distance matrix."""
    rng = np.random.default_rng(1)
    if metric == "haversine":
        X = rng.uniform([-90, -180], [90, 180], (row_count, 2))
        distances = 6371 * haversine_distances(np.radians(X))
        return X, (distances + distances.T) / 2 * (1 - np.eye(row_count))
    X = rng.exponential(size=(row_count, 30)) * (rng.random((row_count, 30)) < 0.5)
    return X, squareform(pdist(X != 0 if metric == "jaccard" else X, metric))


def create_coordinates(centers, standard_deviation):
    """Return a frame of 40 normally distributed points per (latitude, longitude) in `centers`.

    `standard_deviation` is in degrees.
    """
    rng = np.random.default_rng(0)
    degrees = np.repeat(centers, 40, axis=0) + rng.normal(
        0, standard_deviation, (40 * len(centers), 2)
    )
    return pd.DataFrame({"lng": (degrees[:, 1] + 180) % 360 - 180, "Lat (deg)": degrees[:, 0]})


@pytest.mark.parametrize("metric", METRICS)
def test_distances_and_silhouettes_equal_the_reference(metric):
    X, distances = create_metric_case(metric, 80)
    np.testing.assert_allclose(cv.dissimilarity(X, metric), distances, atol=1e-6)
    np.testing.assert_allclose(cv.dissimilarity(pd.DataFrame(X), metric), distances, atol=1e-6)
    labels = np.arange(80) % 3
    expected = silhouette_samples(distances, labels, metric="precomputed")
    np.testing.assert_allclose(cv.silhouette(X, labels, metric), expected, atol=1e-9)


@pytest.mark.parametrize("linkage", ["single", "complete", "average"])
@pytest.mark.parametrize(
    ("metric", "row_count"), [("braycurtis", 200), ("haversine", 200), ("haversine", 2500)]
)
def test_merge_heights_match_scipy(metric, row_count, linkage):
    X, distances = create_metric_case(metric, row_count)
    tree = cv.Agglomerative(linkage=linkage, metric=metric).fit(X).tree
    expected = hierarchy.linkage(squareform(distances), linkage)
    np.testing.assert_allclose(tree.linkage[:, 2], expected[:, 2], rtol=1e-7)
    assert tree.largest_diameters.max() == pytest.approx(distances.max())


@pytest.mark.parametrize("metric", METRICS)
def test_dbscan_matches_scikit_learn(metric):
    X, distances = create_metric_case(metric, 300)
    eps = np.quantile(distances, 0.015) * 1.0001
    expected = DBSCAN(eps=eps, min_samples=5, metric="precomputed").fit(distances).labels_
    assert cv.DBSCAN(eps=eps, metric=metric).fit(X).labels.tolist() == expected.tolist()


@pytest.mark.parametrize(
    "algorithm", [cv.KMedoids(k=4), cv.Divisive(k=4), cv.Spectral(k=4)], ids=str
)
@pytest.mark.parametrize("metric", METRICS[1:])
def test_metric_equals_its_precomputed_matrix(metric, algorithm):
    X, distances = create_metric_case(metric, 90)
    expected = algorithm.replace_parameters(metric="precomputed").fit(distances).labels
    actual = algorithm.replace_parameters(metric=metric).fit(X).labels
    assert normalize_labels(actual) == normalize_labels(expected)


def test_all_zero_rows_have_zero_distance_and_jaccard_ignores_scaling():
    frame = pd.DataFrame({"a": [0, 0, 3, 1], "b": [0, 0, 0, 2.5]})
    assert cv.dissimilarity(frame, "braycurtis")[0, 1] == 0
    scaled_features = cv.prepare(frame, scale="standardise")
    assert cv.dissimilarity(scaled_features, "jaccard")[[0, 0, 2], [1, 2, 3]].tolist() == [
        0,
        1,
        0.5,
    ]


@pytest.mark.parametrize(
    ("X", "metric", "message"),
    [
        ([[1, -2], [3, 4]], "braycurtis", "x2 is negative in row 0"),
        ([[95, 0], [3, 4]], "haversine", "95 in row 1, which is not a latitude"),
        ([[1, 2, 3], [3, 4, 5]], "haversine", "needs two columns"),
    ],
)
def test_invalid_values_are_named_in_the_error(X, metric, message):
    with pytest.raises(cv.InputError, match=message):
        cv.dissimilarity(X, metric)


@pytest.mark.parametrize(
    "algorithm_class",
    POINT_ALGORITHMS,
    ids=lambda algorithm_class: algorithm_class.name,
)
@pytest.mark.parametrize(
    ("centers", "standard_deviation"),
    [([[-17, 180], [-17, 176], [-21, 183]], 0.1), ([[52, 0], [-34, 151], [37, -122]], 1.0)],
    ids=["antimeridian", "worldwide"],
)
def test_every_algorithm_clusters_coordinates_by_geographic_distance(
    algorithm_class, centers, standard_deviation
):
    parameters_by_class = {
        cv.DBSCAN: {"eps": 300 * standard_deviation},
        cv.HDBSCAN: {"min_cluster_size": 21},
        cv.Leiden: {},
    }
    algorithm = algorithm_class(**parameters_by_class.get(algorithm_class, {"k": 3}))
    result = algorithm.fit(create_coordinates(centers, standard_deviation))
    assert normalize_labels(result.labels) == [0] * 40 + [1] * 40 + [2] * 40
    assert result.notes == ("lng and Lat (deg) are positions on the globe; distances are in km.",)
    for attribute_name in vars(result).keys() & {"centers", "means"}:
        longitude, latitude = getattr(result, attribute_name)[result.labels[0]]
        offsets = [latitude - centers[0][0], (longitude - centers[0][1] + 180) % 360 - 180]
        assert offsets == pytest.approx([0, 0], abs=4 * standard_deviation)


@pytest.mark.parametrize(
    ("longitudes", "expected_means"),
    [
        ([179, -177, 170, 172], [-179, 171]),
        ([359, 3, 350, 352], [1, 351]),
        ([179, -177, -2, 4], [-179, 1]),
    ],
)
def test_profile_averages_longitude_across_its_discontinuity(longitudes, expected_means):
    table = as_table({"lat": [1.5, 1.5, 2.5, 2.5], "lon": longitudes})
    step = cv.Agglomerative(k=2).run_to_last_step(table)
    profiles = compute_feature_profiles(table, step.features, step.labels, 2)
    means = {profile.name: profile.means.tolist() for profile in profiles.values()}
    assert means == {"lat": [1.5, 2.5], "lon": pytest.approx(expected_means)}
    profiles_table = build_profiles_table(table, step)
    assert profiles_table["lon mean"].tolist() == pytest.approx(expected_means)
    assert profiles_table["lon sd"][0] == pytest.approx(8**0.5)


def test_points_around_a_pole_form_one_cluster():
    frame = pd.DataFrame(
        {"latitude": [89.9, 89.9, 89.9, 80, 80], "longitude": [0, 120, -120, 0, 1]}
    )
    labels = cv.KMeans(k=2, init=[[89, 50], [80, 0]]).fit(frame).labels
    assert normalize_labels(labels) == [0, 0, 0, 1, 1]


def test_explicit_scaling_or_an_extra_feature_disables_geographic_handling():
    frame = create_coordinates([[50, 0], [51, 5]], 0.1)
    standardized_values = cv.prepare(frame, scale="standardise").values
    assert standardized_values.std(axis=0, ddof=1) == pytest.approx([1, 1])
    assert cv.prepare(frame.assign(price=np.arange(80) % 7)).globe is None
    assert cv.pca(frame).components.shape == (2, 2)
    expected = cv.dissimilarity(frame)
    assert cv.dissimilarity(frame.assign(price=1.5), "haversine") == pytest.approx(expected)


def test_covariances_are_in_degrees_in_the_order_of_the_columns():
    frame = create_coordinates([[50, 179.9]], 0.2).assign(
        lng=lambda coordinates: coordinates["lng"] % 360 * 2 - 179.9
    )
    assert cv.GaussianMixture(k=1).fit(frame).covariances[0] == pytest.approx(
        frame.cov(ddof=0).to_numpy(), rel=0.05, abs=1e-3
    )


def test_manhattan_distance_sums_east_and_north_offsets():
    distances = cv.dissimilarity({"lat": [60, 60.01, 60.01], "lon": [10, 10, 10.02]}, "manhattan")
    assert distances[0] == pytest.approx([0, 1.112, 2.224], rel=1e-3)
