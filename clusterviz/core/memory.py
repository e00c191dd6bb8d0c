"""Checks that reject a computation before it allocates more memory than is available."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from clusterviz.core.decisions import RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.core.formatting import format_byte_size

_MAX_UNCHECKED_BYTES = 50e6
_MAX_SAMPLE_BYTES = 800e6  # a matrix for 10,000 rows, which takes seconds to process
_USABLE_MEMORY_FRACTION = 0.8
_CGROUP_MEMBERSHIP_PATH = Path("/proc/self/cgroup")
_CGROUP_ROOT = Path("/sys/fs/cgroup")
# The limit file, the usage file and the page cache key in memory.stat, for cgroup v2 and v1.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", "inactive_file"),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
}


def get_usable_bytes() -> float:
    """Return the number of bytes that a computation may allocate, with a safety margin."""
    import psutil

    available_bytes = min([psutil.virtual_memory().available, *_iter_cgroup_available_bytes()])
    return available_bytes * _USABLE_MEMORY_FRACTION


def _iter_cgroup_available_bytes() -> Iterator[int]:
    """Yield the bytes left under the limit of each control group, such as a container's."""
    with suppress(OSError):  # not Linux
        for line in _CGROUP_MEMBERSHIP_PATH.read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers not in _CGROUP_FILES:
                continue
            limit_name, usage_name, cache_key = _CGROUP_FILES[controllers]
            path = Path(group.lstrip("/"))
            for ancestor in (path, *path.parents):
                directory = _CGROUP_ROOT / controllers / ancestor
                with suppress(OSError, ValueError):  # a file is missing, or the limit is "max"
                    limit = int((directory / limit_name).read_text())
                    usage = int((directory / usage_name).read_text())
                    # The usage includes the page cache, which is reclaimed on demand.
                    statistics = (directory / "memory.stat").read_text()
                    cache_match = re.search(rf"(?m)^{cache_key} (\d+)", statistics)
                    cache_bytes = int(cache_match[1]) if cache_match else 0
                    yield max(limit - usage + cache_bytes, 0)


def has_enough_memory(required_bytes: float) -> bool:
    return required_bytes <= _MAX_UNCHECKED_BYTES or required_bytes <= get_usable_bytes()


def format_memory_error(required_bytes: float, description: str) -> str:
    return (
        f"{description} needs {format_byte_size(required_bytes)} of memory, "
        f"and {format_byte_size(get_usable_bytes())} is free."
    )


def require_memory(required_bytes: float, description: str) -> None:
    """Raise `InputError`, naming `description`, if `required_bytes` are not available."""
    if not has_enough_memory(required_bytes):
        raise InputError(format_memory_error(required_bytes, description))


def require_square_matrix_memory(row_count: int, description: str, matrix_count: int = 1) -> None:
    """Raise `InputError` unless `matrix_count` square float64 matrices of `row_count` rows fit.

    The error offers a sample size that would fit.
    """
    required_bytes = 8.0 * row_count * row_count * matrix_count
    if not has_enough_memory(required_bytes):
        budget_bytes = min(get_usable_bytes() / 2, _MAX_SAMPLE_BYTES)
        max_row_count = (budget_bytes / 8 / matrix_count) ** 0.5
        sample_size = int(float(f"{max_row_count:.2g}"))  # rounded to two significant digits
        message = format_memory_error(required_bytes, f"{description} of {row_count:,} rows")
        raise InputError(
            f"{message} A random sample of {sample_size:,} rows would fit.",
            RecoveryAction(f"Use a sample of {sample_size:,}", {"sample": sample_size}),
        )
