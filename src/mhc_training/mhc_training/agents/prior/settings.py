"""The prior's numbers. A checkpoint stores them, so its weights keep their meaning.

A *tick* is one control step. A *decay* is the share of a value that is left after a tick, and a
*rate* the share of a gap that a tick closes. A *unit* is one unit of the network's output.
"""

from dataclasses import dataclass

Pair = tuple[float, float]
Triple = tuple[float, float, float]
Values = tuple[float, ...]


@dataclass(frozen=True)
class Drives:
    """For one side's motors: hip roll, yaw and pitch, knee, toes, then the arm."""

    kp: Values = (200, 120, 200, 240, 60, 60, 280, 280, 170, 280)  # N m/rad
    kd: Values = (13, 8, 12, 14, 4, 4, 15, 15, 8, 12)  # N m s/rad
    max_error: float = 1.0  # rad from angle to setpoint: all the torque there is


@dataclass(frozen=True)
class Estimation:
    gyro_trust: float = 0.7  # the integrated gyro's share of the tilt
    payload_rate: float = 0.1
    disturbance_rate: float = 0.1
    drift_decay: float = 0.98
    max_drift: float = 0.25  # m
    heading_decay: float = 0.997
    max_heading_error: float = 0.6  # rad


@dataclass(frozen=True)
class Commands:
    """How a directive's gaps are filled and its jumps smoothed."""

    root_rates: Values = (4, 4, 40, 2, 2.5, 0.9)  # of the six root fields, a second
    foot_acceleration: float = 45.0  # m/s²
    half_stance: float = 0.13  # m from the balance point to a foot that is left free
    least_travel: float = 0.02  # m/s or rad/s from which it walks
    least_height: float = 0.52  # m
    max_lift: float = 0.4  # m
    max_tiptoe: float = 0.3  # rad of a toe motor beyond a level sole
    scripted_lean: float = 0.7  # the share of the disturbance that a clip's feet allow for
    ahead_steps: tuple[int, ...] = (6, 15)  # the later frames that the network sees


@dataclass(frozen=True)
class Restraint:
    """Staying up comes first."""

    fastest: Triple = (1.6, 0.6, 2.2)  # vx, vy and turn rate, upright
    fastest_back: Triple = (1.0, 0.6, 2.2)
    awkward: Triple = (0.6, 1.3, 0.45)  # roll, pitch and crouch that each cost all of that speed
    headroom: float = 1.25  # above 1, a mild posture costs nothing
    least_share: float = 0.1  # of that speed, left in any posture
    deepest_bow: Pair = (-0.16, 1.4)  # the hips' stop: rad of pitch, plus so much a metre of height
    stumble: Pair = (0.5, 0.9)  # m/s of velocity error at which recovery starts, and is full
    recovery_decay: float = 0.975
    slowing: float = 0.9  # the share of a clip's travel given up in full recovery
    straightening: float = 0.7  # likewise of the posture
    turn_release: float = 0.5  # likewise of the heading and the turn


@dataclass(frozen=True)
class Timing:
    """When a step of the robot's own starts, which leg takes it, and how long it lasts."""

    step_seconds: float = 0.38  # at a pace of 1
    pace: float = 0.8
    hurry: float = 1.1  # more pace for each m/s of velocity error
    pace_range: Pair = (0.5, 3.0)
    hover: float = 8.0  # a step takes this much longer for each m that its foothold is further out
    hover_from: float = 0.5  # of the swing
    hover_tolerance: float = 0.03  # m
    # Instability for each m of pressure demand in x and y, and of stance error in x, y and yaw.
    free_alarm: Values = (11, 13, 20, 20, 5)
    scripted_alarm: Values = (6, 7.5, 8, 8, 2.5)
    threshold: float = 2.0  # of instability, at which a step starts
    max_instability: float = 4.0  # so that the network can still veto a step
    walking_drive: float = 4.0  # what a command to travel adds to it
    scripted_patience: float = 0.7  # what a directive's own footwork takes from it
    worst_stance: float = 0.2  # m of stance error that is mended whatever the network says
    landed_decay: float = 0.93
    settling: float = 0.6  # how much a foot that has just landed holds the next step back
    # A leg's claim to the step, for: the trigger, having just landed, being unloaded, m misplaced.
    claim: Values = (1.5, -4, 4, 3)
    head_start: float = 6.0  # of the swing, for each m that the foot is up already
    max_head_start: float = 0.4


