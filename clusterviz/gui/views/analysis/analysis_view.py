"""The base class of views whose results are computed in the background while they are visible."""

from collections.abc import Iterator

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent

from clusterviz.core.errors import InputError
from clusterviz.gui.views.context import ViewContext
from clusterviz.gui.views.view import View
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import RenderState

_POLL_INTERVAL_MS = 100


class AnalysisView[Result](View):
    """A view that displays the incremental results of a background computation.

    The iterator from `compute_results` is consumed on the view's executor, and `show_result`
    displays its latest item. Hiding the view cancels an incomplete computation.
    """

    is_analysis = True

    def __init__(self, context: ViewContext, name: str) -> None:
        super().__init__(context, name)
        self.result: Result | None = None
        self.status_message = ""  # the reason that `result` is missing or incomplete
        self._executor = context.executors.create_executor("replace", shows_progress=True)
        self._cache_key: object = None
        self._latest_results: list[Result] = []  # at most one item, written by the worker thread
        self._is_incomplete = False
        self._poll_timer = QTimer(self, interval=_POLL_INTERVAL_MS)
        self._poll_timer.timeout.connect(self._poll_results)
        self._executor.changed.connect(self._poll_results)

    @property
    def is_cancelled(self) -> bool:
        return self._is_incomplete and self._executor.monitor is None

    def select_inputs(self, state: RenderState) -> tuple[object, ...]:
        return *super().select_inputs(state), state.is_running

    def get_cache_key(self, frame: Frame) -> object:
        """Return the inputs that the results depend on, or None if there is nothing to analyze."""
        return (frame.run, frame.step_index) if frame.cluster_sizes.any() else None

    def compute_results(self, frame: Frame) -> Iterator[Result]:
        """Return an iterator of increasingly complete results for `frame`.

        This is called on the GUI thread, and the iterator is consumed on a worker thread.
        """
        raise NotImplementedError

    def show_result(self) -> None:
        """Display `result`, or `status_message` if `result` is None."""
        raise NotImplementedError

    def draw_frame(self, frame: Frame) -> None:
        """Restart the computation if the cache key changed.

        The computation is deferred during a run, so that it does not compete for the CPU cores.
        """
        cache_key = self.get_cache_key(frame)
        if cache_key != self._cache_key or cache_key is None:
            is_deferred = self.state.is_running
            self._cache_key = None if is_deferred else cache_key
            self.result = None
            latest_results: list[Result] = []
            self._latest_results = latest_results
            self._is_incomplete = False
            self._executor.cancel()
            self.status_message = (
                "This appears once there are clusters." if cache_key is None else "Working…"
            )
            if self._cache_key is not None:
                results = self.compute_results(frame)

                def collect_results() -> None:
                    for result in results:
                        latest_results[:] = [result]

                self._executor.submit(collect_results, self._on_success, self._on_error)
                self._is_incomplete = True
        self.show_result()

    def restart_if_cancelled(self) -> None:
        if self.is_cancelled:
            self._cache_key = None
            self.refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._is_incomplete:
            self._cache_key = None
            self._executor.cancel()

    def _on_error(self, error: InputError) -> None:
        self.status_message = str(error)
        self._is_incomplete = False
        self.show_result()

    def _on_success(self, _: None) -> None:
        self._is_incomplete = False

    def _poll_results(self) -> None:
        """Display any new result, and keep the poll timer active only while a task is running."""
        if self._executor.monitor is None:
            self._poll_timer.stop()
        elif not self._poll_timer.isActive():
            self._poll_timer.start()
        if not self.isVisible():
            return
        if self.is_cancelled:
            self.status_message = "Cancelled. Open this tab again to start over."
            self.show_result()
        if self._latest_results and self._latest_results[0] is not self.result:
            self.result = self._latest_results[0]
            self.show_result()
