import numpy as np
import pytest
from scipy.spatial import ConvexHull

from clusterviz.projections.geometry import compute_cluster_medians, compute_convex_hull


@pytest.mark.parametrize("row_count", [3, 500, 50_000])
@pytest.mark.parametrize("distribution", ["standard_normal", "standard_cauchy", "random"])
def test_convex_hull_has_the_vertices_of_all_points(row_count, distribution):
    points = getattr(np.random.default_rng(0), distribution)((row_count, 2))
    expected = points[ConvexHull(points).vertices]
    assert sorted(compute_convex_hull(points).tolist()) == sorted(expected.tolist())


@pytest.mark.parametrize("row_count", [1, 2, 20_000])
@pytest.mark.parametrize("direction", [(1, 0), (0, 1), (1, -2), (0, 0)])
def test_convex_hull_of_collinear_points_is_their_two_ends(row_count, direction):
    points = np.arange(float(row_count))[:, None] * direction
    assert set(map(tuple, compute_convex_hull(points))) == {tuple(points[0]), tuple(points[-1])}


def test_convex_hull_includes_a_point_off_a_line_that_the_sample_misses():
    points = np.column_stack([np.arange(20_000.0), np.arange(20_000.0)])
    points[9_001] = 9_000, 12_000
    assert [9_000, 12_000] in compute_convex_hull(points).tolist()


def test_cluster_medians_skip_noise_and_mark_empty_clusters():
    points = np.array([[0.0, 0], [9, 9], [2, 4], [1, 30], [5, 6]])
    medians = compute_cluster_medians(points, np.array([0, -1, 0, 0, 2], np.int32), 3)
    np.testing.assert_array_equal(medians, [[1, 4], [np.nan, np.nan], [5, 6]])
