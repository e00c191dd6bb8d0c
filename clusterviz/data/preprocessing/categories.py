"""Recovery of the categorical columns from the features that encode them."""

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.data.preprocessing.column_transforms import CategoryTransform
from clusterviz.data.preprocessing.preprocessor import Preprocessor
from clusterviz.numerics.features import Features

_MIXED_CATEGORY_SCALE = 12**-0.5  # the standard deviation of a number spread over its range


def split_numbers_and_categories(features: Features) -> tuple[Floats, Floats, Floats]:
    """Return the numeric columns, the category codes, and each categorical column's weight.

    A weight is comparable to the standard deviation of a numeric column.
    """
    preprocessor = features.preprocessor
    values = features.values
    has_categories = isinstance(preprocessor, Preprocessor) and preprocessor.text_column_names
    if not has_categories or features.basis is not None:
        return values, values[:, :0], np.empty(0)
    assert isinstance(preprocessor, Preprocessor)
    numeric_indices = []
    codes = []
    weights = []
    start = 0
    for transform in preprocessor.column_transforms:
        block = values[:, start : start + len(transform.feature_names)]
        if not isinstance(transform, CategoryTransform):
            numeric_indices.append(start)
        elif features.kind == "mixed":
            codes.append(block[:, 0])
            weights.append(_MIXED_CATEGORY_SCALE)
        else:
            codes.append(block.argmax(axis=1).astype(np.float64))
            weights.append(np.sqrt(block.var(axis=0).sum()))
        start += block.shape[1]
    return values[:, numeric_indices], np.column_stack(codes), np.array(weights)
