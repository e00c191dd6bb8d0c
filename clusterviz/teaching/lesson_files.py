"""Lesson files: hand-written TOML, or the ZIP archive that the lesson editor saves.

Neither format can refer to another file, and no content is evaluated as code.
"""

import io
import re
import tomllib
import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Annotated

import msgspec

from clusterviz.algorithms.base import AnyAlgorithm
from clusterviz.algorithms.registry import get_algorithm_class
from clusterviz.core.errors import InputError, wrap_parser_errors
from clusterviz.data.example_datasets import RESOURCE_DIRECTORY
from clusterviz.data.preprocessing.options import PreprocessingOptions
from clusterviz.data.readers.format_detection import (
    get_display_name,
    prefix_read_errors,
    read_file_bytes,
    read_text,
)
from clusterviz.data.synthetic.registry import get_generator_class
from clusterviz.data.table import deduplicate_names
from clusterviz.numerics.features import Scale
from clusterviz.persistence.atomic_write import open_atomic_writer
from clusterviz.persistence.workspace_file import read_workspace, write_workspace
from clusterviz.teaching.lesson_data import reduce_workspace
from clusterviz.teaching.lessons import (
    MAX_PAGES,
    MAX_TITLE_LENGTH,
    Lesson,
    NamedParameterDict,
    Page,
)
from clusterviz.workspace.dataset import prepare_dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.state import WorkspaceState

