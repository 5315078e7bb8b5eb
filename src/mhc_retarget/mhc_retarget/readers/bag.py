"""A rosbag2 of motion-capture poses."""

from pathlib import Path

from mhc_core.errors import MhcError
from mhc_retarget.human import Human
from mhc_retarget.limits import check_duration
from mhc_retarget.options import Options
from mhc_retarget.readers.joints import read_joint_map
from mhc_retarget.readers.tracks import Tracks

_TRANSFORMS, _POSE = "tf2_msgs/msg/TFMessage", "geometry_msgs/msg/PoseStamped"


def is_bag(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() or path.suffix.lower() in (".mcap", ".db3")


def read_bag(path: Path, options: Options) -> Human:
    from mhc_ros import bags  # slow to import, and seldom needed

    tracks, first = Tracks(read_joint_map(options.joint_map)), None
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
    return tracks.human(start, end, options.up, (options.start, options.end))
