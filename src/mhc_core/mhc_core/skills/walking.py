"""Walking to a place and a heading. Places on the floor are complex numbers, x + iy."""

import cmath
import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

import numpy as np

from mhc_core import pose, rotations
from mhc_core.skills.body import Body
from mhc_core.skills.hands import Hands
from mhc_core.skills.stage import BLOCKED, SkillError, Stage


class Pace(NamedTuple):
    forward: float  # m/s
    backward: float
    sideways: float
    turning: float  # rad/s
    braking: float  # m/s²; it speeds up three times as quickly

    def along(self, direction: complex) -> float:
        """The top speed in a direction of the heading frame."""
        ahead = self.forward if direction.real > 0 else self.backward
        return abs(direction) / math.hypot(direction.real / ahead, direction.imag / self.sideways)


class Tolerance(NamedTuple):
    distance: float
    angle: float


BRISK, LADEN = Pace(1.15, 0.75, 0.5, 1.8, 0.7), Pace(0.6, 0.4, 0.3, 0.9, 0.5)
EXACT, NEAR, ROUGH = Tolerance(0.017, 0.018), Tolerance(0.033, 0.04), Tolerance(0.15, 0.2)

_TURN_GAIN, _TURN_BRAKING = 4.5, 4.0  # 1/s, rad/s²
_LAG = 0.13  # s by which the robot trails its commands
# Over less time than these, ahead and across, the commands say more than the odometry does.
_SURGE_SECONDS, _SWAY_SECONDS = 0.3, 0.8
_CREEPING, _BIAS_SECONDS, _MOST_BIAS = 0.015, 2.0, 0.1  # m owed; s; m/s
_STOP_WITHIN = 0.67  # of the tolerance: the last step adds the rest
_CORNER = 0.2  # m from a waypoint, at which it turns to the next
_SWERVE = 2.5  # rad that it can turn in a metre
_STILL_SPEED, _STILL_SECONDS = 0.15, 0.5
_TRIES = 4  # at the tolerance that was asked for; then `NEAR` will do
_HOP = 0.1, 0.5  # m; a second try would double the steps of such a walk, so `NEAR` does at once
_STUCK_SECONDS = 1.2


def _turn(angle: float) -> float:
    return float(rotations.wrap(angle))


