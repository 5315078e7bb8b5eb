"""The arrays in a pickle, as PyTorch and NumPy write them, read without running any of it.

A pickle runs code by naming functions for the loader to import and call. Here nothing is imported:
the few names that make arrays get stand-ins, which only copy numbers, and any other is refused.
"""

import pickle
from collections.abc import Callable
from functools import cache
from io import BytesIO
from math import prod
from typing import Any

import numpy as np

from mhc_retarget.limits import check_size
from mhc_retarget.readers.files import NotMotion, open_archive

_STORAGES = {"Double": "f8", "Float": "f4", "Half": "f2", "Long": "i8", "Int": "i4"}
_STORAGES |= {"Short": "i2", "Char": "i1", "Byte": "u1", "Bool": "?"}


class _Record(dict[Any, Any]):
    """Stands in for an ordered dictionary, a dtype or an array: it keeps what it is given."""

    arguments: tuple[Any, ...] = ()
    state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Array(_Record):
    def value(self) -> Any:
        _, shape, dtype, fortran, data = self.state
        if isinstance(data, list):  # of objects
            return data[0] if len(data) == 1 else data
        numbers = np.frombuffer(data, np.dtype(dtype.state[1] + dtype.arguments[0]))
        return numbers.reshape(shape, order="F" if fortran else "C")


def _maker(kind: type[_Record]) -> Callable[..., _Record]:
    def make(*arguments: Any) -> _Record:
        record = kind()
        record.arguments = arguments
        return record

    return make


def _tensor(storage: np.ndarray, offset: int, shape: Any, strides: Any, *_: Any) -> np.ndarray:
    check_size(prod(shape) * storage.itemsize)
    steps = [stride * storage.itemsize for stride in strides]
    return np.ndarray(shape, storage.dtype, storage, offset * storage.itemsize, steps)


def _stand_in(module: str, name: str) -> Any:
    match module.partition(".")[0], name:
        case "torch", "_rebuild_tensor_v2":
            return lambda *arguments: _tensor(*arguments)
        case "torch", _ if name.removesuffix("Storage") in _STORAGES:
            return _STORAGES[name.removesuffix("Storage")]
        case "numpy", "_reconstruct":
            return _maker(_Array)
        case "numpy", "scalar":
            return lambda dtype, data: np.frombuffer(data, str(dtype.arguments[0])).item()
        case ("numpy", "dtype" | "ndarray") | ("collections", "OrderedDict"):
            return _maker(_Record)
        case "_codecs", "encode":  # how old pickles hold bytes
            return lambda text, _: str(text).encode("latin-1")
    raise NotMotion(f"not plain arrays: it calls {module}.{name}, and no pickled code is ever run")


class _Reader(pickle.Unpickler):
    storage: Callable[[str, str], np.ndarray]

    def find_class(self, module: str, name: str) -> Any:
        return _stand_in(module, name)

    def persistent_load(self, saved: Any) -> np.ndarray:
        _, number, key, *_ = saved
        return self.storage(key, number)


def _plain(value: Any) -> Any:
    if isinstance(value, _Array):
        return _plain(value.value())
    return {key: _plain(item) for key, item in value.items()} if isinstance(value, dict) else value


def read_pickle(data: bytes) -> Any:
    return _plain(_Reader(BytesIO(data)).load())


def read_torch(data: bytes) -> Any:
    """What `torch.save` wrote, with NumPy arrays for its tensors."""
    if data.startswith(pickle.PROTO):
        raise NotMotion("the format of PyTorch before 1.6 is not read: save it with a later one")
    archive = open_archive(data)
    folder = archive.namelist()[0].partition("/")[0]
    reader = _Reader(archive.open(f"{folder}/data.pkl"))
    reader.storage = cache(
        lambda key, number: np.frombuffer(archive.read(f"{folder}/data/{key}"), f"<{number}")
    )
    return _plain(reader.load())
