"""Fuzz tests and size-limit tests for the file readers.

Any input must give a result or an InputError, and no archive entry may be decompressed beyond its
declared size.
"""

import io
import json
import subprocess
import sys
import zipfile
import zlib
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clusterviz as cv
from clusterviz.persistence.table_export import write_table
from clusterviz.persistence.workspace_file import load_workspace
from clusterviz.teaching.lesson_files import list_built_in_lessons, read_lesson, save_lesson
from clusterviz.workspace.cluster_summary import ClusterSummary
from clusterviz.workspace.dataset import Dataset
from clusterviz.workspace.dataset_spec import DatasetSpec
from clusterviz.workspace.frame import Frame
from clusterviz.workspace.render_state import build_frame_without_run

CSV_BYTES = (
    b'id,size,"kind, of",when\na1,1.5,x,2020-01-02\na2,,y,2020-01-03\na3,"2,000.5",x,2021-05-06\n'
)
ARFF_BYTES = b"@relation r\n@attribute a numeric\n@attribute b {x,y}\n@data\n1,x\n{0 2, 1 y}\n"
WORKSPACE_PATH = Path(__file__).parent / "persistence/format-1.clusterviz"
LESSON_PATH = next(path for path in list_built_in_lessons() if "dissimilarity" in path.name)
EDGE_CASE_VALUES = st.sampled_from(
    [None, -1, 0, 1, 10**9, 2**70, 1e308, "", "x", [], [[]], [-1], {}, True]
)
BYTE_FRAGMENTS = st.sampled_from(
    [b"\0", b"\xff", b'"', b"\n", b",", b"-", b"9" * 12, b"[", b"{", b"\r", b"e"]
)
FUZZ_SETTINGS = settings(max_examples=120)


@pytest.fixture(scope="module")
def input_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("bad")


@cache
def build_valid_file(suffix, input_directory):
    """Return the bytes of a valid `suffix` file, writing to `input_directory` if needed."""
    path = input_directory / f"valid.{suffix}"
    if suffix in ("xlsx", "parquet"):
        write_table(cv.read_text(CSV_BYTES.decode()), path)
    elif suffix == "npy":
        np.save(path, np.eye(3, 2))
    elif suffix == "cvlesson":
        save_lesson(read_lesson(LESSON_PATH.read_bytes()), path)
    else:
        return {
            "csv": CSV_BYTES,
            "arff": ARFF_BYTES,
            "clusterviz": WORKSPACE_PATH.read_bytes(),
            "toml": LESSON_PATH.read_bytes(),
        }[suffix]
    return path.read_bytes()


@st.composite
def corrupt_bytes(draw, contents):
    """Draw a copy of `contents` with one to four byte ranges overwritten, inserted or removed."""
    buffer = bytearray(contents)
    for _ in range(draw(st.integers(1, 4))):
        offset = draw(st.integers(0, len(buffer)))
        replacement = draw(BYTE_FRAGMENTS | st.binary(max_size=3))
        replaced_length = draw(st.sampled_from([len(replacement), len(replacement), 0, 9]))
        buffer[offset : offset + replaced_length] = replacement
    return bytes(buffer)


@st.composite
def corrupt_json(draw, value):
    """Draw a copy of the JSON `value` with one node replaced by one of `EDGE_CASE_VALUES`."""
    if not isinstance(value, dict | list) or not value or draw(st.integers(0, 9)) == 9:
        return draw(EDGE_CASE_VALUES)
    key = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    corrupted_value = value.copy()
    corrupted_value[key] = draw(corrupt_json(value[key]))
    return corrupted_value


@st.composite
def corrupt_archive_entry(draw, contents):
    """Draw a copy of the ZIP archive `contents` with one corrupted entry.

    The archive structure stays valid, so the corrupted data reaches the parser of that entry.
    """
    source_archive = zipfile.ZipFile(io.BytesIO(contents))
    stream = io.BytesIO()
    entry_names = source_archive.namelist()
    json_names = [name for name in entry_names if name.endswith(".json")]
    target_name = draw(st.sampled_from(entry_names + 4 * json_names))
    with zipfile.ZipFile(stream, "w") as output_archive:
        for name in entry_names:
            entry_data = source_archive.read(name)
            if name == target_name and name.endswith(".json"):
                entry_data = json.dumps(draw(corrupt_json(json.loads(entry_data))))
            elif name == target_name:
                corrupt = corrupt_archive_entry if entry_data.startswith(b"PK") else corrupt_bytes
                entry_data = draw(corrupt(entry_data))
            output_archive.writestr(name, entry_data)
    return stream.getvalue()


def build_display_data(workspace):
    """Build the frames and cluster summaries that the window would compute for `workspace`."""
    build_frame_without_run(workspace)
    if run := workspace.run:
        for step_index in (0, len(run.steps) - 1):
            ClusterSummary.from_frame(Frame.from_step(run, step_index))


def load_contents(suffix, contents, input_directory):
    """Load `contents` as a file of the format `suffix`, suppressing only InputError."""
    path = input_directory / f"file.{suffix}"
    path.write_bytes(contents)
    with suppress(cv.InputError):
        if suffix == "clusterviz":
            workspace = load_workspace(path)
            build_display_data(workspace)
            if workspace.run:
                workspace = replace(workspace, run=workspace.run.recover_all_steps())
            build_display_data(workspace)
        elif suffix in ("cvlesson", "toml"):
            lesson = read_lesson(contents)
            for page in lesson.pages:
                if page.setup is not None:
                    build_display_data(lesson.build_workspace(page))
                if page.lab is not None:
                    page.create_experiment().compute_result()
        else:
            Dataset.from_spec(DatasetSpec.from_table(cv.read_table(path))).describe_row(0)


