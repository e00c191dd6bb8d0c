"""The data of a search, and the preparations of it that are worth trying."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from clusterviz.algorithms.latent_class.encoding import MAX_LEVEL_COUNT
from clusterviz.algorithms.structure.coordinates import count_levels
from clusterviz.analysis.search.space import SAMPLE_SIZE, Preparation
from clusterviz.core.errors import InputError
from clusterviz.data.preprocessing.advice import find_advice
from clusterviz.data.preprocessing.column_selection import is_feature
from clusterviz.data.preprocessing.embedding import embed_features
from clusterviz.data.preprocessing.options import PreprocessingOptions
from clusterviz.data.preprocessing.pipeline import (
    DataLike,
    as_table,
    convert_to_mixed,
    draw_sample,
    prepare,
)
from clusterviz.data.table import Table
from clusterviz.numerics.features import Features

SAMPLING: Preparation = {"sample": SAMPLE_SIZE, "assign_rest": True}
# Unscaled columns may be in different units if one varies this much more than the median one.
_MAX_DEVIATION_RATIO = 4.0
_MIN_FLAG_MODE_FRACTION = 0.8


@dataclass(frozen=True, eq=False)
class SearchSource:
    """`prepare_features` applies keywords of `prepare` on top of the user's own choices."""

    prepare_features: Callable[[Preparation], Features]
    table: Table | None = None  # None if the user prepared the features
    can_change_scale: bool = False
    metric: str = "auto"
    _features_by_preparation: dict[str, Features] = field(default_factory=dict, repr=False)

    @classmethod
    def from_data(cls, data: DataLike) -> SearchSource:
        if isinstance(data, Features):
            return cls(partial(_modify_features, data))
        table = as_table(data)
        return cls(partial(_prepare_table, table), table, can_change_scale=True)

    def is_sampled(self, preparation: Preparation) -> bool:
        return len(self.prepare_all_rows(preparation)) > SAMPLE_SIZE

    def prepare_all_rows(self, preparation: Preparation) -> Features:
        """Return the features of `preparation`, which are computed once."""
        key = repr(sorted(preparation.items()))
        if key not in self._features_by_preparation:
            self._features_by_preparation[key] = self.prepare_features(preparation)
        return self._features_by_preparation[key]

    def prepare_sample(self, preparation: Preparation) -> Features:
        """Return the rows to search. Preparations that keep the same rows get the same sample."""
        sampling = SAMPLING if self.is_sampled(preparation) else {}
        return self.prepare_all_rows({**preparation, **sampling})

    def list_preparations(self) -> list[Preparation]:
        """Return the user's preparation, followed by an improved one if there is advice."""
        features = self.prepare_sample({})
        if features.kind == "graph":
            raise InputError(
                "Finding clusters needs columns or dissimilarities, but this is a matrix of edge "
                "weights. Use spectral clustering for it."
            )
        is_scalable = features.kind == "points" and not (features.globe or features.source)
        if self.table is None or not is_scalable or self.metric not in ("auto", "euclidean"):
            return [{}]
        changes: dict[str, Any] = {}
        if features.scale != "none":
            for advice in find_advice(self.table, features):
                changes |= advice.action.changes
        elif (deviations := features.values.std(axis=0)).any():
            median_deviation = np.median(deviations[deviations > 0])
            if deviations.max() > _MAX_DEVIATION_RATIO * median_deviation and not features.basis:
                changes["scale"] = "standardise"
        allowed_names = ("log", "scale") if self.can_change_scale else ("log",)
        changes = {name: changes[name] for name in allowed_names if name in changes}
        if names := _find_rare_flags(self.prepare_sample(changes)):
            changes["exclude"] = names
        return [{}, changes] if changes else [{}]

    def get_mixed_preparation(self, preparation: Preparation) -> Preparation:
        """Return `preparation` for the same columns as they are, for latent classes."""
        features = self.prepare_all_rows(preparation)
        if features.kind == "mixed":
            return preparation
        used_names = set(features.column_names)
        columns = () if self.table is None else self.table.columns
        names = [c.name for c in columns if is_feature(c, "mixed") and c.name not in used_names]
        changes = {name: value for name, value in preparation.items() if name != "scale"}
        return changes | {"kind": "mixed"} | ({"exclude": names} if names else {})


def _find_rare_flags(features: Features) -> list[str]:
    """Return the columns of a few levels, mostly one, that scaling has made as wide as the rest.

    Their rare levels would each be a cluster. If most columns are like this, they are the data.
    """
    if features.basis is not None:
        return []
    values = features.values
    deviations = values.std(axis=0)
    mode_fractions = np.mean(values == np.quantile(values, 0.5, axis=0, method="lower"), axis=0)
    is_flag = (
        (mode_fractions >= _MIN_FLAG_MODE_FRACTION)
        & (count_levels(values) <= MAX_LEVEL_COUNT)
        & (deviations > np.median(deviations) / 2)
    )
    column_names = set(features.column_names)
    names = [features.names[index] for index in np.flatnonzero(is_flag)]
    names = [name for name in names if name in column_names]  # without one-hot indicators
    return names if 2 * len(names) < len(column_names) else []


def _prepare_table(table: Table, preparation: Preparation) -> Features:
    return prepare(table, **preparation)


def _modify_features(features: Features, preparation: Preparation) -> Features:
    """Apply the keywords that need no table to the values of `features`."""
    keywords = dict(preparation)
    if keywords.pop("kind", None) == "mixed":
        features = convert_to_mixed(features)
    options = PreprocessingOptions(**keywords)
    if options.component_count is not None:
        components = prepare(
            features.values, component_count=options.component_count, square="rows"
        )
        features = replace(components.with_rows_of(features), preprocessor=None)
    features = draw_sample(features, options)
    return embed_features(features) if options.embedding == "umap" else features
