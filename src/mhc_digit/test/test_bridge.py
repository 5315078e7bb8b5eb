"""Who has the robot, and what each request comes to. The robot keeps still: no physics runs."""

from dataclasses import replace

import numpy as np
import pytest

from mhc_core.robot import Mode

ENGAGED = ("low-level-api", "request")


def spoil(how):
    return lambda rig: setattr(rig, "spoil", how)


def inject(fault):
    return lambda rig: rig.inject(fault)


def not_finite(command):
    return replace(command, setpoint=command.setpoint * np.nan)


@pytest.mark.parametrize(
    ("fault", "reason", "mode", "cause"),
    [
        (spoil(lambda _: None), "commands went stale", "locomotion", "request"),
        (spoil(not_finite), "not finite", "locomotion", "request"),
        (inject("silence"), "state went stale", "locomotion", "request"),
        (inject("freeze"), "state went stale", "locomotion", "request"),
        (inject("nan"), "reading was not finite", "damping", "request"),
        (inject("error"), "reports an error", "locomotion", "request"),
        (inject("websocket"), "websocket was lost", "locomotion", "watchdog"),
        (lambda rig: rig.operator.take(), "took the privilege", "locomotion", "watchdog"),
        (lambda rig: rig.operator.take(priority=9), "privilege", "locomotion", "watchdog"),
        (lambda rig: rig.request("stop"), "emergency stop", "damping", "request"),
    ],
)
def test_a_fault_ends_in_its_safe_mode_and_stays_there(rig, fault, reason, mode, cause):
    rig.engage()
    fault(rig)
    rig.run(0.8)
    assert reason in rig.state.reason
    assert rig.state.mode == (Mode.IDLE if mode == "locomotion" else Mode.STOPPED)
    assert rig.modes() == [ENGAGED, (mode, cause)]


def test_a_lost_privilege_is_not_taken_back_until_a_person_engages(rig):
    rig.engage()
    rig.operator.take()
    rig.run(0.5)
    assert rig.request("disengage") == ""
    assert rig.operator.ask("get-privileges")[-1][1]["privileges"][0]["has"]
    assert rig.websocket.sent.count("request-privilege") == 1
    rig.engage()


