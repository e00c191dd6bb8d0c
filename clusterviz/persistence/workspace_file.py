"""Workspace files, which store the table, the settings and the result of each run.

Only the displayed step and the last step of a run are stored. The other steps are recomputed on
loading, and replace the stored ones only if the labels match, so a file shows the same result on
every machine.
"""

import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np

from clusterviz.algorithms.base import ArraySpec
from clusterviz.core.errors import InputError
from clusterviz.data.preprocessing.options import PreprocessingOptions
from clusterviz.data.readers.format_detection import (
    TableSource,
    get_display_name,
    prefix_read_errors,
)
from clusterviz.data.synthetic.base import DatasetGenerator
from clusterviz.data.synthetic.registry import get_generator_class
from clusterviz.data.table import Table
from clusterviz.data.zip_validation import MANIFEST_NAME
from clusterviz.numerics.features import InputKind
from clusterviz.persistence.atomic_write import open_atomic_writer
from clusterviz.persistence.run_records import (
    NamedParameters,
    RunRecord,
    read_array,
    read_run,
    write_array,
    write_run,
)
from clusterviz.projections.layout import LayoutStep
from clusterviz.projections.neighbor_embedding import NeighborEmbedding
from clusterviz.workspace.cluster_names import ClusterName
from clusterviz.workspace.colors import get_color_indices
from clusterviz.workspace.dataset import Dataset, prepare_dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.run import Run
from clusterviz.workspace.run_summary import RunSummary
from clusterviz.workspace.state import WorkspaceState
from clusterviz.workspace.view_settings import ViewSettings

WORKSPACE_SUFFIX = ".clusterviz"


class _NameRecord(msgspec.Struct):
    """The metadata of a saved cluster name. Its membership array is a separate archive entry."""

    text: str
    color_index: int = msgspec.field(name="color")
    table_key: str


class _Manifest(msgspec.Struct):
    """The JSON manifest of a workspace archive."""

    format_version: int = msgspec.field(name="format")
    preprocessing: dict[str, Any] = msgspec.field(name="preparation")
    input_kind: InputKind | None = msgspec.field(name="kind")
    log_columns: tuple[str, ...] = msgspec.field(name="logged")
    generator: NamedParameters | None = msgspec.field(name="shape")
    algorithm: NamedParameters
    runs: list[RunRecord]
    # Each element holds a title, an algorithm and color indices.
    run_summaries: list[tuple[str, NamedParameters, list[int]]] = msgspec.field(
        default_factory=list, name="outcomes"
    )
    fixed_scaling: dict[str, tuple[float, ...]] = msgspec.field(default_factory=dict, name="held")
    pinned_names: dict[int, str] = msgspec.field(default_factory=dict, name="pins")  # by outcome
    table_key: str = ""
    input_path: bytes = b""  # Only a recovery file sets this, because other files may be shared.
    cluster_names: list[_NameRecord] = msgspec.field(default_factory=list, name="names")
    layouts: list[tuple[str, dict[str, Any]]] = msgspec.field(default_factory=list)
    view_settings: ViewSettings = msgspec.field(default_factory=ViewSettings, name="look")


def save_workspace(workspace: WorkspaceState, path: Path, *, is_private: bool = False) -> None:
    """Write `workspace` to `path` atomically. See `write_workspace` for `is_private`."""
    with open_atomic_writer(path, is_private=is_private) as stream:
        write_workspace(workspace, stream, is_private=is_private)


