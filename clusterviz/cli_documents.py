"""The tables, workspaces and reports that the commands write and read."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.step import Step
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_list
from clusterviz.data.table import Column, Table
from clusterviz.persistence.atomic_write import check_not_input, is_same_file
from clusterviz.projections.base import CoordinateSystem
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.state import WorkspaceState

DOCUMENT_OPTIONS = frozenset({"workspace", "report"})


def run_workspace(spec: DatasetSpec, algorithm: AnyAlgorithm) -> WorkspaceState:
    """Return the state that the window has after running `algorithm` on `spec`."""
    return WorkspaceState(Dataset.from_spec(spec), algorithm).with_finished_run(None)


def write_documents(state: WorkspaceState, output_paths: dict[str, Path]) -> None:
    """Write those of `DOCUMENT_OPTIONS` that `output_paths` has."""
    assert state.run is not None
    if workspace_path := output_paths.get("workspace"):
        from clusterviz.persistence.workspace_file import save_workspace

        save_workspace(state, workspace_path)
    if report_path := output_paths.get("report"):
        from clusterviz.gui.app.qt_startup import start_qt

        start_qt(needs_display=False)
        from clusterviz.gui.export.report import PendingReport

        frame = Frame.from_step(state.run, state.step_index)
        report = PendingReport.from_frame(frame, state.view_settings, workspace_path)
        report.write_file(report.figure_sources.record_figures(), report_path)


def load_result(path: Path) -> Frame:
    """Return the clustering in the workspace at `path`: the step it showed, or else its last."""
    from clusterviz.persistence.workspace_file import load_workspace

    if (stored_run := load_workspace(path).run) is None:
        raise InputError(f"{path.name} has no clustering. Run an algorithm, and save it again.")
    run = stored_run.recover_all_steps()
    for stored_index in (0, len(stored_run.steps) - 1):
        step_index = stored_run.get_original_step_index(stored_index) if run else stored_index
        if (frame := Frame.from_step(run or stored_run, step_index)).is_result:
            break
    return frame


def resolve_output_paths(input_paths: list[Path], option_values: dict[str, Any]) -> dict[str, Path]:
    """Return the output paths by option name, validated before the algorithm runs."""
    output_paths = {
        name: option_values[name]
        for name in ("output", "centres", "profiles", "tree", "workspace", "report")
        if option_values.get(name)
    }
    for path in output_paths.values():
        check_not_input(path, input_paths)
    if any(is_same_file(*pair) for pair in combinations(output_paths.values(), 2)):
        flags = format_list([f"--{name}" for name in output_paths])
        raise InputError(f"{flags} must name different files.")
    if (path := output_paths.get("report")) and path.suffix.lower() not in (".html", ".pdf"):
        raise InputError(f"--report must end in .html or .pdf, which {path.name} does not.")
    for name in output_paths.keys() - {"tree", *DOCUMENT_OPTIONS}:
        from clusterviz.persistence.table_export import check_table_suffix

        check_table_suffix(output_paths[name])
    return output_paths


def write_tables(
    output_paths: dict[str, Path],
    table: Table,
    algorithm: AnyAlgorithm,
    step: Step,
    coordinate_systems: Sequence[CoordinateSystem] = (),
    score_columns: Sequence[Column] = (),
) -> None:
    from clusterviz.persistence import result_tables
    from clusterviz.persistence.table_export import write_table

    table_builders: dict[str, Callable[[Table, Step], Table]] = {
        "output": partial(
            result_tables.build_rows_table,
            coordinate_systems=coordinate_systems,
            algorithm=algorithm,
            score_columns=score_columns,
        ),
        "centres": result_tables.build_centers_table,
        "profiles": result_tables.build_profiles_table,
    }
    for name, path in output_paths.items():
        if name == "tree":
            result_tables.write_linkage(step, path)
        elif name in table_builders:
            write_table(table_builders[name](table, step), path)
