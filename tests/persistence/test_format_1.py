"""Tests for loading the workspaces and the lesson that release 0.1.0 saved."""

import json
from pathlib import Path

import pytest

from clusterviz.persistence.workspace_file import load_workspace, save_workspace
from clusterviz.teaching.lesson_files import load_lesson

FIXTURE_DIRECTORY = Path(__file__).parent / "format-1"
EXPECTED = json.loads((FIXTURE_DIRECTORY / "expected.json").read_text())


@pytest.mark.parametrize("file_name", EXPECTED["workspaces"])
@pytest.mark.parametrize("is_resaved", [False, True])
def test_format_1_workspace_loads_with_expected_state(tmp_path, file_name, is_resaved):
    expected = EXPECTED["workspaces"][file_name]
    workspace = load_workspace(FIXTURE_DIRECTORY / file_name)
    if is_resaved:
        save_workspace(workspace, tmp_path / file_name)
        workspace = load_workspace(tmp_path / file_name)
    run = workspace.run.recover_all_steps()
    step_index = workspace.run.steps[0].original_index
    assert workspace.dataset.matches_feature_kind(workspace.algorithm.required_feature_kind)
    actual = {
        "algorithm": run.algorithm.name,
        "position": step_index,
        "step_count": len(run.steps),
        "feature_names": list(workspace.dataset.features.names),
        "names": {str(cluster): name for cluster, name in run.names_by_cluster.items()},
        "outcome_count": len(workspace.run_summaries),
        "labels": run.steps[step_index].labels.tolist(),
        "final_labels": run.steps[-1].labels.tolist(),
    }
    assert actual == expected


def test_format_1_lesson_loads_with_expected_pages():
    lesson = load_lesson(FIXTURE_DIRECTORY / "two-pages.cvlesson")
    actual_pages = []
    for page in lesson.pages:
        run = lesson.build_workspace(page).run
        actual_pages.append(
            {
                "algorithm": run.algorithm.name,
                "position": page.step,
                "labels": run.steps[page.step].labels.tolist(),
            }
        )
    assert actual_pages == EXPECTED["lessons"]["two-pages.cvlesson"]
