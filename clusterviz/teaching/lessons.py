"""The lesson model: pages of text, each with the state that the window displays for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any

import msgspec

from clusterviz.teaching.labs.registry import EXPERIMENTS, AnyExperiment
from clusterviz.workspace.run import Run
from clusterviz.workspace.state import WorkspaceState
from clusterviz.workspace.view_settings import ViewSettings

LESSON_SUFFIX = ".cvlesson"
LESSON_SUFFIXES = LESSON_SUFFIX, ".toml"
MAX_PAGES = 200
MAX_TITLE_LENGTH = 200
MAX_TEXT_LENGTH = 5000
MAX_FORMULA_LENGTH = 300
MAX_NAMED_POINTS = 20  # The scatter plot shows row names for at most this many points.

type NamedParameterDict = dict[str, Any]  # The key "name" selects the class to construct.


class Page(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """One page of a lesson. It shows a lab, or the workspace that `setup` names."""

    text: Annotated[str, msgspec.Meta(max_length=MAX_TEXT_LENGTH)]
    formula: Annotated[str, msgspec.Meta(max_length=MAX_FORMULA_LENGTH)] = ""  # LaTeX
    setup: str | None = None
    step: int | None = None  # A negative index counts from the end. None means no run.
    # Next advances to this step index before it changes the page.
    until: int | None = None
    lab: NamedParameterDict | None = None
    view_settings: ViewSettings = msgspec.field(default_factory=ViewSettings, name="look")

    def create_experiment(self) -> AnyExperiment | None:
        """Return the experiment that `lab` describes, or None if the page has no lab."""
        if self.lab is None:
            return None
        parameters = dict(self.lab)
        return EXPERIMENTS[parameters.pop("name")](**parameters)


@dataclass(frozen=True, eq=False)
class Lesson:
    """A titled sequence of pages, with a workspace factory for each setup name."""

    title: str
    pages: tuple[Page, ...]
    # The factories are slow.
    workspace_factories: Mapping[str, Callable[[], WorkspaceState]]

    def build_workspace(self, page: Page, previous_run: Run | None = None) -> WorkspaceState:
        """Build the workspace of `page`, with the full run if the page shows a step.

        `previous_run` is passed on to a new run only if both have the same rows.
        """
        assert page.setup is not None
        state = self.workspace_factories[page.setup]()
        if page.step is None:
            return replace(state, run=None)
        if state.run is not None:
            return replace(state, run=state.run.recover_all_steps() or state.run)
        row_revision = state.dataset.spec.row_revision
        has_same_rows = previous_run and previous_run.dataset.spec.row_revision is row_revision
        return state.with_finished_run(previous_run if has_same_rows else None)


def resolve_step_index(run: Run, step_index: int) -> int:
    """Clamp `step_index` to the steps of `run`. A negative index counts from the end."""
    step_count = len(run.steps)
    return min(step_index, step_count - 1) if step_index >= 0 else max(step_count + step_index, 0)
