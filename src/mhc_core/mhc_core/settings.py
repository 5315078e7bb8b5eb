"""Settings that say what they mean and what they may be. A node offers them as parameters."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from mhc_core.errors import MhcError

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a text"}


@dataclass(frozen=True)
class Setting:
    default: Any
    description: str = ""
    within: tuple[float, float] | None = None

    @classmethod
    def of(cls, field: "dataclasses.Field[Any]") -> "Setting":
        return field.metadata.get("setting") or cls(field.default)

    def read(self, name: str, value: object) -> Any:
        """The value as the default's type. An integer is as good as a float."""
        kind = type(self.default)
        number: Any = float(value) if kind is float and type(value) is int else value
        valid = _KINDS[kind] + (" from {:g} to {:g}".format(*self.within) if self.within else "")
        typed = isinstance(number, kind) and isinstance(number, bool) == (kind is bool)
        if not typed or (self.within and not self.within[0] <= number <= self.within[1]):
            raise MhcError(f"{name} is {value!r}; valid: {valid}")
        return number


def setting[T](default: T, description: str, within: tuple[float, float] | None = None) -> T:
    """A dataclass field. The description names the unit, and `within` includes its ends."""
    metadata = {"setting": Setting(default, description, within), "help": description}
    return dataclasses.field(default=default, metadata=metadata)


def check_settings(settings: Any) -> None:
    """Refuses a dataclass that has a field of the wrong type or out of its range."""
    for field in dataclasses.fields(settings):
        Setting.of(field).read(field.name, getattr(settings, field.name))
