"""Background computation of the scatter's coordinate system, and playback of a layout's steps."""

from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from clusterviz.gui.common.task_executor import ExecutorManager
from clusterviz.projections.base import CoordinateSystem, ProjectionMethod
from clusterviz.projections.cache import ProjectionCache
from clusterviz.projections.neighbor_embedding import NeighborEmbedding

_STEP_INTERVAL_MS = 30


class ProjectionLoader(QObject):
    """Steps are shown as they arrive, but no faster than the eye can follow."""

    changed = Signal()

    def __init__(self, executors: ExecutorManager, parent: QObject) -> None:
        super().__init__(parent)
        self._executor = executors.create_executor("replace", shows_progress=True)
        self._request: tuple[ProjectionCache, ProjectionMethod] | None = None
        self._step_index: int | None = None  # None shows the newest step
        self._timer = QTimer(self, interval=_STEP_INTERVAL_MS)
        self._timer.timeout.connect(self._advance_step)

    @property
    def is_active(self) -> bool:
        """Whether a computation or its playback is in progress."""
        return self._timer.isActive()

    def request_system(
        self, cache: ProjectionCache, method: ProjectionMethod
    ) -> CoordinateSystem | None:
        """Return what to show for `method`: its current step, or the default system until then."""
        if (cache, method) != self._request:
            self._request = cache, method
            self._step_index = None
            self._timer.stop()
            if cache.get_cached_system(method) is None:
                self.restart()
            elif self._executor.monitor is not None:
                self._executor.cancel()
        if history := cache.get_history(method):
            return history[
                -1 if self._step_index is None else min(self._step_index, len(history) - 1)
            ]
        return cache.get_cached_system(method) or cache.get_cached_system()

    def restart(self) -> None:
        """Play from the first step, and compute whatever is missing."""
        if self._request is None:
            return
        cache, method = self._request
        is_missing = cache.get_cached_system(method) is None
        if not isinstance(method, NeighborEmbedding):
            if is_missing:
                self._executor.submit(
                    partial(cache.compute_system, method), lambda _: self.changed.emit()
                )
            return
        if is_missing or len(cache.get_history(method)) == 1:
            self._executor.submit(partial(cache.record_history, method))
        self._step_index = 0
        self._timer.start()

    def _advance_step(self) -> None:
        assert self._request is not None
        assert self._step_index is not None
        cache, method = self._request
        is_computing = self._executor.monitor is not None
        if self._step_index < len(cache.get_history(method)) - 1:
            has_stopped_early = not is_computing and cache.get_cached_system(method) is None
            self._step_index = (
                len(cache.get_history(method)) if has_stopped_early else self._step_index + 1
            )
        elif is_computing:
            if self._step_index:
                return
        else:
            self._step_index = None
            self._timer.stop()
        self.changed.emit()
