"""For the bridge node's own processes, which must outlast it to the end of a hand-back."""

import signal


def ignore_signals() -> None:
    """A service manager sends these to every process at once. The node alone acts on them."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
