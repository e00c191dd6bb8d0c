"""Tests of the input errors."""

import pickle

import pytest

from clusterviz.core import errors
from clusterviz.core.decisions import RecoveryAction


@pytest.mark.parametrize(
    "error",
    [
        errors.InputError("Plain."),
        errors.create_column_error("No logarithm.", "mass"),
        errors.InputError("Too many.", RecoveryAction("Use a sample", {"sample": 20_000})),
    ],
)
def test_input_error_survives_pickle_round_trip(error):
    restored_error = pickle.loads(pickle.dumps(error))
    assert (type(restored_error), str(restored_error), vars(restored_error)) == (
        type(error),
        str(error),
        vars(error),
    )
