"""The mutable form of a lesson, used by the lesson editor."""

from collections.abc import Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from clusterviz.teaching.labs.registry import AnyExperiment
from clusterviz.teaching.lessons import Lesson, Page
from clusterviz.workspace.state import WorkspaceState
from clusterviz.workspace.view_settings import ViewSettings


@dataclass
class LessonDraft:
    """A lesson under construction, with the workspaces that its pages refer to."""

    title: str = ""
    pages: list[Page] = field(default_factory=list)
    workspace_factories: dict[str, Callable[[], WorkspaceState]] = field(default_factory=dict)
    _captured_workspaces: dict[str, WorkspaceState] = field(default_factory=dict)

    @classmethod
    def from_lesson(cls, lesson: Lesson) -> LessonDraft:
        return cls(lesson.title, list(lesson.pages), dict(lesson.workspace_factories))

    def to_lesson(self) -> Lesson:
        return Lesson(self.title, tuple(self.pages), dict(self.workspace_factories))

    def format_page_summary(self, index: int) -> str:
        """Return the number and the first characters of page `index`, for the page list."""
        excerpt = " ".join(self.pages[index].text[:30].split())
        return f"{index + 1}. {excerpt or 'No notes yet'}"

    def update_page(self, index: int, text: str, formula: str, *, has_step_range: bool) -> None:
        """Set the content of page `index`. A new step range ends at the last step of the run."""
        page = self.pages[index]
        self.pages[index] = replace(
            page, text=text, formula=formula, until=(page.until or -1) if has_step_range else None
        )

    def insert_page(
        self,
        index: int,
        workspace: WorkspaceState,
        experiment: AnyExperiment | None,
        view_settings: ViewSettings,
    ) -> None:
        """Insert a page without text at `index`, and capture the given state in it."""
        self.pages.insert(index, Page(""))
        self.capture_page(index, workspace, experiment, view_settings)

    def capture_page(
        self,
        index: int,
        workspace: WorkspaceState,
        experiment: AnyExperiment | None,
        view_settings: ViewSettings,
    ) -> None:
        """Make page `index` show `experiment` or, if that is None, `workspace`.

        The page keeps its text, its formula and the end of its step range.
        """
        page = replace(
            self.pages[index], setup=None, step=None, lab=None, view_settings=view_settings
        )
        if experiment is not None:
            self.pages[index] = replace(page, lab={"name": experiment.name, **vars(experiment)})
            return
        run = workspace.run
        step_index = None if run is None else run.get_original_step_index(workspace.step_index)
        self.pages[index] = replace(page, setup=self._register_setup(workspace), step=step_index)

    def _register_setup(self, workspace: WorkspaceState) -> str:
        """Return the setup name for `workspace`. Pages that show the same run share a setup."""
        workspace = workspace.with_algorithm((workspace.run or workspace).algorithm)
        for name, captured in self._captured_workspaces.items():
            if (captured.dataset, captured.run, captured.algorithm) == (
                workspace.dataset,
                workspace.run,
                workspace.algorithm,
            ):
                return name
        name = f"taken {len(self.workspace_factories)}"
        self._captured_workspaces[name] = workspace
        self.workspace_factories[name] = lambda: workspace
        return name
