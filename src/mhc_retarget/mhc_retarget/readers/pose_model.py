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
"""Runs MediaPipe Pose over a video: `pose_model.py VIDEO OUT.npz MAX_SECONDS`.

This is a script with an environment of its own, because the last MediaPipe release that bundles
its models needs older NumPy and protobuf than the rest of the project.
"""

import sys

_FASTEST_FPS = 35


def _refuse(cause: str) -> None:
    print(cause)
    sys.exit(1)


def main(source: str, out: str, max_seconds: float) -> None:
    import cv2
    import mediapipe
    import numpy as np

    video = cv2.VideoCapture(source, cv2.CAP_FFMPEG)
    stated = video.get(cv2.CAP_PROP_FRAME_COUNT) / max(video.get(cv2.CAP_PROP_FPS), 1)
    if stated > max_seconds:
        _refuse(f"the video lasts {stated:.0f} s; the limit is {max_seconds:.0f} s")
    model = mediapipe.solutions.pose.Pose(model_complexity=1, smooth_landmarks=False)
    times: list[float] = []
    landmarks = []
    while video.grab() and (now := video.get(cv2.CAP_PROP_POS_MSEC) / 1000) <= max_seconds:
        if times and now < times[-1] + 1 / _FASTEST_FPS:
            continue
        found = model.process(cv2.cvtColor(video.retrieve()[1], cv2.COLOR_BGR2RGB))
        row = np.zeros((33, 4))  # x, y, z, and the chance that it is in view
        if found.pose_landmarks:
            both = zip(
                found.pose_world_landmarks.landmark, found.pose_landmarks.landmark, strict=True
            )
            row[:] = [
                (p.x, p.y, p.z, q.visibility * (0 < q.x < 1 and 0 < q.y < 1)) for p, q in both
            ]
        times.append(now)
        landmarks.append(row)
    if not times:
        _refuse("truncated, or not a video")
    if times[-1] < 0.9 * stated - 0.5:
        _refuse(f"truncated: the video ends after {times[-1]:.1f} s of {stated:.1f} s")
    np.savez(out, times=times, landmarks=landmarks)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], float(sys.argv[3]))
