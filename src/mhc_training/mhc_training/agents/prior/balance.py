"""How planted feet hold the body up: the centre of pressure, each foot's share, the setpoints."""

from torch import Tensor

from mhc_training.agents.prior import leg
from mhc_training.agents.prior.body import Body
from mhc_training.agents.prior.command import Command
from mhc_training.agents.prior.memory import Memory
from mhc_training.agents.prior.outputs import Action
from mhc_training.agents.prior.placement import Foot
from mhc_training.agents.prior.settings import Balance, Prior
from mhc_training.agents.prior.sides import ACROSS, YAW, other
from mhc_training.agents.tensors import constant, join, length


def displacement(command: Command, memory: Memory) -> Tensor:
    """Of the body from its place over the loaded feet: x, y, yaw. A walking body has no place."""
    misplaced = (command.foot - memory.foot) * (0.5 - memory.unload)
    misplaced = misplaced.masked_fill(command.walking, 0)
    return misplaced + other(misplaced) * ACROSS


def pressure(displaced: Tensor, velocity_error: Tensor, settings: Balance) -> Tensor:
    """How far the centre of pressure must move to bring the body back: x, y."""
    spring = displaced[..., :2] * constant(settings.stiffness)
    return spring + velocity_error * constant(settings.damping)


def unload(
    command: Command, memory: Memory, action: Action, foot: Foot, pressure: Tensor, prior: Prior
) -> Tensor:
    """The nearer a planted foot is to the balance point, the more of the weight it takes."""
    settings = prior.balance
    distance = length(command.foot[..., :2] - command.balance) + settings.share_softness
    sideways = pressure[..., 1:].clamp(-settings.max_pressure, settings.max_pressure)
    claim = (1 - foot.airborne) * other(distance) * (1 + settings.weight_shift * sideways)
    claim = claim * (prior.authority.weight * action.weight).clamp(-3, 3).exp()
    shift = settings.share_rate * (0.5 - claim / (claim + other(claim)) - memory.unload)
    return memory.unload + shift.clamp(-settings.max_share_step, settings.max_share_step)


def support(
    body: Body, command: Command, now: Memory, pressure: Tensor, settings: Balance
) -> Tensor:
    """This leg's ground force in body weights, then its moment about the ankle in x and y."""
    along, across = pressure.split(1, -1)
    along = along.clamp(-settings.max_pressure, settings.max_pressure)
    across = across.clamp(-settings.max_edge_pressure, settings.max_edge_pressure)
    on_sole = join(along, across.masked_fill(command.walking, 0))
    force = leg.aim_at_mass(body.ankle, body.tilt, now.payload, on_sole)
    force = force + settings.parallel * (0.5 + now.unload) * (other(force) * leg.MIRROR - force)
    return join(force, on_sole) * (0.5 - leg.HANGING - now.unload)


def motion(
    body: Body, command: Command, memory: Memory, foot: Foot, displaced: Tensor, settings: Balance
) -> Tensor:
    """The changes to aim for: the foot's x, y, yaw and lift, and the base's roll, pitch, height."""
    centring = displaced.clamp(-settings.max_centring, settings.max_centring) * memory.on_both
    turning = command.heading_error * (1 - foot.airborne) * (settings.turning * YAW)
    aim = join(foot.place + centring + turning, foot.lift) + foot.lead
    reach = (aim - join(body.foot, body.clearance)).clamp(-settings.max_reach, settings.max_reach)
    # A planted leg brings the torso to its goal; a lifted one allows for where the torso is.
    righting = (command.goal[..., 3:] - body.posture) * constant(settings.righting)
    return join(reach, righting * (1 - settings.swing_slack * foot.airborne))
