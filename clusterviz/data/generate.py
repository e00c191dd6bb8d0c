"""The `cv.generate` functions, which take a generator's parameters and return a table."""

from collections.abc import Callable
from typing import cast

from clusterviz.core.docstrings import format_parameter_entries
from clusterviz.data.synthetic.base import DatasetGenerator
from clusterviz.data.synthetic.blobs import Blobs, Cube
from clusterviz.data.synthetic.counterexamples import Bridge, Densities, Face
from clusterviz.data.synthetic.curves import Moons, Rings, Spirals, Stripes
from clusterviz.data.table import Table

_DOCSTRING_TEMPLATE = """{summary}

Parameters
----------
{parameters}

Returns
-------
Table
    The coordinates, and the true cluster of each row in the column `label`.

Examples
--------
>>> len(cv.generate.{name}(n=50))
50
"""


def _create_generator_function[**Arguments](
    generator_class: Callable[Arguments, DatasetGenerator],
) -> Callable[Arguments, Table]:
    """Wrap `generator_class` in a function with the same parameters and docstring."""

    def generate(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Table:
        return generator_class(*args, **kwargs).generate_table()

    generate.__name__ = generator_class.__name__.lower()
    generate.__doc__ = _DOCSTRING_TEMPLATE.format(
        summary=generator_class.__doc__,
        parameters=format_parameter_entries(cast(type, generator_class)),
        name=generate.__name__,
    )
    # help() follows `__wrapped__` to list the parameters.
    generate.__wrapped__ = generator_class  # type: ignore[attr-defined]
    return generate


blobs = _create_generator_function(Blobs)
cube = _create_generator_function(Cube)
moons = _create_generator_function(Moons)
rings = _create_generator_function(Rings)
spirals = _create_generator_function(Spirals)
stripes = _create_generator_function(Stripes)
densities = _create_generator_function(Densities)
bridge = _create_generator_function(Bridge)
face = _create_generator_function(Face)
