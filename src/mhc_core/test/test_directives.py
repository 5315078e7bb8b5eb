import numpy as np
import pytest

from mhc_core import digit, pose
from mhc_core.control.blender import Blender
from mhc_core.control.controller import Controller
from mhc_core.control.mixer import MAX_SOURCES, Mixer
from mhc_core.control.policy import Policy
from mhc_core.directive import JOYSTICK, Directive
from mhc_core.errors import MhcError
from mhc_core.robot import SENSOR_SIZES, Mode, State

VX, ELBOW = pose.indices(["vx", "left_elbow"])


def run(mixer, steps, field=VX):
    """The field at each step; NaN where nobody gives it."""
    frames = (mixer.step() for _ in range(steps))
    return np.array([target[field] if mask[field] else np.nan for target, mask in frames])


def mixer_of(*directives):
    mixer = Mixer()
    for directive in directives:
        mixer.offer(directive)
    return mixer


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"names": ["speed"], "values": [1]}, "unknown field 'speed'.*left_hip_roll.*height"),
        ({"names": ["vx", "vx"], "values": [1, 1]}, "twice"),
        ({"names": ["vx", "vy"], "values": [1, 2, 3]}, "3 values for 2 names; valid"),
        ({"names": ["vx"]}, "0 values"),
        ({"values": [1]}, "1 values for 0 names"),
        ({"names": ["vx"], "values": np.zeros(30_001)}, "1 to 30000 frames"),
        ({"names": ["vx"], "values": [1], "mask": [1, 1]}, "a mask of 2"),
        ({"names": ["vx", "vy"], "values": [0, 0, 0, np.nan]}, "vy is not finite in frame 1"),
        ({"names": ["vx"], "values": [1], "frame_rate": -1}, "frame_rate"),
        ({"names": ["vx"], "values": [1], "frame_rate": np.nan}, "frame_rate"),
    ],
)
def test_a_malformed_directive_is_told_what_is_valid(arguments, cause):
    with pytest.raises(MhcError, match=cause):
        Directive.of(**arguments)


def test_a_masked_value_may_be_anything():
    mixer = mixer_of(Directive.of(["vx"], [1, np.nan, 3], [1, 0, 1], frame_rate=25))
    assert run(mixer, 5) == pytest.approx([1, 1, np.nan, np.nan, 3], nan_ok=True)


@pytest.mark.parametrize("rate", [0, 7, 24, 59.94, 120, 1000])
def test_any_frame_rate_plays_in_real_time_then_holds_and_drops(rate):
    seconds = np.arange(round(2 * (rate or 50)) + 1) / (rate or 50)
    played = run(mixer_of(Directive.of(["vx"], seconds, frame_rate=rate)), 130)
    assert played[:125] == pytest.approx(np.minimum(np.arange(125) / 50, seconds[-1]), abs=1e-4)
    assert np.isnan(played[127:]).all()


def test_a_loop_is_not_restarted_by_repeats_and_ends_without_them():
    mixer, played = Mixer(), []
    for _ in range(4):
        mixer.offer(Directive.of(["vx"], np.arange(7), loop=True))
        played += list(run(mixer, 50))
    assert played == pytest.approx(np.arange(200) % 7)
    assert np.isnan(run(mixer, 20)[-1]) and not mixer.sources


def test_a_new_message_replaces_and_an_empty_one_withdraws():
    mixer = mixer_of(Directive.holding({"left_elbow": 1}), Directive.holding({"vx": 2}))
    assert list(np.flatnonzero(mixer.step()[1])) == [VX]
    mixer.offer(Directive.of())
    assert not mixer.step()[1].any()


def test_each_field_goes_to_the_highest_source_that_gives_it():
    rng = np.random.default_rng(0)
    fields = np.flatnonzero(~pose.LEGS)
    for _ in range(30):
        priorities, given = rng.permutation(200)[:4], rng.random((4, len(fields))) < 0.4
        sources = (
            Directive.holding({pose.FIELDS[i]: rank for i in fields[row]}, str(rank), int(rank))
            for rank, row in zip(priorities, given, strict=True)
        )
        target, mask = mixer_of(*sources).step()
        assert (mask[fields] == given.any(axis=0)).all()
        assert (target[fields] == (given * priorities[:, None]).max(axis=0)).all()


def test_the_joystick_beats_everyone_and_frees_the_legs_it_overrules():
    clip = Directive.holding(dict.fromkeys(pose.FIELDS, 0.1), "clip", 255)
    target, mask = mixer_of(Directive.holding({"vx": 1}, JOYSTICK, 255), clip).step()
    assert target[VX] == 1 and (mask == ~pose.LEGS).all()


def crowd(priority=0):
    return (Directive.holding({"vx": 0.5}, str(i), priority) for i in range(MAX_SOURCES))


@pytest.mark.parametrize(("vx", "priority"), [(0, 0), (1, 0), (1, 1), (1, 255)])
def test_a_crowd_makes_room_for_a_newer_or_higher_source(vx, priority):
    mixer = mixer_of(*crowd(), Directive.holding({"vx": vx}, "new", priority))
    assert run(mixer, 1) == [vx] and len(mixer.sources) == MAX_SOURCES
    assert list(mixer.refused) == ["0"]