@dataclass(frozen=True)
class Placement:
    """Where a lifted foot goes, and by what path."""

    capture: Pair = (0.27, 0.27)  # m of foothold for each m/s of velocity error, in x and y
    foresight: Pair = (0.03, 0.03)  # s by which that error is predicted, early in a swing
    sway: Pair = (0.15, 0.17)  # the share of the stance by which the body's sway widens a step
    stride: float = 0.5  # the share of a step's travel that the foot lands ahead
    catch_up: Pair = (0.5, 1.5)  # m/s for each m of drift: with a clip's feet, and with free ones
    max_catch_up: float = 0.1  # m of drift that counts
    max_velocity_error: float = 1.8  # m/s
    steering: float = 2.0  # rad/s for each rad of heading error
    least_gap: float = 0.14  # m to the side of the other foot
    crossing: Pair = (0.4, 0.28)  # m inside that gap at which it crosses, and how far in front
    swing_rate: float = 0.45  # towards the foothold, at the end of a swing
    swing_lateness: float = 1.5  # the power of the swing's progress in that rate
    scripted_rate: float = 0.15  # the same for a foot that the directive lifts
    planted_rate: float = 0.2  # at which a planted foot's aim gives way to where it is
    step_height: float = 0.085  # m
    stride_height: float = 0.07  # m more, from `brisk` on
    brisk: float = 0.45  # m/s
    arc_power: float = 1.6  # of the half sine that a foot rises and falls by
    lift_boost: float = (
        0.03  # m, at most, added to a directive's lift, as the other leg's springs sag
    )
    lift_speed: float = 1.6  # m/s
    airborne_lift: float = 0.015  # m at which a foot counts as off the ground
    airborne_arc: float = 3.0  # the same for each unit of the half sine
    lead_ticks: Values = (3, 3, 3, 1.5)  # x, y, yaw and lift are sent ahead, against the damping


@dataclass(frozen=True)
class Balance:
    """How planted feet hold the body."""

    stiffness: Pair = (1.3, 1.3)  # m of centre of pressure for each m out of place, in x and y
    damping: Pair = (0.5, 0.4)  # the same for each m/s of velocity error
    max_pressure: float = 0.08  # m
    max_edge_pressure: float = 0.015  # m towards a sole's edge, unless walking
    weight_shift: float = 8.0  # a foot's share grows by this for each m of pressure towards it
    share_softness: float = 0.03  # m that keep the nearer foot from taking all of the weight
    share_rate: float = 0.6  # at 1, the weight and the estimate of velocity set each other buzzing
    max_share_step: float = 0.2  # of the weight, a tick
    parallel: float = 1.0  # 1 keeps the two feet's forces parallel, so that they do not creep apart
    max_centring: float = 0.03  # m by which the legs draw the body to its place between the feet
    turning: float = 0.6  # rad of hip yaw for each rad of heading error
    righting: Triple = (1, 1, 1)  # the share of the error in roll, pitch and height that is aimed
    swing_slack: float = 0.8  # the share of that which a lifted leg leaves out
    max_reach: float = 0.5  # m of foot error, beyond which the linear servo is wrong


@dataclass(frozen=True)
class Arms:
    joint_damping: float = 2.0  # N m s/rad, beside kd
    lag_ticks: float = 0.6  # of lead that holding a setpoint for a tick already gives
    inertia_ticks: Values = (3, 3, 1.5, 1.5)
    max_acceleration: float = 0.03  # rad a tick squared
    bias_rate: float = 0.04
    max_bias_error: float = 0.03  # rad
    max_bias: Values = (0.07, 0.15, 0.06, 0.07)  # rad: holds a load, yet yields to an obstacle


@dataclass(frozen=True)
class Authority:
    """What a unit of each action does."""

    offsets: Values = (0.25, 0.2, 0.3, 0.3, 0.3, 0.3)  # rad of the leg's setpoints
    pace: float = 0.5
    foothold: Pair = (0.15, 0.12)  # m
    lift: float = 0.6  # the logarithm of a factor on the foot's height
    weight: float = 0.8  # the same on the foot's share of the weight


@dataclass(frozen=True)
class Prior:
    drives: Drives = Drives()
    estimation: Estimation = Estimation()
    commands: Commands = Commands()
    restraint: Restraint = Restraint()
    timing: Timing = Timing()
    placement: Placement = Placement()
    balance: Balance = Balance()
    arms: Arms = Arms()
    authority: Authority = Authority()