@pytest.mark.parametrize("seed", range(40))
def test_an_operators_damping_or_disable_stands_whatever_the_bridge_is_doing(rig, seed):
    rng = np.random.default_rng(seed)
    mode = ("damping", "disabled")[seed % 2]
    rig.begin("engage")
    rig.run(rng.uniform(0.04, 0.15))
    events = [
        (lambda: rig.operator.take(mode)) if seed % 4 < 2 else (lambda: rig.inject(mode)),
        [
            lambda: None,
            lambda: rig.inject("error"),
            lambda: rig.inject("nan"),
            lambda: spoil(lambda _: None)(rig),
            lambda: rig.begin("disengage"),
        ][seed // 8],
    ]
    for event in events:
        event()
        rig.run(rng.uniform(0.011, 0.03))
    rig.run(0.3)
    modes = [entered for entered, _ in rig.modes()]
    assert modes.index(mode) == len(modes) - 1 and rig.state.mode == Mode.STOPPED
    assert f"not {mode}" in rig.request("engage")
    assert rig.request("stop") == "" and rig.robot.mode == mode


def test_engaging_does_not_undo_a_damping_that_the_bridge_has_not_heard_of_yet(rig):
    rig.inject("damping")
    assert "damping mode" in rig.request("engage")
    assert rig.modes() == [("damping", "operator")]


def test_the_state_follows_a_robot_that_others_stop_and_stand_up(rig):
    assert rig.request("stop") == ""
    for mode, shown in (("locomotion", Mode.IDLE), ("disabled", Mode.STOPPED)):
        rig.operator.take(mode)
        rig.run(0.4)
        assert (rig.robot.mode, rig.state.mode) == (mode, shown) and mode in rig.state.reason


OBSTACLES = {
    "another client has the privilege": (
        lambda rig: rig.operator.take(priority=9),
        lambda rig: rig.operator.ask("drop-privilege"),
    ),
    "cannot be changed now": (inject("refuse"), lambda rig: rig.inject("refuse", on=False)),
    "websocket": (inject("websocket"), lambda rig: rig.inject("websocket", on=False)),
    "": (inject("ignore"), lambda rig: rig.inject("ignore", on=False)),
}


@pytest.mark.parametrize("cause", OBSTACLES)
def test_an_unconfirmed_stop_is_an_alarm_and_is_tried_until_it_is_confirmed(rig, cause):
    hinder, clear = OBSTACLES[cause]
    hinder(rig)
    outcome = rig.request("stop")
    assert "NOT confirmed" in outcome and cause in outcome and rig.now < 0.7
    rig.run(1.0)
    assert "NOT confirmed" in rig.state.alarm and rig.modes() == []
    assert all(state.reason != "emergency stop" for state in rig.states)
    assert cause == "websocket" or rig.state.mode == Mode.IDLE
    assert "not confirmed the emergency stop" in rig.request("engage")
    clear(rig)
    rig.run(1.3)
    assert rig.modes() == [("damping", "request")]
    assert (rig.state.mode, rig.state.reason, rig.state.alarm) == (
        Mode.STOPPED,
        "emergency stop",
        "",
    )


@pytest.mark.parametrize("fault", ["refuse", "ignore", "websocket"])
def test_a_stop_while_driving_needs_no_websocket(rig, fault):
    rig.engage()
    rig.inject(fault)
    start, outcome = rig.now, rig.request("stop")
    when, mode, cause = rig.robot.log()["changes"][-1]
    assert (mode, cause) == ("damping", "watchdog") and when - start < 0.08
    assert bool(outcome) == (fault == "websocket")


@pytest.mark.parametrize("cause", OBSTACLES)
def test_a_refused_engagement_says_why_and_does_not_happen_later(rig, cause):
    hinder, clear = OBSTACLES[cause]
    hinder(rig)
    assert (cause or "stays in locomotion") in rig.request("engage")
    clear(rig)
    rig.run(0.5)
    assert rig.modes() == [] and rig.state.mode == Mode.IDLE
    rig.engage()


def test_disengaging_answers_once_the_robot_has_taken_over(rig):
    rig.engage()
    outcome = rig.begin("disengage")
    rig.run(0.1)
    assert "being handed back" in rig.request("engage") and not outcome
    rig.inject("refuse")
    while not outcome:
        rig.run(0.001)
    assert outcome == [""] and rig.modes() == [ENGAGED, ("locomotion", "watchdog")]


def test_a_stop_gets_through_while_another_request_waits(rig):
    rig.engage()
    waiting = rig.begin("disengage")
    assert rig.request("stop") == "" and "emergency stop" in waiting[0]


def test_warnings_and_nonsense_from_the_robot_are_passed_on_and_change_nothing(rig):
    rig.inject("chatter")
    rig.engage()
    rig.run(0.5)
    assert rig.state.mode == Mode.ENGAGED and "warning: low battery" in rig.json_api.notices
    assert rig.request("stop") == ""


@pytest.mark.parametrize(("fault", "alarm"), [("websocket", "no stop"), ("silence", "is old")])
def test_a_lost_link_is_an_alarm_for_as_long_as_it_lasts(rig, fault, alarm):
    rig.inject(fault)
    assert alarm in rig.run(1.4)[-1].alarm
    rig.inject(fault, on=False)
    assert rig.run(0.2)[-1].alarm == ""


def test_the_emulator_refuses_and_interrupts(rig):
    def statuses():
        rig.run(0.03)
        replies = rig.operator.ask("get-privileges")
        return [fields["status"] for _, fields in replies if "status" in fields]

    assert rig.operator.ask("action-set-operation-mode", mode="damping")[0][0] == "error"
    assert rig.operator.ask("request-privilege", priority="high")[0][0] == "error"
    rig.operator.take("low-level-api")
    assert statuses() == ["failure"]  # no commands are arriving
    rig.begin("engage")
    assert statuses() == ["inactive"]
