"""The command-line interface, with the commands `open`, `describe`, `find`, `run` and `assign`."""

import io
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.capabilities import get_metric
from clusterviz.algorithms.hierarchical.base import HierarchicalAlgorithm
from clusterviz.algorithms.metric_algorithm import Metric, get_required_feature_kind
from clusterviz.algorithms.registry import ALGORITHMS
from clusterviz.analysis.row_scores import RowScores
from clusterviz.api import advise
from clusterviz.cli_documents import (
    DOCUMENT_OPTIONS,
    load_result,
    resolve_output_paths,
    run_workspace,
    write_documents,
    write_tables,
)
from clusterviz.cli_flags import add_flags, format_flags, get_specified_values
from clusterviz.cli_output import (
    format_assignment,
    format_decisions,
    format_search,
    format_summary,
    serialize_result,
    serialize_search,
    to_json_value,
)
from clusterviz.core.docstrings import get_summary
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_count, format_list, format_number
from clusterviz.data.import_options import ImportOptions
from clusterviz.data.preprocessing.options import PreprocessingOptions
from clusterviz.data.preprocessing.pipeline import prepare
from clusterviz.data.readers.format_detection import TableSource
from clusterviz.data.table import Column
from clusterviz.numerics.dissimilarity import METRIC_LABELS
from clusterviz.projections.cache import ProjectionCache
from clusterviz.projections.neighbor_embedding import TSNE, UMAP, NeighborEmbedding
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.suggestions import Suggestion, create_searcher

_EMBEDDING_CLASSES: dict[str, type[NeighborEmbedding]] = {UMAP.name: UMAP, TSNE.name: TSNE}
_PATH_TYPE = click.Path(path_type=Path, readable=False)


class _InputClickException(click.ClickException):
    """An `InputError` as Click reports it, with the exit code of a usage error."""

    exit_code = 2


