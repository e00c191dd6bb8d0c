"""Tests that recompute every number in the lesson texts, mostly independently of clusterviz.

Each `check_*_lesson` function takes the `PageState` of every page of one lesson. It asserts the
lesson's qualitative claims, and returns or yields one sequence per page: the values of the numbers
in the page's text, in order.
"""

import re
from fractions import Fraction
from itertools import product

import numpy as np
import pytest
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, correlation, cosine, pdist
from sklearn.metrics import adjusted_rand_score

import clusterviz as cv
from clusterviz.teaching.lesson_files import list_built_in_lessons, load_lesson
from clusterviz.teaching.lessons import resolve_step_index

# The lookbehind excludes digits that are part of a name, such as p1.
NUMBER_PATTERN = re.compile(r"(?<![\w.])−?\d(?:[\d,]*\d)?(?:[./]\d+)?%?|\bthree\b")
FIVE_POINTS = np.array([[0, 0], [1, 0], [-2, -3], [0, -2], [1, 1]], float)


class PageState:
    """The state that a lesson page displays: an experiment, or a dataset with an optional run."""

    def __init__(self, lesson, page):
        self.experiment = page.create_experiment()
        if self.experiment is not None:
            self.result = self.experiment.compute_result()
            return
        workspace = lesson.build_workspace(page)
        self.algorithm = workspace.algorithm
        self.table = workspace.dataset.table
        self.run = workspace.run
        self.features = workspace.dataset.features
        self.X = self.features.values
        if self.run is not None:
            self.step = self.run.steps[resolve_step_index(self.run, page.step)]
            self.labels = self.step.labels
            self.last_step = self.run.steps[-1]

    @property
    def clusters(self):
        """The points of each cluster at the displayed step."""
        return [self.X[self.labels == label] for label in np.unique(self.labels)]

    @property
    def wcss(self):
        return sum(compute_sum_of_squares(cluster) for cluster in self.clusters)

    @property
    def mean_diameter(self):
        return np.mean([pdist(cluster).max(initial=0) for cluster in self.clusters])

    def format_clusters(self):
        """Return a set with one string of space-separated row names per cluster."""
        row_names = np.array(
            [self.features.get_row_name(index).split(" (")[0] for index in range(len(self.X))]
        )
        return {" ".join(row_names[self.labels == label]) for label in np.unique(self.labels)}

    def compute_ari(self, column_name="label"):
        """Compute the adjusted Rand index between column `column_name` and the final labels."""
        return adjusted_rand_score(self.table[column_name], self.last_step.labels)


def compute_sum_of_squares(points):
    return ((points - points.mean(axis=0)) ** 2).sum()


def check_cube_lesson(pages):
    cube_2d, cube_100d, _, cube_1000d = (page.experiment for page in pages)
    half_width = np.abs(pages[0].result.points_2d).max()
    yield -half_width, half_width, 1, cube_2d.e, cube_2d.d, 1 - (1 - cube_2d.e) ** cube_2d.d
    interior_fraction = (1 - cube_100d.e) ** cube_100d.d
    yield 1 - cube_100d.e, cube_100d.d, interior_fraction, 1 - interior_fraction
    u, v = np.random.default_rng(0).uniform(-1, 1, (2, 100_000))
    yield (
        Fraction(np.mean(u * u)).limit_denominator(9),
        cube_100d.d,
        cube_100d.d / 3,
        2 * cube_100d.d / 3,
        np.mean(u * v),
    )
    yield cube_1000d.d, pages[3].result.histogram.standard_deviation


def check_normal_lesson(pages):
    assert pages[1].result.covariance_errors[4] > 5 * pages[2].result.covariance_errors[1999]
    return (), [pages[1].experiment.n], [pages[2].experiment.n]


def check_dissimilarity_lesson(pages):
    assert np.linalg.norm(pages[0].X[2] - pages[0].X[4]) == pdist(FIVE_POINTS).max()
    yield [pdist(FIVE_POINTS).max()]
    x, y = np.array(pages[1].experiment.pair)
    yield (y / x).mean(), np.linalg.norm(x - y), 1 - cosine(x, y)
    x, y = np.array(pages[2].experiment.pair)
    yield np.linalg.norm(x / np.linalg.norm(x)), 1 - cosine(x, y), 2 * cosine(x, y)
    yield [1 - correlation(*pages[3].experiment.pair)]


