"""The step classes, which the algorithms yield and the views draw."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from clusterviz.algorithms.overlays import Overlay
from clusterviz.core.array_types import Floats, Indices, Labels, Mask
from clusterviz.numerics.features import Features


@dataclass(frozen=True, eq=False, kw_only=True)
class Step(ABC):
    """An immutable state of a run. It stores the model and computes labels on demand."""

    features: Features = field(repr=False)
    phase: str
    objective: float | None = None
    stop_reason: str = ""  # on the last step, why the run stopped
    notes: tuple[str, ...] = ()  # warnings about the result
    reached_max_iter: bool = False  # if True, `stop_reason` reports the non-convergence

    @property
    def labels(self) -> Labels:
        """The cluster index of each input row, or -1 if it has none."""
        return self.features.scatter_to_table_rows(self.compute_labels())

    @property
    @abstractmethod
    def title(self) -> str:
        """The short label of this step on the timeline."""

    @property
    @abstractmethod
    def cluster_count(self) -> int: ...

    @abstractmethod
    def compute_labels(self) -> Labels:
        """Compute the cluster index of each row of `features`, or -1. This may scan the data."""

    @abstractmethod
    def explanation(self) -> str:
        """Return a description of this step that includes its numerical values."""

    @property
    def center_positions(self) -> Floats | None:
        """The (k, d) centers in the feature space, if the model has centers."""
        return None

    @property
    def exemplar_indices(self) -> Indices | None:
        """The row of `features` that represents each cluster, if the model has such rows."""
        return None

    @property
    def core_mask(self) -> Mask | None:
        """The rows in dense regions, if the model distinguishes them."""
        return None

    @property
    def has_noise(self) -> bool:
        """Whether the label -1 is final, and does not mean that a row is yet to be assigned."""
        return False

    @property
    def focus_overlay_type(self) -> type[Overlay] | None:
        """The overlay that this step is about, whose view is brought to the front."""
        return None

    @property
    def playback_stride(self) -> int:
        """The number of steps by which playback advances from this step."""
        return 1

    def get_warnings(self) -> tuple[str, ...]:
        """Return the warnings about this step as a result, including non-convergence."""
        return (*self.notes, self.stop_reason) if self.reached_max_iter else self.notes

    def get_overlays(self) -> tuple[Overlay, ...]:
        return ()

    def compute_memberships(self) -> Floats | None:
        """Compute the (n, k) membership matrix, or return None if the step has none."""
        return None

    @staticmethod
    def compute_hard_labels(memberships: Floats) -> Labels:
        """Return the index of the largest value in each row of `memberships`."""
        return np.asarray(memberships.argmax(axis=1), np.int32)

    def has_same_labels(self, other: Step) -> bool:
        """Return True if `other` is known to have the same labels without computing them."""
        return False

    def compute_reassigned_mask(self, get_labels: LabelGetter) -> Mask | None:
        """Return the mask of the rows that this step reassigned, or None if not applicable."""
        return None

    def compute_cluster_sizes(self, labels: Labels) -> Indices:
        """Count the rows of each cluster in `labels`, ignoring the label -1."""
        return np.bincount(labels + 1, minlength=self.cluster_count + 1)[1:]


type LabelGetter = Callable[[Step], Labels]  # may return cached labels


@dataclass(frozen=True, eq=False, kw_only=True)
class CenterStep(Step):
    """A step of an algorithm that updates cluster centers iteratively."""

    iteration: int = 0
    placement_description: str = ""  # how an initialization or relocation placed the centers
    previous: Self | None = field(default=None, repr=False)

    @property
    @abstractmethod
    def center_positions(self) -> Floats:
        """The (k, d) centers in the feature space."""

    @property
    def centers(self) -> Floats:
        """The (k, d) centers in the original units of the data."""
        return self.features.inverse_transform(self.center_positions)

    @property
    def cluster_count(self) -> int:
        return len(self.center_positions)

    @property
    def title(self) -> str:
        if self.phase == "start":
            return "Start" if self.previous is None else "Centre moved by hand"
        return f"Iteration {self.iteration}, {self.phase}"

    def get_center_trajectories(self) -> Floats:
        """Return the successive center positions, oldest first, with shape (m, k, d)."""
        position_history = [self.center_positions]
        step = self.previous
        while step is not None:
            if step.center_positions is not position_history[-1]:
                position_history.append(step.center_positions)
            step = step.previous
        return np.array(position_history[::-1])


@dataclass(frozen=True)
class LazyStepSequence[StepType: Step]:
    """A sequence of steps created on demand, such as the merges of a computed dendrogram."""

    step_count: int
    create_step: Callable[[int], StepType]

    def __iter__(self) -> Iterator[StepType]:
        return map(self.create_step, range(self.step_count))
