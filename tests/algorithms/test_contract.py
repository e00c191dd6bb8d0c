"""Contract tests that every registered algorithm must pass."""

import dataclasses
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clusterviz as cv
from clusterviz.algorithms.registry import ALGORITHMS
from clusterviz.core.parameters import get_parameter_specs
from clusterviz.core.progress import CancelledError, ProgressMonitor
from tests.helpers import make_blobs, normalize_labels

# The sign of the objective's change per step, where it is not -1. The mixture and Leiden
# maximize theirs, and agglomerative clustering reports the merge height as its objective.
OBJECTIVE_SIGNS = {"gmm": 1, "latent-class": 1, "leiden": 1, "agglomerative": 1}
# These choices require a square matrix as input.
MATRIX_INPUT_CHOICES = {"precomputed"}


def iter_algorithm_variants():
    """Yield each algorithm with its defaults, and once per non-default choice of each parameter.

    Of the non-default metrics, only Manhattan and Gower are included.
    """
    for algorithm_class in ALGORITHMS:
        yield pytest.param(algorithm_class(), id=algorithm_class.name)
        for parameter in get_parameter_specs(algorithm_class):
            for choice in set(parameter.choices) - {parameter.default} - MATRIX_INPUT_CHOICES:
                if parameter.name != "metric" or choice in ("manhattan", "gower"):
                    algorithm = algorithm_class(**{parameter.name: choice})
                    yield pytest.param(algorithm, id=f"{algorithm_class.name}-{choice}")


pytestmark = pytest.mark.parametrize(
    "algorithm", sorted(iter_algorithm_variants(), key=lambda variant: variant.id)
)
BLOB_DATASETS = st.builds(
    lambda n, d, seed: make_blobs(n=n, d=d, separation=7, seed=seed)[0],
    n=st.integers(40, 120),
    d=st.integers(2, 5),
    seed=st.integers(0, 10_000),
)


def replace_k(algorithm, k):
    """Return a copy of `algorithm` with `k` clusters, or `algorithm` itself if it has no k."""
    return algorithm.replace_parameters(k=k) if hasattr(algorithm, "k") else algorithm


def get_result_arrays(result):
    """Return the numeric fields of `result` as float arrays, a tree as its linkage matrix."""
    values = [getattr(result, field.name) for field in dataclasses.fields(result)]
    values = [value.linkage if hasattr(value, "linkage") else value for value in values]
    return [np.asarray(value, float) for value in values if not isinstance(value, tuple | dict)]


def test_step_round_trips_through_pickle(algorithm):
    *_, last_step = replace_k(algorithm, 3).steps(make_blobs(n=40)[0])
    unpickled_step = pickle.loads(pickle.dumps(last_step))
    assert unpickled_step.labels.tolist() == last_step.labels.tolist()
    assert unpickled_step.explanation() == last_step.explanation()


def test_result_is_identical_with_one_and_two_threads(algorithm, monkeypatch):
    is_slow = hasattr(algorithm, "metric")
    X = make_blobs(n=3000 if is_slow else 20_000, d=3, separation=5)[0]
    results = []
    for thread_count in ("1", "2"):
        monkeypatch.setenv("CLUSTERVIZ_THREADS", thread_count)
        results.append(get_result_arrays(replace_k(algorithm, 3).fit(X)))
    assert all(np.array_equal(*array_pair) for array_pair in zip(*results, strict=True))


@settings(max_examples=8)
@given(
    X=BLOB_DATASETS, scale=st.sampled_from([1e-9, 3e-4, 7.0, 1e9]), offset=st.sampled_from([0, 1e7])
)
def test_partition_is_invariant_to_scale_and_offset(algorithm, X, scale, offset):
    algorithm = replace_k(algorithm, 3)
    actual = algorithm.fit((X + offset) * scale).labels
    expected = algorithm.fit(X).labels
    assert normalize_labels(actual) == normalize_labels(expected)


@settings(max_examples=5)
@given(X=BLOB_DATASETS, k=st.integers(1, 5))
def test_steps_are_monotonic_have_explanations_and_end_at_the_fit_result(algorithm, X, k):
    algorithm = replace_k(algorithm, k)
    steps = list(algorithm.steps(X))
    objectives = np.array([step.objective for step in steps if step.objective is not None])
    improvements = np.diff(objectives) * OBJECTIVE_SIGNS.get(algorithm.name, -1)
    assert np.all(improvements >= -1e-7 * np.abs(objectives).max(initial=0))
    assert np.array_equal(steps[-1].labels, algorithm.fit(X).labels)
    assert not any(step.stop_reason for step in steps[:-1])
    assert steps[-1].stop_reason
    phases = " ".join(line.phases for line in algorithm.get_pseudocode()).split()
    for step in steps[:6] + steps[-6:]:
        assert step.phase in phases
        assert step.explanation()
        assert step.labels.max() < step.cluster_count


