import numpy as np
import pytest

from mhc_core.clip import Clip
from mhc_core.control.mixer import Mixer
from mhc_core.directive import Directive
from mhc_core.errors import MhcError
from mhc_ros import bags

RNG = np.random.default_rng(0)
CLIP = Clip.of(RNG.normal(size=(77, 46)), RNG.random((77, 46)) < 0.8)


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_a_bag_plays_the_clip_even_if_a_message_is_lost(tmp_path, storage):
    bags.write_clip(CLIP, tmp_path / "bag", storage)
    stored = bags.read(tmp_path / "bag", bags.INPUT_TYPES)
    by_step = {round((at - 1) * 50): bags.decode(data, kind) for _, kind, at, data in stored}
    del by_step[20]
    mixer = Mixer()
    for step in range(77):
        if step in by_step:
            mixer.offer(Directive.from_message(by_step[step]))
        target, mask = mixer.step()
        assert (mask == CLIP.mask[step]).all() and (target == CLIP.pose[step] * mask).all()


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
    assert (directive.values == (CLIP.pose * CLIP.mask)[:25]).all()
