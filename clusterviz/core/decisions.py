"""Automatic decisions about the data, and the option changes that reverse them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class RecoveryAction:
    """A change of options that resolves an error or reverses a decision.

    Each key of `changes` is a keyword of `read_table`, of `prepare` or of an algorithm, and so
    also a command-line flag. A list is added to the option's current value. Without `changes`,
    the user has to choose among the import options.
    """

    label: str
    changes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Decision:
    """An automatic choice made while reading or preparing data, described by `text`."""

    text: str
    reversal: RecoveryAction | None = None


def get_decision_texts(decisions: Iterable[Decision]) -> tuple[str, ...]:
    return tuple(decision.text for decision in decisions)