def test_prediction_reproduces_the_fit_and_is_independent_of_other_rows(algorithm):
    X = make_blobs(n=90, d=3, separation=4)[0]
    result = pickle.loads(pickle.dumps(replace_k(algorithm, 3).fit(X)))
    assert result.predict(X).tolist() == result.labels.tolist()
    new_rows = X[:12] + np.random.default_rng(0).normal(0, 2, (12, 3))
    expected = result.predict(new_rows).tolist()
    assert [result.predict(row[None])[0] for row in new_rows] == expected
    X[:] = 0
    assert result.predict(new_rows).tolist() == expected


def test_fit_can_be_canceled_at_any_checkpoint(algorithm):
    class CancelingMonitor(ProgressMonitor):
        """A monitor that reports cancellation after `poll_limit` polls."""

        poll_count = 0

        @property
        def cancelled(self):
            self.poll_count += 1
            self.progress_buffer[0] = self.poll_count > poll_limit
            return self.poll_count > poll_limit

    X = make_blobs(n=600)[0]
    expected = algorithm.fit(X).labels
    poll_limit = np.inf
    counting_monitor = CancelingMonitor()
    with counting_monitor.activate_monitor():
        algorithm.fit(X)
    assert counting_monitor.poll_count >= 2
    for poll_limit in np.linspace(0, counting_monitor.poll_count - 1, 4).astype(int):  # noqa: B007
        with CancelingMonitor().activate_monitor(), pytest.raises(CancelledError):
            algorithm.fit(X)
    assert np.array_equal(algorithm.fit(X).labels, expected)


RNG = np.random.default_rng(0)
TWO_CLUSTER_LABELS = np.repeat([0, 1], 10)
# Each case holds the data, k, and the true labels if they are to be checked.
EDGE_CASES = {
    "one row": (np.array([[1.0, 2]]), 1, None),
    "two rows": (np.array([[1.0, 2], [3, 5]]), 2, None),
    "all equal": (np.ones((9, 2)), 1, None),
    "one column": (RNG.random((20, 1)) + 50 * TWO_CLUSTER_LABELS[:, None], 2, TWO_CLUSTER_LABELS),
    "constant column": (
        np.c_[RNG.random(20) + 50 * TWO_CLUSTER_LABELS, np.full(20, 0.1)],
        2,
        TWO_CLUSTER_LABELS,
    ),
    "duplicates": (np.c_[TWO_CLUSTER_LABELS, TWO_CLUSTER_LABELS * 3.0], 2, TWO_CLUSTER_LABELS),
    "wide": (RNG.random((20, 60)) + 50 * TWO_CLUSTER_LABELS[:, None], 2, TWO_CLUSTER_LABELS),
}


@pytest.mark.parametrize("case_name", EDGE_CASES)
def test_edge_case_data_gives_finite_results_and_correct_labels(algorithm, case_name):
    X, k, true_labels = EDGE_CASES[case_name]
    result = replace_k(algorithm, k).fit(X)
    assert all(np.isfinite(array).all() for array in get_result_arrays(result))
    if true_labels is not None and getattr(algorithm, "init", "") != "random":
        clustered_mask = result.labels >= 0
        assert clustered_mask.sum() >= 16
        assert normalize_labels(result.labels[clustered_mask]) == normalize_labels(
            true_labels[clustered_mask]
        )


@settings(max_examples=25)
@given(
    rows=st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1, max_size=14),
    k=st.integers(1, 6),
)
def test_results_are_finite_with_ties_and_duplicates(algorithm, rows, k):
    X = np.array(rows) + 1.0
    max_k = len(rows) if algorithm.name in ("agglomerative", "divisive") else len(set(rows))
    if hasattr(algorithm, "k") and k > max_k:
        with pytest.raises(cv.InputError, match=f"k is {k}, but the data has only {max_k} "):
            replace_k(algorithm, k).fit(X)
    else:
        assert all(
            np.isfinite(array).all() for array in get_result_arrays(replace_k(algorithm, k).fit(X))
        )
