"""Saves the state of a web of objects, and later puts it back in the same objects.

Walking the attributes means that no class has to list its state, and none can forget a part of it.
Frozen dataclasses, read-only arrays and other libraries' objects count as constants.
"""

import inspect
from collections import deque
from collections.abc import Callable, Iterable
from enum import Enum
from functools import cache
from types import MethodType
from typing import Any

import numpy as np

from mhc_core.errors import MhcError


class Snapshot:
    def __init__(self, root: object, ignored: Iterable[object] = ()) -> None:
        self.root = root
        self._arrays: list[tuple[np.ndarray, np.ndarray]] = []
        self._mappings: list[tuple[Any, Any]] = []  # and sets
        self._sequences: list[tuple[Any, tuple[Any, ...]]] = []
        self._generators: list[tuple[np.random.BitGenerator, Any]] = []
        seen = set(map(id, ignored))
        waiting: list[Any] = [root]
        while waiting:
            thing = waiting.pop()
            if (save := _saver(thing.__class__)) and id(thing) not in seen:
                seen.add(id(thing))
                waiting += save(self, thing)

    def restore(self) -> None:
        for array, values in self._arrays:
            array[...] = values
        for mapping, items in self._mappings:
            mapping.clear()
            mapping.update(items)
        for sequence, items in self._sequences:
            sequence.clear()
            sequence.extend(items)
        for generator, state in self._generators:
            generator.state = state

    # Each of these keeps one kind of thing, and returns what that thing refers to.

    def _array(self, array: np.ndarray) -> Iterable[object]:
        if array.flags.writeable:
            self._arrays.append((array, array.copy()))
        return ()

    def _mapping(self, mapping: dict[Any, Any] | set[Any]) -> Iterable[object]:
        self._mappings.append((mapping, mapping.copy()))
        return mapping.values() if isinstance(mapping, dict) else mapping

    def _sequence(self, sequence: list[Any] | deque[Any]) -> Iterable[object]:
        self._sequences.append((sequence, tuple(sequence)))
        return sequence

    def _random(self, rng: np.random.Generator) -> Iterable[object]:
        self._generators.append((rng.bit_generator, rng.bit_generator.state))
        return ()

    def _object(self, thing: object) -> Iterable[object]:
        return self._mapping(vars(thing))

    def _refuse(self, generator: Any) -> Iterable[object]:
        if inspect.getgeneratorstate(generator) != inspect.GEN_CLOSED:
            raise MhcError(f"no snapshot while the generator {generator.__qualname__} is running")
        return ()


_Saver = Callable[[Snapshot, Any], Iterable[object]]
_SAVERS: tuple[tuple[Any, _Saver], ...] = (
    (np.ndarray, Snapshot._array),
    (dict | set, Snapshot._mapping),
    (list | deque, Snapshot._sequence),
    (tuple, lambda _, items: items),
    (MethodType, lambda _, method: (method.__self__,)),
    (np.random.Generator, Snapshot._random),
    (type(_ for _ in ()), Snapshot._refuse),
)


@cache
def _saver(kind: type) -> _Saver | None:
    for kinds, save in _SAVERS:
        if issubclass(kind, kinds):
            return save
    ours = any(base.__module__.startswith("mhc_") for base in kind.__mro__)
    frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
    return Snapshot._object if ours and not frozen and not issubclass(kind, Enum) else None
