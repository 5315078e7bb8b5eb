"""A recipe of your own: Digit carries a tool, has weaker knees, and learns to tread softly.

mhc train --run runs/tool --recipe examples/own_recipe.py --start-from shipped --minutes 15
mhc eval runs/tool/policy.onnx --trials walk
"""

from mhc_sim.models.variant import Tool, Variant
from mhc_training.config import Curriculum, Recipe
from mhc_training.env.rewards import Step


def hard_landing(step: Step):
    """A term gives one value for each side of each robot."""
    sinking = step.true.sole_velocity[..., 2:].clamp(max=0)
    return sinking.abs() * (step.true.clearance < 0.01)


recipe = Recipe(
    rewards={"hard_landing": -0.5, "power": -3e-4},  # a new term, and one of ours reweighted
    robot=Variant(
        tools={"right": Tool(mass=1.5, length=0.2)},
        torques={"knee": 180},
        kp={"elbow": 200},
    ),
    curriculum=Curriculum(max_push=80, rough=0.3, randomization=0.5),
)
