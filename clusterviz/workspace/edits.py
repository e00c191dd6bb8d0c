"""The changes to a workspace that can require preparation or a run."""

from dataclasses import dataclass

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.data.table import Table
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.run import Intervention
from clusterviz.workspace.state import WorkspaceState


@dataclass(frozen=True)
class SetAlgorithm:
    """Select an algorithm, or change its parameters."""

    algorithm: AnyAlgorithm


@dataclass(frozen=True)
class SetSpec:
    """Change the columns, the rows or the preprocessing of the table."""

    spec: DatasetSpec


@dataclass(frozen=True)
class SetDataset:
    """Adopt a prepared dataset: the result of a `SetSpec`, or a table that was just opened."""

    dataset: Dataset
    is_new_table: bool = False


@dataclass(frozen=True)
class SetClustering:
    """Adopt another preparation of the same table together with an algorithm, and run it."""

    dataset: Dataset
    algorithm: AnyAlgorithm


@dataclass(frozen=True)
class StartRun:
    """Run the algorithm and show `step_index`, or the newest step."""

    step_index: int | None = None


@dataclass(frozen=True)
class Intervene:
    """Discard the steps after that of `intervention`, and resume with a moved center or an edit."""

    intervention: Intervention


@dataclass(frozen=True)
class ReplaceTable:
    """Adopt a table that has more columns, none of which is a feature, and keep the run."""

    table: Table


@dataclass(frozen=True)
class LoadState:
    """Adopt a state that was built elsewhere: by a workspace file, a lesson page or painting."""

    state: WorkspaceState


@dataclass(frozen=True)
class RestoreState:
    """Return to the data, the algorithm and the run of a state from the undo history."""

    state: WorkspaceState


@dataclass(frozen=True)
class ReplayStoredRun:
    """Replace a `StoredRun` with all of its steps."""


type Edit = (
    SetAlgorithm
    | SetSpec
    | SetDataset
    | SetClustering
    | StartRun
    | Intervene
    | ReplaceTable
    | LoadState
    | RestoreState
    | ReplayStoredRun
)
