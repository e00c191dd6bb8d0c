"""Tests for saving, loading and validating workspace files."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import clusterviz as cv
from clusterviz.algorithms.registry import ALGORITHMS
from clusterviz.data.example_datasets import list_example_datasets
from clusterviz.persistence.workspace_file import load_workspace, save_workspace
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.run import Run
from clusterviz.workspace.state import WorkspaceState

FORMAT_1_PATH = Path(__file__).parent / "format-1.clusterviz"


def copy_with_edited_manifest(source_path, target_path, edit_manifest):
    """Copy a workspace file, calling `edit_manifest` on its manifest, and return `target_path`."""
    with (
        zipfile.ZipFile(source_path) as source_archive,
        zipfile.ZipFile(target_path, "w") as target_archive,
    ):
        for entry_name in source_archive.namelist():
            contents = source_archive.read(entry_name)
            if entry_name == "workspace.json":
                manifest = json.loads(contents)
                edit_manifest(manifest)
                contents = json.dumps(manifest)
            target_archive.writestr(entry_name, contents)
    return target_path


@pytest.mark.parametrize(
    "algorithm_class", ALGORITHMS, ids=lambda algorithm_class: algorithm_class.name
)
def test_workspace_round_trips_for_every_algorithm(tmp_path, algorithm_class):
    table = list_example_datasets()[0].load_table()
    input_kind = algorithm_class().get_input_kind(table)
    dataset = Dataset.from_spec(DatasetSpec(table, input_kind=input_kind))
    run = Run(algorithm_class(), dataset)
    run.record_steps(run.algorithm.start_run(dataset.features))
    saved_path = tmp_path / "a.clusterviz"
    resaved_path = tmp_path / "b.clusterviz"
    save_workspace(WorkspaceState(dataset, run.algorithm, run, 2), saved_path)
    save_workspace(load_workspace(saved_path), resaved_path)
    loaded_workspace = load_workspace(resaved_path)
    assert loaded_workspace.algorithm == run.algorithm
    assert np.array_equal(loaded_workspace.run.steps[0].labels, run.steps[2].labels)
    assert np.array_equal(loaded_workspace.run.steps[1].labels, run.steps[-1].labels)
    replayed_run = loaded_workspace.run.recover_all_steps()
    assert (len(replayed_run.steps), replayed_run.is_finished) == (len(run.steps), True)
    assert replayed_run.steps[1].explanation() == run.steps[1].explanation()


def test_format_1_file_restores_dataset_algorithm_and_run():
    workspace = load_workspace(FORMAT_1_PATH)
    spec = workspace.dataset.spec
    run = workspace.run
    assert spec.table.get_column("site").format_cell(0) == "Île Verte"
    assert workspace.dataset.features.names == ("bill_mm", "mass_g")
    assert spec.log_columns == ("mass_g",)
    assert spec.preprocessing.scale == "range"
    assert workspace.algorithm == cv.KMeans(k=2, init="random", seed=3)
    assert run.names_by_cluster == {0: "Heavy"}
    assert len(run.center_moves) == 1
    assert run.steps[0].original_index == 3
    assert run.steps[1].labels.tolist() == [1, 1, -1, 1, 1, -1, 0, 0]
    assert run.recover_all_steps().steps[2].title == "Centre moved by hand"
    assert len(cv.read_table(FORMAT_1_PATH)) == 8


def test_saved_labels_are_retained_when_replay_diverges(tmp_path):
    path = copy_with_edited_manifest(
        FORMAT_1_PATH, tmp_path / "w", lambda manifest: manifest["runs"][0]["moves"].clear()
    )
    run = load_workspace(path).run
    assert run.recover_all_steps() is None
    assert np.array_equal(run.steps[1].labels, load_workspace(FORMAT_1_PATH).run.steps[1].labels)


@pytest.mark.parametrize(
    ("edit_manifest", "message"),
    [
        (lambda manifest: manifest.update(format=3, runs=None), "newer clusterviz"),
        (lambda manifest: manifest.pop("runs"), "damaged"),
        (lambda manifest: manifest["algorithm"].update(name="eval"), "damaged"),
        (lambda manifest: manifest["runs"][0]["steps"][0].update(clusters=1), "damaged"),
        (lambda manifest: manifest["runs"][0]["moves"][0].__setitem__(1, 9), "damaged"),
    ],
)
def test_newer_or_inconsistent_manifest_is_rejected(tmp_path, edit_manifest, message):
    with pytest.raises(cv.InputError, match=message):
        load_workspace(copy_with_edited_manifest(FORMAT_1_PATH, tmp_path / "w", edit_manifest))


def test_corrupted_or_truncated_file_loads_unchanged_or_raises_input_error(write):
    original_bytes = FORMAT_1_PATH.read_bytes()
    expected = load_workspace(FORMAT_1_PATH).dataset.features.values
    stride = 23
    corrupted_copies = (
        original_bytes[:offset]
        + bytes([original_bytes[offset] ^ 0x55])
        + original_bytes[offset + 1 :]
        for offset in range(0, len(original_bytes), stride)
    )
    rejected_count = 0
    for contents in [b"", original_bytes[:-30], *corrupted_copies]:
        try:
            assert np.array_equal(load_workspace(write(contents)).dataset.features.values, expected)
        except cv.InputError:
            rejected_count += 1
    assert rejected_count > len(original_bytes) / stride / 2
