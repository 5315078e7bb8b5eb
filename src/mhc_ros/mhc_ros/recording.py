"""Replays a bag's input topics, and records a run."""

import time
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from rclpy.publisher import Publisher

from mhc_core.errors import MhcError
from mhc_ros import bags, topics
from mhc_ros.node import RELIABLE, STREAM, MhcNode

_DISCOVERY_SECONDS = 10.0


def _message_class(kind: str) -> Any:
    package, _, name = kind.split("/")
    return getattr(import_module(f"{package}.msg"), name)


class Replayer(MhcNode):
    def __init__(self, bag: Path, loop: bool) -> None:
        super().__init__("replay")
        self._bag, self._loop = bag, loop
        self._outputs: dict[str, Publisher] = {
            topic: self.create_publisher(_message_class(kind), topic, RELIABLE)
            for topic, kind in bags.topics_of(bag, bags.INPUT_TYPES).items()
        }

    def _await_listeners(self) -> None:
        deadline = time.monotonic() + _DISCOVERY_SECONDS
        while not any(output.get_subscription_count() for output in self._outputs.values()):
            if self.stopping.wait(0.05):
                return
            if time.monotonic() > deadline:
                raise MhcError(f"nothing listens to {', '.join(self._outputs)}: is `mhc up` on?")
        self.stopping.wait(0.3)  # for the other listeners

    def _play(self) -> None:
        offset = None
        for topic, kind, recorded, data in bags.read(self._bag, bags.INPUT_TYPES):
            offset = offset or time.monotonic() - recorded
            if self.stopping.wait(recorded + offset - time.monotonic()):
                return
            # Where the recorded robot went is no input, and would fight the live one's frame.
            transforms = bags.decode(data, kind).transforms if kind.endswith("TFMessage") else ()
            if not any(transform.child_frame_id == "base" for transform in transforms):
                self._outputs[topic].publish(data)

    def run(self) -> int:
        self._await_listeners()
        self._play()
        while not self.stopping.wait(0.2) and self._loop:
            self._play()
        return 0


class Recorder(MhcNode):
    def __init__(self, folder: Path, storage: str, seconds: float) -> None:
        super().__init__("record")
        self._folder, self._storage, self._seconds = folder, storage, seconds or float("inf")

    def run(self) -> int:
        with bags.writing(self._folder, self._storage) as writer:

            def store(connection: Any, data: bytes) -> None:
                writer.write(connection, time.time_ns(), data)

            for topic, kind, quality in (
                (topics.DIRECTIVE, bags.DIRECTIVE_TYPE, RELIABLE),
                (topics.STATUS, bags.STATUS_TYPE, STREAM),
            ):
                name = self.resolve_topic_name(topic)
                on_data = partial(store, writer.add_connection(name, kind, typestore=bags.types()))
                self.create_subscription(_message_class(kind), name, on_data, quality, raw=True)
            end = time.monotonic() + self._seconds
            while not self.stopping.requested and time.monotonic() < end:
                self.spinner.spin_once(0.1)
        return 0
