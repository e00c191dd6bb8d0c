"""Environment settings, the Hypothesis profile and the fixtures that all tests share."""

import os
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ["LC_ALL"] = "C.UTF-8"  # The locale determines the default code page.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

SHARED_DATA_DIRECTORY = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture
def shared():
    """Return the directory of third-party reference data, or skip the test if it is absent."""
    if not SHARED_DATA_DIRECTORY.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED_DATA_DIRECTORY


@pytest.fixture
def benchmark_set(shared):
    """Return a function that loads a benchmark's points and zero-based labels by name."""

    def load_benchmark(name):
        values = np.loadtxt(shared / "benchmarks" / f"{name}.csv", delimiter=",", skiprows=1)
        return values[:, :-1], values[:, -1].astype(int) - 1

    return load_benchmark


@pytest.fixture
def write(tmp_path):
    """Return a function that writes text or bytes to a file in `tmp_path` and returns its path."""

    def write_file(text, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write_file
