"""A phrase for each cluster that names its strongest features and its most frequent class."""

import numpy as np

from clusterviz.analysis.profiles import Profiles, is_row_identifier
from clusterviz.core.array_types import Labels
from clusterviz.core.formatting import elide_text, format_percent
from clusterviz.data.table import Column, Table
from clusterviz.numerics.comparison_metrics import compute_contingency_table
from clusterviz.numerics.features import Features

MAX_CLASS_COUNT = 60
_MAX_DESCRIBED_FEATURES = 3  # per cluster description
_MIN_DESCRIBED_Z_SCORE = 0.5  # standard deviations from the overall mean


def find_class_columns(table: Table) -> list[Column]:
    """Return those of the first 30 label or text columns with 2 to `MAX_CLASS_COUNT` classes."""
    candidates = [
        column
        for column in table.columns
        if (column.role == "label" or column.kind == "text") and not is_row_identifier(column)
    ]
    return [
        column
        for column in candidates[:30]
        if 1 < column.categories.category_count <= MAX_CLASS_COUNT
    ]


def describe_clusters(
    table: Table,
    features: Features,
    labels: Labels,
    cluster_count: int,
    profiles: Profiles,
) -> list[str]:
    """Describe each cluster, for example as "very high flipper_length, high mass; 98% Gentoo"."""
    class_distributions = []
    for column in find_class_columns(table):
        counts = compute_contingency_table(
            labels, features.gather_from_table_rows(column.categories.codes)
        )
        cluster_fractions = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        overall_fractions = counts.sum(axis=0) / max(int(counts.sum()), 1)
        class_distributions.append((column, cluster_fractions, overall_fractions))
    numeric_features = [p for p in profiles.values() if p.is_feature and not p.levels]
    descriptions = []
    for cluster in range(cluster_count):
        notable_profiles = [
            profile
            for profile in numeric_features
            if abs(profile.z_scores[0, cluster]) >= _MIN_DESCRIBED_Z_SCORE
        ]
        notable_profiles.sort(key=lambda profile: -abs(profile.z_scores[0, cluster]))
        feature_text = ", ".join(
            _describe_feature(profile.name, profile.z_scores[0, cluster])
            for profile in notable_profiles[:_MAX_DESCRIBED_FEATURES]
        )
        modal_classes = []
        for column, cluster_fractions, overall_fractions in class_distributions:
            if cluster < len(cluster_fractions) and cluster_fractions.size:
                code = int(cluster_fractions[cluster].argmax())
                fraction = cluster_fractions[cluster, code]
                excess = fraction - overall_fractions[code]
                modal_classes.append((excess, fraction, _format_class_name(column, code)))
        excess, fraction, class_name = max(modal_classes, default=(0.0, 0.0, ""))
        class_text = (
            f"{format_percent(fraction)} {class_name}" if excess > 0.1 and fraction > 0.5 else ""
        )
        description = "; ".join(filter(None, [feature_text, class_text]))
        descriptions.append(description or "close to average throughout")
    return descriptions


def _describe_feature(name: str, z_score: float) -> str:
    intensifier = "very " if abs(z_score) >= 1.5 else ""
    direction = "high" if z_score > 0 else "low"
    return f"{intensifier}{direction} {elide_text(name, 40)}"


def _format_class_name(column: Column, code: int) -> str:
    name = column.categories.legend_names[code]
    return name if column.kind == "text" and len(name) > 3 else f"{column.name} {name}"
