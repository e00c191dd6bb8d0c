"""The options of `prepare` that the form and the command line offer."""

from dataclasses import dataclass
from typing import Annotated, Literal

from clusterviz.core.parameters import ParameterMetadata, Parameters
from clusterviz.data.distance_matrix import SquareTableMode

type ScaleOption = Literal["auto", "none", "standardise", "robust", "range"]
type EmbeddingOption = Literal["none", "umap"]
type MissingOption = Literal["drop", "median"]


@dataclass(frozen=True, kw_only=True)
class PreprocessingOptions(Parameters):
    scale: Annotated[
        ScaleOption,
        ParameterMetadata(
            "Scaling",
            "Unscaled, the column with the largest numbers decides the clusters. Automatic "
            "standardises a table, unless its columns are latitude and longitude or the distance "
            "compares whole rows, as correlation does. Robust scaling resists outliers.",
            choice_labels={
                "auto": "Automatic",
                "none": "None",
                "standardise": "Standardise",
                "robust": "Robust (median, IQR)",
                "range": "Range 0 to 1",
            },
        ),
    ] = "auto"
    missing: Annotated[
        MissingOption,
        ParameterMetadata(
            "Missing",
            "What to do with a row that lacks a feature.",
            choice_labels={"drop": "Leave the row out", "median": "Fill with the median"},
            advanced=True,
        ),
    ] = "drop"
    column_count: Annotated[
        int | None,
        ParameterMetadata(
            "Most variable",
            "Keep this many numeric columns: those with the largest variance before scaling.",
            minimum=1,
            advanced=True,
            none_label="All columns",
        ),
    ] = None
    component_count: Annotated[
        int | None,
        ParameterMetadata(
            "Components",
            "Cluster on this many leading principal components of the scaled columns.",
            minimum=1,
            advanced=True,
            none_label="No PCA",
        ),
    ] = None
    embedding: Annotated[
        EmbeddingOption,
        ParameterMetadata(
            "Embedding",
            "Cluster on a two-dimensional layout of the rows. UMAP draws curved groups in many "
            "dimensions apart, but it can also break up one group.",
            choice_labels={"none": "None", "umap": "UMAP"},
            advanced=True,
        ),
    ] = "none"
    drop_outliers: Annotated[
        tuple[str, ...],
        ParameterMetadata(
            "Outliers",
            "Leave out the rows in which this column is over 3 interquartile ranges beyond a "
            "quartile.",
            advanced=True,
            item_type="column",
        ),
    ] = ()
    sample: Annotated[
        int | None,
        ParameterMetadata(
            "Sample",
            "Cluster this many rows, drawn at random.",
            minimum=1,
            advanced=True,
            none_label="All rows",
        ),
    ] = None
    assign_rest: Annotated[
        bool,
        ParameterMetadata(
            "Assign the rest",
            "After clustering a sample, give every other row its cluster in results and exports.",
            advanced=True,
        ),
    ] = False
    square: Annotated[
        SquareTableMode,
        ParameterMetadata(
            "Square table",
            "How to read a table with as many columns of numbers as rows.",
            choice_labels={
                "auto": "Automatic",
                "rows": "Rows are points",
                "similarity": "Similarities",
                "average": "Average the halves",
            },
            advanced=True,
        ),
    ] = "auto"

    def is_parameter_active(self, name: str) -> bool:
        return name != "assign_rest" or self.sample is not None
