"""Compare each benchmark case with its fastest baseline, in a separate process per dataset."""

import re
import sys
import time
import zlib
from functools import partial
from statistics import median

import numpy as np

from benchmarks import cases, graph_cases, gui_cases
from benchmarks.cases import TimedResult, create_linkage_case
from benchmarks.timing import (
    DISTRIBUTIONS,
    BenchmarkDataSpec,
    get_peak_memory_megabytes,
    run_in_subprocess,
    time_call,
)
from benchmarks.window import close_windows

CURVED_SPEC = BenchmarkDataSpec(20_000, 50, 10, "curved")
DIGITS_SPEC = BenchmarkDataSpec(1797, 64, 10, "digits")
# Each entry has a name, a case factory, the reference dataset and the target speedup.
BENCHMARKS = [
    *(
        (
            gesture,
            partial(gui_cases.create_rendering_case, gesture),
            BenchmarkDataSpec(1_000_000, 2, 10),
            100,
        )
        for gesture in ("recolour", "pan", "zoom")
    ),
    ("dendrogram", gui_cases.create_dendrogram_case, BenchmarkDataSpec(5000, 2, 10), 10),
    ("launch", gui_cases.create_launch_case, None, 1 / 1.5),
    ("k-means", cases.create_kmeans_case, BenchmarkDataSpec(1_000_000, 2, 10), 4),
    ("k-means", cases.create_kmeans_case, BenchmarkDataSpec(200_000, 16, 32), 3),
    ("k-means", cases.create_kmeans_case, BenchmarkDataSpec(50_000, 128, 50), 2),
    ("mixture", cases.create_mixture_case, BenchmarkDataSpec(200_000, 2, 8), 10),
    ("mixture", cases.create_mixture_case, BenchmarkDataSpec(50_000, 16, 8), 10),
    *(
        (linkage, partial(create_linkage_case, linkage), dataset_spec, target_speedup)
        for linkage, target_speedup_10d in (("ward", 2), ("average", 3), ("complete", 3))
        for dataset_spec, target_speedup in (
            (BenchmarkDataSpec(20_000, 2, 10), 10),
            (BenchmarkDataSpec(10_000, 10, 10), target_speedup_10d),
        )
    ),
    ("single", partial(create_linkage_case, "single"), BenchmarkDataSpec(200_000, 2, 10), 1),
    ("DIANA", cases.create_diana_case, BenchmarkDataSpec(2000, 4, 5), 50),
    ("k-medoids", cases.create_kmedoids_case, BenchmarkDataSpec(10_000, 8, 10), 3),
    ("spectral", cases.create_spectral_case, BenchmarkDataSpec(20_000, 2, 2, "moons"), 2),
    ("silhouette", cases.create_silhouette_case, BenchmarkDataSpec(20_000, 2, 10), 15),
    ("silhouette", cases.create_silhouette_case, BenchmarkDataSpec(20_000, 16, 10), 6),
    ("DBSCAN", cases.create_dbscan_case, BenchmarkDataSpec(200_000, 2, 10), 5),
    ("DBSCAN", cases.create_dbscan_case, BenchmarkDataSpec(10_000, 200, 10), 2),
    ("HDBSCAN", graph_cases.create_hdbscan_case, BenchmarkDataSpec(200_000, 2, 10), 5),
    ("HDBSCAN", graph_cases.create_hdbscan_case, CURVED_SPEC, 10),
    ("Leiden", graph_cases.create_leiden_case, CURVED_SPEC, 2),
    ("UMAP", graph_cases.create_umap_case, DIGITS_SPEC, 8),
    ("UMAP", graph_cases.create_umap_case, CURVED_SPEC, 4),
    ("t-SNE", graph_cases.create_tsne_case, DIGITS_SPEC, 5),
    ("t-SNE", graph_cases.create_tsne_case, CURVED_SPEC, 5),
    ("PCA", cases.create_pca_case, BenchmarkDataSpec(500_000, 50, 10), 1),
    ("CSV", cases.create_read_csv_case, BenchmarkDataSpec(1_000_000, 10, 5), 0.5),
]
# BLAS and OpenMP threads busy-wait after a computation, which would slow the next measurement.
COOLDOWN_SECONDS = 0.2
SLOW_BASELINE_SECONDS = 2.0  # a baseline that takes at least this long runs only once


