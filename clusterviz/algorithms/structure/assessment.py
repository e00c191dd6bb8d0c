"""The judgement of whether data can be told from one unimodal cloud.

Each statistic is compared with its values on uniform reference samples of the data's size and
principal variances. Among unimodal distributions, the uniform is the most prone to chance valleys.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from clusterviz.algorithms.structure.coordinates import (
    compute_continuous_columns,
    compute_normal_scores,
    compute_principal_scores,
    create_generator,
    drop_copied_rows,
)
from clusterviz.algorithms.structure.statistics import (
    measure_bisection_valley,
    measure_density_contrast,
    measure_valley,
)
from clusterviz.core.array_types import Floats
from clusterviz.core.parallel import limit_blas_threads
from clusterviz.core.progress import report_progress
from clusterviz.numerics.dissimilarity import resolve_metric
from clusterviz.numerics.features import Features

_SAMPLE_SIZE = 2000
_MIN_ROW_COUNT = 4
_MIN_RANKED_ROW_COUNT = 50  # with fewer rows, sums of ranks often tie
_MAX_TESTED_COLUMNS = 30
_THRESHOLD = 3.75  # standard deviations of the reference samples
_CONCLUSIVE_SCORE = 10.0  # after the first reference samples, this needs no more of them
_FIRST_REFERENCE_COUNT = 2
# Few reference samples can underestimate their spread, so it has these lower bounds.
_MIN_RELATIVE_SPREAD = 0.22
_MIN_CONTRAST_SPREAD = 0.13
_FINDINGS = (
    "the density has a valley between two groups of rows",
    "the density has a valley between two groups of rows, once the columns are ranked",
    "the density has a valley along the first principal axis of the ranked columns",
    "a column has two modes",
    "two dense regions are joined only through sparse ones",
    "two dense regions in the plane of the first principal axes are joined only by sparse ones",
)


@dataclass(frozen=True)
class StructureAssessment:
    """Whether the data has cluster structure, and a sentence with the evidence."""

    has_structure: bool
    reason: str


_assessments: WeakKeyDictionary[Features, dict[str, StructureAssessment]] = WeakKeyDictionary()


def assess_structure(features: Features, metric: str = "auto") -> StructureAssessment:
    """Test `features` for structure. The result is kept as long as `features` lives."""
    features = features.unembedded  # an embedding would tear even one cloud into clumps
    metric = resolve_metric(metric, features)
    assessments = _assessments.setdefault(features, {})
    if metric not in assessments:
        with limit_blas_threads():
            assessments[metric] = _assess_sample(features, metric)
    return assessments[metric]


def _assess_sample(features: Features, metric: str) -> StructureAssessment:
    if len(features) < _MIN_ROW_COUNT:
        return StructureAssessment(False, "No cluster structure: there are too few rows to tell.")
    rng = create_generator()
    sample = drop_copied_rows(features.select_rows(features.sample_row_indices(_SAMPLE_SIZE)))
    columns, fine_columns = compute_continuous_columns(sample, metric, rng)
    points = compute_principal_scores(columns)
    if not points.size:
        return StructureAssessment(False, "No cluster structure: the rows are all equal.")
    ranked_points = points
    if len(points) >= _MIN_RANKED_ROW_COUNT:
        ranked_points = compute_principal_scores(compute_normal_scores(columns))
    tested_indices = np.argsort(-fine_columns.std(axis=0), kind="stable")[:_MAX_TESTED_COLUMNS]
    observed = np.array(
        [
            measure_bisection_valley(points),
            measure_bisection_valley(ranked_points),
            measure_valley(ranked_points[:, 0]),
            max(map(measure_valley, fine_columns.T[tested_indices]), default=0),
            *_measure_contrasts(rng.permutation(points)),
        ]
    )
    references = []
    for reference in _iter_reference_statistics(points, len(tested_indices), rng):
        references.append(reference)
        if len(references) >= _FIRST_REFERENCE_COUNT:
            scores = _standardize_statistics(observed, np.array(references))
            if scores.max() > _CONCLUSIVE_SCORE:
                break
    comparison = "what uniform samples of the same size and shape show"
    if scores.max() <= _THRESHOLD:
        return StructureAssessment(
            False, f"No cluster structure: no density valley is clearly beyond {comparison}."
        )
    return StructureAssessment(
        True,
        f"The data has cluster structure: {_FINDINGS[scores.argmax()]}, "
        f"{scores.max():,.0f} standard deviations beyond {comparison}.",
    )


def _iter_reference_statistics(
    points: Floats, column_count: int, rng: np.random.Generator
) -> Iterator[list[float]]:
    """Yield the statistics, in the order of `_FINDINGS`, for uniform samples like `points`."""
    reference_count = int(np.clip(4000 // len(points), 8, 40))
    for index in range(reference_count):
        report_progress("Testing for structure", index / reference_count)
        reference = rng.random(points.shape) * points.std(axis=0)
        bisection_valley = measure_bisection_valley(reference)
        column_valleys = map(measure_valley, rng.random((column_count, len(points))))
        yield [
            bisection_valley,
            bisection_valley,
            measure_valley(reference[:, 0]),
            max(column_valleys, default=0),
            *_measure_contrasts(reference),
        ]


def _measure_contrasts(points: Floats) -> tuple[float, float]:
    """Return the density contrast on all axes, and on the first two, where it is less diluted."""
    contrast = measure_density_contrast(points)
    return contrast, contrast if points.shape[1] <= 2 else measure_density_contrast(points[:, :2])


def _standardize_statistics(observed: Floats, references: Floats) -> Floats:
    """Return how many standard deviations each of `observed` is above its `references`."""
    means = references.mean(axis=0)
    spreads = references.std(axis=0, ddof=1)
    spreads[:2] = np.maximum(spreads[:2], _MIN_RELATIVE_SPREAD * means[:2])
    # The valleys share one scale, on which the bisection's is estimated most reliably.
    spreads[2:4] = np.maximum(spreads[2:4], spreads[0])
    spreads[4:] = spreads[4:].clip(_MIN_CONTRAST_SPREAD)
    return np.asarray((observed - means) / spreads.clip(1e-9))