@pytest.mark.parametrize("suffix", ["csv", "clusterviz", "cvlesson"])
@FUZZ_SETTINGS
@given(
    magic_bytes=st.sampled_from(
        [b"", b"", b"PK\x03\x04", b"PAR1", b"\x93NUMPY", b"\xff\xfe", b"\xd0\xcf\x11\xe0"]
    ),
    body=st.binary() | st.lists(BYTE_FRAGMENTS).map(b"".join),
)
def test_arbitrary_bytes_load_or_raise_input_error(suffix, input_directory, magic_bytes, body):
    load_contents(suffix, magic_bytes + body, input_directory)


@pytest.mark.parametrize(
    "suffix", ["csv", "arff", "npy", "parquet", "xlsx", "clusterviz", "cvlesson", "toml"]
)
@FUZZ_SETTINGS
@given(data=st.data())
def test_corrupted_file_loads_or_raises_input_error(suffix, input_directory, data):
    contents = data.draw(corrupt_bytes(build_valid_file(suffix, input_directory)))
    load_contents(suffix, contents, input_directory)


@pytest.mark.parametrize("suffix", ["xlsx", "clusterviz", "cvlesson"])
@FUZZ_SETTINGS
@given(data=st.data())
def test_corrupted_archive_entry_loads_or_raises_input_error(suffix, input_directory, data):
    contents = data.draw(corrupt_archive_entry(build_valid_file(suffix, input_directory)))
    load_contents(suffix, contents, input_directory)


def build_zip_bomb(contents, target_name):
    """Return a copy of the ZIP archive `contents` with the entry `target_name` replaced.

    The new entry declares a size of 100 bytes, and decompresses to 1.6 GB.
    """
    compressor = zlib.compressobj(wbits=-15)
    compressed_block = compressor.compress(bytes(2**24)) + compressor.flush(zlib.Z_FULL_FLUSH)
    source_archive = zipfile.ZipFile(io.BytesIO(contents))
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as output_archive:
        for name in source_archive.namelist():
            entry_data = compressed_block * 96 if name == target_name else source_archive.read(name)
            output_archive.writestr(name, entry_data)
        entry = output_archive.getinfo(target_name)
        entry.compress_type = zipfile.ZIP_DEFLATED
        entry.file_size = 100
    return stream.getvalue()


def iter_oversized_files(input_directory):
    """Yield the name, contents and expected error text of files that exceed a size limit."""

    def build_npy_header(shape):
        stream = io.BytesIO()
        np.lib.format.write_array_header_1_0(
            stream, {"descr": "<f8", "fortran_order": False, "shape": shape}
        )
        return stream.getvalue()

    for suffix, entry_name in [
        ("xlsx", "xl/worksheets/sheet1.xml"),
        ("clusterviz", "table.json"),
        ("cvlesson", "lesson.json"),
    ]:
        contents = build_zip_bomb(build_valid_file(suffix, input_directory), entry_name)
        yield f"a.{suffix}", contents, "more than it claims"
    yield "rows.npy", build_npy_header((20_000_001, 1)), "limit is 20,000,000"
    yield "bytes.npy", build_npy_header((10_000_000, 100)), "limit is 4.0 GB"
    yield "short.npy", build_npy_header((10_000_000, 40)), "cut short"
    yield "rows.csv", b"a\n" + b"1\n" * 20_000_001, "limit is 20,000,000"
    yield "columns.csv", (b"1," * 20_000 + b"1\n") * 2, "limit is 20,000"
    pq.write_table(pa.table({"a": pa.nulls(20_000_001, pa.int8())}), stream := io.BytesIO())
    yield "rows.parquet", stream.getvalue(), "limit is 20,000,000"
    yield "pages.toml", b'format = 1\ntitle = ""\n' + b'[[pages]]\ntext = ""\n' * 201, "<= 200"
    yield "long.toml", b"#" * 2_000_001, "2,000,000 bytes"


RESOURCE_LIMITED_SCRIPT = """
import pathlib, resource, sys
import clusterviz as cv
from clusterviz.teaching.lesson_files import load_lesson
from clusterviz.persistence.workspace_file import load_workspace

resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
readers = {".clusterviz": load_workspace, ".cvlesson": load_lesson, ".toml": load_lesson}
for path in map(pathlib.Path, sys.argv[1:]):
    try:
        readers.get(path.suffix, cv.read_table)(path)
    except cv.InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="requires Linux resource limits")
def test_oversized_input_is_rejected_within_memory_and_cpu_limits(input_directory):
    expected_by_path = {}
    for file_name, contents, expected in iter_oversized_files(input_directory):
        (input_directory / file_name).write_bytes(contents)
        expected_by_path[input_directory / file_name] = expected
    with (input_directory / "huge.csv").open("wb") as sparse_file:
        sparse_file.truncate(4_100_000_000)
    expected_by_path[input_directory / "huge.csv"] = "limit is 4.0 GB"
    command = [sys.executable, "-c", RESOURCE_LIMITED_SCRIPT, *expected_by_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    messages = result.stdout.splitlines()
    for expected, message in zip(expected_by_path.values(), messages, strict=True):
        assert expected in message
