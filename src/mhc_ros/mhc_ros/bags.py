"""rosbag2 files, written and read without ROS."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

import numpy as np
from rosbags.rosbag2 import Reader, ReaderError, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from mhc_core import pose
from mhc_core.clip import Clip
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_core.robot import Status
from mhc_ros import topics

DIRECTIVE_TYPE, STATUS_TYPE = "mhc_msgs/msg/MotionDirective", "mhc_msgs/msg/ControllerStatus"
INPUT_TYPES = (
    DIRECTIVE_TYPE,
    "sensor_msgs/msg/Joy",
    "geometry_msgs/msg/Twist",
    "geometry_msgs/msg/TwistStamped",
    "geometry_msgs/msg/PoseStamped",
    "tf2_msgs/msg/TFMessage",
)

# A clip goes out in short overlapping pieces. So a pause stops the robot, and a message that is
# late, or lost while the player is being discovered, costs nothing.
_PIECE_EVERY, _PIECE_FRAMES = 10, 25
_VERSION: Final = 8


@functools.cache
def types() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for path in sorted(Path(__file__).with_name("msg").glob("*.msg")):
        store.register(get_types_from_msg(path.read_text(), f"mhc_msgs/msg/{path.stem}"))
    return store


@contextmanager
def writing(folder: Path, storage: str) -> Iterator[Writer]:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise MhcError(f"{folder} exists already; a bag needs a new folder")
    if folder.exists():
        folder.rmdir()
    with Writer(folder, version=_VERSION, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        yield writer


def write_clip(clip: Clip, folder: Path, storage: str) -> None:
    with writing(folder, storage) as writer:
        connection = writer.add_connection(
            f"/{topics.DIRECTIVE}", DIRECTIVE_TYPE, typestore=types()
        )
        for start in range(0, len(clip.pose), _PIECE_EVERY):
            frames = slice(start, start + _PIECE_FRAMES)
            piece = Directive.playing(Clip(clip.pose[frames], clip.mask[frames]), source="bag")
            arrays = {"values": piece.values.ravel(), "mask": piece.mask.ravel().astype(np.uint8)}
            message = types().types[DIRECTIVE_TYPE](
                **vars(piece) | arrays | {"names": [*piece.names]}
            )
            nanoseconds = 10**9 + start * 10**9 // pose.RATE_HZ
            writer.write(connection, nanoseconds, types().serialize_cdr(message, DIRECTIVE_TYPE))


@contextmanager
def _reading(bag: Path, wanted: tuple[str, ...]) -> Iterator[tuple[Reader, list[Any]]]:
    try:
        with Reader(bag) as reader:
            if not (connections := [one for one in reader.connections if one.msgtype in wanted]):
                raise MhcError(f"{bag} holds no message of type {' or '.join(wanted)}")
            yield reader, connections
    except (ReaderError, FileNotFoundError) as error:
        raise MhcError(f"{bag}: cannot be read as a rosbag2: {error}") from None


def topics_of(bag: Path, wanted: tuple[str, ...]) -> dict[str, str]:
    """Each topic of a `wanted` type, with that type."""
    with _reading(bag, wanted) as (_, connections):
        return {connection.topic: connection.msgtype for connection in connections}


def read(bag: Path, wanted: tuple[str, ...]) -> Iterator[tuple[str, str, float, bytes]]:
    """The topic, type, time and bytes of each message of a `wanted` type."""
    with _reading(bag, wanted) as (reader, connections):
        for connection, nanoseconds, data in reader.messages(connections):
            yield connection.topic, connection.msgtype, nanoseconds / 1e9, bytes(data)


def decode(data: bytes, kind: str) -> Any:
    return types().deserialize_cdr(data, kind)


def read_statuses(bag: Path) -> list[Status]:
    return [
        Status.from_message(decode(data, kind)) for _, kind, _, data in read(bag, (STATUS_TYPE,))
    ]
