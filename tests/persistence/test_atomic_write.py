"""Tests for atomic file replacement."""

import errno

import pytest

import clusterviz as cv
from clusterviz.persistence.atomic_write import open_atomic_writer


def test_failed_write_preserves_existing_file(write):
    path = write("old")

    def write_with_disk_full_error():
        with open_atomic_writer(path) as stream:
            stream.write(b"new")
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(cv.InputError, match="No space left"):
        write_with_disk_full_error()
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]
