"""MHC's messages in rosbag2 files, written and read without ROS."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Connection, MessageDefinitionFormat, Nodetype
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from mhc_core import pose
from mhc_core.clip import Clip
from mhc_core.control.playback import Playback
from mhc_core.errors import MhcError
from mhc_core.robot import Status
from mhc_ros import topics
from mhc_ros.bag_storage import opened, writing
from mhc_ros.one_robot import OneRobot

DIRECTIVE_TYPE, STATUS_TYPE = "mhc_msgs/msg/MotionDirective", "mhc_msgs/msg/ControllerStatus"
INPUT_TYPES = (
    DIRECTIVE_TYPE,
    "sensor_msgs/msg/Joy",
    "geometry_msgs/msg/Twist",
    "geometry_msgs/msg/TwistStamped",
    "geometry_msgs/msg/PoseStamped",
    "tf2_msgs/msg/TFMessage",
)


@functools.cache
def types() -> Typestore:
    store = get_typestore(Stores.ROS2_JAZZY)
    for path in sorted(Path(__file__).with_name("msg").glob("*.msg")):
        store.register(get_types_from_msg(path.read_text(), f"mhc_msgs/msg/{path.stem}"))
    return store


def write_clip(clip: Clip, folder: Path, storage: str) -> None:
    with writing(folder, storage) as writer:
        connection = writer.add_connection(
            f"/{topics.DIRECTIVE}", DIRECTIVE_TYPE, typestore=types()
        )
        for step, piece in Playback(clip).pieces("bag"):
            arrays = {"values": piece.values.ravel(), "mask": piece.mask.ravel().astype(np.uint8)}
            message = types().types[DIRECTIVE_TYPE](
                **vars(piece) | arrays | {"names": [*piece.names]}
            )
            nanoseconds = 10**9 + step * 10**9 // pose.RATE_HZ
            writer.write(connection, nanoseconds, types().serialize_cdr(message, DIRECTIVE_TYPE))


def _renewed(field: Any, old: Any) -> Any:
    """A stored value in today's layout, matched by name. What the bag lacks is zero or empty."""
    node, detail = field
    if node == Nodetype.NAME:
        fields = types().fielddefs[detail][1]
        return types().types[detail](*(_renewed(f, getattr(old, n, None)) for n, f in fields))
    if old is not None:
        return old
    if node == Nodetype.BASE:
        return "" if detail[0] == "string" else 0
    element, length = detail
    zeros = [_renewed(element, None)] * length * (node == Nodetype.ARRAY)
    numeric = element[0] == Nodetype.BASE and element[1][0] != "string"
    return np.array(zeros, element[1][0]) if numeric else zeros


@functools.cache
def _other_types(kind: str, definition: str) -> Typestore | None:
    """Those of a bag from another release of MHC; None where they are today's."""
    store = get_typestore(Stores.EMPTY)
    store.register(get_types_from_msg(definition, kind))
    return None if store.hash_rihs01(kind) == types().hash_rihs01(kind) else store


def _current(connection: Connection, data: bytes) -> bytes:
    kind, (language, definition) = connection.msgtype, connection.msgdef
    ours = kind.startswith("mhc_msgs/") and language == MessageDefinitionFormat.MSG and definition
    if ours and (store := _other_types(kind, definition)):
        message = _renewed((Nodetype.NAME, kind), store.deserialize_cdr(data, kind))
        return bytes(types().serialize_cdr(message, kind))
    return data


@contextmanager
def _blaming(bag: Path) -> Iterator[None]:
    try:
        yield
    except MhcError:
        raise
    except Exception as error:  # damage surfaces as whatever the parser trips over
        cause = " ".join(str(error).split())
        raise MhcError(f"{bag}: cannot be read as a rosbag2: {cause}") from None


def topics_of(bag: Path, wanted: tuple[str, ...]) -> dict[str, str]:
    """Each topic of a `wanted` type, with that type."""
    with _blaming(bag), opened(bag) as readers:
        stored = {one.topic: one.msgtype for reader in readers for one in reader.connections}
    if not (found := {topic: kind for topic, kind in stored.items() if kind in wanted}):
        raise MhcError(f"{bag} holds no message of type {' or '.join(wanted)}")
    return found


def inputs_of(bag: Path) -> dict[str, str]:
    """The topics to replay. A goal is none: a live robot would walk to a place in another run."""
    found = topics_of(bag, INPUT_TYPES)
    if not (inputs := {t: kind for t, kind in found.items() if not t.endswith("/goal_pose")}):
        raise MhcError(f"{bag} holds only goals, and those are never replayed")
    return inputs


def read(bag: Path, wanted: tuple[str, ...]) -> Iterator[tuple[str, str, float, bytes]]:
    """The topic, type, time and bytes of each message of a `wanted` type, in today's layout."""
    topics_of(bag, wanted)
    with _blaming(bag), opened(bag) as readers:
        for reader in readers:
            connections = [one for one in reader.connections if one.msgtype in wanted]
            for one, nanoseconds, data in reader.messages(connections) if connections else ():
                yield one.topic, one.msgtype, nanoseconds / 1e9, _current(one, bytes(data))


def decode(data: bytes, kind: str) -> Any:
    try:
        return types().deserialize_cdr(data, kind)
    except SerdeError as error:
        raise MhcError(f"the bag holds a damaged {kind}: {error}") from None


def read_statuses(bag: Path) -> list[Status]:
    """Of one robot, even if a recording was played while this one was made."""
    robot = OneRobot()
    stored = ((at, decode(data, kind)) for _, kind, at, data in read(bag, (STATUS_TYPE,)))
    return [Status.from_message(one) for at, one in stored if robot.admits(one.state.sequence, at)]
