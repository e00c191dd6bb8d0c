"""The stability of the clusters of a frame."""

import numpy as np

from clusterviz.analysis.stability import compute_stability
from clusterviz.core.array_types import Floats
from clusterviz.core.errors import InputError
from clusterviz.workspace.frame import Frame


def compute_cluster_stability(frame: Frame) -> Floats:
    """Return each cluster's stability, or NaN if a resample has too few distinct rows."""
    assert frame.run is not None
    assert frame.labels is not None
    features, cluster_count = frame.dataset.features, len(frame.cluster_sizes)
    try:
        return compute_stability(features, frame.run.algorithm, frame.labels, cluster_count)
    except InputError:
        return np.full(cluster_count, np.nan)