def write_workspace(
    workspace: WorkspaceState, stream: IO[bytes], *, is_private: bool = False
) -> None:
    """Write `workspace` to `stream` as a ZIP archive, with its input path only if `is_private`."""
    from clusterviz.data.readers.table_archive import FORMAT_VERSION, write_archive_table

    spec = workspace.dataset.spec
    if not len(spec.table):
        raise InputError("The canvas has no points to save.")
    run = workspace.run
    generator = None if spec.added_column_names else spec.generator
    input_path = b""
    if is_private and spec.input_path:
        input_path = os.fsencode(spec.input_path.absolute())
    with zipfile.ZipFile(stream, "w") as archive:
        write_archive_table(archive, spec.table)
        manifest = _Manifest(
            format_version=FORMAT_VERSION,
            preprocessing=vars(spec.preprocessing),
            input_kind=spec.input_kind,
            log_columns=spec.log_columns,
            fixed_scaling=dict(spec.fixed_scaling),
            table_key=spec.table_key,
            view_settings=workspace.view_settings,
            input_path=input_path,
            generator=None
            if generator is None
            else NamedParameters(type(generator).__name__, vars(generator)),
            algorithm=NamedParameters.from_algorithm(workspace.algorithm),
            runs=[] if run is None else [write_run(archive, "runs/0", run, workspace.step_index)],
        )
        for index, summary in enumerate(workspace.run_summaries):
            algorithm_record = NamedParameters.from_algorithm(summary.algorithm)
            manifest.run_summaries.append(
                (summary.title, algorithm_record, summary.color_indices.tolist())
            )
            if summary.name:
                manifest.pinned_names[index] = summary.name
            write_array(archive, f"outcomes/{index}.npy", summary.labels)
        for index, name in enumerate(workspace.cluster_names):
            manifest.cluster_names.append(_NameRecord(name.text, name.color_index, name.table_key))
            is_current_table = name.table_key == spec.table_key
            membership = name.get_membership(spec) if is_current_table else name.membership
            write_array(archive, f"names/{index}.npy", membership)
        for index, (method, layout) in enumerate(
            workspace.dataset.projections.get_finished_layouts().items()
        ):
            manifest.layouts.append((method.name, vars(method)))
            write_array(archive, f"layouts/{index}.npy", layout.step.coordinates)
        if spec.row_mask is not None:
            write_array(archive, "rows.npy", spec.row_mask)
        archive.writestr(MANIFEST_NAME, msgspec.json.format(msgspec.json.encode(manifest)))


def load_workspace(path: Path) -> WorkspaceState:
    """Load the workspace at `path`. An `InputError` names the file."""
    with prefix_read_errors(get_display_name(path)), path.open("rb") as stream:
        return read_workspace(stream, TableSource(path))


def read_workspace(stream: IO[bytes], source: TableSource | None = None) -> WorkspaceState:
    """Read a workspace archive. Its run, if it has one, is a `StoredRun`."""
    from clusterviz.data.readers.table_archive import open_archive, read_archive_table

    with open_archive(stream) as archive:
        manifest = msgspec.json.decode(archive.read(MANIFEST_NAME), type=_Manifest)
        table = read_archive_table(archive)
        if manifest.format_version == 1:
            table = _migrate_format_1(manifest, table)
        spec = DatasetSpec(
            table,
            PreprocessingOptions(**manifest.preprocessing),
            input_kind=manifest.input_kind,
            log_columns=manifest.log_columns,
            row_mask=read_array(archive, "rows.npy") if "rows.npy" in archive.namelist() else None,
            fixed_scaling=manifest.fixed_scaling,
            generator=_create_generator(manifest),
            source=source,
            file_stamp=source.get_file_signature() if source else None,
            input_path=Path(os.fsdecode(manifest.input_path) or source.origin) if source else None,
            table_key=manifest.table_key,
        )
        dataset = prepare_dataset(spec)
        _read_layouts(archive, manifest, dataset)
        names = tuple(
            _read_name(archive, index, record)
            for index, record in enumerate(manifest.cluster_names)
        )
        run = None
        if manifest.runs:
            run = read_run(archive, "runs/0", manifest.runs[0], dataset)
            names = _attach_names(run, names, manifest.runs[0].names_by_cluster)
        return WorkspaceState(
            dataset,
            manifest.algorithm.create_algorithm(),
            run,
            view_settings=msgspec.structs.replace(manifest.view_settings, tool=""),
            run_summaries=tuple(_read_run_summaries(archive, manifest, len(table))),
            cluster_names=names,
        )


