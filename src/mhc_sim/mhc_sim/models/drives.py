"""What Digit's motors can deliver.

A motor has its full torque up to half its top speed and none at the top. It can always brake.
Beside that torque the drive adds damping, which MuJoCo integrates implicitly.
"""

import mujoco
import numpy as np

from mhc_sim.models.variant import STOCK, Variant

TORQUE_DELAY = 0.003  # s


def deliverable(
    spring: np.ndarray, speed: np.ndarray, kd: np.ndarray, variant: Variant = STOCK
) -> np.ndarray:
    """The part of a kp torque that a drive gives, beside the kd torque."""
    peak, top, direction = variant.max_torque, variant.max_speed, np.sign(spring)
    along = np.maximum(speed * direction, 0)
    headroom = np.maximum(top - along, 0) * (2 * peak / top) + kd * along
    return direction * np.minimum(np.abs(spring), np.minimum(headroom, peak))


def add_drive(spec: mujoco.MjSpec, motor: str, peak: float) -> None:
    """A DC motor that gives its control less kp times its angle, once `drive_gains` are set."""
    drive = spec.add_actuator(name=motor, target=motor, trntype=mujoco.mjtTrn.mjTRN_JOINT)
    drive.set_to_dcmotor(
        motorconst=(1, 1),
        resistance=1,
        saturation=(peak, 0, 0),
        ctrlspec=mujoco.mjtCtrlInput.mjINPUT_FF,
    )


def drive_gains(kp: np.ndarray, kd: np.ndarray, variant: Variant) -> np.ndarray:
    """The (20, mjNGAIN) `gainprm` with which MuJoCo itself runs the PD loop and `deliverable`.

    The limit on the kp torque falls in a straight line with speed, as a DC motor's does at a fixed
    voltage. The loop acts on an angle that is `TORQUE_DELAY` old, which to first order is negative
    damping.
    """
    stall = 2 * variant.max_torque
    resistance = 1 / np.maximum(stall / variant.max_speed - kd, 1e-3)
    gains = np.zeros((len(kd), mujoco.mjNGAIN))
    gains[:, 0], gains[:, 1], gains[:, 7] = resistance, 1, stall * resistance  # R, K, most volts
    gains[:, 4], gains[:, 6] = kp, -kp * TORQUE_DELAY
    return gains
