"""Atomic file writes: a failure leaves the existing file intact."""

import os
import secrets
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from clusterviz.core.errors import InputError

_STALE_FILE_AGE_SECONDS = 24 * 3600


def _remove_stale_temporary_files(directory: Path) -> None:
    """Delete old temporary files that killed processes left in `directory`."""
    with suppress(OSError):
        for temporary_path in directory.glob(f".clusterviz-{'[0-9a-f]' * 12}.part"):
            if time.time() - temporary_path.stat().st_mtime > _STALE_FILE_AGE_SECONDS:
                temporary_path.unlink()


def open_private_file(path: str, flags: int) -> int:
    """Open `path`, creating it with mode 0600. Pass this to `open` as its `opener`."""
    return os.open(path, flags, 0o600)


def is_same_file(path: Path, other: Path) -> bool:
    """Compare by file identity, which handles links and case, or else by the resolved path."""
    try:
        return path.samefile(other)
    except OSError:
        return os.path.realpath(path) == os.path.realpath(other)


def check_not_input(output_path: Path, input_paths: Iterable[Path | None]) -> None:
    """Raise `InputError` if `output_path` is the same file as one of `input_paths`."""
    if any(path is not None and is_same_file(output_path, path) for path in input_paths):
        raise InputError(
            f"{output_path.name} is the file that the data came from. Each output needs a file "
            "of its own, which is not the input."
        )


@contextmanager
def open_atomic_writer(path: Path, *, is_private: bool = False) -> Iterator[BinaryIO]:
    """Yield a stream to a temporary file that replaces `path` once it is synced to disk.

    With `is_private`, only the owner can read the file, and a missing directory is created.
    """
    target_path = Path(os.path.realpath(path))
    temporary_path = target_path.with_name(f".clusterviz-{secrets.token_hex(6)}.part")
    try:
        if target_path.exists() and not (target_path.is_file() and os.access(target_path, os.W_OK)):
            raise InputError(f"Cannot write {path.name}: it is read-only or not a regular file.")
        _remove_stale_temporary_files(target_path.parent)
        if is_private:
            target_path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with open(temporary_path, "xb", opener=open_private_file if is_private else None) as stream:
            if target_path.exists() and not is_private:
                shutil.copymode(target_path, temporary_path)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        temporary_path.replace(target_path)
    except OSError as error:
        raise InputError(f"Cannot write {path.name}: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            temporary_path.unlink()
