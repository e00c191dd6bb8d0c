"""The settings of the views, which a workspace and a lesson page save."""

from typing import Literal

import msgspec

type Tool = Literal["", "predict", "paint"]
type DragTool = Literal["pan", "lasso", "box"]


type HeatMapScaling = Literal["columns", "rows", "none"]

# The values of `color_column` that stand for the fields of `RowScores`.
SCORE_COLOR_NAMES = "(distance to centre)", "(silhouette)", "(outlier score)"


class ViewSettings(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """Each field is a key of the `look` table in a lesson file."""

    view: str = ""  # the name of the view in front, or of one plot of a lab
    color_column: str | None = msgspec.field(default=None, name="colour")  # None is by cluster
    projection: str = ""  # the name of a projection method; "" is the default one
    projection_parameters: dict[str, int | float] = {}
    axes: tuple[str, str] | None = None  # axis titles; None is the default axes
    equal_axes: bool = True
    spokes: bool = False
    arrows: bool = False
    tool: Tool = ""  # takes the clicks on the scatter
    drag_tool: DragTool = "pan"
    heat_map_scaling: HeatMapScaling = "columns"
    heat_map_tracks: tuple[str, ...] = ()  # column names
