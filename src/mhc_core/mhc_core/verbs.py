"""`mhc info` and `mhc urdf`."""

from json import dumps

from mhc_core.files import SHIPPED_CLIPS, SHIPPED_POLICY


def info(json: bool = False) -> None:
    """Show where the shipped policies and clips are.

    Args:
        json: Print one JSON object.
    """
    from mhc_core.control.policy import shipped_policies

    facts, policies = {"policy": SHIPPED_POLICY, "clips": SHIPPED_CLIPS}, shipped_policies()
    if json:
        print(dumps(facts | {"policies": policies}, default=str))
        return
    for key, value in (facts | {"policies": ", ".join(policies)}).items():
        print(f"{key}: {value}")


def urdf() -> None:
    """Print Digit as a URDF, for robot_state_publisher and RViz."""
    from mhc_core.robot.urdf import describe

    print(describe())
