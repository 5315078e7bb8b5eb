"""Each part of the prior does what it is for, with the network silent."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from mhc_core import digit, pose, rotations
from mhc_core.robot import kinematics
from mhc_training.agents.inputs import Sensors, Targets
from mhc_training.agents.prior import arms, balance, leg, placement, restraint, timing
from mhc_training.agents.prior.command import preview
from mhc_training.agents.prior.outputs import ACTIONS, Action
from mhc_training.agents.prior.settings import Placement, Prior, Restraint
from mhc_training.config import Recipe
from mhc_training.methods import new_agent

PRIOR, AGENT = Prior(), new_agent(Recipe()).requires_grad_(False)
SILENT = Action.unpack(torch.zeros(1, 2, ACTIONS))
AHEAD = len(AGENT.ahead_steps)
LEFT, RIGHT = 0, 1


def tensor(values):
    return torch.tensor(np.array(values), dtype=torch.float32)


def sides(left, right):
    return tensor([[np.atleast_1d(left), np.atleast_1d(right)]])


def planar(x=0.0, y=0.0):
    return sides((x, y), (x, -y))


def targets(target=pose.REST, mask=pose.ROOT_MASK, later=None):
    known = np.tile(mask * (later is not None), AHEAD)
    ahead = np.tile(target if later is None else later, AHEAD) * known
    return Targets(*(tensor([values]) for values in (target * mask, mask, ahead, known)))


@torch.no_grad()
def standing(wanted=None, attitude=(0, 0, 0), memory=None):
    sensors = digit.STAND, np.zeros(20), rotations.attitude_quaternion(attitude), np.zeros(3)
    memory = torch.zeros(1, AGENT.memory_size) if memory is None else memory.pack()
    return AGENT.perceive(Sensors(*(tensor([x]) for x in sensors)), wanted or targets(), memory)


def asking(**fields):
    target = pose.REST.copy()
    target[pose.indices(fields)] = list(fields.values())
    return target


def test_the_series_gives_the_ankle():
    rng = np.random.default_rng(0)
    motors, tilt = rng.normal(digit.STAND, 0.3, (50, 20)), rng.normal(0, 0.4, (50, 2))
    base = kinematics.Frame(np.zeros(3), rotations.attitude_matrix(np.pad(tilt, ((0, 0), (0, 1)))))
    exact = kinematics.link_frames(kinematics.joint_angles(motors), base)["left_toe_roll"].position
    found = leg.ankle(leg.waves(tensor(np.c_[motors[:, :4], tilt])))
    assert found == pytest.approx(exact, abs=2e-3)


def servo(columns, values):
    posture, demands = tensor([[[*digit.STAND[:4], 0, 0]] * 2]), torch.zeros(1, 2, 12)
    demands[..., columns] = tensor(values)
    return posture[0, 0], leg.Servo(AGENT.kp)(leg.waves(posture), demands)[0, 0]


def test_the_servo_moves_the_ankle_as_asked():
    posture, change = servo([0, 1, 3], [0.02, -0.01, 0.015])
    moved = posture + torch.nn.functional.pad(change[:4], (0, 2))
    travel = leg.ankle(leg.waves(moved)) - leg.ankle(leg.waves(posture))
    assert travel.numpy() == pytest.approx([0.02, -0.01, 0.015], abs=3e-3)


@pytest.mark.parametrize("axis", [0, 1])
def test_pressure_towards_an_edge_turns_that_edge_of_the_sole_down(axis):
    motors = digit.STAND.copy()
    motors[4:6] += servo([10 + axis], [0.01])[1][4:].numpy()
    before, after = (
        kinematics.site_frame(kinematics.link_frames(kinematics.joint_angles(m)), "left_sole")
        for m in (digit.STAND, motors)
    )
    sinking = (before.rotation - after.rotation)[2, :2]
    assert sinking[axis] > 5 * abs(sinking[1 - axis])


def test_the_heading_error_counts_the_turn_that_was_asked_for_and_not_made():
    _, memory = AGENT.act(standing(targets(asking(turn_rate=1))))
    error = standing(attitude=(0, 0, 0.005), memory=memory).command.heading_error
    assert error.flatten().numpy() == pytest.approx([0.015, -0.015], abs=2e-4)


def test_a_jump_of_the_goal_is_spread_over_time_and_gaps_are_filled_with_rest():
    body, command, _, _ = standing(targets(asking(vx=1.5), pose.mask_of(["vx"])))
    assert command.goal[0, LEFT, 0] == pytest.approx(PRIOR.commands.root_rates[0] * pose.DT)
    assert command.free.all() and command.walking.all()
    assert command.arm.numpy() == pytest.approx(body.arm.numpy())


def test_a_frame_ahead_shows_which_foot_will_lift_and_an_unknown_one_shows_nothing():
    whole, lifted = np.ones(46, bool), asking(left_knee=-0.3)
    known, unknown = (targets(pose.REST, whole, later) for later in (lifted, None))
    *_, lift, flag = preview(known, standing(known).command)[0, :, :7].T
    assert lift[LEFT] > 0.05 and lift[RIGHT] == 0 and flag.all()
    assert not preview(unknown, standing(unknown).command).any()


def test_travel_is_cut_to_what_the_posture_allows_and_keeps_its_direction():
    travel = tensor(np.random.default_rng(0).uniform((-1, -1, -6), (1.6, 1, 6), (200, 3)))
    upright, crouched = (
        restraint.walkable(travel, tensor(posture), Restraint()) / travel
        for posture in ((0, 0, 0.98), (0, 0.6, 0.7))
    )
    assert upright.numpy() == pytest.approx(upright[:, :1].expand(-1, 3).numpy(), rel=1e-5)
    assert (crouched > 0).all() and (crouched <= upright).all() and (crouched < upright).any()
    brisk = tensor([1.5, 0, 0])
    assert (restraint.walkable(brisk, tensor([0, 0, 0.98]), Restraint()) == brisk).all()


def test_a_squat_bows_less_than_a_stand():
    bows = restraint.reachable(tensor([[0, 1.1]] * 2), tensor([[0.98], [0.55]]), Restraint())[:, 1]
    assert bows[0] == pytest.approx(1.1) and bows[1] < 0.7


def test_recovery_starts_in_a_stumble_and_fades():
    errors = tensor([[0.1, 0], [0, -1.5], [0, 0]])
    calm, stumbling, later = restraint.recovery(tensor([[0], [0], [1]]), errors, Restraint())
    assert calm == 0 and stumbling == 1 and 0.9 < later < 1


def phase(pressure=(0, 0), action=SILENT, error=(0, 0), wanted=None, **memory):
    _, command, start, _ = standing(wanted)
    start = start._replace(foot=command.foot, **memory)
    return timing.advance(command, start, action, planar(*error), planar(*pressure), PRIOR)


def test_a_step_starts_to_walk_or_to_catch_the_body_and_with_the_unloaded_leg():
    assert not phase().swing.any()
    assert phase(wanted=targets(asking(vx=0.5))).swing.count_nonzero() == 1
    for unloaded, unload in ((LEFT, 0.3), (RIGHT, -0.3)):
        swing = phase((0.3, 0), unload=sides(unload, -unload)).swing
        assert swing[0, unloaded] > 0 == swing[0, 1 - unloaded]


def test_the_network_can_start_a_step_pick_its_leg_and_hold_it_back():
    swing = phase(action=SILENT._replace(trigger=sides(0, 3))).swing
    assert swing[0, RIGHT] > 0 == swing[0, LEFT]
    veto = SILENT._replace(trigger=sides(-2, -2))
    assert not phase((0.3, 0), veto).swing.any()
    assert not phase(action=veto, wanted=targets(asking(vx=0.5))).swing.any()


def test_a_step_hurries_in_a_stumble_but_waits_for_a_foot_that_is_short_of_its_foothold():
    def progress(**changes):
        return phase(swing=sides(0.75, 0), **changes).swing[0, LEFT] - 0.75

    assert progress(error=(0, 1)) > progress() > progress(miss=sides(0.3, 0)) > 0


def placed(error=(0, 0), action=SILENT):
    body, command, memory, _ = standing()
    late = timing.Phase(sides(0.7, 0), memory.landed, torch.ones(1, 2, 1))
    return placement.place(body, command, memory, action, late, planar(*error), PRIOR)


def test_a_lifted_foot_heads_where_the_body_is_falling_and_the_planted_one_stays():
    moved = placed((0.5, 0.5)).place - placed().place
    assert (moved[0, LEFT, :2] > 0.02).all() and not moved[0, RIGHT].any()
    assert placed().lift[0, LEFT] > 0 == placed().lift[0, RIGHT]


def test_the_network_can_move_a_foothold():
    moved = placed(action=SILENT._replace(foothold=planar(-1, 0))).place - placed().place
    assert moved[0, LEFT, 0] < -0.02


def test_no_foothold_is_on_the_other_foot():
    landings = tensor(np.random.default_rng(0).uniform(-0.7, 0.7, (500, 3)))
    settings, other = Placement(), tensor([0, 0.1, 0])  # so at y = -0.1, as this side sees it
    x, y, _ = placement.clear_of(other, landings, settings).T
    assert ((y >= settings.least_gap - 0.1 - 1e-6) | (x > landings[:, 0] + 0.2)).all()


def test_the_weight_goes_to_the_foot_that_the_body_is_falling_towards_and_off_a_lifted_one():
    _, command, memory, _ = standing()
    down = placed()._replace(airborne=sides(0, 0))
    assert balance.unload(command, memory, SILENT, down, planar(0, 0.05), PRIOR)[0, LEFT] < -0.05
    assert balance.unload(command, memory, SILENT, placed(), planar(), PRIOR)[0, LEFT] > 0.1


def test_two_planted_feet_carry_the_weight_without_pushing_each_other_apart():
    body, command, memory, _ = standing()
    parallel, aimed = (
        balance.support(body, command, memory, planar(), replace(PRIOR.balance, parallel=share))[0]
        for share in (1, 0)
    )
    assert parallel[:, 2].sum() == pytest.approx(1 - 2 * leg.HANGING)
    assert parallel[:, 1].abs().max() < 1e-5 and aimed[:, 1].abs().min() > 0.04


def test_the_arm_integrates_a_steady_error_up_to_a_bound():
    body, command, memory, _ = standing()
    for _ in range(300):
        arm = arms.servo(body.arm - 0.1, command.arm, memory, AGENT.kp, AGENT.kd, PRIOR.arms)
        memory = memory._replace(arm_bias=arm.bias)
    assert (arm.setpoint - command.arm)[0, LEFT].numpy() == pytest.approx(PRIOR.arms.max_bias)
