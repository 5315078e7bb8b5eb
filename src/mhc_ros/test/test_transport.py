import os
import resource
from pathlib import Path

import pytest

from mhc_ros.transport import remove_abandoned_segments, udp_only

PROFILE, RANGE = "FASTRTPS_DEFAULT_PROFILES_FILE", "ROS_AUTOMATIC_DISCOVERY_RANGE"


@pytest.fixture(autouse=True)
def settings(monkeypatch):
    """An environment that ROS never sees."""
    monkeypatch.setattr(os, "environ", {RANGE: "LOCALHOST"})
    return os.environ


def test_the_loopback_profile_is_the_default(settings):
    with udp_only():
        assert "127.0.0.1" in Path(settings[PROFILE]).read_text()


@pytest.mark.parametrize(
    "choice", [{RANGE: "SUBNET"}, {"ROS_STATIC_PEERS": "127.0.0.1"}, {PROFILE: "mine.xml"}]
)
def test_a_users_own_network_settings_stand(settings, choice):
    settings.update(choice)
    with udp_only():
        assert settings.get(PROFILE) == choice.get(PROFILE)


def test_large_files_can_be_written_again_even_after_an_error():
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(KeyError), udp_only():
        assert resource.getrlimit(resource.RLIMIT_FSIZE) != before
        raise KeyError
    assert resource.getrlimit(resource.RLIMIT_FSIZE) == before


def test_only_segments_that_nobody_holds_are_removed(tmp_path):
    abandoned, held, new = (tmp_path / f"fastrtps_{digit * 16}" for digit in "abc")
    kept = {held, held.with_name(f"{held.name}_el"), tmp_path / "fastrtps_port7411"}
    for path in (abandoned, *kept):
        path.write_bytes(b"0")
        os.utime(path, (0, 0))
    new.write_bytes(b"0")
    remove_abandoned_segments(tmp_path)
    assert set(tmp_path.iterdir()) == kept | {new}
