# /// script
# requires-python = ">=3.11,<3.13"
# dependencies = ["mediapipe==0.10.21", "opencv-python-headless==4.11.0.86"]
# [tool.uv]
# override-dependencies = [
#   "jax; sys_platform == 'unused'",
#   "jaxlib; sys_platform == 'unused'",
#   "opencv-contrib-python; sys_platform == 'unused'",
# ]
# ///
"""Runs MediaPipe Pose over RGB frames from stdin: `pose_model.py OUT.npy WIDTH HEIGHT`.

This is a script with an environment of its own, because the last MediaPipe release that bundles
its models needs older NumPy and protobuf than the rest of the project.
"""

import sys


def main(out: str, width: int, height: int) -> None:
    import mediapipe
    import numpy as np

    model = mediapipe.solutions.pose.Pose(model_complexity=1, smooth_landmarks=False)
    landmarks = []
    while frame := sys.stdin.buffer.read(width * height * 3):
        found = model.process(np.frombuffer(frame, np.uint8).reshape(height, width, 3))
        row = np.zeros((33, 4))  # x, y, z, and the chance that it is in view
        if found.pose_landmarks:
            both = zip(
                found.pose_world_landmarks.landmark, found.pose_landmarks.landmark, strict=True
            )
            row[:] = [
                (p.x, p.y, p.z, q.visibility * (0 < q.x < 1 and 0 < q.y < 1)) for p, q in both
            ]
        landmarks.append(row)
    np.save(out, landmarks)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