def _create_generator(manifest: _Manifest) -> DatasetGenerator | None:
    record = manifest.generator
    return None if record is None else get_generator_class(record.name)(**record.parameters)


def _read_layouts(archive: zipfile.ZipFile, manifest: _Manifest, dataset: Dataset) -> None:
    """Put the saved UMAP and t-SNE coordinates into the projection cache of `dataset`."""
    for index, (name, parameters) in enumerate(manifest.layouts):
        method = dataset.projections.get_method(name)
        if not isinstance(method, NeighborEmbedding):
            raise ValueError(f"the projection {name!r} does not apply to the table")
        coordinates = read_array(archive, f"layouts/{index}.npy")
        ArraySpec((len(dataset.features), 2), np.float32, -1e9, 1e9).check_array(name, coordinates)
        step = LayoutStep(dataset.features, coordinates, iteration=1, iteration_count=1)
        dataset.projections.add_layout(method.replace_parameters(**parameters), step)


def _read_run_summaries(
    archive: zipfile.ZipFile, manifest: _Manifest, row_count: int
) -> Iterator[RunSummary]:
    for index, (title, algorithm_record, color_indices) in enumerate(manifest.run_summaries):
        labels = read_array(archive, f"outcomes/{index}.npy")
        ArraySpec((row_count,), np.int32, -1, row_count - 1).check_array("labels", labels)
        algorithm = algorithm_record.create_algorithm()
        name = manifest.pinned_names.get(index, "")
        yield RunSummary(title, algorithm, labels, np.array(color_indices), name)


def _migrate_format_1(manifest: _Manifest, table: Table) -> Table:
    """Make the implicit settings of format 1 explicit, so that `table` yields the same features."""
    if (generator := _create_generator(manifest)) is not None:
        manifest.table_key = repr(generator)
    numeric_columns = [column for column in table.columns if column.kind == "number"]
    has_numeric_feature = any(column.role == "feature" for column in numeric_columns)
    if manifest.input_kind == "mixed" or not has_numeric_feature:
        # In format 1, `missing` had no effect on such tables.
        manifest.preprocessing["missing"] = "drop"
    has_extra_column = (
        len(numeric_columns) == len(table) + 1 and numeric_columns[0].role != "identifier"
    )
    if has_extra_column and manifest.input_kind is None:
        # In format 1, the extra column was not interpreted as the labels of a matrix.
        manifest.preprocessing["square"] = "rows"
    if manifest.input_kind != "mixed" and has_numeric_feature:
        # In format 1, text was a feature under Gower's distance only, which a label also is.
        text_names = [c.name for c in table.columns if c.kind == "text" and c.role == "feature"]
        return table.with_role(text_names, "label")
    return table


def _read_name(archive: zipfile.ZipFile, index: int, record: _NameRecord) -> ClusterName:
    membership = read_array(archive, f"names/{index}.npy")
    if membership.ndim != 1 or membership.dtype != np.int8 or not len(membership):
        raise ValueError(f"the membership of cluster name {index} must be a non-empty int8 vector")
    return ClusterName(record.text, record.color_index, record.table_key, membership)


def _attach_names(
    run: Run, names: tuple[ClusterName, ...], texts_by_cluster: dict[int, str]
) -> tuple[ClusterName, ...]:
    """Assign `names` to the clusters of `run` by their text, and return all names.

    Format 1 stores only the text of a name, so its membership is taken from the last step.
    """
    unassigned_names = list(names)
    named_clusters = {}
    for cluster, text in texts_by_cluster.items():
        name = next((candidate for candidate in unassigned_names if candidate.text == text), None)
        if name is None:
            color_index = int(get_color_indices(np.array([cluster]), run.color_indices)[0])
            name = ClusterName.create(
                text, color_index, run.dataset, run.steps[-1].compute_labels() == cluster
            )
            names += (name,)
        else:
            unassigned_names.remove(name)
        named_clusters[cluster] = name
    run.named_clusters = named_clusters
    run.matched_names = names
    return names
