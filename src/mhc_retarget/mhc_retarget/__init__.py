"""Turns human motion into clips that Digit can follow.

A file goes through `readers`, `human` (applied by `normalise`), `planning` and `ik`.
`pipeline` joins those stages, `batch` runs it over many files, and `mocap` over a live stream.
"""
