"""How each column of a table differs between clusters: means, effect sizes, tests and markers."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from clusterviz.core.array_types import Floats, Indices, Labels
from clusterviz.core.errors import InputError
from clusterviz.core.progress import report_progress
from clusterviz.data.table import Column, Table
from clusterviz.numerics.features import Features

MAX_CATEGORY_COUNT = 100


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """One column by cluster. A numeric column has one row of values, a text column one per level.

    Missing cells are ignored. Each 2-D array has k columns, and one more for the label -1.
    """

    name: str
    is_feature: bool
    levels: tuple[str, ...]  # empty for a numeric column
    values: Floats  # the mean, or each level's fraction of the cluster
    overall_values: Floats  # the same over all clusters together
    z_scores: Floats  # of `values` from `overall_values`, in the column's standard deviations
    correlations: Floats  # with belonging to the cluster, as opposed to any other
    effect_size: float  # eta squared or Cramér's V
    p_value: float | None  # by ANOVA or the chi-squared test; None for a feature
    adjusted_p_value: float | None = None  # for the false discovery rate (Benjamini-Hochberg)
    is_binary: bool = False  # whether it has only the numbers 0 and 1, so that a mean is a rate

    @property
    def means(self) -> Floats:
        """The k means of a numeric column."""
        return self.values[0, :-1]

    def get_marker_strength(self, cluster_index: int) -> float:
        return float(np.abs(self.correlations[:, cluster_index]).max())


class Profiles(Mapping[str, ColumnProfile]):
    """The profile of each column by name, in descending order of effect size."""

    def __init__(self, profiles: Collection[ColumnProfile], cluster_count: int) -> None:
        self.cluster_count = cluster_count
        ranked_profiles = sorted(profiles, key=lambda profile: -profile.effect_size)
        self._profiles_by_name = {profile.name: profile for profile in ranked_profiles}

    def __getitem__(self, name: str) -> ColumnProfile:
        return self._profiles_by_name[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._profiles_by_name)

    def __len__(self) -> int:
        return len(self._profiles_by_name)

    def __repr__(self) -> str:
        return f"<Profiles of {len(self):,} columns in {self.cluster_count:,} clusters>"

    def get_markers(self, cluster_index: int, count: int | None = 5) -> list[str]:
        """Return the columns that best tell a cluster from the rest. -1 stands for the noise."""
        if not isinstance(cluster_index, int | np.integer) or not (
            -1 <= cluster_index < self.cluster_count
        ):
            raise InputError(
                f"cluster_index must be from -1 to {self.cluster_count - 1}, not {cluster_index!r}."
            )
        return sorted(self, key=lambda name: -self[name].get_marker_strength(cluster_index))[:count]


def compute_feature_profiles(
    table: Table, features: Features, labels: Labels, cluster_count: int
) -> Profiles:
    """Profile the rows of `features`, to which `labels` refer. The label -1 is noise."""
    features = features.unembedded
    if features.kind in ("matrix", "graph"):
        matrix_names = set(features.names)
        columns = tuple(column for column in table.columns if column.name not in matrix_names)
        table = replace(table, columns=columns)
    return compute_column_profiles(
        table, labels, cluster_count, set(features.column_names), features
    )


def compute_column_profiles(
    table: Table,
    labels: Labels,
    cluster_count: int,
    feature_names: Collection[str],
    features: Features | None = None,
) -> Profiles:
    """Profile each column but identifiers, dates and text of over `MAX_CATEGORY_COUNT` values.

    `labels` has an entry for each row of `features` or, without those, of `table`.
    """
    bins = np.where(labels < 0, cluster_count, labels).astype(np.int64)
    profiles = []
    for index, column in enumerate(table.columns):
        report_progress("Comparing the clusters", index / len(table.columns))
        is_feature = column.name in feature_names
        if not is_feature and (column.kind == "date" or is_row_identifier(column)):
            continue
        if column.numbers is not None:
            profile = _compute_numeric_profile(column, bins, cluster_count, features)
        else:
            profile = _compute_categorical_profile(column, bins, cluster_count, features)
        if profile is not None:
            profiles.append(
                replace(profile, is_feature=True, p_value=None) if is_feature else profile
            )
    return Profiles(_adjust_p_values(profiles), cluster_count)


def is_row_identifier(column: Column) -> bool:
    """Test whether `column` tells rows apart, as names do, whatever its role says."""
    if column.text is None:
        return column.role == "identifier"
    names = column.text[:1000].drop_null()
    distinct_count = len(names.unique())
    if column.role == "identifier":  # row names that repeat are classes
        return 2 * distinct_count > len(names)
    return distinct_count > max(0.8 * len(names), 4)


def _compute_numeric_profile(
    column: Column, bins: Indices, k: int, features: Features | None
) -> ColumnProfile | None:
    from scipy.special import fdtrc

    values = column.floats if features is None else features.gather_from_table_rows(column.floats)
    if not (is_valid := np.isfinite(values)).all():
        values, bins = values[is_valid], bins[is_valid]
    if not len(values):
        return None
    if features is not None:
        values = features.unwrap_column(column.name, values, bins.astype(np.int32))
    origin, unit = values[0], np.ptp(values) or 1.0
    scaled_values = (values - origin) / unit
    sizes = np.bincount(bins, minlength=k + 1)
    means = np.bincount(bins, scaled_values, k + 1) / sizes.clip(1)
    within_squares = np.bincount(bins, (scaled_values - means[bins]) ** 2, k + 1)
    row_count = max(int(sizes[:k].sum()), 1)
    overall_mean = sizes[:k] @ means[:k] / row_count
    between_sum = float(sizes[:k] @ (means[:k] - overall_mean) ** 2)
    within_sum = float(within_squares[:k].sum())
    between_freedom = np.count_nonzero(sizes[:k]) - 1
    within_freedom = row_count - between_freedom - 1
    p_value = np.nan
    if between_freedom > 0 and within_freedom > 0 and between_sum + within_sum:
        f_statistic = between_sum * within_freedom / (between_freedom * (within_sum or 1e-300))
        p_value = float(fdtrc(between_freedom, within_freedom, f_statistic))
    z_scores, correlations = _compare_means(means[None], within_squares[None], sizes)
    original_means = origin + unit * np.append(np.where(sizes > 0, means, np.nan), overall_mean)
    if features is not None:
        original_means = features.wrap_column(column.name, original_means)
    return ColumnProfile(
        column.name,
        is_feature=False,
        levels=(),
        values=original_means[None, :-1],
        overall_values=original_means[-1:],
        z_scores=z_scores,
        correlations=correlations,
        effect_size=between_sum / (between_sum + within_sum or 1),
        p_value=p_value,
        is_binary=bool(origin in (0, 1) and np.all((values == 0) | (values == 1))),
    )


def _compute_categorical_profile(
    column: Column, bins: Indices, k: int, features: Features | None
) -> ColumnProfile | None:
    from scipy.special import chdtrc

    categories = column.categories
    level_count = categories.category_count
    if not 0 < level_count <= MAX_CATEGORY_COUNT:
        return None
    codes = (
        categories.codes if features is None else features.gather_from_table_rows(categories.codes)
    )
    cells = (codes.astype(np.int64) * (k + 1) + bins)[codes >= 0]
    counts = np.bincount(cells, minlength=level_count * (k + 1)).reshape(level_count, k + 1)
    if not len(used_levels := np.flatnonzero(counts.sum(axis=1))):
        return None
    counts = counts[used_levels]
    sizes = counts.sum(axis=0)
    observed = counts[:, :k][np.ix_(counts[:, :k].any(axis=1), sizes[:k] > 0)]
    effect_size = 0.0
    p_value = np.nan
    if min(observed.shape) > 1:
        expected = np.outer(observed.sum(axis=1), observed.sum(axis=0)) / observed.sum()
        deviations = np.abs(observed - expected)
        chi_squared = (deviations**2 / expected).sum()
        effect_size = float(np.sqrt(chi_squared / observed.sum() / (min(observed.shape) - 1)))
        freedom = (observed.shape[0] - 1) * (observed.shape[1] - 1)
        if freedom == 1:  # Yates's correction, as in SciPy and R
            chi_squared = ((deviations - 0.5).clip(0) ** 2 / expected).sum()
        p_value = float(chdtrc(freedom, chi_squared))
    fractions = counts / sizes.clip(1)
    z_scores, correlations = _compare_means(fractions, counts * (1 - fractions), sizes)
    return ColumnProfile(
        column.name,
        is_feature=False,
        levels=tuple(categories.legend_names[level] for level in used_levels.tolist()),
        values=np.where(sizes > 0, fractions, np.nan),
        overall_values=counts[:, :k].sum(axis=1) / max(int(sizes[:k].sum()), 1),
        z_scores=z_scores,
        correlations=correlations,
        effect_size=effect_size,
        p_value=p_value,
    )


def _compare_means(means: Floats, within_squares: Floats, sizes: Indices) -> tuple[Floats, Floats]:
    """Return the z-scores of `means` among the clustered rows, and the marker correlations.

    A cluster is compared with the other clusters, and the last group, of noise, with all of them.
    """
    row_count = max(int(sizes[:-1].sum()), 1)
    deviations = means - (means[:, :-1] @ sizes[:-1] / row_count)[:, None]
    deviations[:, sizes == 0] = 0
    squares = within_squares + sizes * deviations**2
    total_squares = squares[:, :-1].sum(axis=1, keepdims=True)
    z_scores = deviations / np.sqrt(np.where(total_squares > 0, total_squares, np.inf) / row_count)
    correlations = z_scores * np.sqrt(sizes / np.maximum(row_count - sizes, 1))
    between_squares = deviations[:, -1] ** 2 * sizes[-1] * row_count / (sizes[-1] + row_count)
    all_squares = between_squares + within_squares[:, -1] + total_squares[:, 0]
    correlations[:, -1] = np.sign(deviations[:, -1]) * np.sqrt(
        between_squares / all_squares.clip(1e-300)
    )
    return z_scores, correlations


def _adjust_p_values(profiles: list[ColumnProfile]) -> list[ColumnProfile]:
    """Add the Benjamini-Hochberg adjustment over all the columns that were tested."""
    p_values = np.array([profile.p_value for profile in profiles], dtype=float)
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    scaled_values = p_values[order] * len(order) / np.arange(1, len(order) + 1)
    p_values[order] = np.minimum.accumulate(scaled_values[::-1])[::-1]
    return [
        profile if profile.is_feature else replace(profile, adjusted_p_value=float(p_value))
        for profile, p_value in zip(profiles, p_values, strict=True)
    ]
