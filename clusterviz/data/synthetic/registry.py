"""Every generator, in the order of the Generate tab."""

from clusterviz.data.synthetic.base import DatasetGenerator
from clusterviz.data.synthetic.blobs import Blobs, Cube
from clusterviz.data.synthetic.counterexamples import Bridge, Densities, Face
from clusterviz.data.synthetic.curves import Moons, Rings, Spirals, Stripes

GENERATOR_CLASSES: tuple[type[DatasetGenerator], ...] = (
    Blobs,
    Cube,
    Moons,
    Rings,
    Spirals,
    Stripes,
    Densities,
    Bridge,
    Face,
)


def get_generator_class(name: str) -> type[DatasetGenerator]:
    """Return the generator class called `name`, such as "Blobs", or raise `KeyError`."""
    return {generator_class.__name__: generator_class for generator_class in GENERATOR_CLASSES}[
        name
    ]
