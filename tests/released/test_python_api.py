"""Tests that pin the Python names, keywords and values in the manual of release 0.1.0."""

import inspect

import numpy as np
import pytest

import clusterviz as cv

BLOBS = cv.generate.blobs(n=90, k=3, seed=1)
POINTS = cv.prepare(BLOBS).values
ITERATIVE_PARAMETERS = "k init max_iter tol seed"
SOFT_RESULT_FIELDS = "memberships centers objective iterations"
METRICS = ["auto", "euclidean", "sqeuclidean", "manhattan", "cosine", "correlation", "gower"]


@pytest.mark.parametrize(
    ("name", "parameter_names"),
    [
        ("KMeans", ITERATIVE_PARAMETERS),
        ("KMedoids", "metric k method init seed"),
        ("Agglomerative", "metric k linkage groups"),
        ("Divisive", "metric k method seed"),
        ("GaussianMixture", f"{ITERATIVE_PARAMETERS} covariance"),
        ("FuzzyCMeans", f"{ITERATIVE_PARAMETERS} fuzziness"),
        ("Archetypes", ITERATIVE_PARAMETERS),
        ("Spectral", "metric k graph neighbors width weighted laplacian seed"),
        ("DBSCAN", "metric eps min_points"),
    ],
)
def test_algorithm_parameters_are_keywords_with_defaults(name, parameter_names):
    algorithm = getattr(cv, name)()
    defaults = {key: getattr(algorithm, key) for key in parameter_names.split()}
    assert getattr(cv, name)(**defaults) == algorithm


@pytest.mark.parametrize(
    ("name", "parameter_names"),
    [
        ("read_table", "path"),
        ("read_text", "text"),
        ("as_table", "data"),
        ("with_kind", "table name kind"),
        ("prepare", "table columns scale"),
        ("pca", "X q"),
        ("dissimilarity", "X metric"),
        ("silhouette", "X labels metric"),
        ("choose_k", "X algorithm max_k"),
        ("show", "X algorithm block"),
    ],
)
def test_functions_have_released_leading_parameters(name, parameter_names):
    expected_names = parameter_names.split()
    actual_names = list(inspect.signature(getattr(cv, name)).parameters)
    assert actual_names[: len(expected_names)] == expected_names


@pytest.mark.parametrize(
    ("algorithm", "phases", "field_names"),
    [
        (cv.KMeans(k=3, init="random"), "start assign update", "centers objective iterations"),
        (cv.KMedoids(k=3, init="random"), "start assign swap", "medoids objective"),
        (cv.KMedoids(k=3, init="random", method="alternate"), "start assign update", "medoids"),
        (cv.Agglomerative(k=3), "start merge cut", "tree"),
        (cv.Divisive(k=3), "start split cut", "tree"),
        (
            cv.GaussianMixture(k=3),
            "start expect maximise",
            "memberships weights means covariances log_likelihood bic iterations",
        ),
        (cv.FuzzyCMeans(k=3), "start share update", SOFT_RESULT_FIELDS),
        (cv.Archetypes(k=3), "start share update", SOFT_RESULT_FIELDS),
        (
            cv.Spectral(k=3),
            "graph laplacian eigenvalues embedding start assign update",
            "eigenvalues embedding",
        ),
        (cv.DBSCAN(eps=0.8), "start seed grow noise", "eps core"),
    ],
    ids=lambda value: "" if isinstance(value, str) else value.name,
)
def test_algorithm_has_released_phases_and_result_fields(algorithm, phases, field_names):
    steps = list(algorithm.steps(BLOBS))
    assert {step.phase for step in steps} == set(phases.split())
    assert steps[-1].explanation()
    result = algorithm.fit(BLOBS)
    assert result.labels.tolist() == steps[-1].labels.tolist()
    assert [name for name in ("notes", *field_names.split()) if not hasattr(result, name)] == []


def test_kmeans_has_a_relocate_phase():
    data = cv.generate.cube(n=600, d=2, seed=1)
    steps = [step for seed in range(3) for step in cv.KMeans(k=30, seed=seed).steps(data)]
    assert "relocate" in {step.phase for step in steps}


@pytest.mark.parametrize(
    ("algorithm_class", "parameter", "value"),
    [
        (algorithm_class, parameter, value)
        for algorithm_class, parameter, values in [
            (cv.KMeans, "init", ["auto", "kmeans++", "random", "farthest"]),
            (cv.KMedoids, "method", ["swap", "alternate"]),
            (cv.KMedoids, "metric", METRICS),
            (cv.Agglomerative, "linkage", ["single", "complete", "average", "ward"]),
            (cv.Divisive, "method", ["diana", "bisecting"]),
            (cv.GaussianMixture, "covariance", ["full", "diagonal", "spherical", "tied"]),
            (cv.Spectral, "graph", ["neighbors", "mutual", "gaussian"]),
        ]
        for value in values
    ],
)
def test_released_parameter_values_are_accepted(algorithm_class, parameter, value):
    assert set(algorithm_class(k=2, **{parameter: value}).fit(BLOBS).labels) == {0, 1}


