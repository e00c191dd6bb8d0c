"""Estimation of a `Preprocessor` from a table: log shifts, fill values, scaling and categories."""

import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from clusterviz.core.array_types import Floats, Indices
from clusterviz.core.decisions import Decision, RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_count, format_list, format_percent
from clusterviz.core.progress import report_progress
from clusterviz.data.preprocessing.column_selection import check_columns, select_columns
from clusterviz.data.preprocessing.column_transforms import (
    CategoryTransform,
    ColumnTransform,
    NumericTransform,
    OneHotTransform,
    check_finite,
    find_log_shift,
)
from clusterviz.data.preprocessing.options import PreprocessingOptions, ScaleOption
from clusterviz.data.preprocessing.preprocessor import (
    ColumnScaling,
    Preprocessor,
    find_complete_rows,
    find_inliers,
    find_missing_cells,
)
from clusterviz.data.preprocessing.statistics import (
    compute_median,
    compute_outlier_fences,
    estimate_scaling,
)
from clusterviz.data.table import Column, Table
from clusterviz.numerics.column_names import find_coordinate_pair
from clusterviz.numerics.features import ComponentBasis, InputKind, Scale, get_feature_kind
from clusterviz.numerics.pca import compute_pca

_STANDARDIZE = RecoveryAction("Standardise", {"scale": "standardise"})
_MAX_CATEGORY_COUNT = 50  # the rarer categories of a column share one indicator
_MAX_SPARSE_ROW_FRACTION = 0.2  # if more rows are mostly empty, sparsity is normal for the table


def fit_preprocessor(
    table: Table,
    options: PreprocessingOptions,
    *,
    columns: Sequence[str] | None = None,
    kind: InputKind | None = None,
    log: Collection[str] = (),
    held: ColumnScaling | None = None,
) -> Preprocessor:
    """Estimate the preprocessing of `table`. The keywords are those of `prepare`."""
    selected = select_columns(table, columns, kind)
    transforms = {
        column.name: NumericTransform(
            column.name, log_shift=find_log_shift(column) if column.name in log else None
        )
        for column in selected
        if column.kind == "number" or column.name in log
    }
    decisions = []
    if options.column_count is not None and options.column_count < len(transforms):
        decisions.append(_describe_column_selection(options.column_count, len(transforms)))
        selected = _select_most_variable(selected, transforms, options.column_count)
    encoded_by_name = {
        column.name: transforms[column.name].encode(column)
        for column in selected
        if column.name in options.drop_outliers and column.name in transforms
    }
    limits = {name: compute_outlier_fences(values) for name, values in encoded_by_name.items()}
    if (inlier_indices := find_inliers(encoded_by_name, limits)) is not None:
        selected = [column.take(inlier_indices) for column in selected]
        check_columns(selected)
    inliers = replace(table, columns=tuple(selected))
    fills_missing = options.missing == "median"
    if kind == "mixed" or (get_feature_kind(kind) is None and not transforms):
        preprocessor = _fit_mixed(selected, transforms, fills_missing=fills_missing)
    else:
        fit = partial(_fit_points, selected, transforms, held or {}, fills_missing=fills_missing)
        may_be_coordinates = not (
            any(t.log_shift is not None for t in transforms.values())
            or held
            or options.component_count
        ) and len(transforms) == len(selected)
        preprocessor = _fit_with_scale(
            fit, inliers, options.scale, kind, may_be_coordinates=may_be_coordinates
        )
        if options.component_count is not None and preprocessor.globe is None:
            preprocessor = _fit_basis(preprocessor, inliers, options.component_count)
    return replace(preprocessor.with_decisions(*decisions), outlier_limits=limits)


def _select_most_variable(
    columns: list[Column], transforms: Mapping[str, NumericTransform], column_count: int
) -> list[Column]:
    """Return `columns` without the numeric ones outside the `column_count` largest variances."""
    deviations_by_name = {}
    for index, column in enumerate(columns):
        report_progress("Measuring the columns", index / len(columns))
        if column.name in transforms:
            values = transforms[column.name].encode(column)
            values = values[~np.isnan(values)]
            low, high = values.min(), values.max()
            check_finite(column, low, high)
            _, deviation = estimate_scaling(values, low, high, "standardise")
            deviations_by_name[column.name] = deviation if low < high else 0.0
    ranked_names = sorted(deviations_by_name, key=lambda name: -deviations_by_name[name])
    dropped_names = set(ranked_names[column_count:])
    return [column for column in columns if column.name not in dropped_names]


