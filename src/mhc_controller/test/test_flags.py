"""Every flag of `mhc up`, and so every launch argument, is obeyed or refused."""

import pytest

from mhc_controller import verbs
from mhc_controller.stack import Stack
from mhc_core.cli import main
from mhc_core.errors import MhcError
from mhc_ros import environment


def test_launch_arguments_are_the_flags_of_up():
    defaults = {name: str(value) for name, value in vars(Stack()).items()}
    assert Stack.from_texts(defaults) == Stack()
    given = {"headless": "true", "seconds": "3", "start": "1, -2 0.5"}
    assert Stack.from_texts(defaults | given) == Stack(headless=True, seconds=3, start=(1, -2, 0.5))
    for name, text in {"vr": "maybe", "port": "80.5", "start": "1 2", "seconds": "[]"}.items():
        with pytest.raises(MhcError, match=f"{name} is"):
            Stack.from_texts(defaults | {name: text})


def test_a_default_does_not_overrule_the_parameter_file():
    assert not any(Stack().nodes().values())
    assert Stack(port=9000).nodes()["console"] == {"port": 9000}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--headless --tour", "tour is for the console"),
        ("--headless --port 9000", "port is for the console"),
        ("--robot emulator --tour", "tour is for the simulator"),
        ("--robot emulator --start 1 0 0", "start is for the simulator"),
        ("--robot emulator --use-sim-time", "use_sim_time is for the simulator"),
        ("--address 127.0.0.1", "no other takes them"),
        ("--robot digit --address 127.0.0.1 --library no.so", "no.so: no such file"),
        ("--port 70000", "port is 70000"),
        ("--seconds inf", "seconds is inf"),
        ("--start nan 0 0", "start is"),
        ("--namespace 1st", "namespace is '1st'"),
        ("--remap joy=pad", "remap has 'joy=pad'"),
        ("--scene .", ".: is a folder"),
        ("--mocap no.toml", "no.toml: no such file"),
    ],
)
def test_a_flag_that_cannot_be_obeyed_is_refused(flags, cause, capsys):
    assert main(["up", *flags.split()]) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize("flags", ["--network", "--namespace a", "--use-sim-time", "--vr"])
def test_a_flag_that_needs_ros_is_refused_without_it(flags, monkeypatch, capsys):
    for module in (verbs, environment):
        monkeypatch.setattr(module, "has_ros", lambda: False)
    assert main(["up", "--headless", "--seconds", "0.1", *flags.split()]) == 1
    assert "needs ROS 2" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "namespace", "cause"),
    [
        ("", "", "holds no node"),
        ("controller: [", "", "not YAML"),
        ("controller: {max_speed: 0.2}", "", "no ros__parameters"),
        ("controller: {ros__parameters: {max_speed: 0.2}}", "a", r"write /\*\*/controller"),
    ],
)
def test_a_parameter_file_that_ros_would_ignore_is_refused(tmp_path, text, namespace, cause):
    pytest.importorskip("yaml")
    (path := tmp_path / "params.yaml").write_text(text)
    with pytest.raises(MhcError, match=cause):
        Stack(params=str(path), namespace=namespace).check()
