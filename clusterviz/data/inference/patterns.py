"""Patterns and word lists for numbers, dates and missing values.

Every pattern is valid both for Python's `re` and for Arrow's RE2.
"""

import re
from string import ascii_lowercase

_MAX_NUMBER_LENGTH = 400  # characters; longer cells are text without being matched

# These mean "missing" in any tool, so reading them that way is not reported. All are lowercase.
STANDARD_MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "-nan", "null", "\\n"}
    | {"(null)", "(blank)", "#nv"}
)
_SYMBOLIC_MISSING = frozenset(
    {"?", "-", "--", "---", "–", "—", ".", "..", "...", "…", ":", "missing", "n/d", "n.d.", "k.a."}
    | {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
)
# In a text column these are answers or codes. Stata and SAS write .a to .z, and SAS also ._
_MISSING_AMONG_NUMBERS = frozenset(
    {"none", "nil", "nd", "unknown", "(na)", "(x)", "[x]", "[c]", "[z]", "._", "~"}
    | {f".{letter}" for letter in ascii_lowercase}
)
MISSING = STANDARD_MISSING | _SYMBOLIC_MISSING | _MISSING_AMONG_NUMBERS
# Case matters in text, where "Na" is sodium and "Nan" and "Null" are names.
MISSING_IN_TEXT = frozenset(
    {"NaN", "Missing", "k.A."}
    | {
        variant
        for marker in STANDARD_MISSING | _SYMBOLIC_MISSING
        for variant in (marker, marker.upper())
    }
)

# Spreadsheet booleans in English, German, French, Spanish, Italian, Dutch and Portuguese.
TRUE_WORDS = ("true", "wahr", "vrai", "verdadero", "vero", "waar", "verdadeiro")
FALSE_WORDS = ("false", "falsch", "faux", "falso", "onwaar")

UNITS = frozenset(
    {"mm", "cm", "m", "km", "in", "ft", "mg", "g", "kg", "t", "lb", "ml", "l", "m/s", "km/h"}
    | {"s", "ms", "min", "h", "d", "years", "%", "°", "°c", "°f", "k", "hz", "kw", "w", "v"}
    | {"usd", "eur", "$", "€", "£", "unit", "units"}
)
SPACE = "[ \u00a0\u202f\u2009]"
CURRENCY = r"(?:(?:US|[ACRS]|NZ|HK)?\$|[€£¥₹₽₩₺₪฿]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)"
# Eurostat's observation flags, which follow a space, and footnote marks.
STATUS_FLAG = rf"(?:{SPACE}+[bcdefnprsuz]{{1,3}}|{SPACE}*(?:[*†‡]{{1,3}}|[(\[][A-Za-z][)\]]))$"
BOUND = rf"^(?:[<>]=?|[≤≥~≈]){SPACE}*"

# A laboratory's words for a value below its limit of detection or quantification.
CENSORED = rf"(?i)^(?:<{SPACE}*)?(?:bdl|blq|bql|lod|loq|mdl|dl|trace)$"

_DIGIT_GROUP = (f"([0-9])(?:{SPACE}|['\u2019])([0-9]{{3}})", r"\1\2")
# Substitutions that keep the value of a number, in order.
NORMALIZATIONS = (
    (r'^="(.*)"$', r"\1"),
    ("^'", ""),
    (f"{SPACE}*(?:{CURRENCY}|%){SPACE}*", ""),
    ("^[−–]", "-"),
    (r"^\(([0-9.,].*)\)$", r"-\1"),
    (r"^([0-9.,]+)-$", r"-\1"),
    (r"^\+", ""),
    ("([0-9])D([-+][0-9]+)$", r"\1e\2"),  # Fortran's exponent
    _DIGIT_GROUP,
    _DIGIT_GROUP,  # matches cannot overlap, so one pass joins every other group
)


def _build_number_pattern(decimal_mark: str, group_separator: str) -> str:
    two_digit_group = f"{group_separator}[0-9]{{2}}"  # Indian grouping, as in 12,34,567
    three_digit_group = f"{group_separator}[0-9]{{3}}"
    inner_groups = f"(?:(?:{two_digit_group})*|(?:{three_digit_group})*)"
    grouped = f"[1-9][0-9]{{0,2}}{inner_groups}{three_digit_group}"
    digits = f"(?:(?:[0-9]+|{grouped})(?:{decimal_mark}[0-9]*)?|{decimal_mark}[0-9]+)"
    return f"^-?(?:{digits}(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))$"


NUMBER = {"point": _build_number_pattern(r"\.", ","), "comma": _build_number_pattern(",", r"\.")}

_TIME = r"[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)? ?(?:[AaPp][Mm]|Z|UTC|[-+][0-9:]{2,5})?"
_DAY = (
    r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}|[0-9]{1,2}[-/.][0-9]{1,2}[-/.](?:[0-9]{2}|[0-9]{4})"
    r"|[0-9]{1,2}[- ][A-Za-z]{3,9}[- ][0-9]{2,4}|[A-Za-z]{3,9}\.? [0-9]{1,2},? [0-9]{4}"
)
DATE = f"^(?:(?:{_DAY})(?:[T ]{_TIME})?|{_TIME})$"

_NORMALIZATIONS = [(re.compile(pattern), replacement) for pattern, replacement in NORMALIZATIONS]
_ANY_NUMBER = re.compile("|".join(NUMBER.values()))
_ANNOTATED_NUMBER = re.compile(rf"(.*?[0-9])(?:{SPACE}*([^\s0-9]{{1,4}})|{SPACE}[-–=(].*)")


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def is_number(cell: str) -> bool:
    """Test whether `cell` is a number under either decimal mark, after `NORMALIZATIONS`."""
    cell = cell.strip()
    if len(cell) > _MAX_NUMBER_LENGTH:
        return False
    if _ANY_NUMBER.match(cell):
        return True
    for pattern, replacement in _NORMALIZATIONS:
        cell = pattern.sub(replacement, cell)
    return _ANY_NUMBER.match(cell) is not None


def is_value(cell: str) -> bool:
    """Test for a boolean or a number, which may have a bound, a unit, a flag or a label."""
    if re.match(CENSORED, cell):
        return True
    cell = re.sub(BOUND, "", cell[: _MAX_NUMBER_LENGTH + 1].strip())
    if is_number(cell) or cell.lower() in TRUE_WORDS + FALSE_WORDS:
        return True
    match = _ANNOTATED_NUMBER.fullmatch(cell)
    if match is None or not is_number(match[1]):
        return False
    return match[2] is None or match[2].lower() in UNITS or bool(re.search(STATUS_FLAG, cell))


def has_unit(cell: str) -> bool:
    match = _ANNOTATED_NUMBER.fullmatch(cell[:_MAX_NUMBER_LENGTH].strip())
    return match is not None and (match[2] or "").lower() in UNITS


def is_date(cell: str) -> bool:
    return re.match(DATE, cell.strip()) is not None
