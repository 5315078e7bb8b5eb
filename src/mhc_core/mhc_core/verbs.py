"""`mhc info` and `mhc urdf`."""

from json import dumps

from mhc_core.files import SHIPPED_CLIPS, SHIPPED_POLICY


def info(json: bool = False) -> None:
    """Show where the shipped policy and clips are.

    Args:
        json: Print one JSON object.
    """
    facts = {"policy": SHIPPED_POLICY, "clips": SHIPPED_CLIPS}
    lines = (f"{key}: {value}" for key, value in facts.items())
    print(dumps(facts, default=str) if json else "\n".join(lines))


def urdf() -> None:
    """Print Digit as a URDF, for robot_state_publisher and RViz."""
    from mhc_core.robot.urdf import describe

    print(describe())
