import os
import resource
from pathlib import Path

import pytest

from mhc_ros.transport import udp_only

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
