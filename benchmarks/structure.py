"""How often fresh noise is said to have structure, and fresh blobs get their true k."""

from functools import partial

import numpy as np

import clusterviz as cv
from benchmarks.timing import make_blobs
from clusterviz.algorithms.structure.assessment import assess_structure

TRIAL_COUNT = 100


def draw_elongated_normal(rng, n, d):
    rotation = np.linalg.qr(rng.normal(size=(d, d)))[0]
    return rng.normal(size=(n, d)) * np.geomspace(rng.uniform(3, 30), 1, d) @ rotation


def draw_correlated_ratings(rng, n, d):
    return (3.3 + rng.normal(size=(n, d)) + 0.7 * rng.normal(size=(n, 1))).round().clip(1, 5)


NOISE_GENERATORS = {
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "elongated normal": draw_elongated_normal,
    "lognormal": lambda rng, n, d: rng.lognormal(0, rng.uniform(0.5, 1.2), (n, d)),
    "exponential": lambda rng, n, d: rng.exponential(size=(n, d)),
    "independent ratings": lambda rng, n, d: rng.integers(1, 6, (n, d)),
    "correlated ratings": draw_correlated_ratings,
}


def suggest_k(linkage, X):
    return cv.Agglomerative(linkage=linkage).fit(X).tree.suggested_k


def draw_log_uniform(rng, low, high):
    return round(np.exp(rng.uniform(np.log(low), np.log(high))))


def main(options):
    rng = np.random.default_rng(options.seed)
    print(f"seed {options.seed}; {TRIAL_COUNT} samples of 100 to 2,000 rows each")
    for name, draw_noise in NOISE_GENERATORS.items():
        claim_count = 0
        for _ in range(TRIAL_COUNT):
            X = draw_noise(rng, draw_log_uniform(rng, 100, 2000), draw_log_uniform(rng, 2, 50))
            claim_count += assess_structure(cv.Features.from_array(X)).has_structure
        print(f"{name}, 2 to 50 dimensions: structure claimed in {claim_count}", flush=True)
    selectors = {"choose_k": lambda X: cv.choose_k(X).k} | {
        linkage: partial(suggest_k, linkage)
        for linkage in ("ward", "average", "complete", "single")
    }
    correct_counts = dict.fromkeys(selectors, 0)
    for _ in range(TRIAL_COUNT):
        k = int(rng.integers(2, 10))
        n, d = draw_log_uniform(rng, 100, 2000), draw_log_uniform(rng, 2, 10)
        X = make_blobs(n, d, k, separation=10, seed=int(rng.integers(10**6)))
        for name, select_k in selectors.items():
            correct_counts[name] += select_k(X) == k
    print(f"true k of 2 to 9 blobs, 10 deviations apart in 2 to 10 dimensions: {correct_counts}")
