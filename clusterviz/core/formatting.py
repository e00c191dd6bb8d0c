"""Formatting of numbers and lists for use in sentences."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import zip_longest


def format_number(value: float, significant_digits: int = 4, *, is_data: bool = False) -> str:
    """Format `value` to `significant_digits`, keeping all digits of a large integer part.

    With `is_data`, a four-digit number has no thousands separator, because it can be a year.
    """
    if 1000 <= abs(value) < 1e15:
        decimal_count = max(0, significant_digits - len(str(int(abs(value)))))
        separator = "" if is_data and abs(value) < 9999.5 else ","
        return f"{value:{separator}.{decimal_count}f}"
    return f"{value + 0.0:.{significant_digits}g}"  # adding zero turns -0 into 0


def format_compact_number(value: float, significant_digits: int) -> str:
    """Format `value` in few characters, with a suffix for thousands and above, such as "37k"."""
    rounded = float(f"{value:.{significant_digits}g}")
    for divisor, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k"), (1, "")):
        if divisor <= abs(rounded) < 1000 * divisor:
            return f"{rounded / divisor:g}{suffix}"
    return f"{rounded + 0.0:g}"


def format_percent(fraction: float) -> str:
    """Format `fraction` as a whole percentage that is 0% or 100% only if that is exact."""
    if 0 < fraction <= 0.005:
        return "<1%"
    return ">99%" if 0.995 <= fraction < 1 else f"{fraction:.0%}"


def format_distinct_pair(first: float, second: float) -> tuple[str, str]:
    """Format `first` and `second` with enough significant digits to distinguish them."""
    significant_digits = next(
        (n for n in range(4, 12) if format_number(first, n) != format_number(second, n)), 4
    )
    return format_number(first, significant_digits), format_number(second, significant_digits)


def format_quantity(value: float, unit: str, significant_digits: int = 4) -> str:
    """Format `value`, followed by `unit` if that is not empty."""
    return f"{format_number(value, significant_digits)} {unit}".rstrip()


def format_squared_unit(unit: str) -> str:
    if unit == "km":
        return "km²"
    return f"squared {unit}" if unit else ""


def format_change(
    quantity_name: str, old_value: float | None, new_value: float | None, unit: str = ""
) -> str:
    """Return a sentence that describes a change of value, or "" if `new_value` is None."""
    if new_value is None:
        return ""
    suffix = f" {unit}." if unit else "."
    if old_value is None:
        return f"{quantity_name} is {format_number(new_value)}{suffix}"
    old_text, new_text = format_distinct_pair(old_value, new_value)
    if old_text == new_text:
        return f"{quantity_name} stays at {new_text}{suffix}"
    direction = "fell" if new_value < old_value else "rose"
    return f"{quantity_name} {direction} from {old_text} to {new_text}{suffix}"


def format_count(count: int, noun: str) -> str:
    """Format `count`, followed by the singular or plural of `noun`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def format_ordinal(number: int) -> str:
    suffixes = {} if 11 <= number % 100 <= 13 else {1: "st", 2: "nd", 3: "rd"}
    return f"{number:,}{suffixes.get(number % 10, 'th')}"


def format_list(items: Sequence[object], max_count: int = 5, conjunction: str = "and") -> str:
    """Join the first `max_count` items with commas and `conjunction`, and count the remainder."""
    words = [str(item) for item in items[:max_count]]
    if len(items) > max_count:
        words.append(f"{len(items) - max_count:,} more")
    if len(words) == 1:
        return words[0]
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}"


def elide_text(text: str, max_length: int) -> str:
    """Elide the middle of `text` to fit `max_length`. Long names often differ only at the ends."""
    if len(text) <= max_length:
        return text
    prefix_length = max_length // 2
    suffix_length = (max_length - 1) // 2
    return f"{text[:prefix_length]}…{text[-suffix_length:]}"


def elide_distinctly(texts: Sequence[str], max_length: int) -> list[str]:
    """Elide `texts` to `max_length`. Those that would then look alike keep where they differ."""
    elided_texts = [elide_text(text, max_length) for text in texts]
    indices_by_text = defaultdict(list)
    for index, elided_text in enumerate(elided_texts):
        indices_by_text[elided_text].append(index)
    for indices in indices_by_text.values():
        group = [texts[index] for index in indices]
        if len(set(group)) > 1:
            prefix_length = max_length // 4
            start = next(
                i for i, characters in enumerate(zip_longest(*group)) if len(set(characters)) > 1
            )
            for index in indices:
                remainder = elide_text(texts[index][start:], max_length - prefix_length - 1)
                elided_texts[index] = f"{texts[index][:prefix_length]}…{remainder}"
    return elided_texts


def format_byte_size(byte_count: float) -> str:
    return f"{byte_count / 1e9:,.1f} GB" if byte_count >= 1e9 else f"{byte_count / 1e6:,.0f} MB"


def format_p_value(p_value: float | None) -> str:
    """Format `p_value` as papers do, or as a dash if there is none."""
    if p_value is None or p_value != p_value:
        return "–"
    return "<0.001" if p_value < 0.001 else f"{p_value:.{3 if p_value < 0.1 else 2}f}"
