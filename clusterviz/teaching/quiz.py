"""Quiz questions about the next step of a run, and the grading of guesses."""

from dataclasses import dataclass

import numpy as np

from clusterviz.algorithms.step import Step
from clusterviz.core.array_types import Floats
from clusterviz.core.formatting import format_distinct_pair, format_number
from clusterviz.projections.base import Projection
from clusterviz.workspace.frame import Frame

MAX_QUIZ_ROWS = 2000
_RELATIVE_GUESS_TOLERANCE = 0.25  # This is a fraction of the distance that the center moves.


@dataclass(frozen=True, eq=False)
class MergeQuestion:
    """Asks which two clusters of `frame` are merged next."""

    frame: Frame
    text = "Which two merge next? Click a point of each."

    def grade_guess(self, row_indices: tuple[int, int]) -> str:
        """Return the feedback for guessing the two clusters that contain `row_indices`."""
        from clusterviz.algorithms.hierarchical.linkage import compute_linkage_distances

        tree = self.frame.tree
        labels = self.frame.labels
        assert tree is not None
        assert labels is not None
        member_indices = np.flatnonzero(np.isin(labels, labels[list(row_indices)]))
        pair_labels = (labels[member_indices] == labels[row_indices[1]]).astype(np.int64)
        member_dissimilarity = tree.dissimilarity.select_rows(member_indices)
        distance = compute_linkage_distances(member_dissimilarity, tree.method.code, pair_labels)[
            0, 1
        ]
        linkage_name = tree.method.title
        merge_index = tree.row_count - len(self.frame.cluster_sizes)
        if set(labels[tree.pairs[merge_index]]) == set(labels[list(row_indices)]):
            return f"Right: they were {format_number(distance)} apart by {linkage_name}."
        if distance <= tree.heights[merge_index] * (1 + 1e-9):
            return f"Right: your pair ties with this one, at {format_number(distance)}."
        guessed_text, actual_text = format_distinct_pair(distance, tree.heights[merge_index])
        return (
            f"No: your pair was {guessed_text} apart by {linkage_name}, and this one {actual_text}."
        )


@dataclass(frozen=True, eq=False)
class MoveQuestion:
    """Asks where the center `center_index` of `frame` is at the next step."""

    frame: Frame
    center_index: int

    @property
    def text(self) -> str:
        return f"Where does centre {self.center_index + 1} move next? Click the place."

    def grade_guess(self, guess: Floats, projection: Projection) -> str:
        """Return the feedback for `guess`, a point in the plot coordinates of `projection`."""
        assert self.frame.run is not None
        next_frame = Frame.from_step(self.frame.run, self.frame.step_index + 1)
        start = self.frame.locate_centers(projection)[self.center_index]
        end = next_frame.locate_centers(projection)[self.center_index]
        scale = projection.unit_length
        guess_error = np.linalg.norm(end - guess) * scale
        move_distance = np.linalg.norm(end - start) * scale
        unit = self.frame.dataset.features.distance_unit
        unit_suffix = f" {unit}" if unit else ""
        is_close = guess_error <= max(_RELATIVE_GUESS_TOLERANCE * move_distance, 0.03 * scale)
        return (
            f"{'Close' if is_close else 'Not quite'}: centre {self.center_index + 1} moved "
            f"{format_number(move_distance, 2)}, and landed {format_number(guess_error, 2)} "
            f"from your guess{unit_suffix}."
        )


Question = MergeQuestion | MoveQuestion


def create_question(frame: Frame) -> Question | None:
    """Return a question about the step after `frame`, or None if there is none to ask.

    The question is about the next merge, or about the center that moves farthest.
    """
    run = frame.run
    next_index = frame.step_index + 1
    if run is None or next_index >= len(run.steps) or len(frame.dataset.features) > MAX_QUIZ_ROWS:
        return None
    next_step = run.steps[next_index]
    if frame.cut is not None:
        if next_step.phase == "merge" and len(frame.cluster_sizes) > 2:
            return MergeQuestion(frame)
        return None
    if next_step.phase in ("start", "relocate"):  # These cannot be predicted from the plot.
        return None
    centers = None if frame.step is None else _get_centers(frame.step)
    next_centers = _get_centers(next_step)
    if centers is None or next_centers is None or np.array_equal(centers, next_centers):
        return None
    return MoveQuestion(frame, int(np.linalg.norm(next_centers - centers, axis=1).argmax()))


def _get_centers(step: Step) -> Floats | None:
    """Return the feature rows of the exemplars of `step` if it has any, or else its centers."""
    if step.exemplar_indices is None:
        return step.center_positions
    return np.nan_to_num(step.features.values[step.exemplar_indices])
