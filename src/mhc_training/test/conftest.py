import pytest


@pytest.fixture
def own_signal_handlers(monkeypatch):
    """For training in the test's own process."""
    monkeypatch.setattr("signal.signal", lambda *_: None)
