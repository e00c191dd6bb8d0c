"""Shared benchmark utilities: data generation, time and memory measurement, and subprocesses."""

import multiprocessing
import re
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np

import clusterviz as cv

DISTRIBUTIONS = "uniform", "duplicated", "separated"
DIGITS_PATH = Path(__file__).parents[1] / "resources" / "samples" / "digits.csv"


def make_blobs(n, d, k, separation=2.0, seed=0):
    """Return `n` x `d` preprocessed points from `k` Gaussian blobs, which overlap by default."""
    return cv.prepare(cv.generate.blobs(n=n, d=d, k=k, separation=separation, seed=seed)).values


def make_curved_clusters(n, d, k, rng):
    """Return `k` 8-dimensional Gaussians, each bent into `d` dimensions, plus noise."""
    labels = rng.integers(k, size=n)
    points = rng.normal(0, 0.05, (n, d))
    for cluster in range(k):
        latent_points = rng.normal(size=(np.sum(labels == cluster), 8))
        linear_map = rng.normal(size=(8, d)) / np.sqrt(8)
        points[labels == cluster] += np.tanh(latent_points @ linear_map + rng.normal(size=d))
    return points


class BenchmarkDataSpec(NamedTuple):
    """The specification of a synthetic dataset with `n` rows, `d` columns and `k` clusters."""

    n: int
    d: int
    k: int
    distribution: str = "blobs"
    seed: int = 0

    def __str__(self):
        return f"{self.n:,} x {self.d}, k {self.k}, {self.distribution}"

    def generate_points(self):
        """Return the points of the dataset as an n x d array."""
        n, d, k, distribution, seed = self
        rng = np.random.default_rng(seed)
        if distribution == "uniform":
            return rng.random((n, d))
        if distribution == "duplicated":
            return make_blobs(n // 20, d, k, seed=seed)[rng.integers(n // 20, size=n)]
        if distribution == "curved":
            return make_curved_clusters(n, d, k, rng)
        if distribution == "digits":
            return cv.prepare(cv.read_table(DIGITS_PATH), scale="none").values
        if distribution == "moons":
            return cv.prepare(cv.generate.moons(n=n)).values
        return make_blobs(n, d, k, 12.0 if distribution == "separated" else 2.0, seed)

    def sample_variant(self, distribution, rng):
        """Return a spec for `distribution`, with n, d and k scaled randomly by 0.6 to 1.4."""
        n, d, k = (round(size * rng.uniform(0.6, 1.4)) for size in self[:3])
        return BenchmarkDataSpec(n, max(d, 2), max(k, 2), distribution, int(rng.integers(1000)))


def time_call(function):
    """Call `function`, and return the elapsed seconds and its result."""
    start_time = time.perf_counter()
    result = function()
    return time.perf_counter() - start_time, result


def get_peak_memory_megabytes():
    """Return the peak resident set size of this process so far. This requires Linux."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1000


def run_in_subprocess(function, *arguments):
    """Return `function(*arguments)`, evaluated in a new process that ignores warnings."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, warnings.simplefilter, ("ignore",)) as pool:
        return pool.submit(function, *arguments).result()
