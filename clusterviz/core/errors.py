"""Errors that invalid input causes and that the user can correct."""

from collections.abc import Iterator
from contextlib import contextmanager

from clusterviz.core.decisions import RecoveryAction
from clusterviz.core.progress import CancelledError

CORRUPT_FILE_MESSAGE = "It is damaged or cut short"


class InputError(ValueError):
    """Invalid input, with a message that names the cause.

    Attributes
    ----------
    recovery_actions : tuple of RecoveryAction
        Each has a `label`, and `changes`, which are keyword arguments that resolve the error.

    Examples
    --------
    >>> try:
    ...     cv.KMeans(k=0)
    ... except cv.InputError as error:
    ...     print(error)
    k must be a whole number from 1 to 10,000, not 0.
    """

    def __init__(self, message: str, *recovery_actions: RecoveryAction) -> None:
        super().__init__(message)
        self.recovery_actions = recovery_actions
        for recovery_action in recovery_actions:
            changes = recovery_action.changes
            keywords = ", ".join(f"{key}={value!r}" for key, value in changes.items())
            if keywords:
                self.add_note(f"{recovery_action.label}: {keywords}")


class NoRowsError(InputError):
    """The preprocessing leaves out every row."""


def create_column_error(message: str, column_name: str) -> InputError:
    """Create the error for a column that cannot be a feature of an otherwise valid table."""
    return InputError(
        message, RecoveryAction("Open without that column", {"exclude": [column_name]})
    )


@contextmanager
def wrap_parser_errors(message_prefix: str = CORRUPT_FILE_MESSAGE) -> Iterator[None]:
    """Convert the exceptions of a parser to an `InputError` that starts with `message_prefix`.

    Corrupt input can raise any exception type, including Rust panics, which derive from
    `BaseException`.
    """
    try:
        yield
    except InputError, CancelledError, KeyboardInterrupt, SystemExit:
        raise
    except MemoryError:
        raise InputError("There is not enough free memory to read it.") from None
    except BaseException as error:
        detail = str(error)[:200] or type(error).__name__
        raise InputError(f"{message_prefix} ({detail}).") from error
