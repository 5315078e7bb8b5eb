import json

import numpy as np
import pytest

from mhc_core import digit
from mhc_core.errors import MhcError
from mhc_sim.evaluation.running import replay
from mhc_sim.local import LocalClient
from mhc_sim.models.drives import deliverable
from mhc_sim.models.specs import full_spec, lean_spec
from mhc_sim.models.variant import STOCK, Tool, Variant

GAINS = np.full(20, 200.0), np.full(20, 5.0)
HEAVY = Variant(
    masses={"elbow": 1.5, "left_elbow": 2, "left_toe_a": 0.5},
    tools={"right": Tool(1.2)},
    torques={"knee": 150},
    kp={"elbow": 90},
)
ADDED = 3.5 - 2 * digit.LINKS["left_elbow"].mass + 0.5 - digit.LINKS["left_toe_a"].mass + 1.2
KNEE, ELBOW = (digit.MOTORS.index(f"right_{name}") for name in ("knee", "elbow"))


def test_both_models_take_on_a_variant():
    for model in (full_spec(HEAVY).compile(), lean_spec(*GAINS, 100, HEAVY).compile()):
        assert model.body_mass.sum() == pytest.approx(digit.MASS + ADDED)
        assert model.actuator("right_knee").forcerange.tolist() == [-150, 150]
    assert deliverable(np.full(20, 1e3), np.zeros(20), GAINS[1], HEAVY)[KNEE] == 150
    assert HEAVY.gains(*GAINS)[0][[KNEE, ELBOW]].tolist() == [200, 90]


def test_a_policy_file_brings_its_robot(policy_with):
    assert STOCK.to_json() == {}
    assert Variant.from_json(json.loads(json.dumps(HEAVY.to_json()))) == HEAVY
    policy = policy_with(robot=HEAVY.to_json())
    evaluated = replay("stand:still:2s:seed0.0", policy).model
    for model in (LocalClient(policy).simulator.robots.model, evaluated):
        assert model.body_mass.sum() == pytest.approx(digit.MASS + ADDED)
    with pytest.raises(MhcError, match=r"policy.onnx: metadata 'robot': .*wings"):
        LocalClient(policy_with(robot={"wings": 2}))


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"masses": {"head": 1}}, "no 'head'"),
        ({"speeds": {"knee": 0}}, "above 0"),
        ({"kp": {"knee": 900}}, "more than the drive accepts"),
        ({"tools": {"left": {"mass": float("nan")}}}, "above 0"),
        ({"tools": {"middle": {"mass": 1}}}, "left or right"),
        ([], "not a robot variant"),
    ],
)
def test_a_bad_variant_is_refused(values, cause):
    with pytest.raises(MhcError, match=cause):
        Variant.from_json(values)