class _CommandGroup(click.Group):
    """A command group that defaults to `open` and prints recovery actions as flags."""

    def main(self, *args: Any, **kwargs: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            # Redirected output would be in a legacy code page on Windows, which lacks "−" and "Δ".
            if isinstance(stream, io.TextIOWrapper) and not stream.isatty():
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        # On Windows, click would expand "out[1].csv" as a pattern.
        kwargs["windows_expand_args"] = False
        return super().main(*args, **kwargs)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        has_command = bool(args) and (
            args[0] in self.commands or args[0] in ("-h", "--help", "--version")
        )
        return super().parse_args(ctx, args if has_command else ["open", *args])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except InputError as error:
            lines = [
                f"  {action.label}: {format_flags(action)}"
                for action in error.recovery_actions
                if action.changes
            ]
            raise _InputClickException("\n".join([str(error), *lines])) from None


@click.group(cls=_CommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="clusterviz")
def main() -> None:
    """See clustering happen. Without a command, `clusterviz [FILE]` opens the window."""


@main.command("open")
@click.argument("file", required=False, type=_PATH_TYPE)
def open_window(file: Path | None) -> None:
    """Open the window, on FILE if one is given."""
    from clusterviz.gui.app.launch import run_application

    run_application(file)


def _read_input_spec(path: Path, option_values: dict[str, Any]) -> DatasetSpec:
    options = ImportOptions(**get_specified_values(ImportOptions, option_values))
    source = TableSource(path, options, option_values["sheet"])
    return DatasetSpec.from_table(source.read(), source=source)


_json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
_report_option = click.option("--report", type=_PATH_TYPE, help="Write a report, as HTML or PDF.")
_sheet_option = click.option("--sheet", help="Of a workbook. Default: the one with most numbers.")


def _add_column_options[Function: Callable[..., Any]](function: Function) -> Function:
    """Add the options that choose the sheet, the features and their logarithms."""
    options = [
        click.option("--column", "columns", multiple=True, help="Cluster by it; may be repeated."),
        click.option("--include", multiple=True, metavar="COLUMN", help="Add it to the features."),
        click.option(
            "--exclude", multiple=True, metavar="COLUMN", help="Leave it out of the features."
        ),
        _sheet_option,
        click.option("--log", multiple=True, metavar="COLUMN", help="Cluster by its logarithm."),
    ]
    for option in reversed(options):
        function = option(function)
    return function


@add_flags(ImportOptions)
@main.command()
@click.argument("file", type=_PATH_TYPE)
@_sheet_option
@_json_option
def describe(file: Path, as_json: bool, **option_values: Any) -> None:
    """Say how FILE is understood."""
    table = _read_input_spec(file, option_values).table
    columns = [_describe_column(column) for column in table.columns]
    advice = []
    with suppress(InputError):  # `run` reports a table that cannot be prepared
        advice = advise(table)
    if as_json:
        advice_records = [{"text": item.text, "changes": item.action.changes} for item in advice]
        description = {"rows": len(table), "columns": columns, "notes": table.notes}
        click.echo(json.dumps(description | {"advice": advice_records}))
        return
    heading = f"{table.format_description}, {format_count(len(table), 'row')}."
    click.echo("\n".join([heading, *format_decisions(table.get_decisions())]))
    for item in advice:
        click.echo(f"Advice: {item.text} ({item.action.label}: {format_flags(item.action)})")
    name_width = max(len(name) for name in ["name", *table.column_names])
    click.echo(f"{'name':{name_width}}  kind    role        missing  mean")
    for column in columns:
        mean = "" if column["mean"] is None else format_number(column["mean"], 6)
        line = "{name:{width}}  {kind:6}  {role:10}  {missing:7,}".format(
            **column, width=name_width
        )
        click.echo(f"{line}  {mean}".rstrip())


def _describe_column(column: Column) -> dict[str, Any]:
    """Return the JSON description of `column`."""
    mean = None
    if column.numbers is not None and column.missing_count < len(column):
        with np.errstate(all="ignore"):
            mean = to_json_value(np.nanmean(column.numbers))
    attributes = {"name": column.name, "kind": column.kind, "role": column.role}
    return attributes | {"missing": column.missing_count, "mean": mean}


@add_flags(PreprocessingOptions, ImportOptions)
@main.command()
@click.argument("file", type=_PATH_TYPE)
@_add_column_options
@click.option(
    "--metric", type=click.Choice(list(METRIC_LABELS)), default="auto", help="The distance."
)
@click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Of the algorithms.")
@click.option("--output", type=_PATH_TYPE, help="Write the rows here with their best clusters.")
@click.option("--workspace", type=_PATH_TYPE, help="Save the best clustering as a workspace.")
@_report_option
@_json_option
def find(file: Path, metric: Metric, seed: int, as_json: bool, **option_values: Any) -> None:
    """Choose the method and the number of clusters for FILE, and give the evidence."""
    output_paths = resolve_output_paths([file], option_values)
    input_spec = _read_input_spec(file, option_values)
    spec = _apply_options(input_spec, option_values)
    dataset = Dataset.from_spec(replace(spec, input_kind=get_required_feature_kind(metric)))
    search = create_searcher(dataset, metric, seed).find_result()
    if output_paths:
        if not search.candidates:
            raise InputError(f"There is no clustering to write. {search.reason}")
        best = search.candidates[0]
        if output_paths.keys() & DOCUMENT_OPTIONS:
            suggestion = Suggestion.from_fit(spec, best, best.full_fit, "")
            write_documents(run_workspace(suggestion.spec, suggestion.algorithm), output_paths)
        write_tables(output_paths, input_spec.table, best.algorithm, best.full_fit.last_step)
    features = dataset.features
    if as_json:
        click.echo(json.dumps(serialize_search(search) | {"notes": features.notes}))
    else:
        click.echo("\n".join([*format_decisions(features.decisions), *format_search(search)]))


def _apply_options(spec: DatasetSpec, option_values: dict[str, Any]) -> DatasetSpec:
    """Return `spec` with the column and preprocessing options of a command."""
    options = PreprocessingOptions(**get_specified_values(PreprocessingOptions, option_values))
    spec = replace(spec, preprocessing=options)
    if names := option_values["columns"]:
        table = spec.table
        # The features are in the table's order, and `--init` is in that of `--column`.
        ordered_columns = map(table.get_column, dict.fromkeys(names))
        columns = tuple(next(ordered_columns) if c.name in names else c for c in table.columns)
        other_names = [c.name for c in columns if c.role != "identifier" and c.name not in names]
        spec = replace(spec, table=replace(table, columns=columns))
        spec = spec.apply_changes({"include": names, "exclude": other_names})
    return spec.apply_changes({name: option_values[name] for name in ("include", "exclude", "log")})


@add_flags(ImportOptions)
@main.command()
@click.argument("workspace", type=_PATH_TYPE)
@click.argument("file", type=_PATH_TYPE)
@_sheet_option
@click.option("--output", type=_PATH_TYPE, required=True, help="Write the assigned rows here.")
def assign(workspace: Path, file: Path, **option_values: Any) -> None:
    """Assign the rows of FILE to the clusters that are saved in WORKSPACE."""
    from clusterviz.persistence.result_tables import build_assignment_table
    from clusterviz.persistence.table_export import write_table
    from clusterviz.workspace.assignment import Assignment, read_new_rows

    output_path = resolve_output_paths([workspace, file], option_values)["output"]
    frame = load_result(workspace)
    # A workspace keeps the name of the file that was clustered, but not its directory.
    if output_path.name == frame.dataset.table.name and output_path.exists():
        raise InputError(
            f"{output_path.name} is the table that was clustered. Choose another name."
        )
    options = get_specified_values(ImportOptions, option_values)
    table = read_new_rows(file, frame.dataset, sheet=option_values["sheet"], **options)
    assignment = Assignment.from_table(frame, table)
    write_table(build_assignment_table(assignment), output_path)
    click.echo("\n".join(format_assignment(assignment)))


@main.group(subcommand_metavar="ALGORITHM [OPTIONS]")
@click.argument("file", type=_PATH_TYPE)
@click.pass_context
def run(context: click.Context, file: Path) -> None:
    """Cluster the rows of FILE."""
    context.obj = file


def _add_run_command(algorithm_class: type[AnyAlgorithm]) -> None:
    """Register the `run` subcommand for `algorithm_class`."""

    @add_flags(algorithm_class, PreprocessingOptions, ImportOptions)
    @run.command(algorithm_class.name, help=get_summary(algorithm_class))
    @_add_column_options
    @click.option("--output", type=_PATH_TYPE, help="Write the rows here with a cluster column.")
    @click.option("--scores", is_flag=True, help="Add the component scores to those rows.")
    @click.option(
        "--row-scores",
        is_flag=True,
        help="Add each row's distance to its centre, silhouette and outlier score to those rows.",
    )
    @click.option(
        "--projection",
        type=click.Choice(list(_EMBEDDING_CLASSES)),
        help="Add the coordinates of this projection to those rows.",
    )
    @click.option("--centres", type=_PATH_TYPE, help="Write each cluster's centre here.")
    @click.option(
        "--profiles", type=_PATH_TYPE, help="Write each cluster's means and deviations here."
    )
    @click.option("--tree", type=_PATH_TYPE, help="Write a hierarchy's SciPy linkage here.")
    @click.option("--workspace", type=_PATH_TYPE, help="Save the clustering as a workspace.")
    @_report_option
    @_json_option
    @click.pass_obj
    def run_algorithm(file: Path, /, as_json: bool, **option_values: Any) -> None:
        algorithm = algorithm_class(**get_specified_values(algorithm_class, option_values))
        output_paths = resolve_output_paths([file], option_values)
        if "tree" in output_paths and not issubclass(algorithm_class, HierarchicalAlgorithm):
            raise InputError("Only a hierarchy has a linkage matrix.")
        spec = _read_input_spec(file, option_values)
        table = spec.table
        if output_paths.keys() & DOCUMENT_OPTIONS:
            spec = _apply_options(spec, option_values)
            spec = replace(spec, input_kind=algorithm.get_input_kind(spec.table))
            state = run_workspace(spec, algorithm)
            write_documents(state, output_paths)
            assert state.run is not None
            last_step = state.run.steps[-1]
        else:
            features = prepare(
                table,
                option_values["columns"] or None,
                kind=algorithm.required_feature_kind,
                **{name: option_values[name] for name in ("include", "exclude", "log")},
                **get_specified_values(PreprocessingOptions, option_values),
            )
            last_step = algorithm.run_to_last_step(features)
        features = last_step.features
        result = algorithm.complete_result(last_step)
        if output_paths:
            systems = (
                [ProjectionCache(features).compute_system()] if option_values["scores"] else []
            )
            if embedding_class := _EMBEDDING_CLASSES.get(option_values["projection"]):
                method = embedding_class().replace_parameters(metric=get_metric(algorithm))
                systems.append(method.compute_coordinate_system(features))
            score_columns = []
            if option_values["row_scores"]:
                labels = last_step.compute_labels()
                scores = RowScores.from_step(last_step, labels, get_metric(algorithm))
                score_columns = scores.to_columns(features)
            write_tables(output_paths, table, algorithm, last_step, systems, score_columns)
        if as_json:
            click.echo(
                json.dumps(serialize_result(result) | {"columns": features.unembedded.names})
            )
            return
        heading = (
            f"{algorithm_class.title} on {format_list(features.unembedded.names, max_count=8)}"
        )
        if features.kind == "points" and features.unembedded.globe is None:
            heading += f" (scaling: {features.unembedded.scale})"
        lines = [f"{heading}.", *(f"Warning: {text}" for text in last_step.get_warnings())]
        lines += [*format_decisions(features.decisions), *format_summary(result, last_step)]
        click.echo("\n".join(lines))


for _algorithm_class in ALGORITHMS:
    _add_run_command(_algorithm_class)
