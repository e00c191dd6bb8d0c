"""Tests of the cluster descriptions that are generated from profiles."""

import numpy as np
import pandas as pd
import pytest

import clusterviz as cv
from clusterviz.analysis.descriptions import describe_clusters
from clusterviz.analysis.profiles import compute_feature_profiles


def compute_descriptions(table, labels):
    features = cv.prepare(table)
    cluster_count = labels.max() + 1
    profiles = compute_feature_profiles(table, features, labels, cluster_count)
    return describe_clusters(table, features, labels, cluster_count, profiles)


@pytest.mark.parametrize("column_count", [40, 400])
def test_description_starts_with_the_top_ranked_feature_of_its_cluster(column_count):
    labels = np.repeat([0, 1, 2], [50, 50, 4]).astype(np.int32)
    values = np.random.default_rng(0).normal(size=(104, column_count))
    values[:, : column_count // 2] += np.array([-5, 5, 0])[labels, None]
    values[labels == 2, -1] += 4
    table = cv.as_table(pd.DataFrame(values).add_prefix("g"))
    assert compute_descriptions(table, labels)[2].startswith(f"very high g{column_count - 1}")


def test_every_nci60_cluster_description_lists_three_features(shared):
    table = cv.read_table(shared / "real" / "nci60.csv")
    labels = cv.Agglomerative(k=8).fit(table).labels
    assert all(description.count(",") == 2 for description in compute_descriptions(table, labels))
