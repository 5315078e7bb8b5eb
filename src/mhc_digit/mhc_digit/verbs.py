"""`mhc check`."""


def check(
    address: str,
    library: str,
    policy: str = "default",
    ports: tuple[int, int, int] = (25500, 25501, 8080),
) -> int:
    """Test the bridge's assumptions on a standing robot. Nothing moves.

    Args:
        address: The robot's IPv4 address.
        library: Your build of Agility's low-level library.
        policy: The policy whose gains to check: a file, or a shipped policy's name.
        ports: The port to send to, the port to listen on, and the websocket's.
    """
    from mhc_core.control.policy import Policy
    from mhc_digit.bridge.check import check_robot
    from mhc_digit.bridge.llapi import Endpoint

    findings = check_robot(Endpoint(address, library, *ports), Policy(policy))
    for passed, text in findings:
        print("ok  " if passed else "FAIL", text)
    return int(not all(passed for passed, _ in findings))
