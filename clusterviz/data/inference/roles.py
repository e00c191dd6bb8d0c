"""Inferring whether a column is a feature, an identifier or a class label.

A column name alone is rarely sufficient, so most rules also test the values.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from clusterviz.core.array_types import Floats
from clusterviz.core.decisions import RecoveryAction
from clusterviz.data.table import Column, ColumnDecision, Role, deduplicate_names
from clusterviz.numerics.column_names import split_words

_IDENTIFIER_WORDS = {
    "id",
    "uuid",
    "guid",
    "rowid",
    "rownames",
    "isbn",
    "issn",
    "ean",
    "upc",
    "gtin",
}
_IDENTIFIER_WORDS |= {"sku", "ssn", "iban", "geoid", "fips", "zipcode", "postcode", "postalcode"}
_IDENTIFIER_WORDS |= {"zip", "plz", "pincode"}
# These also end the names of measurements: "body mass index", "rooms no".
_NUMBER_WORDS = {"index", "idx", "key", "no", "nr", "num", "number", "row", "obs", "name"}
_ENTITY_WORDS = {"account", "case", "customer", "invoice", "item", "order", "patient", "row", "id"}
_ENTITY_WORDS |= {"record", "sample", "serial", "student", "subject", "phone", "user", "product"}
_ENTITY_WORDS |= {"client", "employee", "member", "participant", "respondent", "card", "ticket"}
_PHONE_WORDS = {
    "phone",
    "telephone",
    "tel",
    "mobile",
    "cell",
    "cellphone",
    "fax",
    "telefon",
    "contact",
}
_POSTAL_WORDS = {"zip", "postal", "postcode", "fips"}
_CLASS_WORDS = {"label", "labels", "class", "cluster", "group", "species", "category", "type"}
_CLASS_WORDS |= {"variety", "cultivar", "code", "diagnosis"}
_OUTCOME_WORDS = {"target", "outcome"}
# Before a class word, these make the name that of a measurement: "lines of code", "cost per year".
_QUALIFIERS = {"per", "a", "this", "last", "next", "of", "on", "off", "to", "from", "in", "vs"}
_PLACEHOLDER_NAME = re.compile(r"(?i)|#|(x|v|var|col|column|unnamed:?|\.\.\.)[ ._]?\d*")
_ROW_NAME_HEADINGS = ("", "Unnamed: 0", "#", "...1")
_DATE_WORDS = {"date", "dt", "datum", "fecha", "timestamp", "dob"}
# Spreadsheet serial numbers, yyyymmdd, and Unix time in seconds or milliseconds.
_DATE_RANGES = (10_000, 60_000), (19_000_101, 21_001_231), (5e8, 3e9), (5e11, 3e12)
_MIN_PHONE_NUMBER = 1_000_000
_MIN_SEQUENCE_ROWS = 20
_MIN_INCREASING_ROWS = 8
_SAMPLE_SIZE = 2000

_USE_AS_FEATURE = RecoveryAction("Use", {"include": []})
_ROLE_PREFIXES: dict[Role, str] = {
    "identifier": "Identifiers, and so not used:",
    "label": "Classes or dates, and so not used:",
    "ignored": "Mostly empty, and so not used:",
}


def assign_roles(
    columns: Sequence[Column], declared_roles: Sequence[Role | None]
) -> tuple[Column, ...]:
    """Return `columns` with unique names and, where none is declared, their inferred roles."""
    has_header = any(column.name for column in columns)
    has_row_names = declared_roles[0] == "identifier" or (
        has_header and columns[0].name in _ROW_NAME_HEADINGS
    )
    numeric_column_count = sum(column.kind == "number" for column in columns)
    first_index = 1 if has_row_names else 0
    names = deduplicate_names([column.name for column in columns])
    assigned_columns = []
    for index, (column, role) in enumerate(zip(columns, declared_roles, strict=True)):
        decision = None
        if role is not None:
            if role != "identifier" and column.kind == "number":
                decision = ColumnDecision("Marked in the file as not a feature:", _USE_AS_FEATURE)
        else:
            if index < first_index or (
                index == first_index
                and numeric_column_count > 1
                and _is_unnamed_key(column, columns)
            ):
                role = "identifier"
            else:
                role = _infer_role(
                    column, is_first=index == 0, is_only_number=numeric_column_count == 1
                )
            if role != "feature" and column.kind == "number":
                is_empty = column.missing_count == len(column)
                decision = ColumnDecision(_ROLE_PREFIXES[role], _USE_AS_FEATURE)
                if is_empty:
                    decision = ColumnDecision("Empty, and so not used:")
        assigned_columns.append(
            replace(column, name=names[index], role=role, role_decision=decision)
        )
    return tuple(assigned_columns)


def is_identifier_name(name: str) -> bool:
    """Test whether `name` denotes an identifier, such as "id", "order no" or "zip code"."""
    words = split_words(name)
    if not words:
        return False
    last_word = words[-1]
    if last_word in _NUMBER_WORDS:
        if len(words) == 1:
            return not re.search(r"\d|^NO$", name)  # "NO" and "NO2" are gases
        return words[-2] in _ENTITY_WORDS
    if last_word in _IDENTIFIER_WORDS:
        return not _QUALIFIERS & set(words)
    if last_word == "code" and _POSTAL_WORDS & set(words):
        return True
    if last_word.endswith("id"):
        return last_word.removesuffix("id") in _ENTITY_WORDS
    return words[0] == "id" and last_word in _ENTITY_WORDS


def is_class_name(name: str) -> bool:
    """Test whether `name` denotes a class or an outcome, such as "species" or "target"."""
    words = split_words(name)
    return (
        bool(words) and words[-1] in _CLASS_WORDS | _OUTCOME_WORDS and not _QUALIFIERS & set(words)
    )


def is_code_name(name: str) -> bool:
    """Test whether a column called `name` can mix numbers and words without any being invalid."""
    words = split_words(name)
    if not words:
        return False
    is_entity = len(words) == 1 and words[0] in _ENTITY_WORDS
    is_class = is_class_name(name) and words[-1] not in _OUTCOME_WORDS
    return is_identifier_name(name) or is_class or is_entity or words[-1] in ("telephone", "fax")


def _infer_role(column: Column, *, is_first: bool, is_only_number: bool) -> Role:
    if column.missing_count == len(column):
        return "ignored"
    words = split_words(column.name)
    if column.text is not None:
        sample = column.text[:_SAMPLE_SIZE].drop_null()
        is_key = is_first and column.kind == "text" and len(sample.unique()) == len(sample) > 2
        has_key_name = is_identifier_name(column.name) or words[:1] == ["id"]
        return "identifier" if is_key or has_key_name else "label"
    # Identifiers and classes are integers, so one fraction in the sample rules both out.
    sample = column.floats[:_SAMPLE_SIZE]
    if not np.any(np.floor(sample) < sample):
        numbers = column.floats[~np.isnan(column.floats)]
        if np.all(np.floor(numbers) == numbers):
            if _has_identifier_values(column.name, numbers):
                return "identifier"
            if _has_class_values(column.name, numbers):
                return "label"
            if not is_only_number and _is_sequence_number(column, is_first=is_first):
                return "identifier"
    return "ignored" if column.missing_count > len(column) / 2 else "feature"


def _has_identifier_values(name: str, integers: Floats) -> bool:
    words = set(split_words(name))
    if is_identifier_name(name):
        return True
    if words & _PHONE_WORDS and words <= _PHONE_WORDS | _NUMBER_WORDS | {"home", "work", "office"}:
        return bool(integers.min() >= _MIN_PHONE_NUMBER)
    return bool(words & _POSTAL_WORDS) and words <= _POSTAL_WORDS | {"code", "state", "county"}


def _has_class_values(name: str, integers: Floats) -> bool:
    words = split_words(name)
    if words[-1:] == ["year"] and not _QUALIFIERS & set(words):
        return len(words) == 1 or bool(
            integers.min() >= 1000 and integers.max() <= 2200 and np.ptp(integers) < 300
        )
    if _DATE_WORDS & set(words) and not _QUALIFIERS & set(words):
        return any(low <= integers.min() and integers.max() <= high for low, high in _DATE_RANGES)
    if not is_class_name(name):
        return False
    if words[-1] in _OUTCOME_WORDS and len(words) > 1:  # "sales target" is an amount
        return bool(np.ptp(integers) <= 2)
    return True


def _is_sequence_number(column: Column, *, is_first: bool) -> bool:
    """Test whether `column` holds consecutive row numbers.

    In a short table, only a first column that counts from 0 or 1 qualifies.
    """
    numbers = column.floats
    if len(numbers) < 4 or column.name.lower() in ("x", "y", "x1"):
        return False
    is_consecutive = bool(np.all(numbers[1:] == numbers[:-1] + 1))
    return is_consecutive and (
        len(numbers) >= _MIN_SEQUENCE_ROWS or (is_first and numbers[0] in (0, 1))
    )


def _is_unnamed_key(column: Column, columns: Sequence[Column]) -> bool:
    """Test for increasing integers under a placeholder name, such as R's "X"."""
    numbers = column.numbers
    if numbers is None or len(numbers) < _MIN_INCREASING_ROWS:
        return False
    if not _PLACEHOLDER_NAME.fullmatch(column.name):
        return False
    # If another column is called "y" or "x2", or has no name, this one is a sorted coordinate.
    other_names = [other.name for other in columns[1:] if other is not column]
    if any(name.lower() == "y" or _PLACEHOLDER_NAME.fullmatch(name) for name in other_names):
        return False
    return bool(np.all(numbers[1:] > numbers[:-1]) and np.all(np.floor(numbers) == numbers))
