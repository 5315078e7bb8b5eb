import shutil
from pathlib import Path

import numpy as np
import pytest

from mhc_core.clip import Clip
from mhc_core.control.mixer import Mixer
from mhc_core.control.playback import Playback
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_ros import bag_storage, bags

TWIST = "geometry_msgs/msg/Twist"
RNG = np.random.default_rng(0)
CLIP = Clip.of(RNG.normal(size=(77, 46)), RNG.random((77, 46)) < 0.8)
LEAD_IN = Playback(CLIP).lead_steps


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_bag_plays_the_clip_even_if_a_message_is_lost(tmp_path, storage):
    bags.write_clip(CLIP, tmp_path / "bag", storage)
    stored = bags.read(tmp_path / "bag", bags.INPUT_TYPES)
    by_step = {round((at - 1) * 50): bags.decode(data, kind) for _, kind, at, data in stored}
    del by_step[20]
    mixer = Mixer()
    for frame in range(-LEAD_IN, 77):
        if message := by_step.get(frame + LEAD_IN):
            mixer.offer(Directive.from_message(message))
        target, mask = mixer.step()[:2]
        if frame >= 0:
            assert (mask == CLIP.mask[frame]).all() and (target == CLIP.pose[frame] * mask).all()


def test_a_bag_is_never_written_over(tmp_path):
    bags.write_clip(CLIP, tmp_path, "mcap")
    with pytest.raises(MhcError, match="exists already"):
        bags.write_clip(CLIP, tmp_path, "mcap")


def test_rclpy_reads_what_the_bag_holds(tmp_path):
    serialization = pytest.importorskip("rclpy.serialization")
    from mhc_msgs.msg import MotionDirective

    bags.write_clip(CLIP, tmp_path, "mcap")
    _, _, _, data = next(bags.read(tmp_path, bags.INPUT_TYPES))
    directive = Directive.from_message(serialization.deserialize_message(data, MotionDirective))
    assert (directive.values == Playback(CLIP).piece(0, "bag").values).all()


def test_a_run_that_was_recorded_while_another_was_played_is_read_alone(tmp_path):
    kind, released = bags.STATUS_TYPE, Path(__file__).parents[3] / "test/released/recording"
    with bag_storage.writing(tmp_path / "bag", "mcap") as writer:
        connection = writer.add_connection("/mhc/status", kind, typestore=bags.types())
        for _, _, at, data in bags.read(released, (kind,)):
            played = bags.decode(data, kind)
            played.state.sequence += 10**6
            writer.write(connection, round(at * 1e9), data)
            writer.write(connection, round(at * 1e9) + 1, bags.types().serialize_cdr(played, kind))
    mixed, alone = map(bags.read_statuses, (tmp_path / "bag", released))
    assert [one.state.sequence for one in mixed] == [one.state.sequence for one in alone]


def count(bag):
    return len(list(bags.read(bag, bags.INPUT_TYPES)))


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_bag_opens_without_its_metadata_and_as_a_bare_file(tmp_path, storage):
    bags.write_clip(CLIP, bag := tmp_path / "bag", storage)
    whole = count(bag)
    assert count(bag / "metadata.yaml") == whole > 0
    (bag / "metadata.yaml").unlink()
    (file,) = bag.iterdir()
    assert count(bag) == count(file) == count(file.rename(tmp_path / "TAKE.MCAP")) == whole


def begin(writer, batches):
    """Ten messages at a time, each batch flushed, and a last one that is not."""
    connection = writer.add_connection("/cmd_vel", TWIST, typestore=bags.types())
    for index in range(10 * batches + 10):
        if index % 10 == 0:
            bag_storage.flush(writer)
        writer.write(connection, index, b"\0\1\0\0" + bytes(48))


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_what_was_flushed_outlasts_a_writer_that_never_finishes(tmp_path, storage):
    with bag_storage.writing(tmp_path / "bag", storage) as writer:
        begin(writer, 3)
        left_behind = shutil.copytree(tmp_path / "bag", tmp_path / "killed")
    assert (count(left_behind), count(tmp_path / "bag")) == (30, 40)


def test_an_mcap_that_is_cut_anywhere_gives_its_whole_chunks(tmp_path):
    with bag_storage.writing(tmp_path / "bag", "mcap") as writer:
        begin(writer, 3)
    whole, counts = (tmp_path / "bag" / "bag.mcap").read_bytes(), []
    for size in range(0, len(whole), 23):
        (cut := tmp_path / "cut.mcap").write_bytes(whole[:size])
        try:
            counts.append(count(cut))
        except MhcError as error:
            assert "cut.mcap" in str(error)
            counts.append(0)
    assert counts == sorted(counts) and set(counts) == {0, 10, 20, 30, 40}


def test_a_damaged_bag_is_read_or_refused_with_a_message(tmp_path):
    bags.write_clip(CLIP, tmp_path / "bag", "mcap")
    whole, refusals = (tmp_path / "bag" / "bag.mcap").read_bytes(), 0
    for at in [*range(0, 400, 13), *range(len(whole) - 1500, len(whole), 37)]:
        (bad := tmp_path / "bad.mcap").write_bytes(whole[:at] + b"\xff" * 4 + whole[at + 4 :])
        try:
            count(bad)
        except MhcError as error:
            refusals += 1
            assert "bad.mcap" in str(error) and "\n" not in str(error)
    assert refusals > 10
