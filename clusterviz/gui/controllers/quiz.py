"""The quiz: the class guesses the next step, and the guess is graded when that step is shown."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from clusterviz.core.array_types import Floats
from clusterviz.gui.common.task_executor import ExecutorManager
from clusterviz.gui.controllers.playback import PlaybackController
from clusterviz.gui.controllers.workspace import WorkspaceController
from clusterviz.projections.base import Projection
from clusterviz.teaching.quiz import MAX_QUIZ_ROWS, MergeQuestion, Question, create_question
from clusterviz.workspace.render_state import QuizGuess

_HIT_RADIUS_PIXELS = 30
_SAME_CLUSTER_PENALTY_PIXELS = 4


class QuizController(QObject):
    changed = Signal()

    def __init__(
        self,
        workspace: WorkspaceController,
        executors: ExecutorManager,
        playback: PlaybackController,
    ) -> None:
        super().__init__(executors)
        self.is_active = False  # follows `ViewSettings.tool`
        self.question: Question | None = None
        self.guess: QuizGuess | None = None  # stays visible while its answer is shown
        self._workspace = workspace
        self._playback = playback
        self._executor = executors.create_executor("replace")
        self._guessed_row_indices: list[int] = []
        self._grade_guess: Callable[[], str] | None = None  # set once a guess is complete
        self._feedback = ""
        playback.frame_changed.connect(self._update_question)
        workspace.changed.connect(self._on_state_changed)

    @property
    def is_available(self) -> bool:
        return len(self._workspace.state.dataset.features) <= MAX_QUIZ_ROWS

    @property
    def has_guess(self) -> bool:
        return self._grade_guess is not None

    @property
    def prompt_text(self) -> str:
        if self._grade_guess is not None:
            return "Step forward to see if that is right, or click again to change it."
        if self._guessed_row_indices:
            return "Now click a point of the cluster that it merges with."
        if self.question is not None:
            return f"{self._feedback} {self.question.text}".strip()
        return self._feedback or "No question here. They come before merges, and moves of a centre."

    def set_active(self, is_active: bool) -> None:
        """Start or stop the quiz. With no step left to guess, the run returns to its start."""
        self._workspace.store.update_view_settings(tool="predict" if is_active else "")
        state = self._workspace.state
        if self.is_active and self.question is None and (state.is_at_last_step or not state.run):
            self._playback.rewind()

    def handle_click(self, point: Floats, projection: Projection, pixel_size: Floats) -> bool:
        """Take a click at `point` as a guess, and return whether a question was open."""
        question = self.question
        if question is None:
            return False
        if isinstance(question, MergeQuestion):
            distances = np.hypot(*((projection.points - point) / pixel_size).T)
            self._add_row_to_guess(question, projection, distances)
        else:
            self.guess = QuizGuess(projection, point[None])
            self._grade_guess = partial(question.grade_guess, point, projection)
        self.changed.emit()
        return True

    def _add_row_to_guess(
        self, question: MergeQuestion, projection: Projection, distances: Floats
    ) -> None:
        """Add the nearest row to the guess. `distances` are those from the click, in pixels."""
        labels = question.frame.labels
        assert labels is not None
        first_row = self._guessed_row_indices[0] if len(self._guessed_row_indices) == 1 else None
        if first_row is not None:  # among coincident points, prefer one of another cluster
            distances = distances + _SAME_CLUSTER_PENALTY_PIXELS * (labels == labels[first_row])
        row = int(distances.argmin())
        if distances[row] > _HIT_RADIUS_PIXELS:
            return
        if first_row is None or labels[first_row] == labels[row]:
            self._guessed_row_indices = [row]
            self._grade_guess = None
        else:
            self._guessed_row_indices = [first_row, row]
            self._grade_guess = partial(question.grade_guess, (first_row, row))
        self.guess = QuizGuess(projection, projection.points[self._guessed_row_indices])

    def _on_state_changed(self) -> None:
        is_active = self._workspace.state.view_settings.tool == "predict"
        if is_active and not self.is_available:
            self.set_active(False)
        elif is_active != self.is_active:
            self.is_active = is_active
            self.question = None
            self._update_question()
            self.changed.emit()

    def _update_question(self) -> None:
        frame = self._playback.frame
        step_offset = None
        if self.question is not None and self.question.frame.run is frame.run:
            step_offset = frame.step_index - self.question.frame.step_index
        if step_offset == 0:
            return
        self._executor.cancel()
        if self._grade_guess is not None and step_offset == 1:
            self._executor.submit(self._grade_guess, self._show_feedback)
        else:
            self.guess = None
        self._guessed_row_indices = []
        self._grade_guess = None
        self._feedback = ""
        self.question = create_question(frame) if self.is_active else None
        if self.is_active:
            self.changed.emit()

    def _show_feedback(self, feedback: str) -> None:
        self._feedback = feedback
        self.changed.emit()