def test_precomputed_matrices_are_accepted():
    distances = cv.dissimilarity(POINTS, "euclidean")
    for algorithm, matrix in [
        (cv.KMedoids(k=3, metric="precomputed"), distances),
        (cv.Spectral(k=3, graph="precomputed"), np.exp(-distances)),
    ]:
        assert set(algorithm.fit(matrix).labels) == {0, 1, 2}


def test_tree_has_released_attributes():
    tree = cv.Agglomerative().fit(BLOBS).tree
    assert tree.linkage.shape == (89, 4)
    assert (len(set(tree.cut(k=4))), tree.suggested_k) == (4, 3)
    assert tree.mean_diameters[-1] == pytest.approx(tree.largest_diameters[-1])


def test_resume_continues_from_step_with_moved_center():
    algorithm = cv.KMeans(k=2, init=[[0.0], [2.0]])
    *_, step = algorithm.steps([0, 2, 3, 10, 11])
    assert (step.labels.tolist(), step.objective) == ([0, 0, 0, 1, 1], pytest.approx(31 / 6))
    *_, resumed_step = algorithm.resume(step=step, centre=0, position=[11.0])
    assert resumed_step.labels.tolist() == [1, 1, 1, 0, 0]


def test_pca_and_choose_k_results_have_released_fields():
    pca_result = cv.pca(POINTS, q=1)
    arrays = pca_result.components, pca_result.singular_values, pca_result.explained
    assert [array.size for array in arrays] == [2, 1, 1]
    assert pca_result.scores.shape == (90, 1)
    k_selection = cv.choose_k(BLOBS, cv.KMeans(), max_k=5)
    assert (k_selection.k, len(k_selection.trials), bool(k_selection.reason)) == (3, 5, True)


@pytest.mark.parametrize("name", ["blobs", "cube", "moons", "rings", "spirals"])
def test_generator_returns_labeled_table(name):
    table = getattr(cv.generate, name)(n=40, seed=2)
    assert (isinstance(table, cv.Table), len(table["label"])) == (True, 40)


def test_readers_accept_released_keywords(write):
    text = "1;größe\n2;1,5\n3;2,5\n"
    options = {"separator": "semicolon", "decimal": "comma", "header": "yes", "as_text": ["1"]}
    for table in (
        cv.read_text(text, **options),
        cv.read_table(write(text.encode("mac-roman")), encoding="mac-roman", sheet=None, **options),
    ):
        assert (list(table["1"]), list(table["größe"])) == (["2", "3"], [1.5, 2.5])
        assert list(cv.with_kind(table, "1", "number")["1"]) == [2, 3]


@pytest.mark.parametrize(
    ("options", "expected_values"),
    [
        ({"scale": "none", "missing": "drop"}, [1, 10, 100]),
        ({"scale": "none", "missing": "median"}, [1, 10, 10, 100]),
        ({"scale": "standardise", "log": ["x"]}, [-1, 0, 1]),
        ({"scale": "range"}, [0, 1 / 11, 1]),
        ({"scale": "none", "rows": [0, 3]}, [1, 100]),
        ({"missing": "median", "held": {"x": (1, 9, 19)}}, [0, 1, 2, 11]),
        ({"kind": "mixed"}, [0, 1 / 11, 1]),
    ],
)
def test_prepare_accepts_released_keywords(options, expected_values):
    table = cv.as_table({"x": [1, 10, np.nan, 100], "y": [4.5, 2.5, 3.5, 1.5]})
    values = cv.prepare(table, columns=["x"], **options).values[:, 0]
    assert values[~np.isnan(values)].tolist() == pytest.approx(expected_values)


def test_sample_keyword_leaves_unsampled_rows_unassigned():
    labels = cv.KMeans(k=3).fit(cv.prepare(BLOBS, sample=30)).labels
    assert np.count_nonzero(labels == -1) == 60


@pytest.mark.parametrize(
    ("square", "text", "expected_distance"),
    [
        ("average", "a,b,c\n0,1,4\n3,0,5\n4,5,0\n", 2),
        ("similarity", "a,b,c\n1,0.75,0.5\n0.75,1,0.1\n0.5,0.1,1\n", 0.25),
        ("rows", "a,b,c\n0,2,1\n2,0,2\n1,2,0\n", 3),
    ],
)
def test_square_keyword_selects_matrix_interpretation(square, text, expected_distance):
    features = cv.prepare(cv.read_text(text), scale="none", square=square)
    assert cv.dissimilarity(features)[0, 1] == pytest.approx(expected_distance)


def test_input_error_is_a_value_error():
    assert issubclass(cv.InputError, ValueError)
