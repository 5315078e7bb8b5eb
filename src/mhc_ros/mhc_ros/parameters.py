"""A node's parameters: described, checked and, where the node can take that, changed as it runs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import InvalidParameterValueException
from rclpy.node import Node
from rclpy.parameter import Parameter

from mhc_core.errors import MhcError
from mhc_core.settings import Setting

Values = dict[str, Any]


def _descriptor(setting: Setting, read_only: bool) -> ParameterDescriptor:
    # Dynamic, because `max_speed: 1` is an integer to ROS. `Setting.read` checks the type.
    descriptor = ParameterDescriptor(
        description=setting.description, read_only=read_only, dynamic_typing=True
    )
    if setting.within and isinstance(setting.default, float):
        low, high = map(float, setting.within)
        descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    elif setting.within:
        low, high = map(int, setting.within)
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    return descriptor


@dataclass
class _Group:
    """Parameters that the node takes together."""

    settings: dict[str, Setting]
    values: Values
    on_change: Callable[[Values], object]

    def updated(self, changes: Values) -> Values:
        mine = self.settings.keys() & changes.keys()
        return self.values | {name: self.settings[name].read(name, changes[name]) for name in mine}


class Parameters:
    def __init__(self, node: Node) -> None:
        self._node, self._live = node, list[_Group]()
        node.add_on_set_parameters_callback(self._on_set)

    def declare(
        self, settings: dict[str, Setting], on_change: Callable[[Values], object] | None
    ) -> Values:
        """Without `on_change` they are read-only. It refuses a change by raising `MhcError`."""
        values = {name: self._declare(name, one, not on_change) for name, one in settings.items()}
        if on_change:
            self._live.append(_Group(settings, values, on_change))
        return values

    def _declare(self, name: str, setting: Setting, read_only: bool) -> Any:
        descriptor = _descriptor(setting, read_only)
        try:
            value = self._node.declare_parameter(name, setting.default, descriptor).value
        except InvalidParameterValueException as error:
            raise MhcError(str(error)) from None
        return setting.read(f"parameter {name}", value)

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        """All of the changes, or none."""
        changes, taken = {one.name: one.value for one in parameters}, list[tuple[_Group, Values]]()
        try:
            for group in self._live:
                if group.settings.keys() & changes.keys():
                    group.on_change(values := group.updated(changes))
                    taken.append((group, values))
        except MhcError as error:
            for group, _ in taken:
                group.on_change(group.values)
            return SetParametersResult(successful=False, reason=str(error))
        for group, values in taken:
            group.values = values
        return SetParametersResult(successful=True)