_MANIFEST_NAME = "lesson.json"
_MAX_TOML_BYTES = 2_000_000
# The TOML parser's time and memory are quadratic in the number of parts in a dotted key.
_MAX_KEY_PARTS = 6
_KEY_PART_PATTERN = rb"""[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
# This matches six dot-prefixed parts before "=" or "]", or 64 in any position, so that text such
# as "U.S.S.R." and "1.2.3" is accepted.
_LONG_KEY_PATTERN = re.compile(
    rb"(?:\.%b){%d}(?:[=\]]|(?:\.%b){58})" % (_KEY_PART_PATTERN, _MAX_KEY_PARTS, _KEY_PART_PATTERN)
)


class _TableEntry(msgspec.Struct, forbid_unknown_fields=True):
    """A table in a TOML lesson, given as delimited text or as a generator."""

    title: str
    delimited_text: str = msgspec.field(default="", name="cells")
    generator: NamedParameterDict | None = msgspec.field(default=None, name="shape")
    # These replace the names of the first columns.
    column_names: list[str] = msgspec.field(default_factory=list, name="columns")


class _SetupEntry(msgspec.Struct, forbid_unknown_fields=True):
    """A setup in a TOML lesson: the key of a table, an algorithm and a scaling."""

    table: str
    algorithm: NamedParameterDict
    scale: Scale = "none"


class _LessonManifest(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """The top level of a TOML lesson, or the JSON manifest of a lesson archive."""

    format_version: Annotated[int, msgspec.Meta(ge=1, le=2)] = msgspec.field(name="format")
    title: Annotated[str, msgspec.Meta(max_length=MAX_TITLE_LENGTH)]
    pages: Annotated[list[Page], msgspec.Meta(min_length=1, max_length=MAX_PAGES)]
    tables: dict[str, _TableEntry] = {}
    setups: dict[str, _SetupEntry] = {}


def list_built_in_lessons() -> dict[Path, str]:
    """Return the title of each built-in lesson by path, in course order."""
    paths = sorted((RESOURCE_DIRECTORY / "lessons").glob("*.toml"))
    headers = {path: path.read_text("utf-8").partition("\n\n")[0] for path in paths}
    return {path: tomllib.loads(header)["title"] for path, header in headers.items()}


def load_lesson(path: Path) -> Lesson:
    """Load the lesson at `path`. An `InputError` names the file."""
    with prefix_read_errors(get_display_name(path)):
        return read_lesson(read_file_bytes(path))


def read_lesson(content: bytes) -> Lesson:
    """Parse `content` as a lesson archive or as TOML, and validate its pages."""
    with wrap_parser_errors("The file is not a lesson, or it refers to an undefined name"):
        parse_content = _parse_archive if content[:2] == b"PK" else _parse_toml
        manifest, workspace_factories = parse_content(content)
        for page_number, page in enumerate(manifest.pages, 1):
            page.create_experiment()  # This validates the lab's name and parameters.
            if page.setup is not None and page.setup not in workspace_factories:
                raise InputError(
                    f"Page {page_number} names the setup {page.setup!r}, which is not defined."
                )
    return Lesson(manifest.title, tuple(manifest.pages), workspace_factories)


def save_lesson(lesson: Lesson, path: Path, *, is_private: bool = False) -> None:
    """Save `lesson` with only the rows and columns that its pages use."""
    from clusterviz.data.readers.table_archive import FORMAT_VERSION

    used_setups = dict.fromkeys(page.setup for page in lesson.pages if page.setup is not None)
    entry_names = {setup: f"{number}.clusterviz" for number, setup in enumerate(used_setups, 1)}
    pages = [
        msgspec.structs.replace(page, setup=page.setup and entry_names[page.setup])
        for page in lesson.pages
    ]
    with (
        open_atomic_writer(path, is_private=is_private) as stream,
        zipfile.ZipFile(stream, "w") as archive,
    ):
        archive.writestr(
            _MANIFEST_NAME,
            msgspec.json.encode(_LessonManifest(FORMAT_VERSION, lesson.title, pages)),
        )
        for setup, entry_name in entry_names.items():
            buffer = io.BytesIO()
            setup_pages = [page for page in lesson.pages if page.setup == setup]
            write_workspace(
                reduce_workspace(lesson.workspace_factories[setup](), setup_pages), buffer
            )
            archive.writestr(entry_name, buffer.getbuffer())


_WorkspaceFactories = dict[str, Callable[[], WorkspaceState]]


def _parse_archive(content: bytes) -> tuple[_LessonManifest, _WorkspaceFactories]:
    """Return the manifest and, by entry name, factories that read the workspaces on demand."""
    from clusterviz.data.readers.table_archive import open_archive

    def read_entry(entry_name: str) -> WorkspaceState:
        with (
            prefix_read_errors("this page"),
            open_archive(io.BytesIO(content), _MANIFEST_NAME) as archive,
        ):
            return read_workspace(io.BytesIO(archive.read(entry_name)))

    with open_archive(io.BytesIO(content), _MANIFEST_NAME) as archive:
        manifest = msgspec.json.decode(archive.read(_MANIFEST_NAME), type=_LessonManifest)
        return manifest, {
            entry_name: partial(read_entry, entry_name) for entry_name in archive.namelist()
        }


def _parse_toml(content: bytes) -> tuple[_LessonManifest, _WorkspaceFactories]:
    """Return the manifest and, by setup name, factories that build the workspaces on demand."""
    if len(content) > _MAX_TOML_BYTES:
        raise InputError(f"A lesson in TOML may have {_MAX_TOML_BYTES:,} bytes at most.")
    if _LONG_KEY_PATTERN.search(content):
        raise InputError(f"A dotted key in a lesson may have {_MAX_KEY_PARTS} parts at most.")
    manifest = msgspec.toml.decode(content.decode("utf-8-sig"), type=_LessonManifest)
    if manifest.format_version != 1:
        raise InputError(f"A lesson in TOML has format = 1, not {manifest.format_version}.")
    spec_factories = {name: _create_spec_factory(entry) for name, entry in manifest.tables.items()}
    workspace_factories: _WorkspaceFactories = {}
    for name, entry in manifest.setups.items():
        parameters = dict(entry.algorithm)
        algorithm = get_algorithm_class(parameters.pop("name"))(**parameters)
        workspace_factories[name] = partial(
            _create_workspace, spec_factories[entry.table], algorithm, entry.scale
        )
    return manifest, workspace_factories


def _create_spec_factory(entry: _TableEntry) -> Callable[[], DatasetSpec]:
    """Validate the generator of `entry`, and return a cached function that builds its spec."""
    generator = None
    if entry.generator:
        parameters = dict(entry.generator)
        generator = get_generator_class(parameters.pop("name"))(**parameters)

    @cache
    def build_spec() -> DatasetSpec:
        table = read_text(entry.delimited_text) if generator is None else generator.generate_table()
        remaining_names = table.column_names[len(entry.column_names) :]
        names = deduplicate_names([*entry.column_names, *remaining_names])
        columns = tuple(
            replace(column, name=name) for column, name in zip(table.columns, names, strict=False)
        )
        table = replace(table, name=entry.title, columns=columns, format_description="")
        return DatasetSpec(table)

    return build_spec


def _create_workspace(
    spec_factory: Callable[[], DatasetSpec], algorithm: AnyAlgorithm, scale: Scale
) -> WorkspaceState:
    spec = replace(
        spec_factory(),
        preprocessing=PreprocessingOptions(scale=scale),
        input_kind=algorithm.required_feature_kind,
        table_id=object(),
    )
    return WorkspaceState(prepare_dataset(spec), algorithm)
