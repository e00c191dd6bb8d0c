"""Corrections by hand to a finished clustering. Each gives a step that follows the one it edits."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.capabilities import SupportsClusterCount, get_metric
from clusterviz.algorithms.density.lumbermark import Lumbermark
from clusterviz.algorithms.prediction import Classifier
from clusterviz.algorithms.step import Step
from clusterviz.core.array_types import Labels, Mask
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_count, format_list
from clusterviz.numerics.features import Features
from clusterviz.numerics.nearest_rows import ReferenceRows


@dataclass(frozen=True, eq=False, kw_only=True)
class EditedStep(Step):
    """The clusters of `previous` after one correction. Its `phase` is "edit"."""

    previous: Step = field(repr=False)
    row_labels: Labels = field(repr=False)
    description: str
    # The new index of each cluster, followed by -1 for noise. One more may have been added.
    renumbering: Labels = field(repr=False)
    split: tuple[int, Classifier] | None = None  # the cluster, and what divides its rows in two
    moved_mask: Mask | None = field(default=None, repr=False)

    @property
    def title(self) -> str:
        return f"Edited, {format_count(self.cluster_count, 'cluster')}"

    @property
    def cluster_count(self) -> int:
        return int(self.renumbering.max()) + 1

    @property
    def has_noise(self) -> bool:
        return self.previous.has_noise

    def compute_labels(self) -> Labels:
        return self.row_labels

    def explanation(self) -> str:
        return self.description

    def classify_rows(
        self, classify_previous: Classifier, metric: str, features: Features
    ) -> Labels:
        """Apply this edit to new rows. One whose nearest clustered row was moved follows that."""
        labels = classify_previous(features)
        if self.split is not None and len(rows := np.flatnonzero(labels == self.split[0])):
            is_second_half = self.split[1](features.select_rows(rows)) == 1
            labels[rows[is_second_half]] = self.previous.cluster_count
        labels = self.renumbering[labels]
        if self.moved_mask is not None:
            nearest_rows, _ = ReferenceRows(self.features, metric).find_nearest(features)
            labels = np.where(self.moved_mask[nearest_rows], self.row_labels[nearest_rows], labels)
        return labels


def get_unedited_step(step: Step) -> Step:
    while isinstance(step, EditedStep):
        step = step.previous
    return step


def build_edited_classifier(algorithm: AnyAlgorithm, step: Step) -> Classifier:
    """Return the classifier of `algorithm` at `step`, followed by any edits that led there."""
    if not isinstance(step, EditedStep):
        return algorithm.build_classifier(step, step.compute_labels())
    classify_previous = build_edited_classifier(algorithm, step.previous)
    return partial(step.classify_rows, classify_previous, get_metric(algorithm))


def merge_clusters(step: Step, clusters: Sequence[int]) -> EditedStep:
    """Join clusters into the first of them, and close the gaps in the numbering.

    Parameters
    ----------
    step : Step
        The clustering, such as the last of an algorithm's `steps`.
    clusters : list of int
        The indices of at least two clusters.

    Returns
    -------
    Step
        Its `labels` are the corrected ones.

    Examples
    --------
    >>> *_, step = cv.KMeans(k=3, init=[[0], [5], [9]]).steps([0, 5, 9])
    >>> cv.merge_clusters(step, [0, 1]).labels.tolist()
    [0, 0, 1]
    """
    _check_step(step)
    indices = sorted({_check_cluster(cluster, step.cluster_count) for cluster in clusters})
    if len(indices) < 2:
        raise InputError("clusters must name at least two different clusters.")
    targets = np.arange(step.cluster_count, dtype=np.int32)
    targets[indices] = indices[0]
    description = (
        f"Clusters {format_list([index + 1 for index in indices], 20)} were merged by hand."
    )
    return _create_step(step, step.compute_labels(), targets, description)


def split_cluster(step: Step, cluster: int, algorithm: AnyAlgorithm) -> EditedStep:
    """Cluster the rows of one cluster into two. The second half becomes the last cluster.

    Parameters
    ----------
    step : Step
        The clustering, such as the last of an algorithm's `steps`.
    cluster : int
        The index of the cluster.
    algorithm : algorithm
        It is run with k = 2. If it has no `k`, Lumbermark is run with its metric.

    Returns
    -------
    Step
        Its `labels` are the corrected ones.

    Examples
    --------
    >>> *_, step = cv.KMeans(k=2, init=[[0], [50]]).steps([0, 1, 2, 9, 50])
    >>> np.bincount(cv.split_cluster(step, 0, cv.KMeans()).labels).max().item()
    3
    """
    _check_step(step)
    labels = step.compute_labels().copy()
    rows = np.flatnonzero(labels == _check_cluster(cluster, step.cluster_count))
    if len(rows) < 2:
        raise InputError(
            f"Cluster {cluster + 1} has {format_count(len(rows), 'row')}, too few to split."
        )
    if not isinstance(algorithm, SupportsClusterCount):
        algorithm = Lumbermark().replace_parameters(metric=get_metric(algorithm))
    algorithm = algorithm.reset_data_dependent_parameters().replace_parameters(k=2)
    half_step = algorithm.run_to_last_step(step.features.select_rows(rows))
    half_labels = half_step.compute_labels()
    if half_labels.min() == half_labels.max():
        raise InputError(f"{algorithm.title} finds no way to split cluster {cluster + 1}.")
    labels[rows[half_labels == 1]] = step.cluster_count
    return _create_step(
        step,
        labels,
        np.arange(step.cluster_count + 1, dtype=np.int32),
        f"Cluster {cluster + 1} was split in two, by running {algorithm.title} on its rows alone.",
        split=(cluster, algorithm.build_classifier(half_step, half_labels)),
    )


def move_rows(step: Step, rows: ArrayLike, cluster: int) -> EditedStep:
    """Put rows into another cluster. A cluster that this empties is removed.

    Parameters
    ----------
    step : Step
        The clustering, such as the last of an algorithm's `steps`.
    rows : list of int
        Indices of input rows that were clustered.
    cluster : int
        The index of their new cluster. The number of clusters stands for a new one.

    Returns
    -------
    Step
        Its `labels` are the corrected ones.

    Examples
    --------
    >>> *_, step = cv.KMeans(k=2, init=[[0], [9]]).steps([0, 4, 9])
    >>> cv.move_rows(step, [1], 1).labels.tolist()
    [0, 1, 1]
    """
    _check_step(step)
    features = step.features
    row_indices = np.asarray(rows)
    is_valid = row_indices.dtype.kind in "iu" and row_indices.size > 0
    if not (is_valid and np.isin(row_indices, np.flatnonzero(features.table_row_mask)).all()):
        raise InputError("rows must be the indices of one or more rows that were clustered.")
    table_mask = np.zeros(features.table_row_count, bool)
    table_mask[row_indices] = True
    moved_mask = features.gather_from_table_rows(table_mask)
    cluster = _check_cluster(cluster, step.cluster_count + 1)
    labels = np.where(moved_mask, np.int32(cluster), step.compute_labels())
    target = "a new cluster" if cluster == step.cluster_count else f"cluster {cluster + 1}"
    description = f"{format_count(int(moved_mask.sum()), 'row')} moved by hand to {target}."
    targets = np.arange(step.cluster_count + 1, dtype=np.int32)
    return _create_step(step, labels, targets, description, moved_mask=moved_mask)


def _check_step(step: object) -> None:
    if not isinstance(step, Step):
        raise InputError(f"step must be one of algorithm.steps(data), not a {type(step).__name__}.")


def _check_cluster(cluster: int, cluster_count: int) -> int:
    if not isinstance(cluster, int | np.integer) or not 0 <= cluster < cluster_count:
        raise InputError(f"A cluster index must be from 0 to {cluster_count - 1}, not {cluster!r}.")
    return int(cluster)


def _create_step(
    step: Step, labels: Labels, targets: Labels, description: str, **step_fields: Any
) -> EditedStep:
    """Map each cluster of `labels` to its entry in `targets`, and number those in use from 0."""
    is_used = np.bincount(targets[labels[labels >= 0]], minlength=len(targets)) > 0
    new_indices = np.where(is_used, is_used.cumsum() - 1, -1)
    renumbering = np.append(new_indices[targets], -1).astype(np.int32)
    return EditedStep(
        features=step.features,
        phase="edit",
        stop_reason="Corrected by hand. Running the algorithm again discards the corrections.",
        previous=step,
        row_labels=renumbering[labels],
        description=description,
        renumbering=renumbering,
        **step_fields,
    )
