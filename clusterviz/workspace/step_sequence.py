"""Random access to the steps of a run."""

from bisect import bisect_right

import numpy as np

from clusterviz.algorithms.step import LazyStepSequence, Step
from clusterviz.core.array_types import Floats


class StepSequence:
    """An append-only sequence of steps, stored singly or as lazy segments.

    One thread may append while other threads read.
    """

    def __init__(self) -> None:
        self._segments: list[Step | LazyStepSequence[Step]] = []
        self._segment_offsets = [0]

    def __len__(self) -> int:
        return self._segment_offsets[-1]

    def __getitem__(self, step_index: int) -> Step:
        step_index = range(len(self))[step_index]  # Resolve a negative index; check bounds.
        segment_index = bisect_right(self._segment_offsets, step_index) - 1
        segment = self._segments[segment_index]
        if isinstance(segment, LazyStepSequence):
            return segment.create_step(step_index - self._segment_offsets[segment_index])
        return segment

    def append(self, segment: Step | LazyStepSequence[Step]) -> None:
        self._segments.append(segment)
        self._segment_offsets.append(
            len(self) + (segment.step_count if isinstance(segment, LazyStepSequence) else 1)
        )

    def copy_prefix(self, last_step_index: int) -> StepSequence:
        """Return a new sequence with the steps up to and including `last_step_index`."""
        prefix = StepSequence()
        for segment in self._segments:
            if (remaining_count := last_step_index + 1 - len(prefix)) <= 0:
                break
            if isinstance(segment, LazyStepSequence) and segment.step_count > remaining_count:
                segment = LazyStepSequence(remaining_count, segment.create_step)
            prefix.append(segment)
        return prefix

    def collect_objectives(self) -> Floats:
        """Return a (step index, objective) row for each non-lazy step that has an objective."""
        pairs = [
            (step_index, segment.objective)
            for step_index, segment in zip(self._segment_offsets[:-1], self._segments, strict=False)
            if isinstance(segment, Step) and segment.objective is not None
        ]
        return np.array(pairs, float).reshape(-1, 2)
