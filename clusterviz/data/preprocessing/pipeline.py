"""Conversion of the user's data to features: columns, rows, preprocessing and sampling."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike

from clusterviz.core.array_types import Indices
from clusterviz.core.decisions import Decision, RecoveryAction
from clusterviz.core.docstrings import expose_parameters
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_list
from clusterviz.core.parameters import check_choice
from clusterviz.data.distance_matrix import (
    SquareTableMode,
    convert_square_features,
    convert_square_table,
)
from clusterviz.data.from_array import convert_array_to_table
from clusterviz.data.import_options import ImportKeywords, ImportOptions
from clusterviz.data.preprocessing.column_selection import describe_unused_columns, select_columns
from clusterviz.data.preprocessing.embedding import USE_COLUMNS, embed_features
from clusterviz.data.preprocessing.fitting import fit_preprocessor
from clusterviz.data.preprocessing.options import (
    EmbeddingOption,
    MissingOption,
    PreprocessingOptions,
    ScaleOption,
)
from clusterviz.data.preprocessing.preprocessor import ColumnScaling
from clusterviz.data.table import Table
from clusterviz.numerics.features import Features, InputKind, get_feature_kind

type DataLike = Features | Table | ArrayLike


@expose_parameters(ImportOptions)
def as_table(data: Any, **options: Unpack[ImportKeywords]) -> Table:
    """Convert a data frame, a dict of columns or an array to a table.

    Frames and dicts get the type inference of a file, and take the options for cells and columns.
    An array is used as given, and takes no options.

    Parameters
    ----------
    data : data frame, dict or array_like
        A pandas, Polars or Arrow table, a dict of columns by name, or rows of numbers.
    {parameters}

    Returns
    -------
    Table
        Its `notes` state what was inferred.

    Examples
    --------
    >>> cv.as_table({"age": [31, -1, 45]}, missing_values=[-1])["age"]
    array([31., nan, 45.])
    """
    if isinstance(data, Features):
        raise InputError("Pass the table itself here, not the features prepared from it.")
    if has_columns(data) and not isinstance(data, Table):
        from clusterviz.data.from_dataframe import convert_frame
        from clusterviz.data.inference.tables import infer_table

        return infer_table("Data frame", convert_frame(data), ImportOptions.from_keywords(options))
    if options:
        raise InputError(f"{min(options)} applies to a data frame or a dict of columns only.")
    return data if isinstance(data, Table) else convert_array_to_table(data)


def as_features(data: Any, kind: InputKind | None = None, *, copy: bool = False) -> Features:
    """Prepare a table or a data frame with the defaults, and take an array of points as given.

    With `copy`, an array is copied, so that the result does not see later changes to it.
    """
    if isinstance(data, Features):
        if data.prepare_again is not None and data.needs_preparation_for(kind):
            return data.prepare_again(kind=kind)
        return data
    if has_columns(data):
        return prepare(data, kind=kind)
    if kind == "mixed":
        return replace(prepare(data, kind=kind), row_name_getter=None)
    features = Features.from_array(data)
    feature_kind = get_feature_kind(kind)
    if feature_kind != "points" and (
        square := convert_square_features(features, feature_kind, "auto")
    ):
        return square
    return replace(features, values=features.values.copy()) if copy else features


def prepare(
    table: Any,
    columns: Sequence[str] | None = None,
    scale: ScaleOption | None = None,
    *,
    include: Collection[str] = (),
    exclude: Collection[str] = (),
    missing: MissingOption = "drop",
    log: Collection[str] = (),
    rows: ArrayLike | None = None,
    drop_outliers: Collection[str] = (),
    column_count: int | None = None,
    component_count: int | None = None,
    embedding: EmbeddingOption = "none",
    sample: int | None = None,
    assign_rest: bool = False,
    square: SquareTableMode = "auto",
    held: ColumnScaling | None = None,
    kind: InputKind | None = None,
) -> Features:
    """Select columns and rows, handle missing cells, and scale.

    Parameters
    ----------
    table : Table, data frame, dict or array_like
        The data.
    columns : list of str or None, default=None
        The columns to cluster by. None means those whose role is feature. Beside numbers, a text
        column is one-hot encoded, and weighted so that it counts as one column.
    scale : {"auto", "standardise", "robust", "range", "none"} or None, default=None
        None means "auto", which standardises a file or a frame, and leaves an array as it is.
    include, exclude : list of str, default=()
        Columns to add to the default features, and to remove from them.
    missing : {"drop", "median"}, default="drop"
        Whether a row with a missing cell is left out, or filled with the column's median.
    log : list of str, default=()
        Columns to replace by their base-10 logarithms, of 1 + x if a column has zeros.
    rows : array_like or None, default=None
        A mask or the indices of the only rows to scale and cluster.
    drop_outliers : list of str, default=()
        Columns in which a value over 3 interquartile ranges beyond a quartile leaves its row out.
    column_count : int or None, default=None
        The number of numeric columns to keep: those with the largest variance before scaling.
    component_count : int or None, default=None
        The number of leading principal components of the scaled columns to cluster on.
    embedding : {"none", "umap"}, default="none"
        With "umap", the features are the two-dimensional UMAP layout of the prepared rows.
    sample : int or None, default=None
        The number of rows to draw at random, after scaling.
    assign_rest : bool, default=False
        Whether the `labels` of a fit on a `sample` also cover the other rows, by `predict`.
    square : {"auto", "rows", "similarity", "average"}, default="auto"
        How to read a table that has as many numeric columns as rows.
    held : dict or None, default=None
        By column, the offset and the divisor to scale by and, optionally, the value to fill with.
    kind : str or None, default=None
        "mixed" prepares for Gower's distance. None means points, or else a matrix of
        dissimilarities or mixed columns if that is what the table holds.

    Returns
    -------
    Features
        The input of every algorithm. Its `notes` state what was decided.

    Examples
    --------
    >>> cv.prepare({"x": [2.5, 5.0, 12.5]}, scale="range").values.ravel()
    array([0.  , 0.25, 1.  ])
    """
    if kind is not None:
        check_choice("kind", kind, get_args(InputKind.__value__))
    options = PreprocessingOptions(
        scale=scale or "auto",
        missing=missing,
        column_count=column_count,
        component_count=component_count,
        drop_outliers=tuple(_list_names(drop_outliers)),
        embedding=embedding,
        sample=sample,
        assign_rest=assign_rest,
        square=square,
    )
    table = as_table(table).with_role(_list_names(include), "feature")
    table = table.with_role(_list_names(exclude), "ignored")
    row_indices = None if rows is None else _normalize_row_indices(rows, len(table))
    feature_kind = get_feature_kind(kind)
    features = None
    may_be_square = feature_kind is None and columns is None and options.square != "rows"
    if feature_kind in ("matrix", "graph") or may_be_square:
        features = convert_square_table(table, feature_kind, options.square)
    if features is not None:
        features = features if row_indices is None else features.select_rows(row_indices)
        table_decisions = table.get_decisions(include_roles=False)
    else:
        selected = select_columns(table, None if columns is None else _list_names(columns), kind)
        if row_indices is not None:
            selected = [column.take(row_indices) for column in selected]
        selection = replace(table, columns=tuple(selected))
        log_names = {table.get_column(name).name for name in _list_names(log)}
        for name in options.drop_outliers:
            table.get_column(name)  # raises an error that names an absent column
        preprocessor = fit_preprocessor(
            selection, options, columns=selection.column_names, kind=kind, log=log_names, held=held
        )
        features = preprocessor.transform(selection)
        if row_indices is not None:
            features = features.with_table_rows(row_indices, len(table))
        table_decisions = table.get_decisions(include_roles=columns is None)
        table_decisions += tuple(_describe_ineffective_options(options, features, table))
        if columns is None:
            table_decisions += tuple(describe_unused_columns(table, features, kind))
    features = replace(
        draw_sample(features, options).with_decisions(*table_decisions),
        row_name_getter=features.row_name_getter or table.get_row_name,
    )
    if options.embedding != "none" and features.kind == "points" and kind != "geographic":
        return embed_features(features)
    if options.embedding != "none":
        text = "This distance needs the columns themselves, so no embedding is computed."
        features = features.with_decisions(Decision(text, USE_COLUMNS))
    is_automatic_scale = options.scale == "auto" and features.kind == "points"
    has_categories = features.kind == "mixed" or features.has_encoded_categories
    if not (has_categories and kind is None) and not (
        is_automatic_scale and kind in (None, "points")
    ):
        return features
    prepare_again = partial(prepare, table, columns, log=log, rows=rows, held=held, **vars(options))
    return replace(features, prepare_again=prepare_again)


def convert_to_mixed(features: Features) -> Features:
    """Return the rows of the points `features` as mixed columns in their original units."""
    values = features.to_display_values(features.values)
    table = convert_array_to_table(values).with_column_names(features.names)
    return prepare(table, kind="mixed").with_rows_of(features)


def has_columns(data: Any) -> bool:
    """Test whether `data` is a table, a data frame of any library or a dict of columns."""
    return hasattr(data, "columns") or isinstance(data, Mapping)


def _describe_ineffective_options(
    options: PreprocessingOptions, features: Features, table: Table
) -> Iterator[Decision]:
    if options.component_count is not None and features.kind == "mixed":
        yield Decision(
            "Gower's distance compares the columns, so no principal components are taken.",
            RecoveryAction("Reset", {"component_count": None}),
        )
    used_names = set(features.column_names)
    if names := [
        name
        for name in options.drop_outliers
        if name not in used_names or table.get_column(name).kind != "number"
    ]:
        yield Decision(
            f"Not numeric features, and so not checked for outliers: {format_list(names)}."
        )


def _list_names(names: Collection[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def draw_sample(features: Features, options: PreprocessingOptions) -> Features:
    """Return the rows of `features` that `options.sample` selects."""
    if options.sample is None or options.sample >= len(features):
        return features
    sample = features.select_rows(features.sample_row_indices(options.sample))
    text = f"A random sample of {options.sample:,} of {len(features):,} rows."
    decisions = [Decision(text, RecoveryAction("Use all rows", {"sample": None}))]
    if features.kind in ("points", "mixed") and options.assign_rest:
        sample = replace(sample, get_population=partial(replace, features))
        text = "Results and exported rows assign the other rows to the sample's clusters."
        decisions.append(Decision(text))
    elif features.kind in ("points", "mixed"):
        action = RecoveryAction("Assign them", {"assign_rest": True})
        decisions.append(Decision("The other rows get no cluster.", action))
    return replace(sample, decisions=(*decisions, *features.decisions))


def _normalize_row_indices(rows: ArrayLike, row_count: int) -> Indices:
    """Convert `rows`, a mask or indices, to sorted indices."""
    try:
        indices = np.unique(np.arange(row_count)[np.asarray(rows)])
    except IndexError:
        raise InputError(
            f"rows must be a mask over the {row_count:,} rows, or their indices."
        ) from None
    if not len(indices):
        raise InputError("No row would be left to cluster.")
    return indices
