"""The records and the array entries of a run in a workspace file."""

import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from clusterviz.algorithms.base import AnyAlgorithm, ArraySpec
from clusterviz.algorithms.capabilities import SupportsCenterMove
from clusterviz.algorithms.editing import get_unedited_step
from clusterviz.algorithms.registry import get_algorithm_class
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.run import CenterMove, ClusterEdit, Run
from clusterviz.workspace.stored_run import StoredRun, StoredStep


class NamedParameters(msgspec.Struct):
    """The name of an algorithm or a generator, and the values of its parameters."""

    name: str
    parameters: dict[str, Any]

    @classmethod
    def from_algorithm(cls, algorithm: AnyAlgorithm) -> NamedParameters:
        return cls(algorithm.name, vars(algorithm))

    def create_algorithm(self) -> AnyAlgorithm:
        return get_algorithm_class(self.name)(**self.parameters)


class _StepRecord(msgspec.Struct):
    """The metadata of a stored step. Its arrays are separate archive entries."""

    original_index: int = msgspec.field(name="position")
    phase: str
    title: str
    cluster_count: int = msgspec.field(name="clusters")
    objective: float | None
    explanation: str
    stop_reason: str = msgspec.field(name="ending")
    notes: tuple[str, ...]
    has_noise: bool = msgspec.field(name="noise")


class RunRecord(msgspec.Struct):
    """The metadata of a stored run."""

    algorithm: NamedParameters
    center_moves: list[CenterMove] = msgspec.field(name="moves")
    color_indices: list[int] = msgspec.field(name="colours")
    names_by_cluster: dict[int, str] = msgspec.field(name="names")
    is_finished: bool = msgspec.field(name="finished")
    steps: list[_StepRecord]  # the displayed step, then the last step if it is a different one
    cluster_edits: list[ClusterEdit] = msgspec.field(default_factory=list, name="edits")


def write_array(archive: zipfile.ZipFile, entry_name: str, array: NDArray[Any]) -> None:
    with archive.open(entry_name, "w", force_zip64=True) as stream:
        np.save(stream, array, allow_pickle=False)


def read_array(archive: zipfile.ZipFile, entry_name: str) -> NDArray[Any]:
    from clusterviz.data.readers.binary import read_npy_array

    return read_npy_array(archive.read(entry_name))


def write_run(archive: zipfile.ZipFile, prefix: str, run: Run, step_index: int) -> RunRecord:
    """Write the arrays of step `step_index` and of the last step, and return the run's record."""
    # A worker can still be appending steps. In this order, a finished run has its last step.
    is_finished = run.is_finished
    last_index = len(run.steps) - 1
    step_records = []
    for record_index, index in enumerate(sorted({step_index, last_index})):
        step = run.steps[index]
        if not isinstance(step, StoredStep):
            cached_arrays = (
                run.algorithm.get_cached_arrays(get_unedited_step(step))
                if index == last_index
                else {}
            )
            step = StoredStep.from_step(step, index, cached_arrays)
        step_records.append(
            _StepRecord(
                step.original_index,
                step.phase,
                step.original_title,
                step.cluster_count,
                step.objective,
                step.explanation(),
                step.stop_reason,
                step.notes,
                step.has_noise,
            )
        )
        for name, array in step.arrays.items():
            write_array(archive, f"{prefix}/{record_index}/{name}.npy", array)
    return RunRecord(
        NamedParameters.from_algorithm(run.algorithm),
        list(run.center_moves),
        run.color_indices.tolist(),
        run.names_by_cluster,
        is_finished,
        step_records,
        list(run.cluster_edits),
    )


def read_run(
    archive: zipfile.ZipFile, prefix: str, record: RunRecord, dataset: Dataset
) -> StoredRun:
    """Read and validate the steps of `record`, and return them as a run on `dataset`."""
    run = StoredRun(
        record.algorithm.create_algorithm(),
        dataset,
        color_indices=np.array(record.color_indices, np.int64),
        is_finished=record.is_finished,
        center_moves=tuple(record.center_moves),
        cluster_edits=tuple(record.cluster_edits),
    )
    if not record.steps or run.color_indices.min() < 0:
        raise ValueError("a run must have at least one step, and no negative colour index")
    for index, step_record in enumerate(record.steps):
        arrays = {
            Path(entry_name).stem: read_array(archive, entry_name)
            for entry_name in archive.namelist()
            if entry_name.startswith(f"{prefix}/{index}/")
        }
        _check_step_arrays(arrays, step_record.cluster_count, run)
        run.steps.append(
            StoredStep(
                features=dataset.features,
                phase=step_record.phase,
                objective=step_record.objective,
                stop_reason=step_record.stop_reason,
                notes=step_record.notes,
                original_index=step_record.original_index,
                original_title=step_record.title,
                stored_cluster_count=step_record.cluster_count,
                stored_explanation=step_record.explanation,
                stored_has_noise=step_record.has_noise,
                arrays=arrays,
            )
        )
    if any(edit.step_index < 0 or not edit.clusters for edit in record.cluster_edits):
        raise ValueError("an edit must have a step index of at least 0, and a cluster")
    for step_index, center_index, point in record.center_moves:
        if not (
            isinstance(run.algorithm, SupportsCenterMove)
            and step_index >= 0
            and 0 <= center_index < run.algorithm.k
            and len(point) == dataset.features.feature_count
        ):
            raise ValueError(
                f"the move of centre {center_index} at step {step_index} is invalid for its run"
            )
    return run


def _check_step_arrays(arrays: Mapping[str, NDArray[Any]], cluster_count: int, run: Run) -> None:
    """Validate the shape, dtype and range of `arrays`, since the kernels do not check bounds."""
    row_count, feature_count = run.dataset.features.values.shape
    if not 0 <= cluster_count <= row_count or "labels" not in arrays:
        raise ValueError(f"a step must have labels and 0 to {row_count} clusters")
    specs = {
        "labels": ArraySpec((row_count,), np.int32, -1, cluster_count - 1),
        "shares": ArraySpec((row_count, cluster_count), np.float64, 0, 1.001),
        "centres": ArraySpec((cluster_count, feature_count), np.float64, -1e300, 1e300),
        "exemplars": ArraySpec((cluster_count,), np.int64, 0, row_count - 1),
        **run.algorithm.get_cached_array_specs(row_count),
    }
    for name, array in arrays.items():
        specs[name].check_array(name, array)
