"""The example datasets that are distributed with the package."""

import tomllib
from dataclasses import dataclass, replace
from pathlib import Path

from clusterviz.data.readers.format_detection import read_table
from clusterviz.data.table import Table
from clusterviz.numerics.features import Scale

_PACKAGE_DIRECTORY = Path(__file__).parents[1]
# The resources are inside the package in a wheel, and next to the package in a checkout.
RESOURCE_DIRECTORY = (
    _PACKAGE_DIRECTORY / "resources"
    if (_PACKAGE_DIRECTORY / "resources").is_dir()
    else _PACKAGE_DIRECTORY.parent / "resources"
)


@dataclass(frozen=True)
class ExampleDataset:
    """An entry of credits.toml: the title, file name and attribution of a dataset."""

    title: str
    file: str
    credit: str
    scale: Scale = "standardise"  # the default scaling

    @property
    def path(self) -> Path:
        return RESOURCE_DIRECTORY / "samples" / self.file

    def load_table(self) -> Table:
        return replace(read_table(self.path), name=self.title, credit=self.credit, scale=self.scale)


def list_example_datasets() -> list[ExampleDataset]:
    credits = tomllib.loads((RESOURCE_DIRECTORY / "samples" / "credits.toml").read_text("utf-8"))
    return [ExampleDataset(**entry) for entry in credits["sample"]]
