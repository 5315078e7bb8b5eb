"""Motion capture over ROS messages, in a bag and live."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mhc_core import pose
from mhc_core.cli import main
from mhc_core.clip import load_clip
from mhc_core.errors import MhcError
from mhc_retarget.mocap.live import Live
from mhc_retarget.readers.tracks import Tracks
from mhc_ros import bag_storage, bags

PARTS = {"shoulder": "Arm", "elbow": "ForeArm", "wrist": "Hand"}
PARTS |= {"hip": "UpLeg", "knee": "Leg", "ankle": "Foot", "toe": "ToeBase"}
FRAMES = {
    f"{s.lower()}_{part}": s + joint for s in ("Left", "Right") for part, joint in PARTS.items()
}
TF, POSE = "tf2_msgs/msg/TFMessage", "geometry_msgs/msg/PoseStamped"


def make(kind, *fields):
    return bags.types().types[kind if "/" in kind else f"geometry_msgs/msg/{kind}"](*fields)


def stream(actor, as_poses=False, start=100.0):
    """The actor as a tree of transforms, or as a world pose for each joint, with sensor noise."""
    tracks, rng = list(actor.tracks()), np.random.default_rng(0)
    for frame, time in enumerate(start + actor.times):
        stamp = make("builtin_interfaces/msg/Time", int(time), int(time % 1 * 1e9))
        world, links = {None: (np.zeros(3), Rotation.identity())}, []
        for name, parent, offsets, turn in tracks:
            offset, (origin, axes) = offsets[frame] + rng.normal(0, 1e-6, 3), world[parent]
            world[name] = origin + axes.apply(offset), axes * turn[frame]
            header = make("std_msgs/msg/Header", stamp, parent or "world")
            quaternion = make("Quaternion", *turn[frame].as_quat())
            transform = make("Transform", make("Vector3", *offset), quaternion)
            links.append(make("TransformStamped", header, name, transform))
            if as_poses:
                place = make("Pose", make("Point", *world[name][0]), quaternion)
                yield f"/mocap/{name}", POSE, time, make("PoseStamped", header, place)
        if not as_poses:
            yield "/tf", TF, time, make(TF, links)


def write(folder, messages, prefix=""):
    with bag_storage.writing(folder / "take", "mcap") as writer:
        connections = {}
        for topic, kind, time, message in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=bags.types())
            data = bags.types().serialize_cdr(message, kind)
            writer.write(connections[topic], round(time * 1e9), data)
    (folder / "names.toml").write_text("".join(f'{k} = "{prefix}{v}"\n' for k, v in FRAMES.items()))
    return folder / "take", folder / "names.toml"


@pytest.mark.parametrize("prefix", ["", "/mocap/"])
def test_a_bag_gives_the_same_clip_as_a_file(tmp_path, actor, poses_of, prefix):
    bag, names = write(tmp_path, stream(actor, as_poses=bool(prefix)), prefix)
    assert main(["retarget", str(bag), "--joint-map", str(names), "--out", str(tmp_path)]) == 0
    clip = load_clip(tmp_path / "take.npz")
    assert clip.pose[:, pose.ANGLES] == pytest.approx(poses_of(actor)[:, pose.ANGLES], abs=0.03)


def test_a_bag_without_a_map_or_with_a_gap_says_so(tmp_path, actor, capsys):
    bag, names = write(tmp_path, (row for row in stream(actor) if not 100.5 < row[2] < 101.2))
    assert main(["retarget", str(bag), "--out", str(tmp_path)]) == 1
    assert "needs a joint map" in capsys.readouterr().err
    assert main(["retarget", str(bag), "--joint-map", str(names), "--out", str(tmp_path)]) == 1
    assert "lost or frozen at 0.5 s" in capsys.readouterr().err


def pieces(live, tracks, messages):
    for _, _, time, message in messages:
        tracks.add_transforms(message, time)
        if piece := live.next_piece():
            yield time, piece


def test_a_live_stream_follows_the_whole_take_even_when_a_bag_loops(actor, poses_of):
    actor, tracks = actor(motion="overhead", seconds=4.5), Tracks(FRAMES)
    whole, live = poses_of(actor), Live(tracks)
    for _ in range(2):
        found = list(pieces(live, tracks, stream(actor)))
        assert len(found) >= 4
        for time, piece in found:
            first = round((time - 100 - 1.3) * pose.RATE_HZ)
            expected = whole[first : first + len(piece.values), pose.ANGLES]
            assert np.abs(piece.values[:, pose.ANGLES] - expected).mean() < 0.05


def test_a_live_stream_with_a_gap_moves_nothing_until_it_is_whole_again(actor):
    tracks = Tracks(FRAMES)
    messages, live = (
        (row for row in stream(actor(seconds=4)) if not 100.2 < row[2] < 100.6),
        Live(tracks),
    )
    with pytest.raises(MhcError, match="lost or frozen"):
        next(pieces(live, tracks, messages))
    assert next(pieces(live, tracks, messages))[0] > 102.6


def test_a_replayed_bag_of_poses_drives_the_robot(tmp_path, actor, spawn, eventually):
    pytest.importorskip("rclpy")
    from mhc_controller.ros.client import RosClient

    bag, names = write(tmp_path, stream(actor(motion="overhead", seconds=5)))
    spawn("mhc", "up", "--headless", "--mocap", names)
    with RosClient(timeout=60) as digit:
        spawn("mhc", "replay", bag, "--loop")
        rest = pose.REST[pose.ANGLES]
        eventually(lambda: abs(digit.status.state.sensors["motor_position"] - rest).max() > 1.5, 60)
        assert digit.status.sources == ["mocap"]