def check_linkage_lesson(pages):
    c1, c2, c3 = np.split(FIVE_POINTS, [2, 4])  # The lesson's text uses these cluster names.
    assert pages[0].format_clusters() == {"p1 p2", "p3 p4", "p5"}
    yield ()
    for page, aggregate in zip(pages[1:4], (np.min, np.max, np.mean), strict=True):
        assert page.format_clusters() == {"p1 p2 p5", "p3 p4"}
        yield [aggregate(cdist(*pair)) for pair in ((c1, c2), (c1, c3), (c2, c3))]
    yield linkage(FIVE_POINTS, "single")[:, 2]


def check_chaining_lesson(pages):
    separated_page, chained_page, complete_page, _ = pages
    assert len(set(separated_page.labels[:14])) == 1
    assert len(set(complete_page.labels[:14])) == 1
    assert len(set(complete_page.labels[14:28])) == 1
    unchained_labels = chained_page.algorithm.fit(np.delete(chained_page.X, [32, 33], 0)).labels
    assert unchained_labels[0] != unchained_labels[14]
    assert complete_page.labels[0] != complete_page.labels[14]
    assert min(map(len, chained_page.clusters)) == 1
    return (
        set(map(len, separated_page.clusters)),
        [len(chained_page.X) - len(separated_page.X), len(chained_page.clusters)],
        (),
        (),
    )


def check_stopping_lesson(pages):
    early_page, correct_page, late_page, root_page, final_page = pages
    two_cluster_labels = root_page.last_step.tree.cut(2)
    two_cluster_diameter = np.mean(
        [pdist(root_page.X[two_cluster_labels == cluster]).max() for cluster in (0, 1)]
    )
    assert correct_page.compute_ari() == 1
    yield [len(early_page.clusters)]
    yield len(correct_page.clusters), correct_page.mean_diameter
    yield [late_page.mean_diameter]
    yield (
        root_page.mean_diameter - two_cluster_diameter,
        late_page.mean_diameter - correct_page.mean_diameter,
    )
    yield [len(final_page.clusters)]


def check_splitting_lesson(pages):
    assert pages[2].format_clusters() == {"a b c d e", "f"}
    assert pages[3].format_clusters() == {"a b c d", "e f"}
    assert pages[0].last_step.tree.heights == pytest.approx(pages[1].last_step.tree.heights)
    return (
        linkage(FIVE_POINTS, "complete")[:, 2],
        pages[1].last_step.tree.heights[::-1],
        [len(pages[2].clusters)],
        (),
    )


def check_kmeans_lesson(pages):
    assert pages[0].step.centers.tolist() == pages[0].X[:2].tolist()
    assert pages[1].format_clusters() == {"p1 p4 p5 p6", "p2 p3"}
    assert pages[3].format_clusters() == pages[5].format_clusters() == {"p4 p5 p6", "p1 p2 p3"}
    assert pages[5].step.stop_reason
    centroids = [cluster.mean(axis=0) for cluster in pages[2].clusters]
    return (), (), [*np.ravel(centroids), pages[2].wcss], (), [pages[4].wcss], ()


def check_initialization_lesson(pages):
    assert sorted(map(len, pages[1].clusters))[2:] == [30, 60]
    assert pages[3].compute_ari() == 1
    return (
        [len(set(pages[0].table["label"])), pages[0].algorithm.k],
        [pages[1].wcss],
        (),
        [pages[3].wcss],
    )


def check_k_selection_lesson(pages):
    low_k_page, high_k_page, correct_page, uniform_page = pages
    trials = cv.choose_k(correct_page.X).trials
    assert sorted(map(len, low_k_page.clusters)) == [60, 60]
    assert high_k_page.wcss < correct_page.wcss
    assert max(trials[1:], key=lambda trial: trial.silhouette).k == 4
    assert max(trials, key=lambda trial: trial.gap).k == 4
    return (
        [low_k_page.algorithm.k],
        [high_k_page.algorithm.k],
        [cv.choose_k(correct_page.X).k],
        [cv.choose_k(uniform_page.X).k],
    )


def check_scaling_lesson(pages):
    table = pages[0].table
    assert abs(pages[1].compute_ari("group")) < 0.05
    assert pages[2].compute_ari("group") == 1
    mean_ages = [table["age, years"][table["group"] == group].mean() for group in (1, 2)]
    return mean_ages, (), [pages[2].X.std(axis=0, ddof=1).min()]


