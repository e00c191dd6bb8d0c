"""Tests that the examples in the documentation run and that its links resolve."""

import doctest
import inspect
import re
import runpy
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import clusterviz as cv
from clusterviz.cli import main
from clusterviz.data.import_options import ImportKeywords, ImportOptions
from clusterviz.data.synthetic.registry import GENERATOR_CLASSES
from clusterviz.teaching.lesson_files import read_lesson

PROJECT_ROOT = Path(__file__).parents[1]
PAGE_PATHS = [PROJECT_ROOT / "README.md", *sorted(PROJECT_ROOT.glob("docs/*.md"))]
# tests/gui/test_extension_examples.py runs the examples of the architecture page.
USER_PAGE_PATHS = [page_path for page_path in PAGE_PATHS if page_path.name != "architecture.md"]
GENERATORS = [getattr(cv.generate, generator.__name__.lower()) for generator in GENERATOR_CLASSES]
PUBLIC_OBJECTS = [*(getattr(cv, name) for name in cv.__all__ if name != "generate"), *GENERATORS]
DOCUMENTATION_TEXT = "\n".join(page_path.read_text("utf-8") for page_path in USER_PAGE_PATHS)


def find_code_blocks(language):
    """Return the contents of the fenced code blocks in the documentation tagged `language`."""
    code_blocks = re.findall(rf"```{language}\n(.*?)```", DOCUMENTATION_TEXT, re.DOTALL)
    assert code_blocks
    return code_blocks


@pytest.fixture
def in_a_clone(tmp_path, monkeypatch):
    """Change to a temporary directory that contains a copy of `resources/samples`."""
    shutil.copytree(PROJECT_ROOT / "resources/samples", tmp_path / "resources/samples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("code", find_code_blocks("python"), ids=lambda code: code[-30:])
def test_python_example_runs(in_a_clone, write, capsys, code):
    runpy.run_path(str(write(code, "example.py")))
    assert capsys.readouterr().out or "assert" in code


@pytest.mark.parametrize(
    "block", [b for b in find_code_blocks("sh") if "\nclusterviz " in f"\n{b}"]
)
def test_shell_examples_succeed_in_order(in_a_clone, block):
    for command_line in re.findall(r"^clusterviz (.*)", block, re.MULTILINE):
        result = CliRunner().invoke(main, shlex.split(command_line))
        assert (result.exit_code, bool(result.output)) == (0, True), result.output


@pytest.mark.parametrize("text", find_code_blocks("toml"), ids=["lesson"])
def test_lesson_example_loads_with_finished_run(text):
    lesson = read_lesson(text.encode())
    assert lesson.build_workspace(lesson.pages[0]).run.is_finished


@pytest.mark.parametrize("page_path", PAGE_PATHS, ids=lambda page_path: page_path.name)
def test_link_targets_and_anchors_exist(page_path):
    for relative_path, anchor in re.findall(
        r"\]\(([^)#]*)#?([^)]*)\)", page_path.read_text("utf-8")
    ):
        target_path = page_path.parent / relative_path if relative_path else page_path
        assert target_path.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target_path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", sorted(set(cv.__all__) - {"generate", "InputError"}))
def test_public_callable_has_inspectable_signature(name):
    assert inspect.signature(getattr(cv, name)).parameters


@pytest.mark.parametrize("public_object", [*PUBLIC_OBJECTS, cv.KMeans.steps])
def test_docstring_example_gives_its_output(in_a_clone, public_object):
    namespace = {"cv": cv, "np": np}
    test = doctest.DocTestParser().get_doctest(public_object.__doc__, namespace, "example", None, 0)
    assert test.examples
    assert not doctest.DocTestRunner().run(test).failed


@pytest.mark.parametrize(
    "public_object", [o for o in PUBLIC_OBJECTS if o not in (cv.Table, cv.Features, cv.InputError)]
)
def test_docstring_lists_exactly_the_parameters_of_the_signature(public_object):
    section = public_object.__doc__.split("Parameters\n----------\n")[1].split("\n\n")[0]
    documented_names = ", ".join(re.findall(r"^(\w.*?) : ", section, re.MULTILINE)).split(", ")
    assert documented_names == list(inspect.signature(public_object).parameters)


def test_import_keywords_are_the_import_options():
    assert ImportKeywords.__optional_keys__ == set(vars(ImportOptions()))
