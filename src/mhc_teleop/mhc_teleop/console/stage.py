"""The console's 3D view: the robot, a ghost of its directive, and the human behind a clip."""

import numpy as np
import viser

from mhc_core import digit, pose
from mhc_core.robot import Status, kinematics
from mhc_core.robot.kinematics import Frame
from mhc_teleop.console.figure import Figure

_GHOST_OFFSET = np.array([0.0, 0.9, 0.0])


class Stage:
    def __init__(self, server: viser.ViserServer) -> None:
        scene = server.scene
        server.initial_camera.position = (3.3, -1.9, 1.5)
        server.initial_camera.look_at = (0, 0.35, 0.75)
        server.initial_camera.fov = 0.65
        # The world slides under a still camera, which leaves orbiting to the user.
        self._world = scene.add_frame("/world", show_axes=False)
        scene.add_grid("/world/floor", infinite_grid=True, fade_distance=18)
        self._robot = Figure(scene, "/world/digit")
        self._ghost = Figure(scene, "/world/ghost", ghost=True)
        self._human = scene.add_line_segments(
            "/world/human", np.zeros((1, 2, 3)), (235, 120, 30), thickness=0.03, visible=False
        )
        self._centre = np.zeros(3)

    def show(self, status: Status, ghost: bool, bones: np.ndarray | None) -> None:
        """`bones` are (bones, 2, 3) ends, in the heading frame on the ground under the robot."""
        sensors, position = status.state.sensors, status.state.position
        attitude = kinematics.attitude_of(sensors["orientation"])
        angles = np.concatenate([sensors["motor_position"], sensors["joint_position"]])
        base = Frame(position, kinematics.attitude_matrix(attitude))
        self._robot.show(dict(zip(digit.MOTORS + digit.JOINTS, angles, strict=True)), base)
        ground = position * (1, 1, 0)
        self._centre += 0.15 * (ground - self._centre)
        self._world.position = -self._centre
        self._ghost.root.visible = ghost and bool(status.mask[pose.ANGLES].any())
        if self._ghost.root.visible:
            wanted = np.where(status.mask, status.target, pose.REST)
            roll, pitch, height = wanted[pose.POSTURE]
            turn = kinematics.attitude_matrix(np.array([roll, pitch, attitude[2]]))
            beside = Frame(ground + _GHOST_OFFSET + (0, 0, height), turn)
            self._ghost.show(kinematics.joint_angles(wanted[pose.ANGLES], steps=0), beside)
        self._human.visible = bones is not None
        if bones is not None:
            turned = bones @ kinematics.spin(2, -attitude[2])
            self._human.points = (turned + ground - _GHOST_OFFSET).astype(np.float32)
