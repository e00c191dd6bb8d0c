"""The text and the JSON that the commands print."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import numpy as np

from clusterviz.algorithms.base import Result
from clusterviz.algorithms.hierarchical.linkage_tree import LinkageTree
from clusterviz.algorithms.step import Step
from clusterviz.analysis.search.search import ClusterSearch
from clusterviz.cli_flags import format_flags
from clusterviz.core.decisions import Decision, RecoveryAction
from clusterviz.core.formatting import format_count, format_number
from clusterviz.core.parameters import get_explicit_parameters
from clusterviz.workspace.assignment import Assignment
from clusterviz.workspace.cluster_summary import describe_centers


def format_decisions(decisions: Iterable[Decision]) -> list[str]:
    """Return a line for each of `decisions`, with the flags that reverse it."""
    lines = []
    for decision in decisions:
        line = f"Note: {decision.text}"
        if decision.reversal and (flags := format_flags(decision.reversal)):
            line += f" ({decision.reversal.label}: {flags})"
        lines.append(line)
    return lines


def serialize_result(result: Result) -> dict[str, Any]:
    return {field.name: to_json_value(getattr(result, field.name)) for field in fields(result)}


def to_json_value(value: Any) -> Any:
    """Convert `value` to JSON types. JSON has no NaN or infinity, so those become null."""
    if isinstance(value, LinkageTree):
        attribute_names = "linkage", "mean_diameters", "suggested_k"
        return {name: to_json_value(getattr(value, name)) for name in attribute_names}
    if isinstance(value, dict):
        return {key: to_json_value(item) for key, item in value.items()}
    array = np.asarray(value)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        array = np.where(np.isfinite(array), array.astype(object), np.array(None))
    return array.tolist()


def format_summary(result: Result, last_step: Step) -> list[str]:
    """Return the lines that report the scalar fields of `result` and each cluster."""
    result_fields = vars(result)
    is_embedded = last_step.features.source is not None
    lines = [
        f"{name}: {format_number(value, 6)}"
        for name, value in result_fields.items()
        if isinstance(value, int | float)
    ]
    if "tree" in result_fields:
        lines.append(result_fields["tree"].cut_suggestion.reason)
    for cluster, size in enumerate(np.bincount(result.labels + 1)[1:]):
        line = f"cluster {cluster + 1}: {format_count(size, 'row')}"
        if (
            centers := result_fields.get("centers", result_fields.get("means"))
        ) is not None and not is_embedded:
            value_texts = (format_number(value, is_data=True) for value in centers[cluster])
            line += f", centre {'  '.join(value_texts)}"
        if "medoids" in result_fields:
            line += f", medoid in row {result_fields['medoids'][cluster] + 1:,}"
        lines.append(line)
    if last_step.has_noise:
        noise_count = int(np.count_nonzero(last_step.compute_labels() < 0))
        lines.append(f"noise: {format_count(noise_count, 'row')}")
    if result_fields.keys() & {"centers", "means"} and (
        note := describe_centers(last_step.features)
    ):
        lines.append(note)
    return lines


def serialize_search(search: ClusterSearch) -> dict[str, Any]:
    candidates = [
        {
            "algorithm": candidate.algorithm.name,
            "parameters": vars(candidate.algorithm),
            "preparation": candidate.preparation,
            "cluster_count": candidate.cluster_count,
            "evidence": candidate.evidence,
            "labels": candidate.labels.tolist(),
        }
        for candidate in search.candidates
    ]
    assessment = {"has_structure": search.has_structure, "reason": search.reason}
    return assessment | {"labels": search.labels.tolist(), "candidates": candidates}


def format_search(search: ClusterSearch) -> list[str]:
    """Return the judgement on structure, then each candidate with its evidence and its flags."""
    lines = [search.reason]
    for rank, candidate in enumerate(search.candidates, 1):
        algorithm = candidate.algorithm
        changes = get_explicit_parameters(algorithm) | candidate.preparation
        changes.pop("kind", None)  # the algorithm implies it
        flags = format_flags(RecoveryAction("", changes), max_repeats=None)
        lines += ["", f"{rank}. {candidate.title}", f"   {candidate.evidence}"]
        lines.append(f"   Run it: {algorithm.name} {flags}".rstrip())
    return lines


def format_assignment(assignment: Assignment) -> list[str]:
    """Return how many rows were assigned, and each cluster's share of the new and the old rows."""
    lines = [*format_decisions(assignment.table.get_decisions(include_roles=False))]
    lines.append(assignment.describe_rows())
    old_fractions, new_fractions = assignment.compute_fractions()
    for cluster, size in enumerate(assignment.cluster_sizes.tolist()):
        lines.append(
            f"cluster {assignment.frame.format_cluster_label(cluster)}: "
            f"{format_count(size, 'row')}, {new_fractions[cluster]:.1%} "
            f"({old_fractions[cluster]:.1%} of the clustered rows)"
        )
    return lines
