"""Tests of reading and saving lesson files."""

import zipfile

import numpy as np
import pytest

import clusterviz as cv
from clusterviz.teaching.lesson_files import (
    list_built_in_lessons,
    load_lesson,
    read_lesson,
    save_lesson,
)

HEADER_TOML = 'format = 1\ntitle = "T"\n'
PAGE_TOML = '[[pages]]\ntext = "Hello"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER_TOML, "pages"),
        (HEADER_TOML.replace("1", "2") + PAGE_TOML, "format"),
        (HEADER_TOML + PAGE_TOML + 'setup = "/etc/passwd"', "names the setup"),
        (HEADER_TOML + PAGE_TOML + 'lab = { name = "os.system" }', "os.system"),
        (HEADER_TOML + PAGE_TOML + 'lab = { name = "cube", d = 5000 }', "d must be"),
        (
            HEADER_TOML + PAGE_TOML + '[tables.t]\ntitle = "T"\nfile = "iris.csv"',
            "unknown field `file`",
        ),
        (
            HEADER_TOML + PAGE_TOML + '[setups.s]\ntable = "t"\nalgorithm = { name = "kmeans" }',
            "'t'",
        ),
        ("a,b\n1,2", "not a lesson"),
    ],
)
def test_invalid_lesson_or_external_reference_is_rejected(text, message):
    with pytest.raises(cv.InputError, match=message):
        read_lesson(text.encode())


def test_saved_lesson_preserves_every_page_and_contains_only_data(tmp_path):
    original = load_lesson(next(path for path in list_built_in_lessons() if "medoids" in path.name))
    output_path = tmp_path / "copy.cvlesson"
    save_lesson(original, output_path)
    reloaded = load_lesson(output_path)
    member_names = zipfile.ZipFile(output_path).namelist()
    assert member_names == ["lesson.json", "1.clusterviz", "2.clusterviz"]
    assert [page.text for page in reloaded.pages] == [page.text for page in original.pages]
    final_labels = [
        lesson.build_workspace(lesson.pages[-1]).run.steps[-1].labels
        for lesson in (original, reloaded)
    ]
    assert np.array_equal(*final_labels)
