"""Tests that input within a limit is accepted, and that input above it is rejected early."""

import os
import sys

import pytest

import clusterviz as cv
from clusterviz.core import memory
from clusterviz.data.synthetic.blobs import Blobs
from clusterviz.gui.common.formula import typeset_latex
from clusterviz.persistence.workspace_file import load_workspace, save_workspace
from clusterviz.teaching.lesson_files import read_lesson
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.state import WorkspaceState

LESSON_HEADER = 'format = 1\ntitle = "T"\n'


@pytest.mark.parametrize(
    ("opening", "closing"),
    [(r"\frac{1}{", "}"), (r"\sqrt{", "}"), ("x^{", "}"), ("{x", "}"), (r"\left(", r"\right)")],
)
def test_deeply_nested_formula_is_not_typeset(opening, closing):
    assert typeset_latex(f"{opening * 3}x{closing * 3}").startswith("<svg")
    assert typeset_latex(f"{opening * 20}x{closing * 20}") == ""


def test_formula_depth_limit_is_seven():
    formulas = [r"\frac{1}{" * depth + "x" + "}" * depth for depth in (7, 8)]
    assert [bool(typeset_latex(formula)) for formula in formulas] == [True, False]


@pytest.mark.parametrize("template", ["{} = 1", "[{}]", "a = {{ {} = 1 }}"])
@pytest.mark.parametrize("part", ["a", '"a.b" ', " 'a'"])
@pytest.mark.parametrize("part_count", [7, 40, 991])
def test_long_dotted_key_is_rejected_before_parsing(template, part, part_count):
    dotted_key = ".".join([part] * part_count)
    with pytest.raises(cv.InputError, match="6 parts at most"):
        read_lesson((LESSON_HEADER + template.format(dotted_key)).encode())


def test_dots_in_text_are_not_a_key():
    text = "U.S.S.R. Yes. No. One. Two. Three. Four. Five. Six. Seven."
    assert (
        read_lesson(f'{LESSON_HEADER}[[pages]]\ntext = "{text}"\n'.encode()).pages[0].text == text
    )


def test_invalid_blob_parameters_are_rejected_before_means_are_sampled(monkeypatch):
    monkeypatch.delattr(Blobs, "_sample_means")
    with pytest.raises(cv.InputError, match="1000 groups need at least 1000 points"):
        cv.generate.blobs(n=300, d=20_000, k=1000)
    with pytest.raises(cv.InputError, match="2,000 dimensions"):
        cv.generate.blobs(n=1000, d=20_000, k=1000, covariance="full")


@pytest.mark.parametrize(
    ("membership", "directory", "files"),
    [
        (
            "0::/app/job",
            "app",
            {"memory.max": 9000, "memory.current": 5000, "memory.stat": "inactive_file 1000"},
        ),
        (
            "4:memory:/job",
            "memory",
            {"memory.limit_in_bytes": 9000, "memory.usage_in_bytes": 4000, "memory.stat": ""},
        ),
    ],
)
def test_usable_memory_respects_cgroup_limit(tmp_path, monkeypatch, membership, directory, files):
    (tmp_path / directory / "job").mkdir(parents=True)
    (tmp_path / directory / "job" / "memory.max").write_text("max")
    for name, content in files.items():
        (tmp_path / directory / name).write_text(f"{content}\n")
    (tmp_path / "cgroup").write_text(f"{membership}\n")
    monkeypatch.setattr(memory, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(memory, "_CGROUP_MEMBERSHIP_PATH", tmp_path / "cgroup")
    assert memory.get_usable_bytes() == 4000


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow only Unicode file names")
def test_table_from_a_latin_1_file_name_can_be_saved(write, tmp_path):
    table = cv.read_table(write("x,y\n1,2\n3,5\n", os.fsdecode(b"caf\xe9.csv")))
    dataset = Dataset.from_spec(DatasetSpec.from_table(table))
    save_workspace(WorkspaceState(dataset, cv.KMeans()), tmp_path / "w")
    assert load_workspace(tmp_path / "w").dataset.table.name == "caf\ufffd.csv"