def check_scores_lesson(pages):
    def compute_within_pair_sum(page):
        ordered_pairs = (pair for cluster in page.clusters for pair in product(cluster, cluster))
        return sum((x - y) @ (x - y) for x, y in ordered_pairs) / 2

    assert pages[2].format_clusters() == {"a b c d e f", "g"}
    assert pages[1].format_clusters() == {"a b c d e", "f g"}
    coordinates = np.concatenate(pages[1].clusters)[:, 0]
    return (
        (),
        [*coordinates, pages[1].wcss, compute_within_pair_sum(pages[1])],
        [pages[2].wcss, compute_within_pair_sum(pages[2])],
    )


def check_medoids_lesson(pages):
    def compute_total_dissimilarity(page):
        return cv.dissimilarity(page.table, "gower")[page.last_step.medoids].min(axis=0).sum()

    families = pages[0].table["family"]
    assert "house cat wildcat fennec arctic fox red fox" in pages[2].format_clusters()
    assert pages[3].compute_ari("family") == 1
    cat_medoid_count = np.sum(families[pages[1].step.medoids] == "cat")
    return (
        [len(families)],
        [cat_medoid_count],
        [compute_total_dissimilarity(pages[2])],
        [compute_total_dissimilarity(pages[3]), len(set(families))],
    )


def check_pca_lesson(pages):
    for page in pages[1:]:
        assert page.experiment.angle == pytest.approx(page.result.best_angle, abs=0.01)
    point_count = len(pages[2].result.points)
    max_singular_value = np.linalg.svd(FIVE_POINTS - FIVE_POINTS.mean(axis=0))[1][0]
    biased_variance = max_singular_value**2 / 5
    unbiased_variance = np.linalg.eigvalsh(np.cov(FIVE_POINTS.T))[1]
    return (), (), [point_count, max_singular_value, biased_variance, 1, unbiased_variance]


def check_mixture_lesson(pages):
    assert pages[0].compute_ari() < 0.5
    assert pages[2].compute_ari() == 1
    return [len(set(pages[0].table["label"]))], (), ()


def check_spectral_lesson(pages):
    assert abs(pages[0].compute_ari()) < 0.05
    assert pages[4].compute_ari() == 1
    eigenvalues = pages[3].step.spectrum.eigenvalues
    zero_eigenvalues = eigenvalues[eigenvalues < 1e-9]
    graph = pages[1].step.laplacian.graph
    embedding = pages[4].step.embedded_features.values
    assert len(np.unique(embedding.round(9), axis=0)) == 2
    return (
        (),
        [pages[1].algorithm.neighbors, graph.component_count],
        (),
        [zero_eigenvalues.max(), len(zero_eigenvalues)],
        [embedding.shape[1]],
    )


def check_membership_lesson(pages):
    return [pages[0].step.memberships.sum(axis=1).min()], (), [len(pages[2].step.centers)]


# The order is that of `list_built_in_lessons`.
LESSON_CHECKS = [
    check_cube_lesson,
    check_normal_lesson,
    check_dissimilarity_lesson,
    check_linkage_lesson,
    check_chaining_lesson,
    check_stopping_lesson,
    check_splitting_lesson,
    check_kmeans_lesson,
    check_initialization_lesson,
    check_k_selection_lesson,
    check_scaling_lesson,
    check_scores_lesson,
    check_medoids_lesson,
    check_pca_lesson,
    check_mixture_lesson,
    check_spectral_lesson,
    check_membership_lesson,
]


def is_close_to_stated_number(stated_number, value):
    """Return whether `value` equals the string `stated_number` to the precision of that string."""
    literal = (
        stated_number.replace("three", "3").replace(",", "").replace("−", "-").removesuffix("%")
    )
    if "/" in literal:
        return float(value) == pytest.approx(float(Fraction(literal)))
    scaled_value = 100 * value if stated_number.endswith("%") else value
    decimal_count = len(literal.partition(".")[2])
    return abs(scaled_value - float(literal)) <= 0.5 * 10.0**-decimal_count


@pytest.mark.parametrize(
    ("path", "check_lesson"), list(zip(list_built_in_lessons(), LESSON_CHECKS, strict=True))
)
def test_stated_numbers_match_computed_values(path, check_lesson):
    lesson = load_lesson(path)
    values_by_page = check_lesson([PageState(lesson, page) for page in lesson.pages])
    for page, computed_values in zip(lesson.pages, values_by_page, strict=True):
        stated_numbers = NUMBER_PATTERN.findall(page.text)
        assert len(stated_numbers) == len(computed_values), (stated_numbers, computed_values)
        matches = map(is_close_to_stated_number, stated_numbers, computed_values, strict=True)
        assert all(matches), (stated_numbers, computed_values)
