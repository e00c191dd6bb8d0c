"""The rows of the Profiles view and of the report: each column by cluster, with its statistics."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from clusterviz.analysis.descriptions import describe_clusters
from clusterviz.analysis.profiles import ColumnProfile, Profiles, compute_feature_profiles
from clusterviz.analysis.rules import Rule, find_rule
from clusterviz.core.array_types import Floats, Mask
from clusterviz.core.formatting import format_number, format_percent
from clusterviz.workspace.frame import Frame

MAX_CLUSTER_COUNT = 24
_MAX_LEVEL_COUNT = 8


class ProfileRow(NamedTuple):
    """A numeric column or one level of a text column."""

    profile: ColumnProfile
    label: str
    overall_value: float
    values: Floats  # for each group
    z_scores: Floats
    is_first: bool  # of its column, so that it shows the column's statistics

    @property
    def is_fraction(self) -> bool:
        return bool(self.profile.levels)

    def format_value(self, value: float) -> str:
        if np.isnan(value):
            return "–"
        if self.profile.is_binary:
            return f"{value:.1%}"
        return format_percent(value) if self.is_fraction else format_number(value, 3, is_data=True)


@dataclass(frozen=True, eq=False)
class ProfileTable:
    """The groups are the first clusters, then any noise, then any selection."""

    frame: Frame
    profiles: Profiles
    descriptions: list[str]
    rules: list[Rule | None]
    selection_mask: Mask | None = None
    selection_profiles: Profiles | None = None

    @classmethod
    def from_frame(cls, frame: Frame) -> ProfileTable:
        """Profile the clusters of `frame`, without their rules."""
        assert frame.labels is not None
        table, features = frame.dataset.table, frame.dataset.features
        cluster_count = len(frame.cluster_sizes)
        profiles = compute_feature_profiles(table, features, frame.labels, cluster_count)
        shown_count = min(cluster_count, MAX_CLUSTER_COUNT)
        descriptions = describe_clusters(table, features, frame.labels, shown_count, profiles)
        return cls(frame, profiles, descriptions, [None] * shown_count)

    def with_rules(self) -> ProfileTable:
        frame = self.frame
        assert frame.labels is not None
        table, features = frame.dataset.table, frame.dataset.features
        clusters = range(len(self.descriptions))
        rules = [find_rule(table, features, frame.labels, self.profiles, c) for c in clusters]
        return replace(self, rules=rules)

    def with_selection(self, selection_mask: Mask) -> ProfileTable:
        dataset = self.frame.dataset
        labels = np.where(selection_mask, np.int32(0), np.int32(1))
        profiles = compute_feature_profiles(dataset.table, dataset.features, labels, 2)
        return replace(self, selection_mask=selection_mask, selection_profiles=profiles)

    @property
    def cluster_indices(self) -> list[int]:
        """The groups before the selection, in which -1 is the noise."""
        frame = self.frame
        has_noise = frame.has_noise and frame.cluster_sizes.sum() < len(frame.dataset.features)
        return [*range(len(self.descriptions)), *([-1] if has_noise else [])]

    @property
    def group_labels(self) -> list[str]:
        labels = [
            "Noise" if c < 0 else self.frame.format_cluster_label(c) for c in self.cluster_indices
        ]
        return labels if self.selection_profiles is None else [*labels, "Selected"]

    def get_group_mask(self, group: int) -> Mask:
        if group < len(self.cluster_indices):
            return np.asarray(self.frame.labels == self.cluster_indices[group])
        assert self.selection_mask is not None
        return self.selection_mask

    def list_rows(self, marker_group: int | None = None, search_text: str = "") -> list[ProfileRow]:
        """Return the rows by effect size or, with `marker_group`, as that group's markers."""
        clusters = self.cluster_indices
        names = list(self.profiles)
        if marker_group is not None and marker_group < len(clusters):
            names = self.profiles.get_markers(clusters[marker_group], None)
        elif marker_group is not None and self.selection_profiles is not None:
            names = self.selection_profiles.get_markers(0, None)
        search_text = search_text.casefold()
        rows = []
        for name in names:
            if search_text not in name.casefold():
                continue
            profile = self.profiles[name]
            values, z_scores = profile.values[:, clusters], profile.z_scores[:, clusters]
            if self.selection_profiles is not None:
                values = np.hstack([values, self.selection_profiles[name].values[:, :1]])
                z_scores = np.hstack([z_scores, self.selection_profiles[name].z_scores[:, :1]])
            levels = np.sort(np.argsort(-profile.overall_values, kind="stable")[:_MAX_LEVEL_COUNT])
            for level in levels.tolist():
                label = f"{name}: {profile.levels[level]}" if profile.levels else name
                overall_value = float(profile.overall_values[level])
                is_first = level == levels[0]
                rows.append(
                    ProfileRow(
                        profile, label, overall_value, values[level], z_scores[level], is_first
                    )
                )
        return rows
