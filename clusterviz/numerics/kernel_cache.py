"""Where compiled kernels are kept. Asking does not load Numba."""

import hashlib
import os
import sys
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

# The kernels, and the modules whose types and constants are compiled into them.
_SOURCE_SUFFIXES = "kernels.py", "_types.py", "jit.py", "merges.py", "metric_spec.py"


@cache
def get_cache_directory() -> Path:
    """Keyed by every kernel's source: Numba misses an edit to a callee in another file."""
    package = Path(__file__).parents[1]
    sources = sorted(path for path in package.rglob("*.py") if path.name.endswith(_SOURCE_SUFFIXES))
    digest = hashlib.sha256(b"".join(source.read_bytes() for source in sources))
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache_path("clusterviz"))
    return root / "kernels" / digest.hexdigest()[:16]


def get_completion_marker_path() -> Path:
    """Exists once every kernel of this installation has been compiled."""
    from importlib.metadata import version

    installation = f"{sys.version} {version('numba')} {__file__} {Path(__file__).stat().st_mtime}"
    return (
        get_cache_directory() / f"complete-{hashlib.sha256(installation.encode()).hexdigest()[:16]}"
    )


def should_precompile_kernels() -> bool:
    """Whether kernels are missing from the cache, and could be written to it."""
    try:
        get_cache_directory().mkdir(parents=True, exist_ok=True)
        return (
            os.access(get_cache_directory(), os.W_OK) and not get_completion_marker_path().exists()
        )
    except OSError:
        return False
