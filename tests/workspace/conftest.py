import pytest

import clusterviz as cv
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.state import WorkspaceState


@pytest.fixture
def create_state():
    """Return a function that builds a state on a new table of 60 rows and 3 features."""

    def create(algorithm=None, *, has_run=False):
        spec = DatasetSpec.from_table(cv.generate.blobs(n=60, d=3, k=3, seed=1))
        state = WorkspaceState(Dataset.from_spec(spec), algorithm or cv.KMeans(k=3))
        return state.with_finished_run(None) if has_run else state

    return create
