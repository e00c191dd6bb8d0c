"""Everything that a view draws, as one immutable value."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.capabilities import SupportsCenterMove, get_metric
from clusterviz.algorithms.kmeans.algorithm import KMeans
from clusterviz.core.array_types import Floats, Mask
from clusterviz.numerics.dissimilarity import resolve_metric
from clusterviz.projections.base import Projection
from clusterviz.workspace.assignment import Assignment
from clusterviz.workspace.cluster_names import ClusterName
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.point_editing import PointEdit
from clusterviz.workspace.run_summary import RunSummary
from clusterviz.workspace.state import WorkspaceState
from clusterviz.workspace.view_settings import ViewSettings


@dataclass(frozen=True, eq=False)
class QuizGuess:
    """The one or two points that were clicked in answer to a quiz question."""

    projection: Projection
    points: Floats  # in the plot coordinates of `projection`


@dataclass(frozen=True, eq=False)
class RenderState:
    """Every field is consistent with `frame`, even while `frame` lags behind the workspace."""

    frame: Frame
    selection_mask: Mask | None = None  # over the rows of `frame.dataset.features`
    view_settings: ViewSettings = field(default_factory=ViewSettings)
    selected_algorithm: AnyAlgorithm = field(default_factory=KMeans)  # as the form has it
    cluster_names: tuple[ClusterName, ...] = ()  # including those without a cluster
    named_clusters: Mapping[int, ClusterName] = field(default_factory=dict)  # of `frame`
    run_summaries: tuple[RunSummary, ...] = ()
    has_new_rows: bool = False
    assignment: Assignment | None = None  # of the new rows to the clusters of `frame`
    assignment_error: str = ""
    is_running: bool = False
    is_placing_centers: bool = False
    is_demo: bool = False  # whether the opening demonstration has yet to be run
    has_run_history: bool = False  # whether this table has been clustered
    is_presenting: bool = False
    step_interval_ms: int = 0  # of playback
    quiz_guess: QuizGuess | None = None
    pending_point_edits: tuple[PointEdit, ...] = ()  # brush strokes that are not yet in `frame`

    @classmethod
    def from_workspace(
        cls, state: WorkspaceState, frame: Frame, previous: RenderState | None = None
    ) -> RenderState:
        """Combine `state` with `frame`, the newest that has been evaluated.

        While `frame` has an older dataset, the other fields keep their `previous` values.
        """
        if frame.dataset is not state.dataset and previous is not None:
            lagging = replace(previous, frame=frame, named_clusters=frame.get_named_clusters())
            if frame.dataset is previous.frame.dataset:
                return lagging
            return replace(lagging, selection_mask=None, run_summaries=())
        return cls(
            frame,
            state.selection_mask,
            state.view_settings,
            selected_algorithm=state.algorithm,
            cluster_names=state.cluster_names,
            named_clusters=frame.get_named_clusters(),
            run_summaries=state.run_summaries,
            has_new_rows=state.new_table is not None,
            is_running=state.is_running,
            is_placing_centers=state.pending_initial_centers is not None,
            has_run_history=bool(state.run or state.cleared_run),
            is_demo=bool(state.demo_parameter_names) and frame.run is None,
        )

    @property
    def algorithm(self) -> AnyAlgorithm:
        """The algorithm of the frame's run or, without a run, the selected one."""
        return self.selected_algorithm if self.frame.run is None else self.frame.run.algorithm

    @property
    def metric(self) -> str:
        """The algorithm's metric or, until the features suit that, their default one."""
        features = self.frame.dataset.features
        metric = get_metric(self.algorithm)
        is_usable = features.kind == "points" and metric != "precomputed"
        return resolve_metric(metric if is_usable else "auto", features)


def build_frame_without_run(state: WorkspaceState) -> Frame:
    """Return the frame of the bare data, with any centers that have been placed by clicking."""
    placed_centers = state.pending_initial_centers
    if placed_centers is None:
        hint = (
            "Find clusters chooses a method and k for you. Or step forward (→) to watch this "
            "algorithm, or Run it to its result."
        )
        if not len(state.dataset.features):
            hint = "Click or drag on the plot to paint the first points."
        return Frame(state.dataset, explanation=hint)
    assert isinstance(state.algorithm, SupportsCenterMove)
    next_number = len(placed_centers) + 1
    return Frame(
        state.dataset,
        color_indices=np.arange(len(placed_centers)),
        center_positions=state.dataset.features.transform(placed_centers),
        explanation=f"Click the plot to place centre {next_number} of {state.algorithm.k}.",
    )
