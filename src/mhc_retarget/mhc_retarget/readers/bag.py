"""A rosbag2 of motion-capture poses."""

from collections.abc import Mapping
from pathlib import Path

from mhc_core.errors import MhcError
from mhc_retarget.human import Human
from mhc_retarget.limits import check_duration
from mhc_retarget.normalise import human_from_positions
from mhc_retarget.options import Options
from mhc_retarget.readers.tracks import Tracks

_BAG_FILES = (".mcap", ".db3")
_TRANSFORMS, _POSE = "tf2_msgs/msg/TFMessage", "geometry_msgs/msg/PoseStamped"


def is_bag(path: Path) -> bool:
    files = path.iterdir() if path.is_dir() else [path]
    return any(file.suffix.lower() in _BAG_FILES for file in files)


def read_bag(path: Path, options: Options, joint_map: Mapping[str, str]) -> Human:
    from mhc_ros import bags  # slow to import, and seldom needed

    options.refuse(("fps", "animation"), "a bag")
    tracks, first = Tracks(joint_map), None
    for topic, kind, arrival, data in bags.read(path, (_TRANSFORMS, _POSE)):
        first = first or arrival
        check_duration(arrival - first)
        if kind == _TRANSFORMS:
            tracks.add_transforms(bags.decode(data, kind), arrival)
        else:
            tracks.add_pose(topic, bags.decode(data, kind), arrival)
    if tracks.missing:
        raise MhcError(f"it has no usable pose for {', '.join(tracks.missing)}")
    start, end = tracks.span
    check_duration(end - start)
    if end - start < 0.1:
        raise MhcError("its poses do not overlap in time")
    window = options.start, options.end
    return human_from_positions(*tracks.positions(start, end), options.up, window=window)
