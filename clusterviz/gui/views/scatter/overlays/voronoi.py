"""Voronoi cells of centers in two dimensions."""

import numpy as np

from clusterviz.core.array_types import Floats


def compute_voronoi_cells(centers: Floats, limits: Floats) -> list[Floats]:
    """Return the Voronoi cell of each of `centers` (k x 2), clipped to `limits`.

    Each cell is an m x 2 array of polygon vertices, and may be empty.
    """
    (left, right), (bottom, top) = limits.tolist()
    view_corners = [(left, bottom), (right, bottom), (right, top), (left, top)]
    distances = np.linalg.norm(centers[:, None] - centers, axis=2)
    center_points = centers.tolist()
    cells = []
    for index, (x, y) in enumerate(center_points):
        cell = [(corner_x - x, corner_y - y) for corner_x, corner_y in view_corners]
        for other_index in np.argsort(distances[index], kind="stable").tolist():
            distance = distances[index, other_index]
            if distance == 0:
                if other_index < index:  # of coincident centers, only the first has a cell
                    cell = []
            elif distance**2 > 4 * max((u * u + v * v for u, v in cell), default=0):
                break  # this center and all remaining ones are too distant to clip the cell
            else:
                other_x, other_y = center_points[other_index]
                cell = _clip_to_half_plane(cell, other_x - x, other_y - y)
        cells.append(np.array(cell).reshape(-1, 2) + centers[index])
    return cells


def _clip_to_half_plane(
    cell: list[tuple[float, float]], x: float, y: float
) -> list[tuple[float, float]]:
    """Return the part of the convex polygon `cell` that is nearer to the origin than to (x, y)."""
    # These are signed distances from the bisector, scaled by the length of (x, y).
    signed_distances = [u * x + v * y - (x * x + y * y) / 2 for u, v in cell]
    clipped_vertices = []
    for index, (u, v) in enumerate(cell):
        previous_u, previous_v = cell[index - 1]
        previous_distance = signed_distances[index - 1]
        distance = signed_distances[index]
        if (previous_distance > 0) != (distance > 0):
            fraction = previous_distance / (previous_distance - distance)
            intersection_u = previous_u + fraction * (u - previous_u)
            intersection_v = previous_v + fraction * (v - previous_v)
            clipped_vertices.append((intersection_u, intersection_v))
        if distance <= 0:
            clipped_vertices.append((u, v))
    return clipped_vertices