def _describe_column_selection(kept_count: int, total_count: int) -> Decision:
    text = f"Using the {kept_count:,} most variable of {total_count:,} numeric columns."
    return Decision(text, RecoveryAction("Use all columns", {"column_count": None}))


def _fit_basis(preprocessor: Preprocessor, table: Table, component_count: int) -> Preprocessor:
    """Append the projection onto at most `component_count` principal components."""
    features = preprocessor.transform(table)
    report_progress("Finding the principal components")
    pca = compute_pca(features, min(component_count, *features.values.shape))
    column_space = replace(features, values=features.values[:0].copy(), preprocessor=None)
    basis = ComponentBasis(column_space, pca.mean, pca.components, pca.explained)
    text = (
        f"Using {format_count(len(pca.components), 'principal component')}, with "
        f"{format_percent(round(pca.explained.sum(), 9))} of the variance."
    )
    decision = Decision(text, RecoveryAction("Use the columns", {"component_count": None}))
    return replace(preprocessor.with_decisions(decision), basis=basis)


def _fit_with_scale(
    fit: Callable[[Scale], Preprocessor],
    table: Table,
    scale: ScaleOption,
    kind: InputKind | None,
    *,
    may_be_coordinates: bool,
) -> Preprocessor:
    """Call `fit` with `scale` or, if that is "auto", with what suits `table` and `kind`."""
    if kind == "geographic":
        geographic = _fit_globe(fit("none"), table, is_flat=False)
        return geographic.with_decisions(Decision("Distances are in km."))
    if scale != "auto":
        return fit(scale)
    if table.scale == "none":
        return fit("none")
    if kind == "profiles":
        text = "The columns are not scaled, since this distance compares whole rows."
        return fit("none").with_decisions(Decision(text, _STANDARDIZE))
    names = table.column_names
    if len(names) != 2 or not may_be_coordinates or not find_coordinate_pair(names):
        return fit(table.scale)
    try:
        geographic = _fit_globe(fit("none"), table, is_flat=kind == "planar")
    except InputError as error:
        return fit(table.scale).with_decisions(Decision(f"{error} So these are plain numbers."))
    text = f"{format_list(names)} are positions on the globe; distances are in km."
    return geographic.with_decisions(Decision(text, _STANDARDIZE))


def _fit_points(
    columns: Sequence[Column],
    numeric_transforms: Mapping[str, NumericTransform],
    held: ColumnScaling,
    scale: Scale,
    *,
    fills_missing: bool,
) -> Preprocessor:
    """Fit `columns` on their complete rows, or on all rows after filling."""
    names = [column.name for column in columns]
    transforms = [numeric_transforms.get(c.name) or _create_category_transform(c) for c in columns]
    encoded = [t.encode(column) for t, column in zip(transforms, columns, strict=True)]
    missing_masks = find_missing_cells(encoded)
    row_indices: Indices | slice = slice(None)
    if missing_masks and not fills_missing:
        row_indices = find_complete_rows(missing_masks, names)
    constant_names = []
    for index, (column, transform) in enumerate(zip(columns, transforms, strict=True)):
        report_progress("Measuring the columns", index / len(columns))
        held_values = held.get(column.name, ())
        values = encoded[index][row_indices]
        fill_value = None
        if fills_missing:
            is_missing = missing_masks.get(index)
            present = values if is_missing is None else values[~is_missing]
            fill_value = (
                held_values[2] if len(held_values) > 2 else _find_typical(transform, present)
            )
            if is_missing is not None:
                values = np.where(is_missing, fill_value, values)
        low, high = values.min(), values.max()
        if low == high:
            constant_names.append(column.name)
        if isinstance(transform, CategoryTransform):
            transforms[index] = _fit_one_hot(transform, values, fill_value, scale)
            continue
        check_finite(column, low, high)
        offset, scale_factor = held_values[:2] or estimate_scaling(values, low, high, scale)
        if not 0 < scale_factor < np.inf:
            raise InputError(f"The unit held for {column.name!r} must be a positive number.")
        transforms[index] = NumericTransform(
            column.name, float(offset), float(scale_factor), transform.log_shift, fill_value
        )
    decisions = []
    if held and scale != "none":
        decisions.append(Decision("The scaling is held as it was before painting."))
    if text_names := [t.name for t in transforms if isinstance(t, OneHotTransform)]:
        text = f"One-hot encoded, and weighted to count as one column: {format_list(text_names)}."
        decisions.append(Decision(text))
    if constant_names:
        text = f"Constant, and so without effect: {format_list(constant_names)}."
        decisions.append(Decision(text))
    return Preprocessor(
        tuple(transforms),
        scale=scale,
        fills_missing=fills_missing,
        incomplete_row_fraction=1 - len(values) / len(columns[0]),
        decisions=tuple(decisions),
    )