class Walk(Stage):
    """Ends standing, once the base, or else the point between the feet, is measured to be there."""

    name = "walking"
    gain = 4.5  # m/s for each metre that is left
    straight_in = 0.1  # m from the goal, by which it has the goal's heading

    def __init__(
        self,
        goal: complex,
        yaw: float,
        tolerance: Tolerance = EXACT,
        via: Sequence[complex] = (),
        by_feet: bool = False,
    ) -> None:
        self._route, self._yaw = [*via, goal], yaw
        self._tolerance, self._by_feet = tolerance, by_feet
        self._velocity, self._turn_rate = 0j, 0.0  # in the heading frame
        self._overhang = 0.0  # m from the feet forward to the base
        self._bias = 0j  # how much faster than asked the robot goes
        self._owed = 0j  # the way that it has been asked for and has yet to go
        self._short = 0j  # how much of that it has been seen not to go, as under a load
        self._tries, self._standing, self._stuck = 0, False, 0.0
        self._rest: list[tuple[complex, complex]] = []  # its places and headings since it stopped

    def _measure(self, body: Body) -> complex:
        return complex(*body.position[:2]) - cmath.rect(self._overhang, body.yaw)

    def _note_overhang(self, body: Body) -> None:
        """The base moves more smoothly than the feet, so it is steered in their stead."""
        if self._by_feet and not body.travelling:
            offset = complex(*(body.position - body.feet)[:2])
            self._overhang = (offset / cmath.rect(1, body.yaw)).real

    def _distance(self) -> float:
        return sum(abs(end - start) for start, end in pairwise([self._place, *self._route]))

    def begin(self, body: Body, hands: Hands) -> None:
        self._note_overhang(body)
        self._place, self._heading = self._measure(body), body.yaw
        vx, vy, self._turn_rate = body.status.target[pose.TRAVEL]
        self._velocity = complex(vx, vy)
        self._pace = LADEN if hands.carrying else BRISK
        self._facing = self._choose_facing()
        self._standing = not body.travelling and self._within(self._tolerance)
        self._spare_tries = 0 if _HOP[0] < self._distance() < _HOP[1] else _TRIES - 1
        self.patience = 25 + self._distance() / 0.2

    def _choose_facing(self) -> float | None:
        """The quickest of facing the way (0), backing (pi), and only turning to the goal's yaw."""
        pace, distance, way = self._pace, self._distance(), self._route[0] - self._place
        if distance < 0.4 or not way:
            return None
        bearing, turn = cmath.phase(way), _turn(self._yaw - self._heading)
        headings = self._heading + turn * np.array([0.4, 0.8, 1.0])
        speed = fmean(pace.along(cmath.rect(1, bearing - heading)) for heading in headings)
        seconds: dict[float | None, float] = {None: distance / speed + abs(turn) / pace.turning / 3}
        for facing, speed in ((0.0, pace.forward), (math.pi, pace.backward)):
            turns = sum(abs(_turn(bearing + facing - yaw)) for yaw in (self._heading, self._yaw))
            seconds[facing] = distance / speed + turns / pace.turning / 2
        return min(seconds, key=seconds.__getitem__)

    def _within(self, tolerance: Tolerance, share: float = 1.0) -> bool:
        turn = abs(_turn(self._yaw - self._heading))
        return self._distance() < share * tolerance.distance and turn < share * tolerance.angle

    def _track(self, body: Body) -> None:
        """Estimate where it would come to rest, and learn how it strays from slow commands."""
        vx, vy, turn_rate = body.status.target[pose.TRAVEL]  # as the limits have let them through
        forward, elapsed = cmath.rect(1, self._heading), body.elapsed
        self._place += (complex(vx, vy) + self._bias * body.travelling) * forward * elapsed
        self._heading += turn_rate * elapsed
        self._owed += (complex(vx, vy) * forward - self._owed / _LAG) * elapsed
        surprise = (self._measure(body) + self._owed - self._short - self._place) / forward
        correction = (
            complex(surprise.real / _SURGE_SECONDS, surprise.imag / _SWAY_SECONDS) * elapsed
        )
        self._place += correction * forward
        self._heading += _turn(body.yaw - self._heading) * elapsed / _SWAY_SECONDS
        if body.travelling and abs(self._owed) < _CREEPING:
            bias = self._bias + correction / _BIAS_SECONDS
            self._bias = bias * _MOST_BIAS / max(abs(bias), _MOST_BIAS)

    def _check_progress(self, body: Body) -> None:
        asked = complex(*body.status.target[pose.TRAVEL][:2]) * cmath.rect(1, body.yaw)
        stuck = abs(asked) > 0.12 and (complex(*body.velocity[:2]) / asked).real < 0.3
        self._stuck = max(self._stuck + body.elapsed * (1 if stuck else -1), 0)
        if self._stuck > _STUCK_SECONDS:
            raise SkillError(BLOCKED, f"the robot gets no further, {self.remaining:.2f} m short")

    def _steer(self, body: Body) -> None:
        pace, forward = self._pace, cmath.rect(1, self._heading)
        if len(self._route) > 1 and abs(self._route[0] - self._place) < _CORNER:
            del self._route[0]
        way = self._route[0] - self._place
        distance = self._distance()

        heading = self._yaw
        if self._facing is not None:
            # It may face away from the goal's yaw by as much as it can turn back on the way.
            leeway = _SWERVE * max(distance - self.straight_in, 0)
            away = _turn(cmath.phase(way) + self._facing - self._yaw)
            heading += math.copysign(min(abs(away), leeway), away)
        turn = _turn(heading - self._heading)
        rate = min(_TURN_GAIN * abs(turn), math.sqrt(_TURN_BRAKING * abs(turn)), pace.turning)
        most = 2 * _TURN_BRAKING * body.elapsed
        self._turn_rate += np.clip(math.copysign(rate, turn) - self._turn_rate, -most, most)

        way = way / forward or 1e-9
        top = pace.along(way) * (1 - 0.35 * (rate / pace.turning) ** 2)
        speed = min(top, self.gain * distance, math.sqrt(2 * pace.braking * distance))
        self._velocity *= cmath.rect(1, -self._turn_rate * body.elapsed)
        change, most = speed * way / abs(way) - self._velocity, 3 * pace.braking * body.elapsed
        self._velocity += change * most / max(abs(change), most)
        asked = self._velocity - self._bias
        self.travel = (asked.real, asked.imag, self._turn_rate)

    def _settle(self, body: Body) -> bool:
        """The torso rocks for a while after the last step, so this takes its mean place."""
        self._note_overhang(body)
        self._rest.append((self._measure(body), cmath.rect(1, body.yaw)))
        if body.travelling or math.hypot(*body.velocity) > _STILL_SPEED:
            self._rest.clear()
        if len(self._rest) * pose.DT < _STILL_SECONDS:
            return False
        place, forward = np.mean(self._rest[len(self._rest) // 3 :], axis=0)
        self._place, self._heading = complex(place), cmath.phase(forward)
        self._standing, self._tries = False, self._tries + 1
        arrived = self._within(self._tolerance) or (
            self._tries > self._spare_tries and self._within(NEAR)
        )
        if not arrived and NEAR.distance < self._distance() < 2 * NEAR.distance:
            self._short += (self._route[-1] - self._place) / 2
            self._place -= self._short
        return arrived

    def step(self, body: Body, hands: Hands, seconds: float) -> bool:
        self._track(body)
        self.remaining = self._distance()
        if self._standing:
            return self._settle(body)
        if self._within(self._tolerance, _STOP_WITHIN):
            self._standing, self._rest = True, []
            self._velocity, self._turn_rate, self.travel = 0j, 0.0, Stage.travel
        else:
            self._check_progress(body)
            self._steer(body)
        return False