def test_only_a_lower_source_is_refused_and_never_a_stop():
    mixer = mixer_of(*crowd(priority=9))
    with pytest.raises(MhcError, match="32 newer or higher"):
        mixer.offer(Directive.holding({"vx": 1}, "low"))
    mixer.offer(Directive.holding({"vx": 0, "height": 0.9}, "stop"))
    assert len(mixer.sources) == MAX_SOURCES + 1 and list(mixer.refused) == ["low"]
    run(mixer, 70)
    assert not mixer.refused


def test_an_overruled_source_is_pushed_out_before_one_that_is_followed():
    mixer = mixer_of(Directive.holding({"left_elbow": 1}, "arm"), *crowd())
    assert run(mixer, 1, ELBOW) == [1]


def test_a_source_that_was_pushed_out_cannot_come_back_over_a_stop():
    mixer = mixer_of(*crowd(), Directive.holding({"vx": 0}, "stop"))
    with pytest.raises(MhcError):
        mixer.offer(next(crowd()))
    mixer.offer(Directive.of(source="5"))
    mixer.offer(next(crowd()))
    assert "0" in mixer.sources and run(mixer, 1) == [0]


def test_late_pieces_of_a_stream_join_without_a_jump():
    mixer, played, delays = Mixer(), [], np.random.default_rng(0).integers(0, 8, 10)
    arrivals = {10 * piece + delay * (piece > 0): 10 * piece for piece, delay in enumerate(delays)}
    for step in range(100):
        if step in arrivals:
            mixer.offer(Directive.of(["vx"], arrivals[step] + np.arange(50)))
        played += list(run(mixer, 1))
    assert played == pytest.approx(np.arange(100))


def test_the_same_frames_again_start_again():
    mixer = mixer_of(ramp := Directive.of(["vx"], np.arange(50)))
    run(mixer, 5)
    mixer.offer(ramp)
    assert run(mixer, 1) == [0]


@pytest.mark.parametrize("loop", [False, True])
def test_the_frames_ahead_are_those_that_will_be_played(loop):
    clip = Directive.of(["vx", "left_elbow"], np.arange(40) ** 2, frame_rate=30, loop=loop)
    mixer = mixer_of(clip, Directive.holding({"left_elbow": 1}, "hold"))
    run(mixer, 5)
    target, known = mixer.ahead(np.array([3, 20, 40]))
    played = run(mixer, 40)
    assert list(known[:, VX]) == [True, True, loop] and known.sum() == known[:, VX].sum()
    assert target[known] == pytest.approx(played[[2, 19, 39]][known[:, VX]], abs=0.01)


def test_a_target_blends_in_from_the_robot_and_out_to_rest():
    blender, target, mask = Blender(), np.full(46, -1.0), pose.mask_of(["left_elbow"])
    frames = [blender.step(target, mask & (step < 60), pose.REST) for step in range(120)]
    given = [target[ELBOW] for target, mask in frames if mask[ELBOW]]
    path = [pose.REST[ELBOW], *given, pose.REST[ELBOW]]
    assert given[59] == -1 and not frames[-1][1].any()
    assert np.abs(np.diff(path)).max() == pytest.approx(2 * pose.DT)


def test_quick_motion_passes_unchanged_and_no_jump_does():
    blender, rng, last = Blender(), np.random.default_rng(0), pose.REST
    for step in range(200):
        target = pose.REST + 0.4 * np.sin(step * 0.2) * pose.ARMS
        assert blender.step(target, pose.ARMS, pose.REST)[0] == pytest.approx(target * pose.ARMS)
    for _ in range(200):
        now = blender.step(rng.uniform(-2, 2, 46), pose.ARMS, last)[0]
        assert (
            last is pose.REST or (abs(now - last)[:20] < (1.1 * digit.MAX_SPEED + 2.01) / 50).all()
        )
        last = now


def settle(controller, fields, hardware=False, mode=Mode.ENGAGED):
    sensors = {name: np.zeros(size) for name, size in SENSOR_SIZES.items()}
    sensors |= {"motor_position": digit.STAND, "orientation": np.array([1.0, 0, 0, 0])}
    for step in range(1, 80):
        controller.offer(Directive.holding(fields))
        _, status = controller.step(State(step, mode, "", hardware, sensors, np.zeros(3)))
    return status


def test_targets_are_clamped_to_the_training_range_and_it_is_noted():
    controller = Controller(policy := Policy())
    status = settle(controller, {"vx": 9, "vy": 0.1})
    assert status.target[VX] == policy.target_high[VX]
    assert list(np.flatnonzero(status.limited)) == [VX]


def test_hardware_is_driven_gently_by_default():
    target = settle(Controller(Policy()), {"vx": 1, "vy": -1, "pitch": 1}, hardware=True).target
    assert np.hypot(*target[VX : VX + 2]) == pytest.approx(0.5)
    assert target[pose.INDEX["pitch"]] == pytest.approx(0.3)


@pytest.mark.parametrize("mode", [mode for mode in Mode if mode != Mode.ENGAGED])
def test_directives_count_only_while_engaged(mode):
    assert not settle(Controller(Policy()), {"vx": 1}, mode=mode).mask.any()
