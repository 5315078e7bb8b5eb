"""`mhc bag`, `mhc replay`, `mhc record` and `mhc plot`."""

from pathlib import Path
from typing import Literal

from mhc_core.errors import MhcError
from mhc_core.files import Output
from mhc_ros.environment import use_ros

Storage = Literal["mcap", "sqlite3"]


def bag(clip: str, /, out: Path, storage: Storage = "mcap") -> None:
    """Write a clip as a rosbag2 of directives.

    Args:
        clip: A clip file, or the name of a shipped clip.
        out: A new folder for the bag.
        storage: The bag's file format.
    """
    from mhc_core.clip import find_clip, load_clip
    from mhc_ros.bags import write_clip

    write_clip(load_clip(find_clip(clip)), out, storage)


def replay(bag: Path, /, loop: bool = False, namespace: str = "", network: bool = False) -> None:
    """Play a bag's input topics into a running stack.

    Args:
        bag: A rosbag2 folder, or a bare .mcap or .db3 file.
        loop: Start again at the end, until Ctrl-C.
        namespace: The stack's ROS namespace, if the bag was made without it.
        network: Let ROS reach other hosts.
    """
    from mhc_ros.bags import inputs_of

    inputs = inputs_of(bag)
    use_ros(network)
    from mhc_ros.node import serve
    from mhc_ros.recording import Replayer

    serve(lambda: Replayer(bag, inputs, loop, namespace))


def record(
    out: Path,
    seconds: float = 0,
    storage: Storage = "mcap",
    namespace: str = "",
    network: bool = False,
) -> None:
    """Record the directives and the tracking of a running stack.

    Args:
        out: A new folder for the bag.
        seconds: How long; 0 records until Ctrl-C.
        storage: The bag's file format.
        namespace: The stack's ROS namespace.
        network: Let ROS reach other hosts.
    """
    from mhc_ros.bag_storage import require_new

    if not seconds >= 0:
        raise MhcError(f"--seconds is {seconds}; valid: 0 or more")
    require_new(out, storage)
    use_ros(network)
    from mhc_ros.node import serve
    from mhc_ros.recording import Recorder

    serve(lambda: Recorder(out, storage, seconds, namespace))


def plot(bag: Path, /, out: Path, overwrite: bool = False) -> None:
    """Plot how well a recorded run was followed.

    Args:
        bag: A rosbag2 folder or file that holds mhc/status.
        out: The .png, .svg or .pdf file to write.
        overwrite: Replace a file that came from something else.
    """
    picture = Output(out, "plot", [bag], (".png", ".svg", ".pdf"), overwrite)
    from mhc_core.tracking import Trace
    from mhc_ros.bags import read_statuses

    if len(statuses := read_statuses(bag)) < 3:
        raise MhcError(f"{bag} holds no run: was the stack up while it was recorded?")
    from mhc_ros.plot import plot_tracking

    trace = Trace.of(statuses)
    with picture.writing() as scratch:
        plot_tracking(trace, scratch)
    print(trace.summary())
