"""Parsing durations as seconds."""

import numpy as np
import pyarrow.compute as pc

from clusterviz.core.array_types import Floats
from clusterviz.data.source_table import to_floats, to_mask
from clusterviz.data.table import Cells

_AMOUNT = "[0-9]+(?:[.,][0-9]+)?"
# "1:20:05", "35:10.5", and with days as Python and pandas write them: "1 day, 2:00:00"
_CLOCK_FORMAT = (
    "^(?P<sign>-?)(?:(?P<days>[0-9]+) days?,? )?(?:(?P<hours>[0-9]+):)?"
    "(?P<minutes>[0-9]+):(?P<seconds>[0-5][0-9](?:[.,][0-9]+)?)$"
)
# "1h 20m 5s", "2 hours 5 minutes", and ISO 8601: "P1DT2H"
_UNIT_FORMAT = (
    f"(?i)^(?P<sign>-?)P?(?:(?P<days>{_AMOUNT}) ?d(?:ays?)?,? ?)?T?"
    f"(?:(?P<hours>{_AMOUNT}) ?h(?:(?:ou)?rs?)?,? ?)?"
    f"(?:(?P<minutes>{_AMOUNT}) ?m(?:in(?:ute)?s?)?,? ?)?"
    f"(?:(?P<seconds>{_AMOUNT}) ?s(?:ec(?:ond)?s?)?)?$"
)
_SECONDS_PER_PART = {"days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


def parse_durations(cells: Cells) -> Floats:
    """Return the seconds in each of `cells`, or NaN. "35:10" is minutes and seconds."""
    durations = np.full(len(cells), np.nan)
    for pattern in (_CLOCK_FORMAT, _UNIT_FORMAT):
        parts = pc.extract_regex(cells, pattern)
        total = np.zeros(len(cells))
        is_duration = np.zeros(len(cells), bool)
        for name, factor in _SECONDS_PER_PART.items():
            part = pc.replace_substring(pc.struct_field(parts, name), ",", ".")
            amounts = to_floats(pc.if_else(pc.equal(part, ""), None, part))
            is_duration |= ~np.isnan(amounts)
            total += factor * np.nan_to_num(amounts)
        total[to_mask(pc.equal(pc.struct_field(parts, "sign"), "-"))] *= -1
        durations[is_duration] = total[is_duration]
    return durations
