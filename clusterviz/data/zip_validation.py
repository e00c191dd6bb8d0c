"""Validation of ZIP archives, whose entries can decompress to more than their declared size."""

import zipfile
from copy import copy

from clusterviz.core.errors import InputError
from clusterviz.core.memory import require_memory
from clusterviz.core.progress import raise_if_cancelled
from clusterviz.data.table import check_byte_count

MANIFEST_NAME = "workspace.json"  # the entry that identifies an archive as a workspace
_CHUNK_SIZE = 1 << 22


def check_archive(archive: zipfile.ZipFile) -> None:
    """Raise `InputError` if `archive` is too large or an entry exceeds its declared size.

    Each entry is decompressed in chunks that are discarded, so memory use is bounded. Encryption
    and compression methods other than deflate are rejected.
    """
    declared_size = sum(entry.file_size for entry in archive.infolist())
    check_byte_count(declared_size)
    require_memory(2.0 * declared_size, "Unpacking it")
    for entry in archive.infolist():
        if entry.compress_type == zipfile.ZIP_STORED and entry.compress_size == entry.file_size:
            continue
        if entry.compress_type != zipfile.ZIP_DEFLATED or entry.flag_bits & 1:
            raise InputError(
                f"The archive entry {entry.filename[:60]!r} is encrypted or uses an unsupported "
                "compression method."
            )
        remaining_size = entry.file_size
        # `zipfile` stops reading at `file_size`, which would hide any excess.
        enlarged_entry = copy(entry)
        enlarged_entry.file_size += 2 * _CHUNK_SIZE
        with archive.open(enlarged_entry) as stream:
            while chunk := stream.read(_CHUNK_SIZE):
                raise_if_cancelled()
                remaining_size -= len(chunk)
                if remaining_size < 0:
                    raise InputError(
                        f"The archive entry {entry.filename[:60]!r} decompresses to more than it "
                        f"claims ({entry.file_size:,} bytes)."
                    )
