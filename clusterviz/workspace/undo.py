"""The undo history, which is two stacks of workspace states."""

from clusterviz.workspace.state import WorkspaceState

_MAX_HISTORY_BYTES = 1e9
_MAX_HISTORY_LENGTH = 1000
_DATASET_SIZE_FACTOR = 3  # a dataset holds its features, a projection and often its own columns


class UndoHistory:
    """The oldest states are dropped when the history exceeds its length or memory limit."""

    def __init__(self) -> None:
        self.undo_stack: list[WorkspaceState] = []
        self.redo_stack: list[WorkspaceState] = []
        self._gesture: object = None

    def push_state(self, state: WorkspaceState, gesture: object = None) -> None:
        """Record `state`, which precedes an edit. The edits of one `gesture` share an entry."""
        if gesture is not None and gesture is self._gesture:
            return
        self._gesture = gesture
        self.redo_stack.clear()
        self.undo_stack.append(state)
        del self.undo_stack[: -self._count_retained_states()]

    def undo(self, current: WorkspaceState) -> WorkspaceState:
        """Return the state before the last edit, and keep `current` for `redo`."""
        self._gesture = None
        self.redo_stack.append(current)
        return self.undo_stack.pop()

    def redo(self, current: WorkspaceState) -> WorkspaceState:
        """Return the state that the last `undo` left."""
        self.undo_stack.append(current)
        return self.redo_stack.pop()

    def _count_retained_states(self) -> int:
        """Return how many of the newest states fit the limits, which is at least one."""
        sizes: dict[object, float] = {}  # states share datasets and runs, and each counts once
        total_size = 0.0
        for count, state in enumerate(reversed(self.undo_stack[-_MAX_HISTORY_LENGTH:])):
            features = state.dataset.features
            if state.dataset not in sizes:
                sizes[state.dataset] = _DATASET_SIZE_FACTOR * features.values.nbytes
                total_size += sizes[state.dataset]
            if state.run is not None and state.run not in sizes:
                sizes[state.run] = state.run.algorithm.estimate_retained_bytes(features)
                total_size += sizes[state.run]
            if total_size > _MAX_HISTORY_BYTES:
                return max(count, 1)
        return _MAX_HISTORY_LENGTH
