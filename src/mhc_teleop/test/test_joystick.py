import numpy as np
import pytest

from mhc_core.errors import MhcError
from mhc_teleop.gamepad.driver import Pads, sdl2
from mhc_teleop.gamepad.joystick import STUCK_SECONDS, WITHDRAWAL, Joystick, Sticks, load_layout


class Pad:
    def __init__(self, layout="game_controller"):
        self.layout, self.now = load_layout(layout), 0.0
        self.joystick = Joystick(self.layout)

    def send(self, *held, after=0.05, **sticks):
        """The fields that it then commands: None if it says nothing, {} if it withdraws."""
        axes, buttons = [0.0] * self.layout.axis_count, [0] * 15
        for field, value in sticks.items():
            axes[self.layout.axes[field]] = value
        for name in held:
            buttons[self.layout.buttons[name]] = 1
        self.now += after
        directive, self.verb = self.joystick.read(axes, buttons, self.now)
        return directive and dict(zip(directive.names, directive.values.ravel(), strict=True))


@pytest.fixture
def driving():
    pad = Pad()
    pad.send()
    assert pad.send("deadman", vx=1)["vx"] == 1
    return pad


@pytest.mark.parametrize("layout", ["game_controller", "xbox"])
def test_sticks_steer_while_the_deadman_is_held(layout):
    pad = Pad(layout)
    assert pad.send() is None and pad.send(vx=1) is None
    assert pad.send("deadman", vx=0.05) == {"vx": 0, "vy": 0, "turn_rate": 0}
    fields = pad.send("deadman", vx=-1, vy=1, turn_rate=0.55, height=-1)
    assert fields == pytest.approx({"vx": -0.5, "vy": 0.3, "turn_rate": 0.5, "height": 0.73})
    assert pad.send(vx=1) == {} and pad.send(vx=1) is None


def test_a_pad_that_starts_deflected_or_pressed_commands_nothing():
    pad = Pad()
    assert pad.send(vx=1) is None and pad.send("deadman", vx=1) is None
    assert Pad().send("deadman") is None


def test_silence_withdraws_and_resuming_needs_a_new_press(driving):
    assert driving.joystick.watch(driving.now + 0.2) is None
    assert driving.joystick.watch(driving.now + 0.35) is WITHDRAWAL
    assert driving.send("deadman", vx=1, after=0.4) is None
    assert driving.send() is None and driving.send("deadman", vx=1)["vx"] == 1


def test_a_gap_is_noticed_by_the_next_reading_too(driving):
    assert driving.send("deadman", vx=1, after=0.4) == {}


def test_a_reading_that_never_changes_runs_out_but_stop_still_works(driving):
    readings = [driving.send("deadman", vx=1) for _ in range(int(STUCK_SECONDS / 0.05) + 3)]
    assert readings[300] and {} in readings and readings[-1] is None
    driving.send("deadman", "stop", vx=1)
    assert driving.verb == "stop"


def test_readings_that_are_not_finite_disarm(driving):
    assert driving.send("deadman", vx=np.nan) == {}
    assert driving.send("deadman", vx=1) is None


@pytest.mark.parametrize("axes", [[], [0, 0, 1, 0, 0, 1, 0, 0], [0, 0, 1, 0, 0, 1]])
def test_the_wrong_layout_does_not_read_a_resting_trigger_as_a_stick(axes):
    joystick = Joystick(load_layout("game_controller"))
    for step, deadman in enumerate((0, 1, 1)):
        assert joystick.read(axes, [0] * 9 + [deadman] * 2, step / 20) == (None, None)
    assert joystick.complaint


def test_engaging_needs_the_deadman_centred_sticks_and_a_new_press():
    pad, verbs = Pad(), []
    for held, sticks in (
        ((), {}),
        (("engage",), {}),
        (("deadman", "engage"), {}),
        (("deadman",), {}),
        (("deadman", "engage"), {"vx": 1}),
        (("deadman",), {}),
        (("deadman", "engage"), {}),
        (("disengage",), {}),
    ):
        pad.send(*held, **sticks)
        verbs.append(pad.verb)
    assert verbs == [None] * 6 + ["engage", "disengage"]


def test_a_layout_can_be_a_file_and_a_bad_one_is_explained(tmp_path):
    text = "axis_count = 4\r\naxes = {vx=1, vy=0, turn_rate=2, height=3}\r\n"
    (path := tmp_path / "pad.toml").write_text(text, "utf-8-sig")
    with pytest.raises(MhcError, match="buttons of deadman"):
        load_layout(str(path))
    path.write_text(text + "buttons = {deadman=0, engage=1, disengage=2, stop=3}", "utf-8-sig")
    assert load_layout(str(path)).buttons["stop"] == 3
    with pytest.raises(MhcError, match="valid: game_controller, xbox"):
        load_layout("n64")


def test_settings_change_while_driving_but_only_from_the_next_press(driving):
    driving.joystick.set_sticks(Sticks(forward_speed=2.0))
    assert driving.send("deadman", vx=1) == {}
    assert driving.send() is None and driving.send("deadman", vx=1)["vx"] == 2


@pytest.mark.parametrize("bad", [{"deadzone": 1.0}, {"turn_rate": -1.0}, {"silence": np.nan}])
def test_bad_settings_are_refused(bad):
    with pytest.raises(MhcError, match=next(iter(bad))):
        Sticks(**bad)


@pytest.fixture
def pads():
    yield (pads := Pads())
    pads.close()


def plug():
    """One of SDL's virtual pads. It gets the next free number, as a real one does."""
    index = sdl2.SDL_JoystickAttachVirtual(sdl2.SDL_JOYSTICK_TYPE_GAMECONTROLLER, 6, 15, 0)
    return index, sdl2.SDL_JoystickOpen(index)


def test_a_pad_that_comes_back_under_another_number_drives_again(pads):
    joystick = Joystick(load_layout("game_controller"))

    def hold(pad, deadman, stick=0, stop=0):
        sdl2.SDL_JoystickSetVirtualButton(pad, sdl2.SDL_CONTROLLER_BUTTON_LEFTSHOULDER, deadman)
        sdl2.SDL_JoystickSetVirtualButton(pad, sdl2.SDL_CONTROLLER_BUTTON_B, stop)
        sdl2.SDL_JoystickSetVirtualAxis(pad, sdl2.SDL_CONTROLLER_AXIS_LEFTY, -32767 * stick)
        name, axes, buttons = pads.read()
        directive, verb = joystick.read(axes, buttons, 0.0, name)
        return verb or bool(directive and directive.names and directive.values[0, 0] == 1)

    (number, pad), (_, spare) = plug(), plug()
    assert not hold(pad, 0) and hold(pad, 1, 1)
    sdl2.SDL_JoystickDetachVirtual(number)
    assert not hold(spare, 0)
    new_number, pad = plug()
    assert new_number != number
    assert not hold(pad, 1, 1), "it has not been seen at rest yet"
    assert not hold(pad, 0) and hold(pad, 1, 1)
    assert hold(spare, 0, stop=1) == "stop"
