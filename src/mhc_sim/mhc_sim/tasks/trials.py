"""Each skill's trial. A seed draws the robot, its noise and the task; the truth judges it."""

import cmath
import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from mhc_core import pose, rotations
from mhc_core.directive import Directive
from mhc_core.motion import Motion
from mhc_sim.tasks import hanoi
from mhc_sim.tasks.errand import Errand
from mhc_sim.tasks.props import Box, Stand, room
from mhc_sim.tasks.subject import Outcome, Subject

_POSE_ERROR, _YAW_ERROR = 0.02, 0.02  # m in each coordinate, and rad, in what `pick` is told

Run = tuple[Subject, list[Outcome]]


def _walk(policy: Path | str, seed: int, name: str, goal: complex, yaw: float) -> Run:
    digit = Subject(policy, seed)
    before, robots = digit.footsteps, digit.simulator.robots
    outcome = digit.attempt(name, digit.go_to(goal.real, goal.imag, yaw))
    digit.sleep(0.5)  # it must stay there by itself
    outcome.figures |= {
        "steps": digit.footsteps - before,
        "error, cm": 100 * abs(complex(*robots.qpos[0, :2]) - goal),
        "yaw error, rad": float(abs(rotations.wrap(robots.attitude[0, 2] - yaw))),
    }
    return digit, [outcome]


def go_to(policy: Path | str, seed: int) -> Run:
    """Anywhere within 4 m, at any heading."""
    rng = np.random.default_rng(seed)
    bearing, yaw = rng.uniform(-math.pi, math.pi, 2)
    return _walk(policy, seed, "go_to", cmath.rect(4 * math.sqrt(rng.random()), bearing), yaw)


def sidestep(policy: Path | str, seed: int) -> Run:
    """0.3 m to the left or to the right."""
    return _walk(policy, seed, "go_to", 0.3j * (-1) ** seed, 0)


def _reach(digit: Subject, side: int, point: np.ndarray, seconds: float) -> Motion:
    left, right = (None, point) if side else (point, None)
    return digit.reach(left, right, seconds, frame="world")


def reach(policy: Path | str, seed: int) -> Run:
    """One hand, 0.2 to 0.45 m ahead, up to 0.4 m to its side, and 0.3 to 1.6 m high."""
    digit, side = Subject(policy, seed), seed % 2
    point = np.random.default_rng(seed).uniform((0.2, 0.05, 0.3), (0.45, 0.4, 1.6))
    point[1] *= (-1) ** side
    outcome = digit.attempt("reach", _reach(digit, side, point, 2.5))
    outcome.figures["error, cm"] = 100 * math.dist(digit.simulator.robots.hands[0, side], point)
    return digit, [outcome]


def steady(policy: Path | str, seed: int) -> Run:
    """A hand at chest height, for 4 s of stepping on the spot."""
    digit, side = Subject(policy, seed), seed % 2
    point = np.random.default_rng(seed).uniform((0.3, 0.15, 1.0), (0.4, 0.3, 1.3))
    point[1] *= (-1) ** side
    motion, misses = _reach(digit, side, point, 6), []
    digit.sleep(2)
    before = digit.footsteps
    for step in range(4 * pose.RATE_HZ):
        # The robot stands unless it is asked to travel: so it turns a little to and fro.
        vx, vy = -digit.status.state.position[:2]
        fields = {"vx": vx, "vy": vy, "turn_rate": 0.1 * (-1) ** (step // pose.RATE_HZ)}
        digit.send(Directive.holding(fields, "on the spot"))
        digit.next_status()
        misses.append(math.dist(digit.simulator.robots.hands[0, side], point))
    outcome = digit.attempt("reach", motion)
    rms = 100 * math.sqrt(np.mean(np.square(misses)))
    outcome.figures = {"steps": digit.footsteps - before, "RMS error, cm": rms}
    return digit, [outcome]


def _carry(policy: Path | str, seed: int, errand: Errand, error: np.ndarray) -> Run:
    digit = Subject(policy, seed, scene=errand.scene())
    outcomes = [digit.fetch(errand.box, error)]
    if not outcomes[0].failure:
        outcomes.append(digit.deliver(errand.box, errand.target, errand.goal.yaw))
    return digit, outcomes


def tables(policy: Path | str, seed: int) -> Run:
    """A box of 3 kg, from one table to another."""
    return _carry(policy, seed, Errand.between_tables(np.random.default_rng(seed)), np.zeros(4))


def boxes(policy: Path | str, seed: int) -> Run:
    """Any box and any two stands. The pose that `pick` is told is wrong by up to 2 cm."""
    rng = np.random.default_rng(seed)
    error = rng.uniform(-1, 1, 4) * (*[_POSE_ERROR] * 3, _YAW_ERROR)
    return _carry(policy, seed, Errand.any(rng), error)


def towers(policy: Path | str, seed: int) -> Run:
    """Humanoid Hanoi. It ends at the first skill that fails, or when a tower is down."""
    task, patience = hanoi.Hanoi.random(seed), hanoi.SECONDS_FOR_A_SKILL
    digit, stacks = Subject(policy, seed, scene=task.scene()), [list(task.boxes), [], []]
    outcomes, failure = [], ""
    for number, (source, target) in enumerate(hanoi.moves(len(task.boxes)), 1):
        box, tower = stacks[source].pop(), task.towers[target]
        outcomes.append(digit.fetch(box, np.zeros(4), patience))
        if not outcomes[-1].failure:
            centre = tower.centre(box.size, stacks[target])
            outcomes.append(digit.deliver(box, centre, tower.yaw, patience))
        stacks[target].append(box)
        if outcomes[-1].failure or not task.stands(digit, stacks):
            failure = f"the towers are wrong after move {number}, of the {box.name} box"
            break
    return digit, [
        *outcomes,
        Outcome("all seven moves", failure, {"seconds": digit.simulator.time}),
    ]


def crowd(policy: Path | str, seed: int) -> Run:
    """The simulation's speed on one core, in a walk between ten loose boxes."""
    size = np.full(3, 0.3)
    stands = [Stand(complex(0.8 * (n // 2), (-1) ** n), 0) for n in range(10)]
    props = [Box(f"box{n}", stand.centre(size), size, 0, 2) for n, stand in enumerate(stands)]
    digit = Subject(policy, seed, scene=room("ten boxes", *props))
    start, outcome = time.process_time(), digit.attempt("go_to", digit.go_to(4, 0, 0))
    speed = outcome.figures["seconds"] / (time.process_time() - start)
    outcome.figures = {"times real time": speed}
    return digit, [outcome]


Trial = Callable[[Path | str, int], Run]
