"""Tokenization of column names, and detection of latitude and longitude columns."""

import re
from collections.abc import Sequence

_LATITUDE_WORDS = {"lat", "latitude", "latitud", "latitudine", "breitengrad", "breedtegraad"}
_LONGITUDE_WORDS = {
    "lon",
    "lng",
    "long",
    "longitude",
    "longitud",
    "longitudine",
    "längengrad",
    "lengtegraad",
}


def split_words(name: str) -> list[str]:
    """Split a column name at camel case, digits and punctuation, into lower-case words."""
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200]).lower())


def find_coordinate_pair(names: Sequence[str]) -> tuple[int, int] | None:
    """Return the indices of latitude and longitude in `names`, if there is exactly one of each."""
    word_sets = [set(split_words(name)) for name in names]
    latitude_indices = [index for index, words in enumerate(word_sets) if words & _LATITUDE_WORDS]
    longitude_indices = [index for index, words in enumerate(word_sets) if words & _LONGITUDE_WORDS]
    if (
        len(latitude_indices) == len(longitude_indices) == 1
        and latitude_indices != longitude_indices
    ):
        return latitude_indices[0], longitude_indices[0]
    return None
