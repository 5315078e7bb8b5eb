"""A flag that Ctrl-C raises, for loops that must end in good order."""

import signal
import time


class Stop:
    """Not a `threading.Event`, whose lock a signal handler can deadlock on."""

    def __init__(self) -> None:
        self.requested = False

    @classmethod
    def on_signals(cls) -> "Stop":
        """A launcher may send Ctrl-C twice, and a second one changes nothing."""
        stop = cls()
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # nohup
                signal.signal(number, lambda *_: stop.request())
        return stop

    def request(self) -> None:
        self.requested = True

    def wait(self, seconds: float) -> bool:
        """Sleeps for `seconds` or until it is requested, and says whether it was."""
        end = time.monotonic() + seconds
        while not self.requested and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, 0.05))
        return self.requested