def _create_category_transform(column: Column) -> CategoryTransform:
    return CategoryTransform(column.name, column.categories.distinct_values)


def _find_typical(transform: ColumnTransform, values: Floats) -> float:
    """Return the median of encoded `values`, or their mode if they are category codes."""
    if isinstance(transform, NumericTransform):
        return compute_median(values)
    return float(np.bincount(values.astype(np.int64)).argmax())


def _fit_one_hot(
    transform: CategoryTransform, codes: Floats, fill_code: float | None, scale: Scale
) -> OneHotTransform:
    """Give the most frequent categories in `codes` an indicator each, weighted as one column.

    Where numbers are standardized, the indicators' variances sum to 1. Otherwise two categories are
    1 apart, like the ends of a range.
    """
    counts = np.bincount(codes.astype(np.int64))
    ranked_codes = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    kept_codes = np.sort(ranked_codes[:_MAX_CATEGORY_COUNT])
    other_count = len(codes) - counts[kept_codes].sum()
    fractions = np.append(counts[kept_codes], other_count) / len(codes)
    total_variance = fractions @ (1 - fractions) * len(codes) / max(len(codes) - 1, 1)
    squared_factor = total_variance if scale in ("standardise", "robust") else 2.0
    return OneHotTransform(
        transform.name,
        transform.categories.take(kept_codes),
        None if fill_code is None else float(kept_codes.searchsorted(fill_code)),
        float(np.sqrt(squared_factor or 1)),
        has_other_feature=bool(other_count),
    )


def _fit_globe(unscaled: Preprocessor, table: Table, *, is_flat: bool) -> Preprocessor:
    return replace(unscaled, globe=unscaled.transform(table).fit_globe(is_flat=is_flat))


def _fit_mixed(
    columns: Sequence[Column],
    numeric_transforms: Mapping[str, NumericTransform],
    *,
    fills_missing: bool,
) -> Preprocessor:
    """Fit `columns` for Gower's distance: numbers are scaled to 0..1, and categories are coded."""
    transforms: list[ColumnTransform] = []
    missing_counts = np.zeros(len(columns[0]), np.int64)
    for index, column in enumerate(columns):
        report_progress("Measuring the columns", index / len(columns))
        transform = numeric_transforms.get(column.name) or _create_category_transform(column)
        values = transform.encode(column)
        if isinstance(transform, NumericTransform):
            low, high = np.nanmin(values), np.nanmax(values)
            check_finite(column, low, high)
            transform = replace(transform, offset=low, scale_factor=high - low or 1.0)
        missing_counts += np.isnan(values)
        if fills_missing:
            fill_value = _find_typical(transform, values[~np.isnan(values)])
            transform = replace(transform, fill_value=fill_value)
        transforms.append(transform)
    # A nearly empty row resembles every row, and would be chosen as the medoid of its cluster.
    threshold = len(columns) // 2 + 1
    if np.mean(missing_counts >= threshold) > _MAX_SPARSE_ROW_FRACTION:
        threshold = len(columns)
    decisions = (
        Decision("Missing cells are skipped. Gower's measure scales each column by its range."),
        *filter(None, map(_describe_similar_categories, columns)),
    )
    return Preprocessor(
        tuple(transforms),
        "mixed",
        fills_missing=fills_missing,
        sparse_row_threshold=threshold,
        decisions=decisions,
    )


def _describe_similar_categories(column: Column) -> Decision | None:
    """Name two categories that differ only in case or a final period, which can be intended."""
    names_by_key: dict[str, str] = {}
    for name in () if column.text is None else column.categories.legend_names:
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        other = names_by_key.setdefault(key, name)
        if other != name:
            return Decision(
                f"{other[:30]!r} and {name[:30]!r} are separate categories of {column.name}."
            )
    return None
