"""The console as a node of the stack."""

import sys

from mhc_core.errors import MhcError
from mhc_ros.connection import Connection
from mhc_ros.node import MhcNode, serve
from mhc_teleop.console.app import Console


class ConsoleNode(MhcNode):
    def __init__(self) -> None:
        super().__init__("console")
        self._port, self._tour = self.parameter("port", 8090), self.parameter("tour", False)

    def run(self) -> int:
        with Connection(self.get_namespace(), timeout=1.0, await_controller=False) as client:
            console = None
            while not self.stopping.requested:
                try:
                    status = client.next_status()
                except MhcError:  # the controller is not up yet, or no longer
                    continue
                if not console:
                    console = Console(client, self._port, self._tour)
                    console.announce(open_browser=self._tour and sys.stdout.isatty())
                console.update(status)
            if console:
                console.close()
        return 0


def main() -> None:
    serve(ConsoleNode)


if __name__ == "__main__":
    main()
