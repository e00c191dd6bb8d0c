"""The menu items that change the role, the type or the transform of some columns."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QMenu

from clusterviz.data.table import Column, ColumnType, Role
from clusterviz.gui.views.context import DataCommands

_ROLES: tuple[Role, ...] = "feature", "identifier", "label", "ignored"
_TYPES: tuple[ColumnType, ...] = "number", "text", "date"


def add_role_actions(menu: QMenu, data: DataCommands, columns: Sequence[Column]) -> None:
    for role in _ROLES:
        targets = [c for c in columns if role != "feature" or data.dataset.can_use_column(c)]
        _add_checkable_action(
            menu,
            role.capitalize(),
            partial(data.set_column_role, _get_names(targets), role),
            [column.role == role for column in targets],
        )


def add_type_actions(menu: QMenu, data: DataCommands, columns: Sequence[Column]) -> None:
    for column_type in _TYPES:
        _add_checkable_action(
            menu,
            column_type.capitalize(),
            partial(data.set_column_type, _get_names(columns), column_type),
            [column.kind == column_type for column in columns],
        )


def add_transform_actions(menu: QMenu, data: DataCommands, columns: Sequence[Column]) -> None:
    names = _get_names(
        [c for c in columns if c.kind == "number" and data.dataset.can_use_column(c)]
    )
    for text, current_names, set_enabled in (
        ("Logarithm", set(data.spec.log_columns), data.set_log_transform),
        (
            "Leave out extreme outliers",
            set(data.spec.preprocessing.drop_outliers),
            data.set_outlier_removal,
        ),
    ):
        states = [name in current_names for name in names]
        _add_checkable_action(
            menu, text, partial(set_enabled, names, is_enabled=not all(states)), states
        )


def add_column_actions(menu: QMenu, data: DataCommands, columns: Sequence[Column]) -> None:
    """Add every action on `columns`, in sections."""
    for add_actions in (add_role_actions, add_type_actions, add_transform_actions):
        add_actions(menu, data, columns)
        menu.addSeparator()
    dataset = data.dataset
    if names := _get_names([column for column in columns if dataset.can_use_column(column)]):
        text = "Use only this column" if len(names) == 1 else "Use only these columns"
        menu.addAction(text, partial(data.set_feature_columns, names))
        # Among numbers, a text column is a feature only if it has been asked for.
        all_columns = [
            column
            for column in data.spec.table.columns
            if column.kind == "number"
            or dataset.features.kind == "mixed"
            or column.role == "feature"
        ]
        menu.addAction(
            "Use all columns", partial(data.set_feature_columns, _get_names(all_columns))
        )


def _get_names(columns: Sequence[Column]) -> list[str]:
    return [column.name for column in columns]


def _add_checkable_action(
    menu: QMenu, text: str, slot: Callable[[], None], states: Sequence[bool]
) -> None:
    """Add an action that is checked if all `states` are true, and disabled if there are none."""
    action = menu.addAction(text, slot)
    action.setCheckable(True)
    action.setChecked(bool(states) and all(states))
    action.setEnabled(bool(states))
