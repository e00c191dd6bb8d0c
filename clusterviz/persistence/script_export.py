"""Export of a step as a Python script. Every name and value is escaped with `repr`."""

from pathlib import Path
from typing import Any

from clusterviz.algorithms.hierarchical.steps import TreeStep
from clusterviz.core.errors import InputError
from clusterviz.core.parameters import get_explicit_parameters
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.run import ClusterEdit, Run

_MAX_INLINE_CELLS = 50_000
_MAX_LISTED_COLUMNS = 100


def build_python_script(
    run: Run, step_index: int, workspace_path: Path | None = None, *, is_portable: bool = False
) -> str:
    """Return a script that computes the labels of `run` at `step_index` as `labels`.

    `workspace_path` is a saved workspace with the same table. The script reads it if the table
    comes from neither a generator nor an unchanged file. With `is_portable`, it names files
    without their directories.
    """
    algorithm = run.algorithm
    step = run.steps[step_index]
    algorithm_call = _format_call(
        f"cv.{type(algorithm).__name__}", **get_explicit_parameters(algorithm)
    )
    lines = [
        "import clusterviz as cv",
        "",
        *_format_table_lines(run.dataset, workspace_path, is_portable),
        _format_features_line(run.dataset),
        f"algorithm = {algorithm_call}",
    ]
    is_final_step = run.is_finished and step_index == len(run.steps) - 1
    if is_final_step and not run.interventions:
        lines += ["result = algorithm.fit(features)", "labels = result.labels"]
    elif isinstance(step, TreeStep):
        lines += [
            "result = algorithm.fit(features)",
            f"labels = result.tree.cut({step.cluster_count})",
        ]
    else:
        lines.append("steps = list(algorithm.steps(features))")
        for move_step_index, center_index, point in run.center_moves:
            lines.append(
                f"steps[{move_step_index + 1}:] = "
                f"algorithm.resume(steps[{move_step_index}], {center_index}, {list(point)!r})"
            )
        lines += map(_format_edit, run.cluster_edits)
        lines.append(f"labels = steps[{run.get_original_step_index(step_index)}].labels")
    return "\n".join([*lines, "print(labels)", ""])


def _format_edit(edit: ClusterEdit) -> str:
    step = f"steps[{edit.step_index}]"
    calls = {
        "merge": f"cv.merge_clusters({step}, {list(edit.clusters)})",
        "split": f"cv.split_cluster({step}, {edit.clusters[0]}, algorithm)",
        "move": f"cv.move_rows({step}, {list(edit.rows)}, {edit.clusters[0]})",
    }
    return f"steps[{edit.step_index + 1}:] = [{calls[edit.operation]}]"


def _format_call(function_name: str, *arguments: str, **keyword_arguments: Any) -> str:
    parts = [*arguments, *(f"{name}={value!r}" for name, value in keyword_arguments.items())]
    return f"{function_name}({', '.join(parts)})"


def _format_table_lines(
    dataset: Dataset, workspace_path: Path | None, is_portable: bool
) -> list[str]:
    """Return the statements that generate, read or define the table of `dataset` as `table`."""

    def format_path(path: Path) -> str:
        return repr(path.name if is_portable else str(path.absolute()))

    spec = dataset.spec
    source = dataset.spec.source
    is_in_source = set(spec.added_column_names).isdisjoint(dataset.features.column_names)
    if spec.generator is not None and is_in_source:
        table_call = _format_call(
            f"cv.generate.{type(spec.generator).__name__.lower()}",
            **get_explicit_parameters(spec.generator),
        )
    elif (
        source is not None
        and is_in_source
        and isinstance(source.origin, Path)
        and source.get_file_signature() == spec.file_stamp
    ):
        options = {"sheet": source.sheet} if source.sheet is not None else {}
        options |= get_explicit_parameters(source.options)
        table_call = _format_call("cv.read_table", format_path(source.origin), **options)
    elif workspace_path is not None:
        return [f"table = cv.read_table({format_path(workspace_path)})"]
    else:
        return [f"table = {_format_inline_table(dataset)}"]
    conversion_lines = [
        f"table = cv.with_kind(table, {name!r}, {column_type!r})"
        for name, column_type in spec.type_conversions
        if name not in spec.added_column_names
    ]
    return [f"table = {table_call}", *conversion_lines]


def _format_inline_table(dataset: Dataset) -> str:
    """Return an expression that contains the feature columns of `dataset` as literals."""
    table = dataset.table
    columns = [table.get_column(name) for name in dataset.features.column_names]
    if len(table) * len(columns) > _MAX_INLINE_CELLS:
        raise InputError(
            "The table is not stored in a file, and a script can embed at most "
            f"{_MAX_INLINE_CELLS:,} cells. Save the workspace first."
        )
    cells_by_column = {
        column.name: column.text.to_pylist()
        if column.text is not None
        else [None if value != value else value for value in table[column.name].tolist()]
        for column in columns
    }
    # The cells are already parsed, so these options disable further inference.
    options = {
        "keep_codes": list(cells_by_column),
        "as_text": [column.name for column in columns if column.text is not None],
    }
    return _format_call(
        "cv.as_table",
        repr(cells_by_column),
        **{key: names for key, names in options.items() if names},
    )


def _format_column_list(dataset: Dataset) -> str:
    """Return an expression for the feature names, by exclusion if they are most of a wide table."""
    names = dataset.features.column_names
    other_names = sorted(set(dataset.table.column_names).difference(names))
    if len(other_names) < _MAX_LISTED_COLUMNS < len(names):
        return f"[name for name in table.column_names if name not in {other_names!r}]"
    return repr(list(names))


def _format_features_line(dataset: Dataset) -> str:
    """Return the statement that prepares the features of `dataset` as `features`."""
    spec = dataset.spec
    features = dataset.features.unembedded
    options = get_explicit_parameters(spec.preprocessing)
    # The script names the columns, so it need not select them again.
    options.pop("column_count", None)
    if outlier_names := set(options.pop("drop_outliers", ())).intersection(features.column_names):
        options["drop_outliers"] = sorted(outlier_names)
    if features.globe is not None:
        if spec.input_kind in ("geographic", "planar"):
            options["kind"] = spec.input_kind
    elif features.kind == "points":
        options["scale"] = features.scale
        if all(spec.table.get_column(name).numbers is None for name in features.column_names):
            options["kind"] = "points"
    else:
        options["kind"] = features.kind
    arguments = ["table"]
    if features.kind in ("points", "mixed"):
        arguments.append(f"columns={_format_column_list(dataset)}")
        if log_columns := [name for name in spec.log_columns if name in features.column_names]:
            options["log"] = log_columns
    if spec.fixed_scaling:
        options["held"] = dict(spec.fixed_scaling)
    if spec.row_mask is not None:
        if spec.row_mask.sum() > _MAX_INLINE_CELLS:
            raise InputError(
                f"A script can list at most {_MAX_INLINE_CELLS:,} included rows. "
                "Export the rows, and open that file."
            )
        options["rows"] = spec.row_mask.nonzero()[0].tolist()
    return f"features = {_format_call('cv.prepare', *arguments, **options)}"