def time_after_cooldown(function):
    """Sleep for `COOLDOWN_SECONDS`, then call `function` and return a `TimedResult`."""
    time.sleep(COOLDOWN_SECONDS)
    seconds, result = time_call(function)
    return result if isinstance(result, TimedResult) else TimedResult(seconds, result)


def compare_with_baselines(create_case, dataset_spec, round_count):
    """Alternate clusterviz and its fastest baseline for `round_count` rounds, after a warm-up.

    Return the median seconds of clusterviz and of that baseline, the baseline's name, the peak
    memory in megabytes before any baseline has run, and a remark from the check of the results.
    """
    if dataset_spec is None:
        case = create_case(None, None)
    else:
        case = create_case(dataset_spec.generate_points(), dataset_spec.k)
    clusterviz_warmup = time_after_cooldown(case.run_clusterviz)
    peak_megabytes = get_peak_memory_megabytes()
    baselines = case.create_baselines()
    baseline_warmups = {name: time_after_cooldown(function) for name, function in baselines.items()}
    fastest_name = min(baseline_warmups, key=lambda name: baseline_warmups[name].seconds)
    fastest_warmup = baseline_warmups[fastest_name]
    clusterviz_runs = []
    baseline_runs = []
    for _ in range(round_count):
        clusterviz_runs.append(time_after_cooldown(case.run_clusterviz))
        if fastest_warmup.seconds < SLOW_BASELINE_SECONDS:
            baseline_runs.append(time_after_cooldown(baselines[fastest_name]))
        else:
            baseline_runs.append(fastest_warmup)
    try:
        remarks = {
            name: case.check_results(clusterviz_warmup.result, warmup.result)
            for name, warmup in baseline_warmups.items()
        }
        remark = remarks[fastest_name] or ""
    except AssertionError as error:
        remark = f"DISAGREES {' '.join(str(error).split())[:100]}"
    close_windows()
    clusterviz_seconds = median(run.seconds for run in clusterviz_runs)
    baseline_seconds = median(run.seconds for run in baseline_runs)
    return clusterviz_seconds, baseline_seconds, fastest_name, peak_megabytes, remark


def main(options):
    """Print a row per case and dataset. Exit with status 1 if a result differs from a baseline."""
    print(f"seed {options.seed}\n{'':44}ours ms  peer ms   ratio target  peak MB  peer")
    has_mismatch = False
    for name, create_case, reference_spec, target_speedup in BENCHMARKS:
        rng = np.random.default_rng([options.seed, zlib.crc32(f"{name} {reference_spec}".encode())])
        dataset_specs = [reference_spec]
        if reference_spec is not None:
            dataset_specs += [
                reference_spec.sample_variant(distribution, rng) for distribution in DISTRIBUTIONS
            ]
        for dataset_spec in dataset_specs:
            label = f"{name} {dataset_spec or ''}"
            if not re.search(options.only, label):
                continue
            round_count = 5 if dataset_spec is reference_spec else 3
            seconds, baseline_seconds, baseline_name, peak_megabytes, remark = run_in_subprocess(
                compare_with_baselines, create_case, dataset_spec, round_count
            )
            speedup = baseline_seconds / seconds
            status = "met" if speedup >= target_speedup else "SHORT"
            print(
                f"{label:44}{seconds * 1000:7.0f} {baseline_seconds * 1000:8.0f} "
                f"{speedup:7.2f} {target_speedup:6.3g} {peak_megabytes:8.0f}  "
                f"{baseline_name}; {status}; {remark}",
                flush=True,
            )
            if "DISAGREES" in remark:
                has_mismatch = True
    sys.exit(1 if has_mismatch else 0)
