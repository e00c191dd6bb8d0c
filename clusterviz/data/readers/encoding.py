"""Decoding a text file as Excel does: Unicode, or else the code page of the user's language."""

import codecs
import locale
import os
import re
from contextlib import suppress

import chardet
import pyarrow as pa

from clusterviz.core.decisions import Decision, RecoveryAction
from clusterviz.core.errors import InputError
from clusterviz.core.progress import report_progress
from clusterviz.data.import_options import ENCODING_NAMES

_BLOCK_SIZE = 4 << 20
_ASCII_SAMPLE_SIZE = 1 << 16
_UNICODE_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
_LANGUAGES_BY_CODE_PAGE = {
    "cp1250": "bs cs hr hu pl ro sk sl sq",
    "cp1251": "be bg kk ky mk mn ru sr tg tt uk",
    "cp1253": "el",
    "cp1254": "az tr uz",
    "cp1255": "he",
    "cp1256": "ar fa ur",
    "cp1257": "et lt lv",
    "cp1258": "vi",
    "cp874": "th",
    "cp932": "ja",
    "cp949": "ko",
    "cp950": "zh_TW zh_HK zh_MO",
    "gb18030": "zh",
}
_CHOOSE_ENCODING = RecoveryAction("Change")


def get_code_page() -> str:
    """Return the legacy Windows code page of the user's language."""
    if os.name == "nt":
        return locale.getencoding()
    locale_name = next(filter(None, map(os.environ.get, ("LC_ALL", "LC_CTYPE", "LANG"))), "")
    prefixes = {locale_name[:5], locale_name.partition("_")[0]}
    matches = (
        code_page
        for code_page, languages in _LANGUAGES_BY_CODE_PAGE.items()
        if prefixes & set(languages.split())
    )
    return next(matches, "cp1252")


def detect_encoding(raw: bytes) -> str:
    """Return the encoding of `raw`: UTF-8, UTF-16 or the code page of the user's language."""
    # The rest of an ASCII file adds no evidence, and scanning it would take as long as parsing it.
    sample = raw[:_ASCII_SAMPLE_SIZE] if raw.isascii() else raw
    code_page = get_code_page()
    encoding = chardet.detect(
        sample,
        include_encodings=[*_UNICODE_ENCODINGS, code_page],
        no_match_encoding=code_page,
        max_bytes=len(sample),
        prefer_superset=True,
    )["encoding"]
    if encoding is None:
        raise InputError("It is not a text file, or it needs an explicit encoding.")
    return encoding


def convert_to_utf8(raw: bytes, encoding: str) -> pa.Buffer:
    """Decode `raw` in blocks, between which the GIL is released. A byte order mark is dropped."""
    codec = codecs.lookup(encoding).name
    if codec.startswith("utf-8"):
        buffer = pa.py_buffer(raw)[3:] if raw.startswith(codecs.BOM_UTF8) else pa.py_buffer(raw)
        with suppress(pa.ArrowInvalid):  # the decoder below then reports the line number
            offsets = pa.array([0, len(buffer)], pa.int64()).buffers()[1]
            pa.Array.from_buffers(pa.large_string(), 1, [None, offsets, buffer]).validate(full=True)
            return buffer
    decoder = codecs.getincrementaldecoder(codec)()
    output = pa.BufferOutputStream()
    for start in range(0, len(raw), _BLOCK_SIZE):
        report_progress("Reading", 0.2 * start / len(raw))
        stop = start + _BLOCK_SIZE
        try:
            output.write(decoder.decode(raw[start:stop], final=stop >= len(raw)).encode())
        except UnicodeError as error:
            line_number = raw.count(b"\n", 0, start + getattr(error, "start", 0)) + 1
            raise InputError(
                f"Line {line_number:,} is not valid {codec} text. Set encoding to that of the file."
            ) from None
    return output.getvalue()


def describe_encoding(text: pa.Buffer, encoding: str) -> Decision | None:
    """Return a decision that names a legacy `encoding` and quotes a non-ASCII cell of `text`.

    Return None if `encoding` is a Unicode encoding or `text` is ASCII.
    """
    codec = codecs.lookup(encoding).name
    match = None if codec.startswith("utf") else re.search(rb"[\x80-\xff]", memoryview(text))
    if match is None:
        return None
    context_bytes = text[max(match.start() - 20, 0) : match.start() + 60].to_pybytes()
    context = context_bytes.decode(errors="ignore")
    cell = next(part for part in re.split(r'[,;\t|"\r\n]', context) if not part.isascii())
    name = f"{ENCODING_NAMES[codec]} ({codec})" if codec in ENCODING_NAMES else codec
    return Decision(f"The encoding is {name}, as in “{cell.strip()[:30]}”.", _CHOOSE_ENCODING)
