"""Files in the user's state directory, each locked by at most one window."""

import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QLockFile


class StateFile:
    """A path with a lock file that prevents other windows from acquiring or replacing it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = QLockFile(f"{path}.lock")
        self._lock.setStaleLockTime(0)  # a lock is stale only after its process has exited

    @classmethod
    def create(cls, directory: Path, prefix: str, suffix: str) -> StateFile:
        """Return a `StateFile` with a random name in `directory`, without writing or locking it."""
        return cls(directory / f"{prefix}{secrets.token_hex(8)}{suffix}")

    def acquire(self) -> bool:
        """Try to acquire the lock without blocking, and return whether this instance holds it."""
        with suppress(OSError):  # writing the file will report the cause
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
        return self._lock.isLocked() or self._lock.tryLock(0)

    def release(self) -> None:
        self._lock.unlock()

    def delete(self) -> None:
        with suppress(OSError):
            self.path.unlink()


def acquire_orphan(directory: Path, pattern: str) -> StateFile | None:
    """Lock and return the newest unlocked file in `directory` that matches `pattern`, if any."""
    state_files = (
        StateFile(path) for _, path in sorted(_list_files(directory, pattern), reverse=True)
    )
    return next((state_file for state_file in state_files if state_file.acquire()), None)


def _list_files(directory: Path, pattern: str) -> Iterator[tuple[float, Path]]:
    """Yield the modification time and path of each file in `directory` that matches `pattern`."""
    for path in directory.glob(pattern):
        with suppress(OSError):  # another window may have deleted the file since the glob
            yield path.stat().st_mtime, path
