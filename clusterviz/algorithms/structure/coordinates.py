"""Continuous coordinates for any features, in which ties and categories are not modes."""

import numpy as np

from clusterviz.algorithms.latent_class.encoding import MAX_LEVEL_COUNT
from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.data.preprocessing.categories import split_numbers_and_categories
from clusterviz.numerics.dissimilarity import Dissimilarity, resolve_metric
from clusterviz.numerics.features import Features
from clusterviz.numerics.mds import compute_classical_mds
from clusterviz.numerics.pca import compute_pca

MAX_AXIS_COUNT = 12
# A gap between two levels is filled up to this multiple of the gaps beside it. It exceeds
# log 2 / log 1.5, the largest such ratio among the logarithms of counts.
_MAX_GAP_RATIO = 1.75
_MAX_FLAG_LEVELS = 3
_MIN_COPIED_ROW_COUNT = 8


def create_generator() -> np.random.Generator:
    """Return a fixed stream that is independent of those that simulated data commonly uses."""
    return np.random.default_rng(list(b"structure"))


def compute_principal_scores(points: Floats) -> Floats:
    """Return the leading principal components of `points` that have variance, in a common unit."""
    features = Features.from_unscaled_values(
        np.ascontiguousarray(points), [""] * points.shape[1], "points"
    )
    pca = compute_pca(features, min(MAX_AXIS_COUNT, max(len(points) // 8, 2), *points.shape))
    scores = pca.scores[:, pca.explained > 1e-12]
    return np.ascontiguousarray(scores / (pca.singular_values[0] or 1) * np.sqrt(len(points)))


def compute_continuous_columns(
    features: Features, metric: str, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """Return n x d coordinates without ties, and those of the columns that had few ties."""
    metric = resolve_metric(metric, features)
    no_columns = np.empty((len(features), 0))
    if metric == "precomputed":
        dissimilarity = Dissimilarity.from_features(features)
        return compute_classical_mds(dissimilarity, MAX_AXIS_COUNT).coordinates, no_columns
    if metric in ("cosine", "correlation"):
        return Dissimilarity.from_features(features, metric).coordinates, no_columns
    numbers, categories, category_scales = split_numbers_and_categories(features)
    numbers = _fill_missing_cells(numbers, rng)
    codes = _fill_missing_cells(categories, rng).astype(np.int64)
    level_counts = count_levels(numbers)
    columns = numbers.copy()
    is_tied = (level_counts > 1) & (level_counts <= len(numbers) / 2)
    if level_counts.max(initial=0) <= _MAX_FLAG_LEVELS and not _has_flag_values(features):
        is_tied[:] = False  # these are copies of a few points, and the gaps between them are real
    for index in np.flatnonzero(is_tied):
        raise_if_cancelled()
        columns[:, index] = _spread_ties(numbers[:, index], rng)
    fine_columns = columns[:, level_counts > 20]
    if codes.size:
        category_columns = _spread_categories(codes, columns, category_scales, rng)
        columns = np.hstack([columns, category_columns])
    return columns, fine_columns


def compute_normal_scores(columns: Floats) -> Floats:
    """Replace each varying column by the normal quantiles of its ranks, which removes its skew."""
    from scipy.special import ndtri

    order = columns[:, np.ptp(columns, axis=0) > 0].argsort(axis=0)
    scores = np.empty(order.shape)
    quantiles = ndtri(np.arange(1, len(columns) + 1) / (len(columns) + 1))
    np.put_along_axis(scores, order, quantiles[:, None], axis=0)
    return scores


def drop_copied_rows(features: Features) -> Features:
    """Keep one of each set of equal rows, if their values are too varied to be equal by chance."""
    values = features.values[:, :50]
    _, row_indices = np.unique(values, axis=0, return_index=True)
    if not _MIN_COPIED_ROW_COUNT <= len(row_indices) < len(features):
        return features
    level_counts = count_levels(values[row_indices])
    is_varied = np.count_nonzero(level_counts >= 0.9 * len(row_indices)) >= 2
    return features.select_rows(np.sort(row_indices)) if is_varied else features


def split_off_discrete_columns(features: Features) -> tuple[Floats, int]:
    """Return the continuous columns, and the number of categories, ratings and flags that vary."""
    if features.kind not in ("points", "mixed"):
        return features.values, 0
    numbers, categories, _ = split_numbers_and_categories(features)
    level_counts = count_levels(numbers)
    is_continuous = level_counts > min(MAX_LEVEL_COUNT, max(len(features) / 4, 1))
    discrete_count = categories.shape[1] + np.count_nonzero(~is_continuous & (level_counts > 1))
    return numbers[:, is_continuous], int(discrete_count)


def count_levels(values: Floats) -> Indices:
    """Return the number of distinct values in each column, ignoring NaN."""
    return np.asarray(np.count_nonzero(np.diff(np.sort(values, axis=0), axis=0) > 0, axis=0) + 1)


def _has_flag_values(features: Features) -> bool:
    """Test whether some column looks like a flag or a rating: in steps of 1, or standardized."""
    if features.kind != "points" or features.log_shifts is not None or features.basis is not None:
        return True
    values = features.values * features.scale_factors + features.offset
    has_unit_step = np.isclose(np.diff(np.sort(values, axis=0), axis=0), 1).any()
    return bool(has_unit_step or np.isclose(values.std(axis=0), 1, rtol=0.1).any())


def _fill_missing_cells(values: Floats, rng: np.random.Generator) -> Floats:
    """Replace each NaN by a random cell of its column, because one fill value would be a mode."""
    values = values.copy()
    for column in values.T:
        if (is_missing := np.isnan(column)).any():
            donors = np.zeros(1) if is_missing.all() else column[~is_missing]
            column[is_missing] = rng.choice(donors, np.count_nonzero(is_missing))
    return values


def _spread_ties(values: Floats, rng: np.random.Generator) -> Floats:
    """Spread each level evenly up to the adjacent ones, and keep the standard deviation."""
    levels, level_indices = np.unique(values, return_inverse=True)
    gaps = np.diff(levels)
    padded_gaps = np.pad(gaps, 1, constant_values=np.inf)
    gaps = np.minimum(gaps, _MAX_GAP_RATIO * np.minimum(padded_gaps[:-2], padded_gaps[2:]))
    half_widths = np.pad(gaps, 1, mode="edge") / 2
    offsets = rng.uniform(-half_widths[level_indices], half_widths[level_indices + 1])
    spread_values = values - levels[0] + offsets
    return np.asarray(spread_values * (values.std() / spread_values.std()))


def _spread_categories(
    codes: Indices, numbers: Floats, scales: Floats, rng: np.random.Generator
) -> Floats:
    """Return a uniform column for each column of `codes`, with its standard deviation in `scales`.

    Each category covers one interval. They are ordered by their mean on the first principal axis
    of all columns, which keeps their association with the others.
    """
    row_count = len(codes)
    tie_breakers = rng.random(codes.shape)

    def rank_rows(keys: Floats, index: int) -> Floats:
        ranks = np.lexsort((tie_breakers[:, index], codes[:, index], keys)).argsort()
        return np.asarray((ranks / row_count - 0.5) * np.sqrt(12) * scales[index])

    columns = np.column_stack([rank_rows(np.zeros(row_count), i) for i in range(len(scales))])
    all_scores = compute_principal_scores(np.hstack([numbers, columns]))
    if not all_scores.size:
        return columns
    axis = all_scores[:, 0]
    for index, column_codes in enumerate(codes.T):
        raise_if_cancelled()
        means = np.bincount(column_codes, axis) / np.bincount(column_codes).clip(1)
        columns[:, index] = rank_rows(means[column_codes], index)
    return columns
