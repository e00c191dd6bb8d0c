"""Movement along the timeline, and evaluation of the current step into a frame."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from clusterviz.gui.common.task_executor import ExecutorManager
from clusterviz.gui.controllers.workspace import WorkspaceController
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import build_frame_without_run

_STEP_INTERVAL_MS = 800  # at normal speed


class PlaybackController(QObject):
    """`frame` is evaluated on a worker thread, so it can lag behind the state."""

    timeline_changed = Signal()  # the step, the step count, the speed or `is_playing`
    frame_changed = Signal()

    def __init__(self, workspace: WorkspaceController, executors: ExecutorManager) -> None:
        super().__init__(executors)
        self.frame = build_frame_without_run(workspace.state)
        self._workspace = workspace
        self._executor = executors.create_executor("follow")
        self._frame_key: object = workspace.state.dataset, workspace.state.algorithm
        self._timer = QTimer(self, interval=_STEP_INTERVAL_MS)
        self._timer.timeout.connect(self._advance_playback)
        workspace.changed.connect(self._update_frame)

    @property
    def is_playing(self) -> bool:
        return self._timer.isActive()

    @property
    def step_interval_ms(self) -> int:
        return self._timer.interval()

    def set_speed(self, factor: float) -> None:
        self._timer.setInterval(round(_STEP_INTERVAL_MS / factor))
        self.timeline_changed.emit()

    def seek(self, step_index: int | None) -> None:
        """Stop playing, and show `step_index`. None follows the newest step."""
        self._timer.stop()
        self._workspace.store.seek(step_index)

    def step_forward(self) -> None:
        if self._workspace.state.needs_run:
            self._workspace.start_run(0)
        else:
            self.seek(self._get_target_step() + 1)

    def step_back(self) -> None:
        self.seek(max(0, self._workspace.state.step_index - 1))

    def seek_to_end(self) -> None:
        self.seek(None)
        if self._workspace.state.needs_run:
            self._workspace.start_run()

    def rewind(self) -> None:
        """Show the first step, starting a run if there is none."""
        if self._workspace.state.needs_run:
            self._workspace.start_run(0)
        else:
            self.seek(0)

    def set_playing(self, is_playing: bool) -> None:
        if not is_playing:
            self.seek(self._get_target_step())
            return
        state = self._workspace.state
        if state.needs_run or state.is_at_last_step:
            self.rewind()
        else:
            self._advance_playback()
        self._timer.start()
        self._update_frame()

    def _get_target_step(self) -> int:
        state = self._workspace.state
        return state.step_index if state.target_step_index is None else state.target_step_index

    def _advance_playback(self) -> None:
        state = self._workspace.state
        step = self.frame.step
        if step is not None and self._executor.is_idle and not state.is_awaiting_first_step:
            self._workspace.store.seek(state.step_index + step.playback_stride)

    def _update_frame(self) -> None:
        state = self._workspace.state
        run = state.run
        if run is None:
            if self._replace_frame_key((state.dataset, state.algorithm)):
                self._executor.cancel()
                self._set_frame(build_frame_without_run(state))
        elif not state.is_awaiting_first_step and self._replace_frame_key(
            (run, state.step_index, state.step_count, run.is_finished)
        ):
            build_frame = partial(Frame.from_step, run, state.step_index, self.frame)
            self._executor.submit(build_frame, self._set_frame)
        if not self._workspace.is_running and (run is None or state.is_at_last_step):
            self._timer.stop()
        self.timeline_changed.emit()

    def _replace_frame_key(self, frame_key: object) -> bool:
        """Record `frame_key`, and return whether it differs from that of the last frame."""
        is_new = frame_key != self._frame_key
        self._frame_key = frame_key
        return is_new

    def _set_frame(self, frame: Frame) -> None:
        self.frame = frame
        self.frame_changed.emit()
