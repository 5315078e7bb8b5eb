"""One control step: mix the sources, shape what they ask for, and ask the policy."""

import numpy as np

from mhc_core.control.limits import HardwareLimits
from mhc_core.control.mixer import Mixer
from mhc_core.control.policy import Policy
from mhc_core.control.shaper import Shaper
from mhc_core.directive import Directive
from mhc_core.robot import Command, Mode, State, Status

_LOST_STATES = 10  # after a gap this long, what the policy remembers is of no use


class Controller:
    def __init__(self, policy: Policy, limits: HardwareLimits = HardwareLimits()) -> None:
        """`limits` hold on hardware, and may be replaced at any time."""
        self.limits = limits
        self._policy, self._mixer, self._shaper = policy, Mixer(), Shaper(policy)
        self._ahead_steps = np.array(policy.ahead_steps)
        self._sequence = 0

    def offer(self, directive: Directive) -> None:
        """A refusal raises `MhcError`, and is in the statuses that follow."""
        self._mixer.offer(directive)

    def refuse(self, source: str, reason: str) -> None:
        """Tell a source that its message could not be used."""
        self._mixer.refuse(source, reason)

    def step(self, state: State) -> tuple[Command, Status]:
        """Until the robot is engaged every step is a first step, so that it can take over."""
        policy, mixer, shaper, sensors = self._policy, self._mixer, self._shaper, state.sensors
        in_control = state.mode in (Mode.ENGAGED, Mode.DISENGAGING)
        unbroken = not self._sequence or 0 < state.sequence - self._sequence < _LOST_STATES
        self._sequence = state.sequence
        if not (in_control and unbroken):
            policy.reset()
            shaper.reset()
        if state.mode != Mode.ENGAGED or not unbroken:
            mixer.clear()
        target, mask = mixer.step()
        batch = {name: values[None] for name, values in sensors.items()}
        limits = self.limits if state.hardware else None
        target, mask = shaper.step(target[None], mask[None], batch, limits)
        ahead = shaper.ahead(*mixer.ahead(self._ahead_steps)) if policy.ahead_steps else ()
        setpoint = shaper.protect(policy.act(sensors, target, mask, *ahead))[0]
        pull = policy.kp * (setpoint - sensors["motor_position"])
        status = Status(
            state,
            target[0],
            mask[0],
            mixer.sources,
            limited=shaper.limited[0] & in_control,
            refused=mixer.refused,
            torque=pull - policy.kd * sensors["motor_velocity"],
            posture_range=shaper.bounds.posture,
        )
        return Command(state.sequence, setpoint, policy.kp, policy.kd), status
